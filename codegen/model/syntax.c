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

/* A cursor, and its offsets in the text. */
typedef struct span {
    CXCursor cursor;
    size_t begin, end;
} span;
typedef LIST(span) span_list;

/* Keeps the list in the order of the text, which libclang does not: it has the n of int[m][n]
 * first. A cursor with no text of its own, as is the designator of an unnamed member, gives way to
 * its children. */
static void add_span(span_list *to, CXCursor cursor, span within) {
    if (clang_isReference(cursor.kind)) return;
    const cursor_list children = cursor_children(cursor);
    const CXSourceRange extent = clang_getCursorExtent(cursor);
    const span next = {cursor, offset_of(clang_getRangeStart(extent)),
                       offset_of(clang_getRangeEnd(extent))};
    if (is_invisible(cursor, children) || next.begin < within.begin || next.end > within.end ||
        next.begin >= next.end) {
        for (size_t k = 0; k < children.count; k++) add_span(to, children.at[k], within);
        return;
    }
    LIST_ADD(*to, next);
    size_t k = to->count - 1;
    for (; k > 0 && to->at[k - 1].begin > next.begin; k--) to->at[k] = to->at[k - 1];
    to->at[k] = next;
}

static const syntax *read_node(reading *in, span of, int depth) {
    syntax *made = COPY(
        &((syntax){of.cursor, clang_getCanonicalType(clang_getCursorType(of.cursor)),
                   in->text + of.begin, in->text + of.end, .local = local_name(in, of.cursor)}));
    in->is_too_deep |= depth > MAX_EXPRESSION_DEPTH;
    const cursor_list children = cursor_children(of.cursor);
    span_list parts = {0};
    for (size_t k = 0; k < children.count; k++) add_span(&parts, children.at[k], of);
    /* Some come twice, as does the a of a ?: b. */
    for (size_t k = 0, end = of.begin; k < parts.count && !in->is_too_deep; k++) {
        if (parts.at[k].begin < end) continue;
        LIST_ADD(made->parts, read_node(in, parts.at[k], depth + 1));
        end = parts.at[k].end;
    }
    return made;
}

const syntax *syntax_read(CXCursor root, const char *text, size_t first_local, size_t begin,
                          size_t end) {
    reading in = {text, first_local, begin, false};
    span_list roots = {0};
    add_span(&roots, root, (span){root, begin, end});
    const syntax *tree = roots.count == 1 ? read_node(&in, roots.at[0], 0) : NULL;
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

bool syntax_is_constant(const syntax *of) {
    CXEvalResult result = clang_Cursor_Evaluate(of->cursor);
    if (result) clang_EvalResult_dispose(result);
    return result != NULL;
}
