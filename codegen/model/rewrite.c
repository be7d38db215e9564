/* Rewrites an expression so that no value of a field can make it crash or wrap. */
#include "base/strings.h"
#include "model/describe.h"
#include "model/places.h"

#include <inttypes.h>

typedef struct rewriting {
    expression *of;
    odd_fields odd;
    bool is_length;      /* so unsigned arithmetic is checked too */
    bool is_unevaluated; /* as in sizeof, but for that of an array of variable size */
    bool is_constant;    /* as a static's initialiser must stay */
    const syntax *place; /* a variable of which only a part is read, or nothing */
    const syntax *base;  /* where the route to the place or address in hand starts, and its code */
    const char *base_code;
    const syntax *needed;        /* a pointer that may not be NULL */
    const syntax *needed_choice; /* the same once that is seen to, for the sake of its sides */
    const syntax *outward;       /* a UM_HOST or UM_DEVICE pointer that is read through */
    unsigned *read_count;
} rewriting;

static const char *rewrite(rewriting in, const syntax *node);
static const char *rewrite_part(rewriting in, const syntax *node, size_t k);

static const char *refuse(rewriting in, const char *why) {
    report_error(in.of->word->where, "%s: %s %s", in.of->label, word_as_written(in.of->word), why);
    return "0";
}

static const char *refuse_target(rewriting in) {
    return refuse(in, "reads what a parameter points to, which may be on the device; pass the "
                      "value as a parameter of its own");
}

/* The node's text, with part `changed` given as `code`, and the others rewritten. */
static const char *rewrite_parts(rewriting in, const syntax *node, size_t changed,
                                 const char *code) {
    draft *text = draft_begin();
    const char *at = node->begin;
    for (size_t k = 0; k < node->parts.count; k++) {
        const syntax *part = node->parts.at[k];
        fprintf(text->stream, "%.*s%s", (int)(part->begin - at), at,
                k == changed ? code : rewrite_part(in, node, k));
        at = part->end;
    }
    fprintf(text->stream, "%.*s", (int)(node->end - at), at);
    /* A bare comma would end the argument of a macro around it. */
    const bool has_comma =
        node->cursor.kind == CXCursor_CompoundLiteralExpr || equal(syntax_operator(node), ",");
    return format(has_comma ? "(%s)" : "%s", draft_finish(text));
}

static const char *rewrite_all(rewriting in, const syntax *node) {
    return rewrite_parts(in, node, SIZE_MAX, NULL);
}

/* A subscript, with its part `side` given to a macro that checks it. */
static const char *rewrite_index(rewriting in, const syntax *node, size_t side, const char *check,
                                 long long limit) {
    const char *index = rewrite(in, node->parts.at[side]);
    return rewrite_parts(in, node, side, format("%s(%s, %lld)", check, index, limit));
}

/* Its first operand only lends its type. */
static const char *rewrite_generic(rewriting in, const syntax *node) {
    rewriting first = in;
    first.is_unevaluated = true;
    return rewrite_parts(in, node, 0, rewrite(first, node->parts.at[0]));
}

/* a[i] or a step, where no array limits i. */
static const char *rewrite_step(rewriting in, const syntax *node, const char *check) {
    const size_t side = !address_side(node);
    const syntax *address = node->parts.at[!side];
    const long long size = clang_Type_getSizeOf(type_inner(address->type));
    if (size != CXTypeLayoutError_NotConstantSize)
        return rewrite_index(in, node, side, check, size > 0 ? size : 1);
    const char *rows = rewrite(in, address), *index = rewrite(in, node->parts.at[side]);
    return is_step(node) ? format("UM_ROWS_(%s, %s, %s)", rows, syntax_operator(node), index)
                         : format("UM_ROWS_(%s, +, %s)[0]", rows, index);
}

/* The place itself, without reading it. */
static const char *rewrite_place(rewriting in, const syntax *node) {
    if (is_kind(node, CXCursor_ParenExpr, 1))
        return format("(%s)", rewrite_place(in, node->parts.at[0]));
    in.place = node;
    if (!is_place(node)) return rewrite(in, node);
    if (node->parts.count == 1)
        return is_address(node->parts.at[0])
                   ? rewrite_all(in, node)
                   : rewrite_parts(in, node, 0, rewrite_place(in, node->parts.at[0]));
    const size_t side = !address_side(node);
    const syntax *array = node->parts.at[!side];
    return is_bounded(array) ? rewrite_index(in, node, side, "UM_INDEX_", type_extent(array->type))
                             : rewrite_step(in, node, "UM_STEPS_");
}

