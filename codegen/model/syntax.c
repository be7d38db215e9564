#include "model/syntax.h"

#include "base/limits.h"
#include "base/strings.h"

typedef struct reading {
    const char *text;
    size_t first_local, begin;
    bool is_too_deep;
} reading;

/* SIZE_MAX if it is in another file. */
static size_t offset_of(CXSourceLocation at) {
    CXFile file;
    unsigned offset;
    clang_getFileLocation(at, &file, NULL, NULL, &offset);
    bool is_in_text = file && is_made_up_file(take_string(clang_getFileName(file)));
    return is_in_text ? offset : SIZE_MAX;
}

static bool is_invisible(CXCursor cursor, cursor_list children) {
    if (children.count != 1) return false;
    if (cursor.kind == CXCursor_MemberRefExpr)
        return cursor_is_anonymous_member(clang_getCursorReferenced(cursor));
    return cursor.kind == CXCursor_UnexposedExpr &&
           clang_equalRanges(clang_getCursorExtent(cursor), clang_getCursorExtent(children.at[0]));
}

static const char *local_name(const reading *in, CXCursor cursor) {
    if (cursor.kind != CXCursor_DeclRefExpr) return NULL;
    size_t declared = offset_of(clang_getCursorLocation(clang_getCursorReferenced(cursor)));
    return declared >= in->first_local && declared < in->begin ? cursor_name(cursor) : NULL;
}

/* NULL for what has no text of its own between from and to. */
static const syntax *read_node(reading *in, CXCursor cursor, size_t from, size_t to, int depth) {
    if (clang_isReference(cursor.kind)) return NULL;
    cursor_list children = cursor_children(cursor);
    if (is_invisible(cursor, children)) return read_node(in, children.at[0], from, to, depth);

    CXSourceRange extent = clang_getCursorExtent(cursor);
    size_t begin = offset_of(clang_getRangeStart(extent)),
           end = offset_of(clang_getRangeEnd(extent));
    if (begin < from || end > to || begin >= end) return NULL;
    syntax *made =
        COPY(&((syntax){cursor, clang_getCanonicalType(clang_getCursorType(cursor)),
                        in->text + begin, in->text + end, .local = local_name(in, cursor)}));
    in->is_too_deep |= depth > MAX_EXPRESSION_DEPTH;
    for (size_t k = 0; k < children.count && !in->is_too_deep; k++) {
        const syntax *part = read_node(in, children.at[k], begin, end, depth + 1);
        if (!part) continue;
        LIST_ADD(made->parts, part);
        begin = (size_t)(part->end - in->text);
    }
    return made;
}

const syntax *syntax_read(CXCursor root, const char *text, size_t first_local, size_t begin,
                          size_t end) {
    reading in = {text, first_local, begin, false};
    const syntax *tree = read_node(&in, root, begin, end, 0);
    return in.is_too_deep ? NULL : tree;
}

const syntax *syntax_without_parentheses(const syntax *of) {
    while (of->cursor.kind == CXCursor_ParenExpr && of->parts.count == 1) of = of->parts.at[0];
    return of;
}

static const char *between(const char *begin, const char *end) {
    return without_spaces(substring(begin, (size_t)(end - begin)));
}

/* libclang 14 has no call for this. */
const char *syntax_operator(const syntax *of) {
    enum CXCursorKind kind = of->cursor.kind;
    if (kind == CXCursor_UnaryOperator && of->parts.count == 1)
        return format("%s%s", between(of->begin, of->parts.at[0]->begin),
                      between(of->parts.at[0]->end, of->end));
    bool is_binary = kind == CXCursor_BinaryOperator || kind == CXCursor_CompoundAssignOperator;
    return is_binary && of->parts.count == 2 ? between(of->parts.at[0]->end, of->parts.at[1]->begin)
                                             : "";
}

bool syntax_is_positive_constant(const syntax *of) {
    CXEvalResult result = clang_Cursor_Evaluate(of->cursor);
    if (!result) return false;
    bool is_positive = clang_EvalResult_getKind(result) == CXEval_Int &&
                       clang_EvalResult_getAsLongLong(result) > 0;
    clang_EvalResult_dispose(result);
    return is_positive;
}
