#include "options.h"

#include "base/files.h"
#include "base/report.h"
#include "base/strings.h"

#include <errno.h>

const char options_help[] =
    "Usage: umgen [OPTION]... HEADER... [-- COMPILER-FLAG...]\n"
    "   or: umgen [OPTION]... --suggest HEADER TYPE... [FILE.c...]\n"
    "Describes the annotated structs and kernels of C headers to the um library.\n"
    "Writes x.um.h for each header x.h, and NAME.um.c to compile with the program.\n"
    "\n"
    "  -o, --output DIR    write there, and not to the current directory\n"
    "      --name NAME     name the .um.c and .um.cu files; default: after the first header\n"
    "      --base-dir DIR  give DIR/a/x.h the name a/x.um.h, and not x.um.h\n"
    "  -s, --source FILE   a C file that kernels are in, or call into; repeat for more\n"
    "      --source-flag FLAG  a compiler flag for the last such file alone\n"
    "  -k, --kernels FILE  a file of kernels and UM_FUNCTIONs for nvcc; repeat for more\n"
    "      --cuda          compile the sources for the GPU, and write NAME.um.cu for nvcc\n"
    "      --nvcc PROGRAM  what assembles the sources; default: nvcc\n"
    "      --nvcc-flag FLAG  a flag for that, such as -arch=sm_90; repeat for more\n"
    "      --cc PROGRAM    the C compiler, whose headers and macros count; default: cc\n"
    "  -I DIR, -D MACRO[=VALUE], -U MACRO, -isystem DIR, -include FILE, -std=STANDARD\n"
    "                      as for the compiler\n"
    "  -MF, --depfile FILE write a make rule that lists every file that was read\n"
    "  -MT TARGET          that rule's target; default: NAME.um.c\n"
    "      --suggest       print a draft sidecar header for the types; the library's C files,\n"
    "                      if given, show what each field is allocated with\n"
    "  @FILE               read arguments from FILE, one to a line\n"
    "  --                  take what matters from the compiler flags that follow\n"
    "  -h, --help          print this\n"
    "      --version       print the version\n"
    "\n"
    "Exit status: 0 on success, 1 for errors in the files, 2 for a wrong command line.\n";

typedef struct reader {
    string_list arguments;
    size_t next;
    const char *current;
} reader;

/* Spaces part the words, except in quotes or after a backslash. */
static void add_shell_words(string_list *to, const char *text) {
    while (*(text += strspn(text, " "))) {
        char *end = arena_take(strlen(text) + 1);
        LIST_ADD(*to, end);
        for (const char *quote = NULL; *text && (quote || *text != ' '); text++) {
            if (quote ? *text == *quote : *text == '"' || *text == '\'') {
                quote = quote ? NULL : text;
                continue;
            }
            if (*text == '\\' && text[1] && !(quote && *quote == '\'')) text++;
            *end++ = *text;
        }
    }
}

/* CMake's SHELL:a b, and the compiler's -Wp,a,b, each stand for a and b. */
static void add_argument(string_list *to, const char *argument) {
    if (starts_with(argument, "SHELL:"))
        add_shell_words(to, argument + strlen("SHELL:"));
    else if (!starts_with(argument, "-Wp,"))
        LIST_ADD(*to, argument);
    else
        for (char *rest = format("%s", argument + strlen("-Wp,")), *piece;
             (piece = strsep(&rest, ","));)
            if (*piece) LIST_ADD(*to, piece);
}

static string_list with_files_read(string_list arguments) {
    string_list all = {0};
    for (size_t k = 0; k < arguments.count; k++) {
        if (arguments.at[k][0] != '@') {
            add_argument(&all, arguments.at[k]);
            continue;
        }
        char *text = file_read(arguments.at[k] + 1);
        if (!text) {
            report_error(NOWHERE, "cannot read %s: %s", arguments.at[k] + 1, strerror(errno));
            continue;
        }
        string_list lines = split_lines(text);
        for (size_t line = 0; line < lines.count; line++)
            if (*lines.at[line]) add_argument(&all, lines.at[line]);
    }
    return all;
}

/* Matches "-x value", "-xvalue", "--long value" and "--long=value". */
static bool take_value(reader *in, const char *option, const char **value) {
    if (!starts_with(in->current, option)) return false;
    const char *rest = in->current + strlen(option);
    bool is_long = option[1] == '-';
    if (is_long && *rest && *rest != '=') return false;
    if (*rest)
        *value = rest + is_long;
    else
        *value = in->next < in->arguments.count ? in->arguments.at[in->next++] : "";
    if (!**value) report_error(NOWHERE, "%s needs a value", option);
    return true;
}

