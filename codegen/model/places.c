#include "model/places.h"

#include "base/strings.h"

bool is_kind(const syntax *node, enum CXCursorKind kind, size_t parts) {
    return node->cursor.kind == kind && node->parts.count == parts;
}

bool is_unary(const syntax *node, const char *sign) {
    return node->parts.count == 1 && equal(syntax_operator(node), sign);
}

bool is_array(const syntax *node) {
    return type_category(node->type) == CATEGORY_ARRAY;
}

bool is_address(const syntax *node) {
    return is_array(node) || type_category(node->type) == CATEGORY_POINTER;
}

size_t address_side(const syntax *node) {
    return !is_address(node->parts.at[0]);
}

const syntax *last_part(const syntax *node) {
    return node->parts.at[node->parts.count - 1];
}

const char *finder_of(const syntax *node) {
    if (node->cursor.kind != CXCursor_CStyleCastExpr || node->parts.count == 0) return NULL;
    if (last_part(node)->cursor.kind != CXCursor_DeclRefExpr) return NULL;
    const char *name = cursor_name(last_part(node)->cursor);
    if (equal(name, "um_impl_found_above")) return "um_impl_up";
    return equal(name, "um_impl_found_in_call") ? "um_impl_context" : NULL;
}

bool is_lane(const syntax *node) {
    return is_kind(node, CXCursor_ArraySubscriptExpr, 2) &&
           !is_address(node->parts.at[address_side(node)]);
}

bool is_place(const syntax *node) {
    return is_kind(node, CXCursor_MemberRefExpr, 1) ||
           (is_kind(node, CXCursor_ArraySubscriptExpr, 2) && !is_lane(node)) ||
           (is_unary(node, "*") && is_address(node->parts.at[0]));
}

bool is_bounded(const syntax *array) {
    return is_array(array) && type_extent(array->type) > 1;
}

route route_from_address(const syntax *node, route so_far) {
    node = syntax_without_parentheses(node);
    if (is_array(node)) return route_to_place(node, so_far);
    if (is_unary(node, "&")) {
        const syntax *place = syntax_without_parentheses(node->parts.at[0]);
        so_far.is_unbounded |= place->cursor.kind == CXCursor_ArraySubscriptExpr;
        return route_to_place(place, so_far);
    }
    route unbounded = {.is_unbounded = true};
    if (is_step(node)) return route_from_address(node->parts.at[address_side(node)], unbounded);
    if (node->cursor.kind == CXCursor_CStyleCastExpr && node->parts.count > 0 && !finder_of(node) &&
        is_address(last_part(node)))
        return route_from_address(last_part(node), unbounded);
    return (route){node, true, so_far.is_unbounded};
}

route route_to_place(const syntax *node, route so_far) {
    node = syntax_without_parentheses(node);
    if (!is_place(node)) return (route){node, false, so_far.is_unbounded};
    const syntax *from = node->parts.at[node->parts.count == 2 ? address_side(node) : 0];
    if (!is_address(from)) return route_to_place(from, so_far);
    if (node->parts.count == 2 ? !is_bounded(from) : is_array(from) && !is_bounded(from))
        so_far.is_unbounded = true;
    return route_from_address(from, so_far);
}

bool is_from_graph(const syntax *node) {
    node = syntax_without_parentheses(node);
    if (node->local) return true;
    if (finder_of(node)) return equal(finder_of(node), "um_impl_up");
    if (is_place(node)) return is_from_graph(route_to_place(node, (route){0}).start);
    if (node->cursor.kind == CXCursor_CallExpr) return false;
    bool is_choice = is_kind(node, CXCursor_ConditionalOperator, 3);
    for (size_t k = is_choice; k < node->parts.count; k++)
        if (is_from_graph(node->parts.at[k])) return true;
    return false;
}

bool is_vouched_for(const syntax *pointer) {
    return finder_of(pointer) || (pointer->local && equal(pointer->local, "UM_SELF"));
}

