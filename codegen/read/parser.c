#include "read/parser.h"

#include "base/strings.h"
#include "read/brackets.h"

#include <unistd.h>

static const char text_name[] = "umgen-input.c";

bool is_made_up_file(const char *path) {
    return equal(path, text_name);
}

char *generated_header_name(const options *given, const char *header) {
    return format("%s.um.h", header_stem(given, header));
}

static void dispose_index(void *index) {
    clang_disposeIndex(index);
}

static void dispose_unit(void *unit) {
    clang_disposeTranslationUnit(unit);
}

const char *installed_headers(void) {
    return path_resolve(format("%s/../" UMGEN_BIN_TO_INCLUDE, path_resolve("/proc/self/exe")));
}

/* Lets an installed umgen find <um/um.h> with no -I. */
static void add_own_headers(string_list *flags) {
    LIST_ADD(*flags, format("-idirafter%s", installed_headers()));
    /* Some builds of libclang look for <stddef.h> beside the program, and not beside themselves. */
    if (access(UMGEN_CLANG_RESOURCES, F_OK) == 0)
        LIST_ADD(*flags, "-resource-dir=" UMGEN_CLANG_RESOURCES);
}

static void add_override(parser *with, file_list *to, const char *path, const char *text) {
    LIST_ADD(*to, (file){path, text, 0});
    table_add(with->files_seen, path_resolve(path), path);
}

/* Clang's headers come first, since the compiler's may need its built-ins. But its omp.h belongs to
 * another library, with other types. */
static void add_compilers_headers(parser *with, const char *folder) {
    static const char clangs[] = UMGEN_CLANG_RESOURCES "/include/omp.h";
    const char *own = format("%s/omp.h", folder);
    LIST_ADD(with->common_flags, format("-idirafter%s", folder));
    if (access(own, F_OK) == 0 && access(clangs, F_OK) == 0 &&
        !equal(path_resolve(own), path_resolve(clangs)))
        add_override(with, &with->overrides, clangs, format("#include \"%s\"\n", own));
}

/* Clang's stdatomic.h gives way to any other, and GCC's needs GCC. */
static void keep_clangs_atomics(parser *with) {
    static const char path[] = UMGEN_CLANG_RESOURCES "/include/stdatomic.h";
    static const char question[] = "__has_include_next(<stdatomic.h>)";
    char *text = file_read(path), *asked = text ? strstr(text, question) : NULL;
    if (!asked) return;
    memset(asked, ' ', strlen(question));
    *asked = '0';
    add_override(with, &with->overrides, path, text);
}

static void add_flags(parser *with, const char *directory) {
    string_list *flags = &with->common_flags;
    LIST_ADD_ALL(*flags,
                 STRINGS("-xc", "-Wno-everything", "-ferror-limit=0", "-fno-spell-checking",
                         "-Wsource-uses-openmp", "-D__malloc__(...)=__malloc__",
                         format("-I%s", directory), format("-DUM_STDBOOL=%d", with->has_stdbool)));
    if (BRACKETS_NEED_FLAG) LIST_ADD(*flags, BRACKETS_ON);
    LIST_ADD_ALL(*flags, with->options->implied);
    LIST_ADD_ALL(*flags, with->options->flags);
    if (with->options->own_headers) add_compilers_headers(with, with->options->own_headers);
    add_own_headers(flags);
    keep_clangs_atomics(with);
}

parser *parser_new(const options *given, truth wanted) {
    parser *with = NEW(parser);
    with->options = given;
    with->index = clang_createIndex(0, 0);
    arena_defer(dispose_index, with->index);
    with->files_seen = table_new();
    with->has_stdbool = wanted == WITH_STDBOOL;
    const char *directory = path_resolve(given->directory);
    add_flags(with, directory);

    draft *includes = draft_begin();
    for (size_t k = 0; k < given->headers.count; k++) {
        const char *header = given->headers.at[k];
        const char *stand_in = format("%s/%s", directory, generated_header_name(given, header));
        fprintf(includes->stream, "#include \"%s\"\n", stand_in);
        add_override(with, &with->stand_ins, stand_in,
                     format("#ifndef UM_STAND_IN_%zu_\n#define UM_STAND_IN_%zu_\n"
                            "#include <um/um.h>\n#include \"%s\"\n#endif\n",
                            k, k, path_locate(header)));
    }
    with->includes = draft_finish(includes);
    return with;
}