/* The flags that change what a header declares, or how it is laid out. */
static bool take_compiler_flag(reader *in, string_list *flags) {
    static const char *const with_value[] = {
        "-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include", "--sysroot", "-imacros"};
    static const char *const whole[] = {"-std=",
                                        "-pthread",
                                        "-fshort-enums",
                                        "-fpack-struct",
                                        "-fsigned-char",
                                        "-funsigned-char",
                                        "-fshort-wchar",
                                        "-fms-extensions",
                                        "-fno-signed-char",
                                        "-fno-unsigned-char",
                                        "-fno-short-enums",
                                        "-fgnu89-inline",
                                        "-fcommon",
                                        "-fno-common",
                                        "-ansi"};
    const char *value;
    for (size_t k = 0; k < sizeof with_value / sizeof *with_value; k++) {
        if (!take_value(in, with_value[k], &value)) continue;
        LIST_ADD(*flags,
                 format("%s%s%s", with_value[k], with_value[k][1] == '-' ? "=" : "", value));
        return true;
    }
    for (size_t k = 0; k < sizeof whole / sizeof *whole; k++) {
        if (!starts_with(in->current, whole[k])) continue;
        /* Only the newest versions of libclang know C23 by that name. */
        int stem = (int)strlen(in->current) - 1;
        LIST_ADD(*flags,
                 ends_with(in->current, "23") ? format("%.*sx", stem, in->current) : in->current);
        return true;
    }
    return false;
}

static bool is_code_flag(const char *flag) {
    return (starts_with(flag, "-f") || starts_with(flag, "-m") || starts_with(flag, "-O")) &&
           !equal(flag, "-mllvm") && !starts_with(flag, "-fplugin") && !starts_with(flag, "-fdump");
}

bool has_openmp(string_list code_flags) {
    for (size_t k = code_flags.count; k-- > 0;) {
        const char *flag = code_flags.at[k];
        if (equal(flag, "-fopenmp") || starts_with(flag, "-fopenmp=")) return true;
        if (equal(flag, "-fno-openmp")) break;
    }
    return false;
}

static bool take_source_option(reader *in, options *given) {
    const char *value;
    if (take_value(in, "--source-flag", &value)) {
        if (given->sources.count == 0)
            report_error(NOWHERE, "--source-flag must follow the -s FILE that it is for");
        else
            add_argument(&given->sources.at[given->sources.count - 1].flags, value);
    } else if (take_value(in, "-s", &value) || take_value(in, "--source", &value)) {
        LIST_ADD(given->sources, (source_file){.path = value});
    } else if (take_value(in, "--nvcc-flag", &value)) {
        LIST_ADD(given->nvcc_flags, value);
    } else {
        return take_value(in, "--nvcc", &given->nvcc) || take_value(in, "--cc", &given->compiler);
    }
    return true;
}

static bool take_own_option(reader *in, options *given) {
    const char *kernels;
    if (equal(in->current, "--help") || equal(in->current, "-h"))
        given->task = TASK_HELP;
    else if (equal(in->current, "--version"))
        given->task = TASK_VERSION;
    else if (equal(in->current, "--suggest"))
        given->task = TASK_SUGGEST;
    else if (equal(in->current, "--cuda"))
        given->wants_cuda = true;
    else if (take_value(in, "-k", &kernels) || take_value(in, "--kernels", &kernels))
        LIST_ADD(given->kernel_files, kernels);
    else
        return take_source_option(in, given) || take_value(in, "-o", &given->directory) ||
               take_value(in, "--output", &given->directory) ||
               take_value(in, "--base-dir", &given->base_directory) ||
               take_value(in, "--name", &given->name) || take_value(in, "-MF", &given->depfile) ||
               take_value(in, "--depfile", &given->depfile) ||
               take_value(in, "-MT", &given->depfile_target);
    return true;
}

/* Generated files name these in #include lines, which have no escapes. */
static void check_includable(const char *path) {
    if (strpbrk(path, "\"\\\n\r") || strstr(path, "??"))
        report_error(NOWHERE,
                     "%s cannot be named in an #include: rename it without quotes, "
                     "backslashes, line ends or ??",
                     as_literal(path));
}

static string_list checked_files(string_list paths) {
    string_list distinct = {0};
    table *seen = table_new();
    for (size_t k = 0; k < paths.count; k++) {
        const char *resolved = path_resolve(paths.at[k]);
        check_includable(path_locate(paths.at[k]));
        if (table_add(seen, resolved, resolved)) LIST_ADD(distinct, paths.at[k]);
    }
    return distinct;
}

/* Keeps those of its own flags that Clang needs, and those that change what the code means. */
static void settle_source(options *given, source_file *file, table *seen) {
    reader in = {.arguments = file->flags};
    file->flags = (string_list){0};
    LIST_ADD_ALL(file->code_flags, given->code_flags);
    while (in.next < in.arguments.count) {
        in.current = in.arguments.at[in.next++];
        if (!take_compiler_flag(&in, &file->flags) && is_code_flag(in.current))
            LIST_ADD(file->code_flags, in.current);
    }
    if (!table_add(seen, path_resolve(file->path), given))
        report_error(NOWHERE, "%s is given twice among the SOURCES and KERNELS", file->path);
}