static bool is_variable(const syntax *name) {
    return clang_getCursorReferenced(name->cursor).kind == CXCursor_VarDecl;
}

bool is_static_variable(CXCursor declaration) {
    return declaration.kind == CXCursor_VarDecl &&
           clang_getCursorLinkage(declaration) == CXLinkage_Internal &&
           !type_is_const(clang_getCursorType(declaration));
}

bool is_changing_global(const syntax *node) {
    if (node->cursor.kind != CXCursor_DeclRefExpr || node->local) return false;
    CXCursor named = clang_getCursorReferenced(node->cursor);
    return named.kind == CXCursor_VarDecl && clang_getCursorLinkage(named) != CXLinkage_NoLinkage &&
           !type_is_const(node->type);
}

bool is_readable_value(const syntax *node) {
    return type_is_complete(node->type) && type_category(node->type) != CATEGORY_FUNCTION &&
           type_category(node->type) != CATEGORY_VOID;
}

const char *field_name(const syntax *node) {
    return node->cursor.kind == CXCursor_MemberRefExpr ? cursor_name(node->cursor) : node->local;
}

bool names_any(const table *fields, const syntax *node) {
    if (field_name(node) && table_get(fields, field_name(node))) return true;
    for (size_t k = 0; k < node->parts.count; k++)
        if (names_any(fields, node->parts.at[k])) return true;
    return false;
}

bool is_all_from_graph(const table *outward, const syntax *node) {
    if (finder_of(node)) return is_from_graph(node);
    if (node->cursor.kind == CXCursor_CallExpr ||
        (field_name(node) && table_get(outward, field_name(node))) ||
        (node->cursor.kind == CXCursor_DeclRefExpr && !node->local && is_variable(node)))
        return false;
    const bool is_indexed = is_place(node) && node->parts.count == 2;
    for (size_t k = 0; k < node->parts.count; k++)
        if ((!is_indexed || k == address_side(node)) &&
            !is_all_from_graph(outward, node->parts.at[k]))
            return false;
    return true;
}

bool is_null(const syntax *node) {
    node = syntax_without_parentheses(node);
    return node->cursor.kind == CXCursor_CStyleCastExpr && node->parts.count > 0 &&
           last_part(node)->cursor.kind == CXCursor_IntegerLiteral;
}

bool is_step(const syntax *node) {
    return is_address(node) && node->parts.count == 2 && is_listed(syntax_operator(node), " + - ");
}

bool is_temporary(const syntax *node) {
    return type_category(node->type) == CATEGORY_RECORD && !cursor_is_lvalue(node->cursor);
}

bool has_short_lived_part(const syntax *node) {
    for (size_t k = 0; k < node->parts.count; k++)
        if (has_short_lived_part(node->parts.at[k])) return true;
    return node->cursor.kind == CXCursor_CompoundLiteralExpr ||
           (is_array(node) && is_temporary(route_to_place(node, (route){0}).start));
}

bool reads_through_arguments(const syntax *node) {
    if (node->cursor.kind == CXCursor_UnexposedExpr)
        return starts_with(node->begin, "__atomic_load") && node->parts.at[0]->begin > node->begin;
    if (node->cursor.kind != CXCursor_CallExpr) return false;
    const CXCursor callee = syntax_without_parentheses(node->parts.at[0])->cursor;
    const char *name = cursor_name(callee);
    if (clang_getCursorReferenced(callee).kind != CXCursor_FunctionDecl) return false;
    if (starts_with(name, "__builtin_")) name += strlen("__builtin_");
    if (is_listed(name, " strnlen strncmp strncasecmp memcmp memchr "))
        return syntax_is_positive_constant(last_part(node));
    return is_listed(name, " strlen wcslen strcmp strcasecmp strchr strrchr strspn strcspn strpbrk "
                           "strstr atoi atol atoll atof ");
}