/* &a[i] may be one past the end, as a + i may. */
static const char *rewrite_address_of(rewriting in, const syntax *place) {
    const syntax *bare = syntax_without_parentheses(place);
    return is_kind(bare, CXCursor_ArraySubscriptExpr, 2) ? rewrite_step(in, bare, "UM_OFFSET_")
                                                         : rewrite_place(in, place);
}

static const char *fresh_name(rewriting in) {
    return format("um_from_%u", ++*in.read_count);
}

/* The pointer from which the code reaches a field, or UM_IT. */
static const char *holder_of(rewriting in, const syntax *node) {
    const bool is_item = node->local && equal(node->local, "UM_IT");
    in.of->uses_item |= is_item;
    in.of->uses_self |= !is_item;
    return is_item ? "um_item" : "um_self";
}

static const char *local_in(rewriting in, const char *holder, const char *name) {
    if (equal(name, "UM_IT")) return format("(*%s)", holder);
    const member *found = scope_find(in.of->word->scope, name);
    return found ? format("%s->%s", holder, found->path) : holder;
}

/* Gives the pointer at which a route starts, or the address of its variable. From then on, `name`
 * stands for that. */
static const char *rewrite_start(rewriting *in, route way, const char *name) {
    const syntax *start = way.start;
    const char *pointer = way.is_through_pointer ? rewrite(*in, start)
                          : start->local         ? holder_of(*in, start)
                                                 : format("&%s", rewrite_place(*in, start));
    in->base = start;
    in->base_code = way.is_through_pointer ? name
                    : start->local         ? local_in(*in, name, start->local)
                                           : format("(*%s)", name);
    return pointer;
}

static bool may_start_anywhere(route way) {
    return way.is_through_pointer && !is_vouched_for(way.start);
}

static bool is_safe(route way) {
    return !way.is_unbounded && !may_start_anywhere(way);
}

/* A step, an &, or an array that is a place; none of which reads. An array stays one. */
static const char *rewrite_address(rewriting in, const syntax *node) {
    const route way = route_from_address(node, (route){0});
    if (way.start == in.base || is_safe(way) || is_temporary(way.start)) {
        if (is_array(node)) return rewrite_place(in, node);
        return is_step(node) ? rewrite_step(in, node, "UM_OFFSET_")
                             : format("&%s", rewrite_address_of(in, node->parts.at[0]));
    }
    const char *name = fresh_name(in), *pointer = rewrite_start(&in, way, name);
    return format(is_array(node) ? "(*%s(%s, %s, &%s))" : "%s(%s, %s, %s)",
                  has_short_lived_part(way.start) ? "UM_FORMED_IN_PLACE_" : "UM_FORMED_", name,
                  pointer, rewrite_address(in, node));
}

/* A bit-field has no address, so the struct around it stands for it. */
static const char *rewrite_addressable(rewriting in, const syntax *node) {
    if (!cursor_names_bit_field(node->cursor)) return rewrite_place(in, node);
    const syntax *holder = node->parts.at[0];
    return is_address(holder) ? format("(*%s)", rewrite(in, holder)) : rewrite_place(in, holder);
}

/* What leads from there to the node. */
static const char *bit_field_of(const syntax *node) {
    return cursor_names_bit_field(node->cursor) ? format(".%s", cursor_name(node->cursor)) : "";
}

/* The macro that reads the node where the graph does not lead to it; or "". */
static const char *aside_macro(rewriting in, const syntax *node) {
    if (in.of->word->scope->is_kernel || !is_readable_value(node)) return "";
    const category what = type_category(node->type);
    if (cursor_names_bit_field(node->cursor) || what == CATEGORY_RECORD) return "UM_PLACE_ASIDE_";
    return what == CATEGORY_POINTER ? "UM_POINTER_ASIDE_" : "UM_NUMBER_ASIDE_";
}