/* Absolute, with a slash after each part. Links stay, so that names are as the user knows them. */
static char *with_parts_ended(const char *path) {
    char *rest = format("%s/%s", *path == '/' ? "" : path_resolve("."), path);
    string_list parts = {0};
    while (rest) {
        const char *part = strsep(&rest, "/");
        if (equal(part, ".."))
            parts.count -= parts.count > 0;
        else if (*part && !equal(part, "."))
            LIST_ADD(parts, part);
    }
    char *whole = format("/");
    for (size_t k = 0; k < parts.count; k++) whole = format("%s%s/", whole, parts.at[k]);
    return whole;
}

static char *folder_of(const char *header) {
    return with_parts_ended(format("%s/..", header));
}

static char *stem_from_base(const options *given, const char *header) {
    const char *folder = folder_of(header);
    const char *base = given->base_directory ? with_parts_ended(given->base_directory) : folder;
    return format("%s%s", starts_with(folder, base) ? folder + strlen(base) : "",
                  path_stem(header));
}

/* Headers that would share a name are named from the folder that holds them all. um_generate
 * follows the same rule. */
static void name_headers(options *given) {
    string_list wanted = {0};
    for (size_t k = 0; k < given->headers.count; k++)
        LIST_ADD(wanted, stem_from_base(given, given->headers.at[k]));
    table *by_stem = table_new();
    given->stems = table_new();
    for (size_t k = 0; k < wanted.count; k++) {
        const char *header = given->headers.at[k], *folder = folder_of(header);
        const char *stem = wanted.at[k], *shared = folder;
        for (size_t rival = 0; rival < wanted.count; rival++) {
            if (rival == k || !equal(wanted.at[rival], wanted.at[k])) continue;
            while (!starts_with(folder_of(given->headers.at[rival]), shared))
                shared = folder_of(shared);
            stem = format("%s%s", folder + strlen(shared), path_stem(header));
        }
        check_includable(stem);
        table_add(given->stems, header, stem);
        if (!table_add(by_stem, stem, header))
            report_error(NOWHERE, "%s and %s would both give %s.um.h: rename one",
                         (const char *)table_get(by_stem, stem), header, stem);
    }
}

const char *header_stem(const options *given, const char *header) {
    return given->stems ? table_get(given->stems, header) : path_stem(header);
}

static void settle_generation(options *given, string_list operands) {
    if (operands.count == 0) {
        report_error(NOWHERE, "no header was given; see umgen --help");
        return;
    }
    given->headers = checked_files(operands);
    given->kernel_files = checked_files(given->kernel_files);
    table *seen = table_new();
    for (size_t k = 0; k < given->kernel_files.count; k++)
        table_add(seen, path_resolve(given->kernel_files.at[k]), given);
    for (size_t k = 0; k < given->sources.count; k++)
        settle_source(given, &given->sources.at[k], seen);
    name_headers(given);
    if (!given->name) given->name = path_stem(operands.at[0]);
    check_includable(given->name);
    if (strchr(given->name, '/'))
        report_error(NOWHERE, "--name %s holds a slash: give the directory with -o", given->name);
}

/* No type's name has a dot in it. */
static void settle_suggestion(options *given, string_list operands) {
    for (size_t k = 1; k < operands.count; k++) {
        if (strchr(operands.at[k], '.'))
            LIST_ADD(given->sources, (source_file){.path = operands.at[k]});
        else
            LIST_ADD(given->types, operands.at[k]);
    }
    if (operands.count == 0 || given->types.count == 0) {
        report_error(NOWHERE, "--suggest needs a header and a type, as in: umgen --suggest "
                              "world.h World");
        return;
    }
    check_includable(operands.at[0]);
    LIST_ADD(given->headers, operands.at[0]);
    for (size_t k = 0; k < given->sources.count; k++)
        settle_source(given, &given->sources.at[k], table_new());
}

options options_read(string_list arguments) {
    options given = {.directory = ".", .nvcc = "nvcc", .version_macros = ""};
    string_list operands = {0};
    reader in = {.arguments = with_files_read(arguments)};
    bool is_compiler_part = false;
    while (in.next < in.arguments.count) {
        in.current = in.arguments.at[in.next++];
        if (take_compiler_flag(&in, &given.flags)) continue;
        if (is_compiler_part || starts_with(in.current, "-m")) {
            if (starts_with(in.current, "--target=")) given.target_flag = in.current;
            if (is_code_flag(in.current)) LIST_ADD(given.code_flags, in.current);
            continue;
        }
        if (equal(in.current, "--"))
            is_compiler_part = true;
        else if (in.current[0] != '-')
            LIST_ADD(operands, in.current);
        else if (!take_own_option(&in, &given))
            report_error(NOWHERE,
                         "unknown option %s; compiler flags go after --, and umgen --help "
                         "lists the others",
                         in.current);
    }
    if (given.task == TASK_GENERATE) settle_generation(&given, operands);
    if (given.task == TASK_SUGGEST) settle_suggestion(&given, operands);
    return given;
}
