/* What an expression's operator is, and what it changes. */
#include "base/strings.h"
#include "read/cursor.h"

bool is_listed(const char *name, const char *names) {
    return *name && strstr(names, format(" %s ", name));
}

/* Clang's number for the operator, from 0. libclang tells it from version 17 on. In 14 to 16, it
 * follows the first 18 bits of the node that the cursor points to: see Clang's AST/Stmt.h. */
static unsigned opcode_of(CXCursor operation, bool is_unary) {
#if CINDEX_VERSION_MINOR >= 64
    return is_unary ? clang_getCursorUnaryOperatorKind(operation) - 1U
                    : clang_getCursorBinaryOperatorKind(operation) - 1U;
#else
    struct {
        unsigned : 18, opcode : 6;
    } head;
    memcpy(&head, operation.data[1], sizeof head);
    return is_unary ? head.opcode & 31U : head.opcode;
#endif
}

const char *cursor_operator(CXCursor operation) {
    static const char unary[32][16] = {
        "++", "--",       "++",       "--",           "&", "*", "+", "-", "~",
        "!",  "__real__", "__imag__", "__extension__"};
    static const char binary[64][4] = {
        ".*", "->*", "*",  "/",  "%",  "+",   "-",   "<<", ">>", "<=>", "<",
        ">",  "<=",  ">=", "==", "!=", "&",   "^",   "|",  "&&", "||",  "=",
        "*=", "/=",  "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|=",  ","};
    if (operation.kind == CXCursor_UnaryOperator) return unary[opcode_of(operation, true)];
    const bool is_binary = operation.kind == CXCursor_BinaryOperator ||
                           operation.kind == CXCursor_CompoundAssignOperator;
    return is_binary ? binary[opcode_of(operation, false)] : "";
}

bool cursor_is_lvalue(CXCursor expression) {
    const CXCursor at = cursor_without_parentheses(expression);
    if (at.kind == CXCursor_DeclRefExpr)
        return clang_getCursorReferenced(at).kind != CXCursor_EnumConstantDecl;
    if (at.kind == CXCursor_UnaryOperator)
        return is_listed(cursor_operator(at), " * __real__ __imag__ ");
    if (at.kind != CXCursor_MemberRefExpr)
        return at.kind == CXCursor_ArraySubscriptExpr || at.kind == CXCursor_CompoundLiteralExpr;
    const cursor_list base = cursor_children(at);
    return base.count > 0 && (type_category(clang_getCursorType(base.at[0])) != CATEGORY_RECORD ||
                              cursor_is_lvalue(base.at[0]));
}

bool cursor_is_assignment(CXCursor expression) {
    return equal(cursor_operator(expression), "=");
}

/* An operator that only reads a variable has a conversion around it. */
static enum CXChildVisitResult add_change(CXCursor at, CXCursor parent, CXClientData changes) {
    const char *sign = cursor_operator(parent);
    at = cursor_without_parentheses(at);
    if (at.kind == CXCursor_DeclRefExpr && *sign && !equal(sign, "__extension__")) {
        const char *key = cursor_key(clang_getCursorReferenced(at));
        table_add(changes, key, NEW(cursor_list));
        cursor_list *found = table_get(changes, key);
        LIST_ADD(*found, parent);
    }
    return CXChildVisit_Recurse;
}

cursor_list cursor_changes(CXCursor variable, CXCursor within, table *known) {
    const char *key = format("changes in %x", clang_hashCursor(within));
    if (!table_get(known, key)) {
        table_add(known, key, table_new());
        cursor_visit(within, add_change, table_get(known, key));
    }
    const cursor_list *found = table_get(table_get(known, key), cursor_key(variable));
    return found ? *found : (cursor_list){0};
}

long long cursor_constant(CXCursor expression, long long otherwise) {
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result) return otherwise;
    const bool is_integer = clang_EvalResult_getKind(result) == CXEval_Int;
    const long long value = is_integer ? clang_EvalResult_getAsLongLong(result) : otherwise;
    clang_EvalResult_dispose(result);
    return value;
}