static const char *rewrite_aside(rewriting in, const syntax *node) {
    return format("%s(%s)%s", aside_macro(in, node), rewrite_addressable(in, node),
                  bit_field_of(node));
}

/* The last three arguments of UM_READ_. The plus promotes a bit-field while it is still one. */
static const char *rewrite_access(rewriting in, const syntax *node, bool is_aside) {
    const char *member = bit_field_of(node);
    return format("%s%s, %s, %s", *member ? "+" : "", is_aside ? aside_macro(in, node) : "",
                  rewrite_addressable(in, node), member);
}

/* In or through a global or a context. Only a pointer that one holds tells where it should lie. */
static const char *rewrite_read_outside(rewriting in, const syntax *node, route way,
                                        bool is_aside) {
    const bool is_held = is_aside && may_start_anywhere(way);
    if (!is_readable_value(node)) {
        if (is_held) in.needed = way.start;
        return rewrite_place(in, node);
    }
    const char *name = fresh_name(in), *pointer = rewrite_start(&in, way, name);
    return format("UM_READ_(um_impl_may_read_aside, %s, %s, %s_%s, %s)", name, pointer, name,
                  is_held ? "given" : "at", rewrite_access(in, node, is_aside));
}

static const char *rewrite_read_in_value(rewriting in, const syntax *node, const syntax *value) {
    const char *name = fresh_name(in), *code = rewrite(in, value);
    in.base = value;
    in.base_code = format("(*%s)", name);
    return format("UM_READ_IN_VALUE_(%s, %s, %s)", name, code, rewrite_access(in, node, false));
}

static const char *rewrite_read(rewriting in, const syntax *node) {
    route way = route_to_place(node, (route){0});
    bool is_outside =
        way.is_through_pointer ? !is_from_graph(way.start) : is_changing_global(way.start);
    if (is_safe(way))
        return is_outside || node == in.outward ? rewrite_aside(in, node) : rewrite_place(in, node);
    if (is_temporary(way.start) && is_readable_value(node))
        return rewrite_read_in_value(in, node, way.start);
    if (!is_from_graph(way.start)) return rewrite_read_outside(in, node, way, is_outside);
    if (in.of->word->scope->is_kernel)
        return way.is_through_pointer ? refuse_target(in) : rewrite_place(in, node);

    const bool is_aside = node == in.outward ||
                          (way.is_through_pointer && !is_all_from_graph(in.odd.outward, way.start));
    const char *start = way.is_through_pointer ? field_name(way.start) : NULL;
    /* In (c ? a : b).p[i], p has no address to be read aside at. */
    if (start && table_get(in.odd.outward, start) && cursor_is_lvalue(way.start->cursor))
        in.outward = way.start;
    in.of->is_indirect = true;
    const char *name = fresh_name(in), *pointer = rewrite_start(&in, way, name);
    const bool is_shifted = way.is_through_pointer && names_any(in.odd.shifted, way.start);
    return format("UM_READ_(um_impl_may_read, %s, %s, %s_%s, %s)", name, pointer, name,
                  is_shifted ? "at" : "given", rewrite_access(in, node, is_aside));
}

static const char *rewrite_local(rewriting in, const syntax *node) {
    static const char *const indices[] = {"UM_I", "UM_J", "UM_K"};
    for (int k = 0; k < 3; k++)
        if (equal(node->local, indices[k])) return format("um_impl_index(um_in, %d)", k);
    if (equal(node->local, "UM_N")) return "um_impl_launch_size(um_in)";
    return local_in(in, holder_of(in, node), node->local);
}

static const char *rewrite_finder(rewriting in, const syntax *node) {
    const char *finder = finder_of(node);
    bool is_up = equal(finder, "um_impl_up");
    CXCursor renamed = clang_getTypeDeclaration(type_inner(clang_getCursorType(node->cursor)));
    CXType type = clang_getTypedefDeclUnderlyingType(renamed);
    bool is_record = type_category(type) == CATEGORY_RECORD && !record_is_unnamed(type);
    if (is_up && in.of->word->scope->is_kernel) return refuse(in, "has nothing above a parameter");
    if (!is_record && (is_up || type_builtin_id(type) <= UM_VOID_ID_))
        return refuse(in, format("asks for %s, which is not a struct or union with a name%s",
                                 type_name(type), is_up ? "" : ", nor a number"));
    named_type named = {type_name(clang_getCanonicalType(type)), type_builtin_id(type), true};
    if (is_record) named = (named_type){record_key(type), id_of_spelling(record_key(type)), false};
    if (is_up)
        LIST_ADD(in.of->ups, named);
    else
        LIST_ADD(in.of->contexts, named);
    return format("UM_FIND_(%s, %s, UINT64_C(0x%" PRIx64 "), %s)", finder, named.spelling, named.id,
                  as_literal(type_name(type)));
}

