/* An enum without negative values is unsigned in C, and promotes to int in C++. This finds where a
 * negative number would show the difference. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

typedef struct bounds {
    double least, most;
} bounds;

static const bounds ANY = {INT32_MIN, INT32_MAX}, NOT_NEGATIVE = {0, INT32_MAX};

static bounds widened(bounds known, double value) {
    return (bounds){value < known.least ? value : known.least,
                    value > known.most ? value : known.most};
}

static bounds bounds_of_enum(CXType type) {
    const cursor_list names = cursor_children(clang_getTypeDeclaration(type));
    bounds all = {0, 0};
    for (size_t k = 0; k < names.count; k++)
        if (names.at[k].kind == CXCursor_EnumConstantDecl)
            all = widened(all, (double)clang_getEnumConstantDeclValue(names.at[k]));
    return all;
}

/* Whether an operand that is an int or an unsigned in C is an int in C++. */
static bool is_signed_in_cxx(CXCursor expression) {
    const CXCursor at = cursor_as_written(expression);
    const CXType type = type_of(at);
    if (type.kind == CXType_Enum) /* libclang gives values over INT_MAX as negative */
        return !type_is_unsigned(type) || bounds_of_enum(type).least == 0;
    if (type.kind != CXType_UInt) return true;
    if (cursor_names_bit_field(at))
        return clang_getFieldDeclBitWidth(clang_getCursorReferenced(at)) < 32;
    const cursor_list parts = cursor_children(at);
    const char *sign = cursor_operator(at);
    if (is_listed(sign, " << >> ")) return is_signed_in_cxx(parts.at[0]);
    if (at.kind == CXCursor_UnaryOperator)
        return is_listed(sign, " + - ~ ") && is_signed_in_cxx(parts.at[0]);
    return (at.kind == CXCursor_ConditionalOperator || is_listed(sign, " + - * / % & | ^ ")) &&
           is_signed_in_cxx(parts.at[parts.count - 1]) &&
           is_signed_in_cxx(parts.at[parts.count - 2]);
}

/* ---- What may be negative ---- */

/* `known` has the bounds of the variables that were met on the way. */
static bounds bounds_of(CXCursor expression, table *known);

/* The body of the `for` that declares the variable and tests `variable >= 0` or the like; or null.
 */
static CXCursor loop_down_with(CXCursor variable, CXCursor at, table *known) {
    const cursor_list parts = cursor_children(at);
    if (at.kind == CXCursor_ForStmt && parts.count > 2 && parts.at[0].kind == CXCursor_DeclStmt &&
        clang_equalCursors(cursor_children(parts.at[0]).at[0], variable) &&
        is_listed(cursor_operator(parts.at[1]), " > >= ")) {
        const cursor_list sides = cursor_children(parts.at[1]);
        if (clang_equalCursors(clang_getCursorReferenced(sides.at[0]), variable) &&
            bounds_of(sides.at[1], known).least >= 0)
            return parts.at[parts.count - 1];
    }
    CXCursor found = clang_getNullCursor();
    for (size_t k = 0; k < parts.count && clang_Cursor_isNull(found); k++)
        found = loop_down_with(variable, parts.at[k], known);
    return found;
}

static bool stays_from_zero_up(CXCursor variable, table *known) {
    const CXCursor function = clang_getCursorSemanticParent(variable);
    if (function.kind != CXCursor_FunctionDecl) return false;
    const CXCursor body = loop_down_with(variable, function, known);
    const CXCursor first = clang_Cursor_getVarDeclInitializer(variable);
    const bool counts_down = !clang_Cursor_isNull(body);
    if (!counts_down && !clang_Cursor_isNull(first) && bounds_of(first, known).least < 0)
        return false;
    const cursor_list changes = cursor_changes(variable, counts_down ? body : function, known);
    for (size_t k = 0; k < changes.count; k++) {
        const char *sign = cursor_operator(changes.at[k]);
        if (!equal(sign, "++") &&
            (changes.at[k].kind == CXCursor_UnaryOperator || equal(sign, "-=") ||
             bounds_of(cursor_children(changes.at[k]).at[1], known).least < 0))
            return false;
    }
    return true;
}

