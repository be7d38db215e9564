/* libclang drops the attribute before version 18, and the usual macros then hide it. So the headers
 * are read once more, in which it is a macro for an annotation. That happens only for a field that
 * would otherwise be an error, and nothing else is taken from that reading. */
#include "read/counted.h"

#include "base/strings.h"

#define MARK "um counted by "

/* swift_name is any attribute that __has_attribute knows, and that takes arguments. */
static const char disguise[] =
    "#define swift_name(...) annotate(\"" MARK "\" #__VA_ARGS__)\n"
    "#define counted_by swift_name\n"
    "#define __counted_by__ swift_name\n"
    "#define counted_by_or_null swift_name\n"
    "#define __counted_by_or_null__ swift_name\n"
    "#define __counted_by(n) __attribute__((swift_name(n)))\n" /* Linux's is empty unless given */
    "#define gnu clang\n";

static const char *key_of(CXCursor field) {
    const location where = cursor_location(field);
    return format("%s:%u:%u %s", path_resolve(where.file), where.line, where.column,
                  take_string(clang_getCursorUSR(field)));
}

static enum CXChildVisitResult add_count(CXCursor next, CXCursor parent, CXClientData counts) {
    if (next.kind == CXCursor_AnnotateAttr && starts_with(cursor_name(next), MARK))
        table_add(counts, key_of(parent), cursor_name(next) + strlen(MARK));
    return next.kind == CXCursor_FunctionDecl ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

/* A header's own macro may be called counted_by, and would take the disguise off. */
static void disguise_in_file(file_list *overrides, const char *path) {
    static const char plain[] = "(counted_by", disguised[] = "(swift_name";
    char *text = file_read(path);
    if (!text || !strstr(text, plain)) return;
    for (char *at = text; (at = strstr(at, plain));) memcpy(at, disguised, sizeof disguised - 1);
    LIST_ADD(*overrides, (file){path, text, 0});
}

static table *read_counts(const parser *usual) {
    parser *with = COPY(usual);
    with->overrides = (file_list){0};
    with->files_read = (string_list){0};
    with->files_seen = table_new();
    LIST_ADD_ALL(with->overrides, usual->overrides);
    for (size_t k = 0; k < usual->files_read.count; k++)
        disguise_in_file(&with->overrides, usual->files_read.at[k]);
    table *counts = table_new();
    const char *text = format("%s%s%s", with->options->version_macros, disguise, with->includes);
    CXTranslationUnit unit = parse_text(with, text, WITHOUT_WORDS);
    if (unit) cursor_visit(clang_getTranslationUnitCursor(unit), add_count, counts);
    return counts;
}

static bool has_shape(word_list words) {
    for (size_t k = 0; k < words.count; k++) {
        const word *next = words.at[k];
        if (next->kind <= WORD_DEVICE || (next->kind == WORD_IF && has_shape(next->inner)))
            return true;
    }
    return false;
}

word_list counted_length(parser *with, CXCursor field, word_list words) {
    const CXType type = clang_getCursorType(field);
    word_list length = {0};
    if ((type_category(type) != CATEGORY_POINTER && type_is_complete(type)) || has_shape(words))
        return length;
    if (!with->counts) with->counts = read_counts(with);
    const char *count = table_get(with->counts, key_of(field));
    if (count)
        LIST_ADD(length, COPY(&((word){WORD_LEN, count, count, .where = cursor_location(field)})));
    return length;
}
