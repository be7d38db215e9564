#include "read/parser.h"

#include "base/strings.h"

#include <unistd.h>

static const char text_name[] = "umgen-input.c";

bool is_made_up_file(const char *path) {
    return equal(path, text_name);
}

char *generated_header_name(const char *header) {
    return format("%s.um.h", path_stem(header));
}

static void dispose_index(void *index) {
    clang_disposeIndex(index);
}

static void dispose_unit(void *unit) {
    clang_disposeTranslationUnit(unit);
}

/* Lets an installed umgen find <um/um.h> with no -I. */
static void add_own_headers(string_list *flags) {
    const char *installed =
        path_resolve(format("%s/../" UMGEN_BIN_TO_INCLUDE, path_resolve("/proc/self/exe")));
    LIST_ADD(*flags, format("-idirafter%s", installed));
    /* Some builds of libclang look for <stddef.h> beside the program, and not beside themselves. */
    if (access(UMGEN_CLANG_RESOURCES, F_OK) == 0)
        LIST_ADD(*flags, "-resource-dir=" UMGEN_CLANG_RESOURCES);
}

static void add_stand_in(parser *with, const char *path, const char *text) {
    LIST_ADD(with->stand_ins, (struct CXUnsavedFile){path, text, strlen(text)});
    table_add(with->files_seen, path, path);
}

parser *parser_new(const options *given) {
    static const char *const fixed[] = {"-xc", "-DUM_GENERATING_", "-Wno-everything",
                                        "-ferror-limit=0", "-fno-spell-checking"};
    parser *with = NEW(parser);
    with->index = clang_createIndex(0, 0);
    arena_defer(dispose_index, with->index);
    with->files_seen = table_new();

    const char *directory = path_resolve(given->directory);
    LIST_ADD(with->flags, NULL); /* each parse has its own */
    for (size_t k = 0; k < sizeof fixed / sizeof *fixed; k++) LIST_ADD(with->flags, fixed[k]);
    LIST_ADD(with->flags, format("-I%s", directory));
    for (size_t k = 0; k < given->flags.count; k++) LIST_ADD(with->flags, given->flags.at[k]);
    add_own_headers(&with->flags);

    draft *includes = draft_begin();
    for (size_t k = 0; k < given->headers.count; k++) {
        const char *header = given->headers.at[k];
        const char *stand_in = format("%s/%s", directory, generated_header_name(header));
        fprintf(includes->stream, "#include \"%s\"\n", stand_in);
        add_stand_in(with, stand_in,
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

static CXTranslationUnit parse(parser *with, const char *path, const char *text, detail wanted) {
    size_t count = with->stand_ins.count;
    struct CXUnsavedFile *unsaved = arena_take((count + 1) * sizeof *unsaved);
    for (size_t k = 0; k < count; k++) unsaved[k] = with->stand_ins.at[k];
    if (text) unsaved[count++] = (struct CXUnsavedFile){path, text, strlen(text)};

    with->flags.at[0] = wanted == WITH_WORDS ? "-DUM_READING_WORDS_" : "-UUM_READING_WORDS_";
    CXTranslationUnit unit = NULL;
    clang_parseTranslationUnit2(with->index, path, with->flags.at, (int)with->flags.count, unsaved,
                                (unsigned)count, CXTranslationUnit_None, &unit);
    if (unit)
        clang_getInclusions(unit, note_file, with);
    else
        report_error(NOWHERE,
                     "libclang failed to start on the input: check the compiler flags, "
                     "such as -std and -march, against this version (%s)",
                     take_string(clang_getClangVersion()));
    return unit;
}

CXTranslationUnit parse_file(parser *with, const char *path) {
    return parse(with, path_locate(path), NULL, WITHOUT_WORDS);
}

CXTranslationUnit parse_text(parser *with, const char *text, detail wanted) {
    CXTranslationUnit unit = parse(with, text_name, text, wanted);
    arena_defer(dispose_unit, unit);
    return unit;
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

complaint_list unit_errors(CXTranslationUnit unit) {
    complaint_list errors = {0};
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit);
    for (unsigned k = 0, count = clang_getNumDiagnosticsInSet(all); k < count; k++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, k);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        CXSourceLocation at = clang_getDiagnosticLocation(diagnostic);
        location where = location_from(at);
        complaint next = {where, where.file && is_made_up_file(where.file),
                          severity == CXDiagnostic_Fatal,
                          take_string(clang_getDiagnosticSpelling(diagnostic))};
        if (severity >= CXDiagnostic_Error &&
            (next.is_fatal || next.is_in_text || !is_the_compilers_concern(unit, at)))
            LIST_ADD(errors, next);
        clang_disposeDiagnostic(diagnostic);
    }
    return errors;
}

static const char *cure_for(const char *message) {
    if (ends_with(message, "file not found"))
        return "; give its directory with -I, or target_include_directories";
    return starts_with(message, "redefinition of")
               ? "; if this header is included twice, give it an include guard"
               : "";
}

bool unit_is_sound(CXTranslationUnit unit) {
    complaint_list errors = unit_errors(unit);
    for (size_t k = 0; k < errors.count; k++) {
        complaint error = errors.at[k];
        report_error(error.is_in_text ? NOWHERE : error.where, "%s%s", error.message,
                     cure_for(error.message));
    }
    return errors.count == 0;
}

cursor_list unit_declarations(CXTranslationUnit unit) {
    return cursor_children(clang_getTranslationUnitCursor(unit));
}