static void note_file(CXFile included, CXSourceLocation *stack, unsigned depth, CXClientData data) {
    (void)stack;
    parser *with = data;
    const char *path = path_resolve(take_string(clang_getFileName(included)));
    if (depth > 0 && table_add(with->files_seen, path, path)) LIST_ADD(with->files_read, path);
}

/* Under <stdbool.h>, a typedef of bool or an enumerator false is an error at that macro. */
static bool defines_own_bool(CXTranslationUnit unit) {
    complaint_list errors = unit_complaints(unit, CXDiagnostic_Error);
    for (size_t k = 0; k < errors.count; k++) {
        CXFile in;
        unsigned offset;
        clang_getExpansionLocation(errors.at[k].at, &in, NULL, NULL, &offset);
        const char *text = in ? clang_getFileContents(unit, in, NULL) : NULL;
        const char *message = errors.at[k].message;
        if (text && starts_with(text + offset, "bool") && starts_with(message, "cannot combine"))
            return true;
        if (text && equal(message, "expected identifier") &&
            (starts_with(text + offset, "false") || starts_with(text + offset, "true")))
            return true;
    }
    cursor_list declarations = unit_declarations(unit);
    for (size_t k = 0; k < declarations.count; k++)
        if (declarations.at[k].kind == CXCursor_TypedefDecl &&
            equal(cursor_name(declarations.at[k]), "bool"))
            return true;
    return false;
}

static CXTranslationUnit run_clang(const parser *with, const char *path, string_list flags,
                                   const char *last_flag, file_list overrides, unsigned manner) {
    struct CXUnsavedFile *unsaved = arena_take(overrides.count * sizeof *unsaved);
    for (size_t k = 0; k < overrides.count; k++) {
        const file next = overrides.at[k];
        unsaved[k] = (struct CXUnsavedFile){next.path, next.text, strlen(next.text)};
    }
    string_list all = {0};
    LIST_ADD_ALL(all, flags);
    if (last_flag) LIST_ADD(all, last_flag);
    CXTranslationUnit unit = NULL;
    clang_parseTranslationUnit2(with->index, path, all.at, (int)all.count, unsaved,
                                (unsigned)overrides.count, manner, &unit);
    return unit;
}

static CXTranslationUnit parse(parser *with, const char *path, string_list flags,
                               file_list overrides, unsigned manner) {
    const bool must_ask = BRACKETS_NEED_FLAG && !with->is_cxx;
    CXTranslationUnit unit =
        run_clang(with, path, flags, must_ask ? BRACKETS_OFF : NULL, overrides, manner);
    if (unit && must_ask && brackets_may_be_missed(unit)) {
        CXTranslationUnit trial =
            run_clang(with, path, flags, BRACKETS_OFF, overrides,
                      CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing);
        if (trial && brackets_are_safe(trial)) {
            clang_disposeTranslationUnit(unit);
            unit = run_clang(with, path, flags, BRACKETS_ON, overrides, manner);
        }
        clang_disposeTranslationUnit(trial);
    }
    if (!unit) {
        report_error(NOWHERE,
                     "libclang failed to start on the input: check the compiler flags, "
                     "such as -std and -march, against this version (%s)",
                     take_string(clang_getClangVersion()));
        return NULL;
    }
    clang_getInclusions(unit, note_file, with);
    with->has_met_own_bool |= with->has_stdbool && defines_own_bool(unit);
    return unit;
}

