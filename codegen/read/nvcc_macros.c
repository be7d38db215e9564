/* The C compiler reads each KERNELS file apart, and nvcc reads them as one. This finds the macros
 * that must end with their file, and the headers that nvcc would read with another's. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

/* A macro such as _XOPEN_SOURCE must come before um's headers, as it does in the file. */
unit parse_as_for_device(parser *with, const char *path, const char *text) {
    string_list flags = {0};
    LIST_ADD_ALL(flags, STRINGS(NVCC_FLAGS));
    for (char *rest = file_read(path), *line; (line = strsep(&rest, "\n"));) {
        if (starts_with(packed_line(line), "#include")) break;
        char name[32] = "", value[16] = "1";
        if (sscanf(line, " # define %31[_A-Z0-9] %15[0-9L]", name, value) > 0 && *name == '_' &&
            ends_with(name, "_SOURCE"))
            LIST_ADD(flags, format("-D%s=%s", name, value));
    }
    return (unit){path, .code_flags = with->options->code_flags,
                  .parsed = parse_text_with(with, format(NVCC_OPENING "%s", text), flags)};
}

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

/* Tells whether a file's own macros shape a header otherwise than when it was first read.
 * `readings` has the definitions that shaped each then. */
static bool is_read_otherwise(table *readings, const char *header, const char *definitions) {
    table_add(readings, header, definitions);
    return !equal(table_get(readings, header), definitions);
}

void read_nvcc_macros(nvcc_file *next_file, const source *from, table *readings) {
    kernel_file *into = next_file->listed;
    CXTranslationUnit parsed = next_file->unit.parsed;
    const bool is_cxx = next_file->is_cxx;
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

    for (size_t k = 0; k < included.count; k++) {
        const char *header = included.at[k];
        const string_list *definitions = table_get(shaped_by, header);
        const bool is_skipped =
            table_get(readings, header) &&
            clang_isFileMultipleIncludeGuarded(parsed, clang_getFile(parsed, header));
        if (is_read_otherwise(readings, header, joined(*definitions, "", 0)) && is_skipped &&
            !is_cxx && table_add(next_file->misread, header, header))
            report_warning((location){into->path, 1, 1},
                           "nvcc reads %s only once, before this file and with other macros than "
                           "this file gives it; define them for the whole target, or " NVCC_CURE,
                           path_base(header));
    }
}
