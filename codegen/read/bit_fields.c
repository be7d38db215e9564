/* GCC gives a bit-field of 33 to 63 bits a type of just that width, where Clang gives it the
 * declared one. This finds the expressions whose value may then differ. */
#include "base/strings.h"
#include "read/gcc_traps.h"

/* In place of a number of bits: all 64 matter, and so does whether the type is signed. */
enum { WHOLE_VALUE = 65 };

static bool is_odd(int bits) {
    return bits > 32 && bits < 64;
}

static int most(int a, int b) {
    return a > b ? a : b;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

/* 64 for what is no integer. */
static int bits_of_type(CXCursor expression) {
    const CXType type = clang_getCursorType(expression);
    return type_category(type) == CATEGORY_INTEGER ? 8 * (int)clang_Type_getSizeOf(type) : 64;
}

static bool is_operation(CXCursor cursor) {
    return cursor.kind == CXCursor_UnaryOperator || cursor.kind == CXCursor_BinaryOperator ||
           cursor.kind == CXCursor_CompoundAssignOperator;
}

static int bits_for_gcc(CXCursor expression) {
    expression = cursor_as_written(expression);
    if (cursor_names_bit_field(expression))
        return clang_getFieldDeclBitWidth(clang_getCursorReferenced(expression));
    const cursor_list parts = cursor_children(expression);
    if (bits_of_type(expression) != 64 || parts.count == 0) return bits_of_type(expression);
    const CXCursor last = parts.at[parts.count - 1];
    if (expression.kind == CXCursor_ConditionalOperator)
        return most(bits_for_gcc(parts.at[1]), bits_for_gcc(last));
    if (expression.kind == CXCursor_StmtExpr || expression.kind == CXCursor_CompoundStmt)
        return bits_for_gcc(last);
    if (!is_operation(expression)) return 64;
    const int left = bits_for_gcc(parts.at[0]);
    if (expression.kind != CXCursor_BinaryOperator) return left;
    const int right = bits_for_gcc(last);
    if (!is_odd(left) && !is_odd(right)) return 64;
    const char *sign = cursor_operator(expression);
    if (is_listed(sign, " << >> = ")) return left;
    return equal(sign, ",") ? right : most(left, right);
}

static bool is_unsigned(CXCursor operand) {
    return type_is_unsigned(clang_getCursorType(cursor_as_written(operand)));
}

/* The width of the one if it is an odd one and unsigned, and the other is signed; otherwise 0. */
static int unsigned_beside_signed(CXCursor one, CXCursor other) {
    const int bits = bits_for_gcc(one);
    return is_odd(bits) && is_unsigned(one) && !is_unsigned(other) ? bits : 0;
}

/* GCC converts a negative operand to the field's width; or, if that operand is wider, gives the
 * result its sign, where Clang's result is unsigned. */
static int harmful_mixture(CXCursor at, const char *sign, CXCursor one, CXCursor other,
                           int wanted) {
    const int bits = unsigned_beside_signed(one, other);
    if (!bits) return 0;
    const bool may_be_negative = cursor_constant(other, -1) < 0;
    if (may_be_negative && is_listed(sign, " / % /= %= < > <= >= == != ")) return bits;
    if (at.kind == CXCursor_CompoundAssignOperator) return 0;
    if (bits_for_gcc(other) > bits)
        return wanted == WHOLE_VALUE && is_listed(sign, " + - * / % & | ^ : ") ? bits : 0;
    return may_be_negative && wanted > bits && is_listed(sign, " | ^ : ") ? bits : 0;
}

/* A field's width, if it may change any of the `wanted` lowest bits of the result; otherwise 0. */
static int harmful_width(CXCursor at, cursor_list parts, int wanted) {
    const bool is_choice = at.kind == CXCursor_ConditionalOperator;
    if (!is_choice && !is_operation(at)) return 0;
    if (parts.count == 1 && equal(cursor_operator(at), "+")) return 0;
    const CXCursor a = parts.at[is_choice], b = parts.at[parts.count - 1];
    const int left = bits_for_gcc(a), right = bits_for_gcc(b);
    if (!is_odd(left) && !is_odd(right)) return 0;
    if (type_category(clang_getCursorType(a)) != CATEGORY_INTEGER ||
        type_category(clang_getCursorType(b)) != CATEGORY_INTEGER)
        return 0;
    const char *sign = is_choice ? ":" : cursor_operator(at);
    const int bits = equal(sign, "<<") ? left : most(left, right);
    if (is_odd(bits) && wanted > bits && bits_of_type(at) == 64 &&
        at.kind != CXCursor_CompoundAssignOperator && is_listed(sign, " + - * << ~ "))
        return bits;
    return most(harmful_mixture(at, sign, a, b, wanted), harmful_mixture(at, sign, b, a, wanted));
}

/* How many of the lowest bits of a part matter, if `wanted` of the whole do. */
static int wanted_of_part(CXCursor at, cursor_list parts, size_t k, int wanted) {
    const CXType type = clang_getCanonicalType(clang_getCursorType(at));
    if (type_category(type) != CATEGORY_INTEGER || type.kind == CXType_Bool) return WHOLE_VALUE;
    const int bits = bits_of_type(at);
    if (at.kind == CXCursor_CStyleCastExpr || at.kind == CXCursor_VarDecl)
        return bits > 64 ? WHOLE_VALUE : least(wanted, bits);
    if (at.kind == CXCursor_ParenExpr || (at.kind == CXCursor_UnexposedExpr && parts.count == 1))
        return bits > 64 ? WHOLE_VALUE : bits < 64 ? least(wanted, bits) : wanted;
    if (!is_operation(at)) return WHOLE_VALUE;
    const char *sign = cursor_operator(at);
    if (k == 1 && is_listed(sign, " = += -= *= &= |= ^= ")) return bits_for_gcc(parts.at[0]);
    const long long mask =
        equal(sign, "&") ? cursor_constant(parts.at[parts.count - 1 - k], -1) : -1;
    if (mask > 0 && wanted < WHOLE_VALUE)
        return least(wanted, 64 - __builtin_clzll((unsigned long long)mask));
    return is_listed(sign, " + - * & | ^ ~ ") || (k == 0 && equal(sign, "<<")) ? wanted
                                                                               : WHOLE_VALUE;
}

static void search(flaw_list *found, CXCursor at, int wanted) {
    const cursor_list parts = cursor_children(at);
    const int bits = harmful_width(at, parts, wanted);
    if (bits)
        LIST_ADD(*found, (flaw){cursor_location(at),
                                format("for GCC this bit-field has a type of %d bits, and on the "
                                       "GPU one of 64, so the result may differ; cast the field to "
                                       "a type of 64 bits",
                                       bits)});
    for (size_t k = 0; k < parts.count; k++)
        search(found, parts.at[k], wanted_of_part(at, parts, k, wanted));
}

flaw_list find_odd_widths(CXCursor function) {
    flaw_list found = {0};
    search(&found, function, WHOLE_VALUE);
    return found;
}