/* An address as the host has it, for holding it against one that did not come through the graph. */
static const char *rewrite_on_host(rewriting in, const syntax *address) {
    const char *code = rewrite(in, address);
    return is_null(address) ? code : format("UM_ON_HOST_(%s)", code);
}

static const char *rewrite_two_addresses(rewriting in, const syntax *left, const char *sign,
                                         const syntax *right) {
    const bool is_inside =
        is_all_from_graph(in.odd.outward, left) && is_all_from_graph(in.odd.outward, right);
    const char *first = is_inside ? rewrite(in, left) : rewrite_on_host(in, left);
    const char *second = is_inside ? rewrite(in, right) : rewrite_on_host(in, right);
    return equal(sign, "-") ? format("UM_DISTANCE_(%s, %s)", first, second)
                            : format("(%s %s %s)", first, sign, second);
}

static const char *rewrite_arithmetic(rewriting in, const syntax *node, const char *sign) {
    static const char *const checked[][2] = {{"+", "UM_ADD_"},       {"-", "UM_SUBTRACT_"},
                                             {"*", "UM_MULTIPLY_"},  {"/", "UM_DIVIDE_"},
                                             {"%", "UM_REMAINDER_"}, {"<<", "UM_SHIFT_LEFT_"}};
    const syntax *left = node->parts.at[0], *right = last_part(node);
    bool is_checked = in.is_length || !type_is_unsigned(node->type);
    if (left == right) {
        bool is_literal = right->cursor.kind == CXCursor_IntegerLiteral;
        if (!is_checked || is_literal || !equal(sign, "-")) return rewrite_all(in, node);
        return format("UM_SUBTRACT_(0, %s)", rewrite(in, right));
    }
    if (is_address(left) && is_address(right) && !strstr("&& || ,", sign))
        return rewrite_two_addresses(in, left, sign, right);
    if (is_address(left)) return rewrite_all(in, node);
    for (size_t k = 0; is_checked && k < sizeof checked / sizeof *checked; k++) {
        if (!equal(sign, checked[k][0])) continue;
        const char *first = rewrite(in, left);
        return format("%s(%s, %s)", checked[k][1], first, rewrite(in, right));
    }
    if (equal(sign, "/") || equal(sign, "%"))
        return rewrite_parts(in, node, 1, format("UM_NOT_ZERO_(%s)", rewrite(in, right)));
    if (!equal(sign, "<<") && !equal(sign, ">>")) return rewrite_all(in, node);
    return rewrite_parts(
        in, node, 1,
        format("UM_SHIFT_BY_(%s, %lld)", rewrite(in, right), 8 * clang_Type_getSizeOf(node->type)));
}

/* Whether a call reads only what the graph leads to. The body of the program's own function is not
 * looked into. */
static bool keeps_to_graph(rewriting in, const syntax *call) {
    for (size_t k = 1; k < call->parts.count; k++) {
        const syntax *argument = syntax_without_parentheses(call->parts.at[k]);
        if (is_address(argument) && argument->cursor.kind != CXCursor_StringLiteral &&
            (!is_from_graph(argument) || names_any(in.odd.outward, argument)))
            return false;
    }
    return cursor_reads_only_arguments(clang_getCursorReferenced(call->cursor));
}

static bool is_untyped(CXType type) {
    return type_category(type) == CATEGORY_POINTER &&
           type_category(type_inner(type)) == CATEGORY_VOID;
}

