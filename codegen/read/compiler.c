#include "read/compiler.h"

#include "base/files.h"
#include "base/process.h"
#include "base/report.h"
#include "base/strings.h"
#include "base/table.h"

#include <clang-c/Index.h>
#include <sys/utsname.h>

static outcome ask(const options *given, string_list flags, const char *question) {
    string_list command = {0};
    LIST_ADD(command, given->compiler ? given->compiler : "cc");
    for (size_t k = 0; k < given->flags.count; k++)
        if (starts_with(given->flags.at[k], "-std=")) LIST_ADD(command, given->flags.at[k]);
    if (given->target_flag) LIST_ADD(command, given->target_flag);
    LIST_ADD_ALL(command, flags);
    LIST_ADD_ALL(command, STRINGS(question, "-E", "-xc", "/dev/null"));
    return process_run(command);
}

/* Each as NAME=VALUE. */
static string_list macros_in(char *output) {
    static const char lead[] = "#define ";
    string_list lines = split_lines(output), macros = {0};
    for (size_t k = 0; k < lines.count; k++) {
        if (!starts_with(lines.at[k], lead)) continue;
        const char *macro = lines.at[k] + strlen(lead);
        const int head = (int)strcspn(macro, " ");
        LIST_ADD(macros, format("%.*s=%s", head, macro, macro + head + !!macro[head]));
    }
    return macros;
}

static string_list missing_from(string_list macros, string_list others) {
    table *known = table_new();
    for (size_t k = 0; k < others.count; k++) table_add(known, others.at[k], known);
    string_list missing = {0};
    for (size_t k = 0; k < macros.count; k++)
        if (!table_get(known, macros.at[k])) LIST_ADD(missing, macros.at[k]);
    return missing;
}

/* Adds the flags that turn one list of macros into the other. */
static void add_changes(string_list *to, string_list before, string_list after) {
    string_list lost = missing_from(before, after), gained = missing_from(after, before);
    for (size_t k = 0; k < lost.count; k++)
        LIST_ADD(*to, format("-U%.*s", (int)strcspn(lost.at[k], "(="), lost.at[k]));
    for (size_t k = 0; k < gained.count; k++) LIST_ADD(*to, format("-D%s", gained.at[k]));
}

static bool is_known_to_clang(CXIndex index, const char *flag) {
    struct CXUnsavedFile empty = {"empty.c", "", 0};
    CXTranslationUnit unit =
        clang_parseTranslationUnit(index, empty.Filename, &flag, 1, &empty, 1, 0);
    const bool is_known = unit && clang_getNumDiagnostics(unit) == 0;
    clang_disposeTranslationUnit(unit);
    return is_known;
}

/* Clang's own headers for a processor's instructions need these, and not only their macros. */
static void add_machine_flags(string_list *to, string_list code_flags) {
    CXIndex index = clang_createIndex(0, 0);
    for (size_t k = 0; k < code_flags.count; k++) {
        const char *flag = code_flags.at[k];
        if (starts_with(flag, "-m") && is_known_to_clang(index, flag)) LIST_ADD(*to, flag);
    }
    clang_disposeIndex(index);
}

/* GCC lets counted_by name a later field. */
static void allow_late_counts(string_list *to) {
    static const char flag[] = "-fexperimental-late-parse-attributes";
    CXIndex index = clang_createIndex(0, 0);
    if (is_known_to_clang(index, flag)) LIST_ADD(*to, flag);
    clang_disposeIndex(index);
}

static bool has_answered(const options *given, outcome answer) {
    if (!answer.has_succeeded && given->compiler)
        report_error(NOWHERE, "cannot ask %s what its flags define: %s", given->compiler,
                     answer.output);
    return answer.has_succeeded;
}

static void ask_about_source(const options *given, source_file *file, string_list targets_macros) {
    if (file->code_flags.count == given->code_flags.count) return;
    const outcome flagged = ask(given, file->code_flags, "-dM");
    if (!has_answered(given, flagged)) return;
    string_list flags = {0};
    add_machine_flags(&flags, file->code_flags);
    add_changes(&flags, targets_macros, macros_in(flagged.output));
    LIST_ADD_ALL(flags, file->flags);
    file->flags = flags;
}

static const char *version_macros(string_list macros) {
    const char *lines = "";
    for (size_t k = 0; k < macros.count; k++) {
        const char *macro = macros.at[k], *value = strchr(macro, '=');
        if (starts_with(macro, "__GNUC__=") || starts_with(macro, "__clang_major__="))
            lines = format("%s#define %.*s %s\n", lines, (int)(value - macro), macro, value + 1);
    }
    return lines;
}

void compiler_ask(options *given) {
    add_machine_flags(&given->implied, given->code_flags);
    allow_late_counts(&given->implied);
    const outcome plain = ask(given, (string_list){0}, "-dM");
    const outcome flagged =
        given->code_flags.count > 0 ? ask(given, given->code_flags, "-dM") : plain;
    if (!has_answered(given, flagged)) return;
    const string_list macros = macros_in(format("%s", flagged.output));
    add_changes(&given->implied, macros_in(format("%s", plain.output)), macros);
    given->version_macros = version_macros(macros);
    /* A -std among the flags comes later, and wins. */
    if (strstr(plain.output, "__STDC_VERSION__ 202")) LIST_ADD(given->implied, "-std=gnu2x");
    for (size_t k = 0; k < given->sources.count; k++)
        ask_about_source(given, &given->sources.at[k], macros);
    given->is_clang = strstr(plain.output, "#define __clang__ ");
    struct utsname machine;
    given->is_cross = uname(&machine) == 0 &&
                      (strstr(plain.output, "__x86_64__") || strstr(plain.output, "__aarch64__")) &&
                      !strstr(plain.output, format("__%s__", machine.machine));
    char *folder = ask(given, (string_list){0}, "-print-file-name=include").output;
    if (*folder == '/') given->own_headers = split_lines(folder).at[0];
}
