/* Reads the headers together, each of them alone, and the KERNELS files. */
#include "read/source.h"

#include "base/strings.h"
#include "read/nvcc_traps.h"

#include <errno.h>

bool header_declares(const header *in, const char *name) {
    return !in->declared || table_get(in->declared, name);
}

bool header_defines(const header *in, const char *name) {
    return !in->defined || table_get(in->defined, name);
}

static bool is_record(CXCursor cursor) {
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl;
}

static void add_names(header *into, cursor_list declarations) {
    for (size_t k = 0; k < declarations.count; k++) {
        CXCursor next = declarations.at[k];
        if (next.kind == CXCursor_FieldDecl) continue;
        const char *name =
            is_record(next) ? record_key(clang_getCursorType(next)) : cursor_name(next);
        table_add(into->declared, name, name);
        if (is_record(next) && !clang_isCursorDefinition(next)) continue;
        table_add(into->defined, name, name);
        if (is_record(next)) add_names(into, cursor_children(next));
    }
}

/* x.um.h may speak only of what x.h brings with it. */
static header read_alone(parser *with, size_t number, const char *path) {
    header alone = {path, table_new(), table_new()};
    CXTranslationUnit unit = parse_file(with, with->stand_ins.at[number].path);
    if (!unit) return alone;
    if (!unit_is_sound(unit))
        report_note(NOWHERE, "%s must compile by itself: have it include what it uses", path);
    add_names(&alone, unit_declarations(unit));
    clang_disposeTranslationUnit(unit);
    return alone;
}

static void add_private_names(kernel_file *into, CXCursor declaration) {
    const char *name = cursor_name(declaration);
    bool is_named = *name && !strchr(name, '(');
    bool is_object =
        declaration.kind == CXCursor_FunctionDecl || declaration.kind == CXCursor_VarDecl;
    if (is_named && (!is_object || clang_getCursorLinkage(declaration) == CXLinkage_Internal))
        LIST_ADD(into->private_names, name);
    if (declaration.kind != CXCursor_EnumDecl) return;
    cursor_list constants = cursor_children(declaration);
    for (size_t k = 0; k < constants.count; k++) add_private_names(into, constants.at[k]);
}

static void add_definition(source *into, CXCursor function) {
    const char *name = cursor_name(function);
    word_list words = words_on(function);
    bool is_new = table_add(into->on_device, name, name);
    bool is_shared = clang_getCursorLinkage(function) == CXLinkage_External;
    if (is_new && is_shared && words_find(words, WORD_FUNCTION) &&
        !clang_Cursor_isFunctionInlined(function))
        LIST_ADD(
            into->callables,
            (shared_function){name, type_spelling(clang_getCursorType(function)), WORD_FUNCTION});
}

/* Other errors are left to the compiler, since the bodies use what has yet to be generated. */
static void read_kernels(source *into, kernel_file *file, program *all) {
    CXTranslationUnit unit = parse_file(into->parser, file->path);
    if (!unit) return;
    complaint_list errors = unit_errors(unit);
    for (size_t k = 0; k < errors.count; k++)
        if (errors.at[k].is_fatal) report_error(errors.at[k].where, "%s", errors.at[k].message);

    const char *path = path_locate(file->path);
    CXFile own = clang_getFile(unit, path);
    cursor_list declarations = unit_declarations(unit);
    for (size_t k = 0; k < declarations.count; k++) {
        CXCursor next = declarations.at[k];
        if (!clang_isCursorDefinition(next)) continue;
        if (next.kind == CXCursor_FunctionDecl && words_on(next).count) add_definition(into, next);
        CXFile in;
        clang_getExpansionLocation(clang_getCursorLocation(next), &in, NULL, NULL, NULL);
        if (next.kind == CXCursor_VarDecl && words_on(next).count &&
            clang_getCursorLinkage(next) == CXLinkage_External)
            LIST_ADD(into->own_constants, cursor_name(next));
        if (clang_File_isEqual(in, own)) add_private_names(file, next);
    }
    program_add(all, (struct unit){.parsed = unit});
    LIST_ADD(into->parser->files_read, path);
}

bool source_note_makers(source *into, const program *settled) {
    bool has_added = false;
    for (size_t k = 0; k < settled->entries.count; k++) {
        const entry *next = &settled->entries.at[k];
        if (next->is_maker) has_added |= table_add(into->makers, next->name, next->name);
    }
    return has_added;
}

/* Any of their UM_FUNCTIONs may be what a um_call finds. */
static void find_makers(source *into, program *of_kernel_files) {
    for (size_t k = 0; k < into->callables.count; k++) {
        symbol *callable = program_function(of_kernel_files, into->callables.at[k].name);
        if (callable) callable->is_written = true;
    }
    for (size_t k = 0; k < into->kernels.count; k++) {
        symbol *defined = program_function(of_kernel_files, into->kernels.at[k].name);
        if (defined)
            LIST_ADD(of_kernel_files->entries, (entry){defined->name, defined, {0}, false});
    }
    program_settle(of_kernel_files);
    source_note_makers(into, of_kernel_files);
}

static bool are_readable(string_list paths) {
    bool all = true;
    for (size_t k = 0; k < paths.count; k++) {
        if (file_read(paths.at[k])) continue;
        report_error(NOWHERE, "cannot read %s: %s", paths.at[k], strerror(errno));
        all = false;
    }
    return all;
}

source *source_read(parser *with) {
    const options *given = with->options;
    string_list paths = {0};
    LIST_ADD_ALL(paths, given->headers);
    LIST_ADD_ALL(paths, given->kernel_files);
    for (size_t k = 0; k < given->sources.count; k++) LIST_ADD(paths, given->sources.at[k].path);
    if (!are_readable(paths)) return NULL;
    CXTranslationUnit unit = parse_text(with, with->includes, WITH_WORDS);
    source *read =
        unit && headers_are_c(with, unit, with->includes) ? source_index(with, unit) : NULL;
    if (!read) return NULL;
    read->whole = unit;
    read->macros = parse_macros(with);

    for (size_t k = 0; k < given->headers.count; k++) {
        const char *path = given->headers.at[k];
        LIST_ADD(read->headers,
                 given->headers.count == 1 ? (header){.path = path} : read_alone(with, k, path));
    }
    program *of_kernel_files = program_new(table_new());
    for (size_t k = 0; k < given->kernel_files.count; k++) {
        kernel_file file = {.path = given->kernel_files.at[k]};
        if (!ends_with(file.path, ".cu")) read_kernels(read, &file, of_kernel_files);
        LIST_ADD(read->kernel_files, file);
    }
    find_makers(read, of_kernel_files);
    report_nvcc_traps(read, of_kernel_files);
    for (size_t k = 0; k < of_kernel_files->units.count; k++)
        clang_disposeTranslationUnit(of_kernel_files->units.at[k].parsed);
    return read;
}

bool source_owns_kernel(const source *from, kernel_declaration declared) {
    if (table_get(from->on_device, declared.name) || table_get(from->adopted, declared.name))
        return true;
    const char *file = path_resolve(cursor_location(declared.cursor).file);
    for (size_t k = 0; k < from->headers.count; k++)
        if (equal(path_resolve(from->headers.at[k].path), file)) return true;
    return false;
}

bool source_adopt_kernels(source *into, const program *defining) {
    bool has_adopted = false;
    for (size_t k = 0; k < into->kernels.count; k++) {
        const kernel_declaration next = into->kernels.at[k];
        if (!source_owns_kernel(into, next) && program_function(defining, next.name))
            has_adopted |= table_add(into->adopted, next.name, next.name);
    }
    return has_adopted;
}
