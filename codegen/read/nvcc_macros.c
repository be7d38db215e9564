/* The C compiler reads each KERNELS file apart, and nvcc reads them as one. This finds the macros
 * that must end with their file, and the files and headers that nvcc would read with another's. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

/* The file that it is in, by its resolved path; or "". */
static const char *file_of(CXCursor cursor) {
    const char *name = cursor_location(cursor).file;
    return name ? path_resolve(name) : "";
}

static const char *text_of(CXCursor definition) {
    const CXSourceRange extent = clang_getCursorExtent(definition);
    CXFile in;
    unsigned start, end;
    clang_getFileLocation(clang_getRangeStart(extent), &in, NULL, NULL, &start);
    clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    const char *text = clang_getFileContents(clang_Cursor_getTranslationUnit(definition), in, NULL);
    return without_spaces(substring(text + start, end - start));
}

/* From the text, since nvcc takes both sides of an #ifdef __CUDA_ARCH__. */
static string_list names_changed_in(const char *path) {
    string_list names = {0};
    for (char *text = file_read(path), *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " \t");
        if (*line != '#') continue;
        line += strspn(line, "# \t");
        if (!starts_with(line, "define") && !starts_with(line, "undef")) continue;
        line += strcspn(line, " \t");
        line += strspn(line, " \t");
        size_t length = 0;
        while (is_name_byte(line[length])) length++;
        if (length > 0) LIST_ADD(names, substring(line, length));
    }
    return names;
}

static void add_path(CXFile included, CXSourceLocation *stack, unsigned depth, CXClientData paths) {
    (void)stack, (void)depth;
    LIST_ADD(*(string_list *)paths, path_resolve(take_string(clang_getFileName(included))));
}

static string_list files_in(CXTranslationUnit parsed) {
    string_list paths = {0};
    clang_getInclusions(parsed, add_path, &paths);
    return paths;
}

/* Tells whether a file's own macros shape a header otherwise than when it was first read.
 * `readings` has the definitions that shaped each then. */
static bool is_read_otherwise(table *readings, const char *header, const char *definitions) {
    table_add(readings, header, definitions);
    return !equal(table_get(readings, header), definitions);
}

/* ---- Macros that last ---- */

typedef struct macro {
    const char *text, *file; /* text is "" after #undef */
    bool has_parameters;
} macro;

static void set_macro(table *in, const char *name, macro value) {
    table_add(in, name, NEW(macro));
    *(macro *)table_get(in, name) = value;
}

/* The last definition of each. One without a value may be a guard, which holds for its file alone.
 */
static table *macros_of(CXTranslationUnit parsed, const table *wanted) {
    table *found = table_new();
    const cursor_list all = unit_declarations(parsed);
    for (size_t k = 0; k < all.count; k++) {
        if (all.at[k].kind != CXCursor_MacroDefinition) continue;
        const char *name = cursor_name(all.at[k]);
        if (!table_get(wanted, name)) continue;
        const char *file = file_of(all.at[k]), *text = *file ? text_of(all.at[k]) : name;
        set_macro(found, name,
                  (macro){equal(text, name) ? format("%s %s", name, file) : text, file,
                          clang_Cursor_isMacroFunctionLike(all.at[k])});
    }
    return found;
}

typedef struct mention {
    const char *name, *file;
    const char *directive; /* "define" or "undef", if it follows that; or NULL */
    bool is_called_or_tested, is_first_in_file;
    CXSourceLocation at;
} mention;
typedef LIST(mention) mention_list;

static void add_mentions(mention_list *to, CXTranslationUnit parsed, const char *path) {
    CXFile file = clang_getFile(parsed, path);
    size_t size = 0;
    if (!file || !clang_getFileContents(parsed, file, &size)) return;
    const CXSourceLocation start = clang_getLocationForOffset(parsed, file, 0);
    if (clang_Location_isInSystemHeader(start)) return;
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed,
                   clang_getRange(start, clang_getLocationForOffset(parsed, file, (unsigned)size)),
                   &tokens, &count);
    string_list all = {0}; /* with blanks around, so that each token has neighbours */
    LIST_ADD_ALL(all, STRINGS("", ""));
    for (unsigned k = 0; k < count; k++)
        LIST_ADD(all, take_string(clang_getTokenSpelling(parsed, tokens[k])));
    LIST_ADD(all, "");
    table *seen = table_new();
    for (unsigned k = 0; k < count; k++) {
        if (clang_getTokenKind(tokens[k]) != CXToken_Identifier) continue;
        const char *const *word = &all.at[k + 2];
        const bool is_set = equal(word[-2], "#") && is_listed(word[-1], " define undef ");
        LIST_ADD(*to, (mention){*word, path, is_set ? word[-1] : NULL,
                                equal(word[1], "(") || equal(word[-2], "defined") ||
                                    is_listed(word[-1], " ifdef ifndef defined "),
                                table_add(seen, *word, seen),
                                clang_getTokenLocation(parsed, tokens[k])});
    }
    clang_disposeTokens(parsed, tokens, count);
}