static bounds bounds_of_variable(CXCursor variable, table *known) {
    const char *key = cursor_key(variable);
    if (table_add(known, key, COPY(&((bounds){0, INT32_MAX}))) &&
        !stays_from_zero_up(variable, known))
        *(bounds *)table_get(known, key) = ANY;
    return *(bounds *)table_get(known, key);
}

static bounds bounds_of_operation(const char *sign, bounds a, bounds b) {
    if (equal(sign, "+")) return (bounds){a.least + b.least, a.most + b.most};
    if (equal(sign, "-")) return (bounds){a.least - b.most, a.most - b.least};
    if (equal(sign, "~")) return (bounds){-1 - b.most, -1 - b.least};
    if (equal(sign, "*")) {
        const bounds first = {a.least * b.least, a.least * b.least};
        return widened(widened(widened(first, a.most * b.most), a.least * b.most),
                       a.most * b.least);
    }
    if (equal(sign, "&") && (a.least >= 0 || b.least >= 0))
        return (bounds){0, b.least >= 0 ? b.most : a.most};
    if (is_listed(sign, " % >> ") && a.least >= 0) return (bounds){0, a.most};
    if (equal(sign, "<<") && a.least >= 0) return NOT_NEGATIVE;
    return a.least >= 0 && b.least >= 0 ? NOT_NEGATIVE : ANY;
}

/* As C++ has it, if nothing overflows. */
static bounds bounds_of(CXCursor expression, table *known) {
    const CXCursor at = cursor_as_written(expression), named = clang_getCursorReferenced(at);
    const CXType type = type_of(at);
    if (type.kind == CXType_Enum) return bounds_of_enum(type);
    if (type_category(type) != CATEGORY_INTEGER) return ANY;
    if (type_is_unsigned(type) && (type.kind != CXType_UInt || cursor_is_lvalue(at)))
        return clang_Type_getSizeOf(type) < 4 || cursor_names_bit_field(at) ? NOT_NEGATIVE : ANY;
    const long long value = type.kind == CXType_UInt ? INT64_MIN : cursor_constant(at, INT64_MIN);
    if (value != INT64_MIN) return (bounds){(double)value, (double)value};
    if (at.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_VarDecl)
        return bounds_of_variable(named, known);
    const cursor_list parts = cursor_children(at);
    const char *sign = cursor_operator(at);
    if (is_listed(sign, " < > <= >= == != && || ! ")) return (bounds){0, 1};
    if (at.kind == CXCursor_CStyleCastExpr && type.kind == CXType_Int)
        return bounds_of(parts.at[parts.count - 1], known);
    const bool is_choice = at.kind == CXCursor_ConditionalOperator;
    if (!is_choice && (cursor_is_lvalue(at) || !is_listed(sign, " + - * / % & | ^ << >> ~ ")))
        return ANY;
    const bounds a = parts.count > 1 ? bounds_of(parts.at[is_choice], known) : (bounds){0, 0};
    const bounds b = bounds_of(parts.at[parts.count - 1], known);
    return is_choice ? widened(widened(a, b.least), b.most) : bounds_of_operation(sign, a, b);
}

static bool may_be_negative(CXCursor expression) {
    return bounds_of(expression, table_new()).least < 0;
}

bool shows_sign_of_enum(CXCursor at, cursor_list parts) {
    const CXCursor first = parts.at[0], last = parts.at[parts.count - 1];
    if (is_conversion(at)) {
        const bool is_wider =
            type_of(at).kind == CXType_Float || clang_Type_getSizeOf(type_of(at)) > 4;
        return is_wider && type_of(last).kind == CXType_UInt &&
               type_of(cursor_as_written(last)).kind != CXType_Int && is_signed_in_cxx(last) &&
               may_be_negative(last);
    }
    const char *sign = cursor_operator(at);
    if (equal(sign, ">>"))
        return type_of(first).kind == CXType_UInt && is_signed_in_cxx(first) &&
               may_be_negative(first);
    return is_listed(sign, " < > <= >= / % /= %= ") && type_of(last).kind == CXType_UInt &&
           is_signed_in_cxx(last) && is_signed_in_cxx(first) &&
           (may_be_negative(first) || may_be_negative(last));
}