static CXTranslationUnit parse_for_words(parser *with, const char *path, const char *text,
                                         string_list own, unsigned manner) {
    string_list flags = {0};
    LIST_ADD_ALL(flags, with->common_flags);
    LIST_ADD(flags, "-DUM_GENERATING_");
    LIST_ADD_ALL(flags, own);
    file_list overrides = {0};
    LIST_ADD_ALL(overrides, with->overrides);
    LIST_ADD_ALL(overrides, with->stand_ins);
    if (text) LIST_ADD(overrides, (file){path, text, 0});
    return parse(with, path, flags, overrides, manner);
}

CXTranslationUnit parse_file(parser *with, const char *path) {
    return parse_for_words(with, path_locate(path), NULL, (string_list){0}, 0);
}

static CXTranslationUnit kept(CXTranslationUnit unit) {
    arena_defer(dispose_unit, unit);
    return unit;
}

CXTranslationUnit parse_text_with(parser *with, const char *text, string_list flags) {
    return kept(parse_for_words(with, text_name, text, flags,
                                CXTranslationUnit_KeepGoing |
                                    CXTranslationUnit_DetailedPreprocessingRecord));
}

CXTranslationUnit parse_text(parser *with, const char *text, detail wanted) {
    const char *flag = wanted == WITH_WORDS ? "-DUM_READING_WORDS_" : "-UUM_READING_WORDS_";
    return kept(parse_for_words(with, text_name, text, STRINGS(flag), 0));
}

CXTranslationUnit parse_whole(parser *with, const char *path, string_list flags,
                              file_list overrides) {
    return kept(parse(with, path, flags, overrides, 0));
}

table *parse_macros(parser *with) {
    table *names = table_new();
    CXTranslationUnit unit = parse_for_words(with, text_name, with->includes, (string_list){0},
                                             CXTranslationUnit_DetailedPreprocessingRecord |
                                                 CXTranslationUnit_SkipFunctionBodies);
    cursor_list all = unit ? unit_declarations(unit) : (cursor_list){0};
    for (size_t k = 0; k < all.count; k++)
        if (all.at[k].kind == CXCursor_MacroDefinition)
            table_add(names,
                      format("%s%s", cursor_name(all.at[k]),
                             clang_Cursor_isMacroFunctionLike(all.at[k]) ? "()" : ""),
                      names);
    clang_disposeTranslationUnit(unit);
    return names;
}

/* Bodies may use what has yet to be generated, and they and the system's headers may be written for
 * GCC alone. The layout assertions would catch any harm. */
static bool is_the_compilers_concern(CXTranslationUnit unit, CXSourceLocation at) {
    if (clang_Location_isInSystemHeader(at)) return true;
    CXFile in;
    unsigned offset;
    clang_getExpansionLocation(at, &in, NULL, NULL, &offset);
    CXCursor around = clang_getCursor(unit, clang_getLocationForOffset(unit, in, offset));
    if (around.kind == CXCursor_ParmDecl) return false;
    do around = clang_getCursorSemanticParent(around);
    while (clang_isDeclaration(around.kind) && around.kind != CXCursor_FunctionDecl);
    return around.kind == CXCursor_FunctionDecl;
}

complaint_list unit_complaints(CXTranslationUnit unit, enum CXDiagnosticSeverity least) {
    complaint_list found = {0};
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit);
    for (unsigned k = 0, count = clang_getNumDiagnosticsInSet(all); k < count; k++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, k);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        CXSourceLocation at = clang_getDiagnosticLocation(diagnostic);
        location where = location_from(at);
        if (severity >= least)
            LIST_ADD(found, (complaint){where, where.file && is_made_up_file(where.file),
                                        severity == CXDiagnostic_Fatal,
                                        take_string(clang_getDiagnosticSpelling(diagnostic)), at});
        clang_disposeDiagnostic(diagnostic);
    }
    return found;
}

complaint_list unit_errors(CXTranslationUnit unit) {
    complaint_list all = unit_complaints(unit, CXDiagnostic_Error), errors = {0};
    for (size_t k = 0; k < all.count; k++) {
        const complaint next = all.at[k];
        /* GCC's forms of some attributes take more arguments than Clang's. */
        if (strstr(next.message, "' attribute takes ")) continue;
        if (next.is_fatal || next.is_in_text || !is_the_compilers_concern(unit, next.at))
            LIST_ADD(errors, next);
    }
    return errors;
}

