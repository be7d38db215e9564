/* Where a field lies. Each time that libclang is asked, it first visits every struct within the
 * record, as often as that occurs; so where those are many, it is given offsetof to evaluate. */
#include "base/strings.h"
#include "model/describe.h"

enum { MOST_VISITS = 1 << 16 };

static size_t visits_for(model *in, CXType type) {
    if (clang_getCanonicalType(type).kind != CXType_Record) return 0;
    const char *key = record_key(type);
    size_t *visits = table_get(in->visits, key);
    if (visits) return *visits;
    table_add(in->visits, key, visits = NEW(size_t));
    const cursor_list fields = type_fields(type);
    for (size_t k = 0; k < fields.count && *visits <= MOST_VISITS; k++)
        *visits += 1 + visits_for(in, clang_getCursorType(fields.at[k]));
    return *visits;
}

static void list_paths(string_list *paths, CXType type, const char *prefix) {
    const cursor_list fields = type_fields(type);
    for (size_t k = 0; k < fields.count; k++) {
        const CXType inner = clang_getCursorType(fields.at[k]);
        const char *path = format("%s%s", prefix, cursor_name(fields.at[k]));
        if (cursor_is_anonymous_member(fields.at[k])) {
            list_paths(paths, inner, prefix);
        } else if (!clang_Cursor_isBitField(fields.at[k])) {
            LIST_ADD(*paths, path);
            if (is_defined_in_place(inner)) list_paths(paths, inner, format("%s.", path));
        }
    }
}

table *offsets_if_costly(model *in, const record *of) {
    if (visits_for(in, of->type) <= MOST_VISITS) return NULL;
    string_list paths = {0};
    list_paths(&paths, of->type, "");
    draft *text = draft_begin();
    fputs(in->source->parser->includes, text->stream);
    for (size_t k = 0; k < paths.count; k++)
        for (char *rest = format("%s", paths.at[k]); rest;)
            fprintf(text->stream, "#undef %s\n", strsep(&rest, "."));
    fputs("enum um_impl_offsets : unsigned long {\n", text->stream);
    for (size_t k = 0; k < paths.count; k++)
        fprintf(text->stream, "um_impl_offset_%zu = __builtin_offsetof(%s, %s),\n", k, of->spelling,
                paths.at[k]);
    fputs("um_impl_offsets_end };\n", text->stream);

    CXTranslationUnit unit = parse_text(in->source->parser, draft_finish(text), WITHOUT_WORDS);
    if (!unit || unit_errors(unit).count > 0) return NULL;
    const cursor_list declarations = unit_declarations(unit);
    const cursor_list values = cursor_children(declarations.at[declarations.count - 1]);
    table *offsets = table_new();
    for (size_t k = 0; k < paths.count && k < values.count; k++)
        table_add(offsets, paths.at[k],
                  COPY(&(size_t){clang_getEnumConstantDeclUnsignedValue(values.at[k])}));
    return offsets;
}