/* Whether argument k becomes an enum, or a pointer from one that is void or more constant. */
static bool is_converted_only_by_c(const syntax *call, size_t k) {
    const CXType given = call->parts.at[k]->type;
    const CXType wanted = clang_getCanonicalType(
        clang_getCursorType(clang_Cursor_getArgument(call->cursor, (unsigned)k - 1)));
    if (wanted.kind == CXType_Enum) return true;
    if (wanted.kind != CXType_Pointer || !is_address(call->parts.at[k])) return false;
    return (is_untyped(given) && !is_untyped(wanted)) ||
           (type_is_const(type_inner(given)) && !type_is_const(type_inner(wanted)));
}

/* What a function does with NULL, or with an address that is formed from it, is its own affair,
 * unless it is known to read there. Then each side of a choice is checked too. */
static const char *rewrite_part(rewriting in, const syntax *node, size_t k) {
    const syntax *part = node->parts.at[k];
    const bool is_side = is_kind(node, CXCursor_ConditionalOperator, 3) && k > 0;
    /* Only NULL is a void * that leaves the choice another type. In C++ it would not. */
    if (is_side && is_untyped(part->type) && !is_untyped(node->type)) return "0";
    if (!in.is_unevaluated && is_address(part) &&
        (reads_through_arguments(node) || (is_side && node == in.needed_choice))) {
        const route way = route_from_address(part, (route){0});
        if (may_start_anywhere(way) && !has_short_lived_part(way.start)) in.needed = way.start;
    }
    const bool is_argument = node->cursor.kind == CXCursor_CallExpr && k > 0;
    return format(is_argument && is_converted_only_by_c(node, k) ? "UM_CONVERTED_(%s)" : "%s",
                  rewrite(in, part));
}

static const char *rewrite_callee(rewriting in, const syntax *call) {
    const syntax *callee = call->parts.at[0];
    while (is_unary(syntax_without_parentheses(callee), "*"))
        callee = syntax_without_parentheses(callee)->parts.at[0];
    if (type_category(callee->type) != CATEGORY_FUNCTION_POINTER) return rewrite_all(in, call);
    return rewrite_parts(in, call, 0, format("UM_NOT_NULL_(%s)", rewrite(in, callee)));
}

static const char *rewrite_call(rewriting in, const syntax *node) {
    bool is_kernel = in.of->word->scope->is_kernel;
    for (size_t k = 1; is_kernel && k < node->parts.count; k++) {
        const syntax *argument = node->parts.at[k];
        if (is_address(argument) && is_from_graph(argument) &&
            route_from_address(argument, (route){0}).is_through_pointer)
            return refuse_target(in);
    }
    in.of->is_indirect = in.of->has_call = true;
    const char *call = rewrite_callee(in, node);
    return is_kernel || keeps_to_graph(in, node) ? call : format("(UM_READS_ALL_, %s)", call);
}

static bool is_change(const syntax *node, const char *sign) {
    return node->cursor.kind == CXCursor_CompoundAssignOperator || equal(sign, "=") ||
           equal(sign, "++") || equal(sign, "--");
}