static const char *cure_for(const char *message) {
    if (ends_with(message, "file not found"))
        return "; give its directory with -I, or target_include_directories";
    if (strstr(message, "_Float16"))
        return "; libclang reads it from version 15 on, so build um with a later one "
               "(libclang-19-dev), or keep the type out of what umgen reads";
    if (strstr(message, "'_Float") || strstr(message, "decimal type"))
        return "; libclang lacks this type of GCC's, so use a standard one, or keep it out of what "
               "umgen reads";
    return starts_with(message, "redefinition of")
               ? "; if this header is included twice, give it an include guard"
               : "";
}

char *complaint_with_cure(complaint error) {
    return format("%s%s", error.message, cure_for(error.message));
}

void complaint_report(complaint error) {
    report_error(error.is_in_text ? NOWHERE : error.where, "%s", complaint_with_cure(error));
}

void unit_report_unread_types(CXTranslationUnit unit) {
    complaint_list all = unit_complaints(unit, CXDiagnostic_Error);
    for (size_t k = 0; k < all.count; k++)
        if (starts_with(cure_for(all.at[k].message), "; libclang"))
            report_warning(all.at[k].where, "%s", complaint_with_cure(all.at[k]));
}

bool unit_has_openmp(CXTranslationUnit unit) {
    complaint_list all = unit_complaints(unit, CXDiagnostic_Warning);
    for (size_t k = 0; k < all.count; k++)
        if (strstr(all.at[k].message, "#pragma omp")) return true;
    return false;
}

bool unit_is_sound(CXTranslationUnit unit) {
    complaint_list errors = unit_errors(unit);
    for (size_t k = 0; k < errors.count; k++) complaint_report(errors.at[k]);
    return errors.count == 0;
}

static bool tells_of_cxx(complaint error) {
    static const char *const keywords[] = {"class", "constexpr", "namespace", "template", "using"};
    for (size_t k = 0; k < sizeof keywords / sizeof *keywords; k++)
        if (equal(error.message, format("unknown type name '%s'", keywords[k]))) return true;
    /* Such as <vector>. */
    return ends_with(error.message, "file not found") && !strchr(error.message, '.');
}

static bool compiles_as_cxx(parser *with, const char *text) {
    parser other = *with;
    other.common_flags = (string_list){0};
    other.is_cxx = true;
    for (size_t k = 0; k < with->common_flags.count; k++) {
        const char *flag = with->common_flags.at[k];
        if (!starts_with(flag, "-std=")) LIST_ADD(other.common_flags, flag);
    }
    LIST_ADD_ALL(other.common_flags,
                 STRINGS("-xc++", "-std=gnu++17", "-D__host__=", "-D__device__=", "-D__global__=",
                         "-D__forceinline__=inline"));
    CXTranslationUnit unit = parse_text(&other, text, WITHOUT_WORDS);
    return unit && unit_errors(unit).count == 0;
}

bool headers_are_c(parser *with, CXTranslationUnit unit, const char *text) {
    const complaint_list errors = unit_errors(unit);
    size_t k = 0;
    while (k < errors.count && !tells_of_cxx(errors.at[k])) k++;
    if (k == errors.count && (k == 0 || with->has_met_own_bool || !compiles_as_cxx(with, text)))
        return unit_is_sound(unit);
    complaint shown = errors.at[k < errors.count ? k : 0];
    shown.message = format("%s; this looks like C++, and umgen reads headers as C", shown.message);
    complaint_report(shown);
    report_note(NOWHERE,
                "give umgen a C header with the structs and kernels, and include its .um.h "
                "from C++; or put the C++ between #ifdef __cplusplus and #endif, where it "
                "may add functions to a struct but no fields. A field points to a C++ type by its "
                "tag, as in `struct __half *p UM_AS(short) UM_LEN(n)`");
    return false;
}

cursor_list unit_declarations(CXTranslationUnit unit) {
    return cursor_children(clang_getTranslationUnitCursor(unit));
}