/* Warns of the names to which earlier files have left another meaning, and notes what this one
 * leaves. `read` has the files that nvcc reads for it. */
static void check_lasting(const kernel_file *of, CXTranslationUnit parsed, string_list read,
                          table *lasting) {
    mention_list all = {0};
    for (size_t k = 0; k < read.count; k++) add_mentions(&all, parsed, read.at[k]);
    table *named = table_new(), *is_settled = table_new(), *ends_here = table_new();
    for (size_t k = 0; k < all.count; k++) {
        const mention next = all.at[k];
        if (next.directive || table_get(lasting, next.name)) table_add(named, next.name, "");
        if (next.directive && next.is_first_in_file) table_add(is_settled, next.name, "");
    }
    const table *own = macros_of(parsed, named);
    for (size_t k = 0; k < all.count && !ends_with(of->path, ".cu"); k++) {
        const mention next = all.at[k];
        const macro *left = table_get(lasting, next.name), *meant = table_get(own, next.name);
        if (left && !equal(left->text, meant ? meant->text : "") &&
            (meant || !left->has_parameters || next.is_called_or_tested) &&
            table_add(is_settled, next.name, ""))
            report_warning(
                location_from(next.at),
                "nvcc reads the KERNELS as one file, so %s is here as %s has left it for "
                "an earlier one; rename it, #undef it first, or " NVCC_CURE,
                next.name, path_base(left->file));
    }
    for (size_t k = 0; k < of->macros.count; k++) table_add(ends_here, of->macros.at[k], "");
    for (size_t k = 0; k < all.count; k++) {
        const mention next = all.at[k];
        const macro *meant = table_get(own, next.name);
        if (!next.directive || !meant || table_get(ends_here, next.name)) continue;
        if (equal(next.directive, "undef"))
            set_macro(lasting, next.name, (macro){"", next.file, false});
        else if (equal(meant->file, next.file))
            set_macro(lasting, next.name, *meant);
    }
}

void read_nvcc_macros(kernel_file *into, const source *from, CXTranslationUnit parsed,
                      macro_history before) {
    table *readings = before.readings;
    const bool is_cxx = ends_with(into->path, ".cu");
    const char *own = path_resolve(path_locate(into->path));
    const string_list first = files_in(from->whole), included = files_in(parsed);
    table *is_first = table_new(), *must_last = table_new(), *shaped_by = table_new();
    for (size_t k = 0; k < first.count; k++) {
        table_add(is_first, first.at[k], "");
        table_add(readings, first.at[k], "");
    }
    for (size_t k = 0; k < included.count; k++)
        table_add(shaped_by, included.at[k], NEW(string_list));

    const string_list changed = names_changed_in(own);
    table *is_changed = table_new();
    for (size_t k = 0; k < changed.count; k++) table_add(is_changed, changed.at[k], "");
    const cursor_list all = unit_declarations(parsed);
    for (size_t k = 0; k < all.count; k++) {
        const CXCursor next = all.at[k], definition = clang_getCursorReferenced(next);
        if (!clang_isPreprocessing(next.kind) || !table_get(is_changed, cursor_name(next)))
            continue;
        const char *file = file_of(next);
        string_list *definitions = table_get(shaped_by, file);
        if (!definitions || equal(file, own)) continue;
        /* A later file may need this header's macro, and its guard keeps it from coming again. */
        if (next.kind == CXCursor_MacroDefinition && !table_get(is_first, file))
            table_add(must_last, cursor_name(next), "");
        if (next.kind == CXCursor_MacroExpansion && equal(file_of(definition), own) &&
            !clang_Location_isInSystemHeader(clang_getCursorLocation(next)))
            LIST_ADD(*definitions, text_of(definition));
    }
    for (size_t k = 0; k < changed.count && !is_cxx; k++)
        if (table_add(must_last, changed.at[k], "")) LIST_ADD(into->macros, changed.at[k]);

    string_list read = {0};
    for (size_t k = 0; k < included.count; k++) {
        const char *header = included.at[k];
        const string_list *definitions = table_get(shaped_by, header);
        const bool is_skipped =
            table_get(readings, header) &&
            clang_isFileMultipleIncludeGuarded(parsed, clang_getFile(parsed, header));
        if (!is_skipped && !table_get(is_first, header)) LIST_ADD(read, header);
        if (is_read_otherwise(readings, header, joined(*definitions, "", 0)) && is_skipped &&
            !is_cxx)
            report_warning((location){into->path, 1, 1},
                           "nvcc reads %s only once, before this file and with other macros than "
                           "this file gives it; define them for the whole target, or " NVCC_CURE,
                           path_base(header));
    }
    check_lasting(into, parsed, read, before.lasting);
}