static const char *rewrite(rewriting in, const syntax *node) {
    if (node == in.base) return in.base_code;
    if (node == in.needed) {
        in.needed = NULL;
        in.needed_choice = node;
        return format("UM_NOT_NULL_(%s)", rewrite(in, node));
    }
    if (node->local && node == in.outward && node != in.place) return rewrite_aside(in, node);
    if (node->local) return rewrite_local(in, node);
    if (finder_of(node)) return rewrite_finder(in, node);
    enum CXCursorKind kind = node->cursor.kind;
    in.is_unevaluated |= kind == CXCursor_UnaryExpr && syntax_is_constant(node);
    in.is_constant |=
        kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(node->cursor);
    if (!in.is_unevaluated && kind == CXCursor_DeclRefExpr &&
        is_static_variable(clang_getCursorReferenced(node->cursor)))
        return refuse(in, "reads a static variable, of which each C file has its own; declare it "
                          "extern, or const");
    if (!in.is_unevaluated && kind == CXCursor_DeclRefExpr && !in.of->word->scope->is_kernel &&
        clang_getCursorTLSKind(clang_getCursorReferenced(node->cursor)) != CXTLS_None)
        return refuse(in, "reads a thread-local variable, but um's own threads evaluate it too; "
                          "use UM_CONTEXT");
    if (in.is_unevaluated || in.is_constant) return rewrite_all(in, node);
    if (is_changing_global(node) && node != in.place && !is_array(node))
        return rewrite_aside(in, node);
    if (node->parts.count == 0) return rewrite_all(in, node);

    const char *sign = syntax_operator(node);
    if (is_change(node, sign) && is_from_graph(node->parts.at[0]))
        return refuse(in, "changes a field, and an expression may only read; for a comparison, "
                          "write ==");
    if (is_change(node, sign))
        return rewrite_parts(in, node, 0, rewrite_place(in, node->parts.at[0]));
    if (kind == CXCursor_GenericSelectionExpr) return rewrite_generic(in, node);
    if (is_lane(node))
        return rewrite_index(in, node, 1, "UM_INDEX_",
                             clang_getNumElements(node->parts.at[0]->type));
    if (is_place(node)) return is_array(node) ? rewrite_address(in, node) : rewrite_read(in, node);
    if (is_unary(node, "&") || is_step(node)) return rewrite_address(in, node);
    if (kind == CXCursor_CallExpr) return rewrite_call(in, node);
    if (kind == CXCursor_CStyleCastExpr && type_category(node->type) == CATEGORY_INTEGER &&
        is_address(last_part(node)))
        return rewrite_parts(in, node, node->parts.count - 1, rewrite_on_host(in, last_part(node)));
    if (*sign && type_category(node->type) == CATEGORY_INTEGER)
        return rewrite_arithmetic(in, node, sign);
    return rewrite_all(in, node);
}

/* A function may read anything that it is given, and a cast may turn a struct into any other. */
static bool opens_struct(const syntax *node) {
    CXType type = node->type;
    while (type_category(type) == CATEGORY_POINTER || type_category(type) == CATEGORY_ARRAY)
        type = type_inner(type);
    return type_category(type) == CATEGORY_RECORD && is_from_graph(node);
}

static void list_reads(expression *into, const syntax *node, bool is_read_through) {
    enum CXCursorKind kind = node->cursor.kind;
    const char *name = field_name(node);
    if (name) LIST_ADD(into->reads, name);
    if (name && is_read_through) LIST_ADD(into->reads_through, name);
    /* As in (&nx)[axis], which reads a neighbour that it does not name. */
    if (is_read_through && is_unary(node, "&") && is_from_graph(node) &&
        field_name(syntax_without_parentheses(node->parts.at[0])))
        LIST_ADD(into->reads_through, "*");
    bool is_call = kind == CXCursor_CallExpr;
    bool is_confined =
        is_call && cursor_reads_only_arguments(clang_getCursorReferenced(node->cursor));
    bool is_cast = kind == CXCursor_CStyleCastExpr && is_read_through && !finder_of(node);
    for (size_t k = 0; k < node->parts.count; k++) {
        if ((is_call || is_cast) && opens_struct(node->parts.at[k]))
            LIST_ADD(into->reads_through, is_cast || is_confined ? "*" : "()");
        list_reads(into, node->parts.at[k], is_read_through || is_call || is_place(node));
    }
}

static bool has_variable_size(const syntax *node) {
    for (size_t k = 0; k < node->parts.count; k++)
        if (has_variable_size(node->parts.at[k])) return true;
    CXType type = node->type;
    while (type_category(type) == CATEGORY_POINTER) type = type_inner(type);
    return type_category(type) == CATEGORY_ARRAY &&
           clang_Type_getSizeOf(type) == CXTypeLayoutError_NotConstantSize;
}

void expression_rewrite(expression *into, const syntax *root, odd_fields odd) {
    list_reads(into, root, false);
    bool is_length = word_is_count(into->word->kind);
    into->code = rewrite((rewriting){into, odd, is_length, .read_count = NEW(unsigned)}, root);
    bool may_exceed = clang_Type_getSizeOf(root->type) > 8 ||
                      (clang_Type_getSizeOf(root->type) == 8 && type_is_unsigned(root->type));
    if (is_length && may_exceed) into->code = format("UM_WIDE_(%s)", into->code);
    if (has_variable_size(root)) into->code = format("(UM_KEEP_SIZES_, %s)", into->code);
}
