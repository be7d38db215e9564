/* Under nvcc, a constant, a string literal and a function each have an address of the GPU's own.
 * This follows such addresses from the kernels, to where they meet memory that the host sees too.
 *
 * It tells calls and fields apart, but not the elements of an array or the order of statements.
 * What it finds may be right, as when only kernels read the field, so it only warns. */
#include "base/strings.h"
#include "read/nvcc_places.h"
#include "read/nvcc_traps.h"

/* Beyond this, one frame serves all ways to a call, and one all calls of a function by pointers. */
enum { MOST_CALLS = 500 };

static place_list value_of(frame *in, CXCursor expression);

/* ---- Initial values ---- */

static void initialise(frame *in, place_list to, CXType type, CXCursor value);

/* In a list, a designator and its value are one expression of no type. */
static bool is_designated(CXCursor value) {
    return value.kind == CXCursor_UnexposedExpr && type_of(value).kind == CXType_Void;
}

static void initialise_parts(frame *in, place_list to, CXType type, cursor_list *values,
                             bool is_all);

/* Takes the first value, or more where braces are left out. */
static void initialise_part(frame *in, place_list to, CXType type, cursor_list *values) {
    const CXCursor first = values->at[0];
    const size_t before = values->count;
    const bool is_text = cursor_as_written(first).kind == CXCursor_StringLiteral &&
                         type_category(type) == CATEGORY_ARRAY &&
                         type_category(type_inner(type)) == CATEGORY_INTEGER;
    const bool is_whole = type_category(type) == CATEGORY_RECORD &&
                          type_category(type_of(first)) == CATEGORY_RECORD &&
                          equal(record_key(type), record_key(type_of(first)));
    if (type_category(type) >= CATEGORY_ARRAY && first.kind != CXCursor_InitListExpr && !is_text &&
        !is_whole)
        initialise_parts(in, to, type, values, false);
    if (values->count < before) return;
    *values = (cursor_list){values->at + 1, before - 1};
    initialise(in, to, type, first);
}

/* Gives the number of the field that it starts with. */
static size_t initialise_designated(frame *in, place_list to, CXType type, CXCursor value) {
    const cursor_list parts = cursor_children(value), fields = type_fields(type);
    for (size_t k = 0; k + 1 < parts.count; k++) {
        const CXCursor field = clang_getCursorReferenced(parts.at[k]);
        if (parts.at[k].kind == CXCursor_MemberRef)
            to = places_moved(in->all, to, offset_of(field));
        type = parts.at[k].kind == CXCursor_MemberRef ? type_of(field) : type_inner(type);
    }
    initialise(in, to, type, parts.at[parts.count - 1]);
    size_t k = 0;
    while (k < fields.count &&
           !clang_equalCursors(fields.at[k], clang_getCursorReferenced(parts.at[0])))
        k++;
    return k;
}

static void initialise_parts(frame *in, place_list to, CXType type, cursor_list *values,
                             bool is_all) {
    const bool is_record = type_category(type) == CATEGORY_RECORD;
    const cursor_list fields = type_fields(type);
    const size_t count = !is_record ? (size_t)type_extent(type) : fields.count;
    for (size_t k = 0; values->count > 0; k++) {
        const bool is_full = k >= count || (k > 0 && type_is_union(type));
        if (is_designated(values->at[0]) && is_all) {
            k = initialise_designated(in, to, type, *values->at++);
            values->count--;
        } else if (is_full || is_designated(values->at[0])) {
            return;
        } else if (!is_record) {
            initialise_part(in, to, type_inner(type), values);
        } else if (!clang_Cursor_isBitField(fields.at[k]) || *cursor_name(fields.at[k])) {
            initialise_part(in, places_moved(in->all, to, offset_of(fields.at[k])),
                            type_of(fields.at[k]), values);
        }
    }
}

static void initialise(frame *in, place_list to, CXType type, CXCursor value) {
    cursor_list values = cursor_children(value);
    if (value.kind == CXCursor_InitListExpr && type_category(type) >= CATEGORY_ARRAY)
        initialise_parts(in, to, type, &values, true);
    else if (clang_isExpression(value.kind) && type_category(type) != CATEGORY_ARRAY)
        places_assign(in, clang_getNullCursor(), to, value_of(in, value), type);
}

/* ---- Objects ---- */

static const char *key_of(const void *owner, CXCursor cursor) {
    return format("%p %x", owner, clang_hashCursor(cursor));
}

static place_list start_of(analysis *all, const char *key, object made) {
    if (!table_get(all->objects, key)) table_add(all->objects, key, COPY(&made));
    return place_in(table_get(all->objects, key), 0);
}

static place_list own_named(analysis *all, const char *name) {
    return start_of(all, name, (object){.name = name});
}

/* A variable or a compound literal; outside functions, that is the GPU's own too. */
static place_list local(frame *in, CXCursor made) {
    const char *name = in->function.kind == CXCursor_VarDecl ? "a compound literal" : NULL;
    return start_of(in->all, key_of(in, made),
                    (object){name, .size = clang_Type_getSizeOf(type_of(made))});
}

static bool is_in_kernel_file(const source *from, CXCursor declaration) {
    const char *path = path_resolve(cursor_location(declaration).file);
    for (size_t k = 0; k < from->kernel_files.count; k++)
        if (equal(path_resolve(from->kernel_files.at[k].path), path)) return true;
    return false;
}

/* A function, or a variable that lasts. */
static place_list global(analysis *all, CXCursor named) {
    const bool is_extern = clang_getCursorLinkage(named) == CXLinkage_External;
    const CXCursor *elsewhere = is_extern ? table_get(all->definitions, cursor_name(named)) : NULL;
    const bool is_same = elsewhere && clang_getCursorLinkage(*elsewhere) == CXLinkage_External;
    const CXCursor definition = is_same ? *elsewhere : clang_getCursorDefinition(named);
    if (!clang_Cursor_isNull(definition)) named = definition;
    const char *key = key_of(NULL, named);
    if (table_get(all->objects, key)) return start_of(all, key, (object){0});

    const bool is_variable = named.kind == CXCursor_VarDecl;
    const CXType type = type_of(named);
    const char *kind = !is_variable ? "function" : type_is_const(type) ? "constant" : "variable";
    const place_list start = start_of(
        all, key,
        (object){format("the %s %s", kind, cursor_name(named)), named, clang_Type_getSizeOf(type),
                 .is_private = is_variable && !is_extern && is_in_kernel_file(all->from, named) &&
                               all->handed_out && !table_get(all->handed_out, cursor_name(named))});
    if (is_variable)
        initialise(COPY(&((frame){all, named, .caller = NULL})), start, type,
                   clang_Cursor_getVarDeclInitializer(named));
    return start;
}

static void refer(const frame *in, CXCursor at, CXCursor to) {
    if (table_add(in->all->referred, format("%s %s", key_of(NULL, at), key_of(NULL, to)), in))
        LIST_ADD(in->all->references, (reference){in->function, at, to});
}

static place_list member_of(frame *in, CXCursor access, CXCursor base) {
    const place_list whole = value_of(in, base);
    if (whole.count == 1 && places_have_shared(in->all, whole)) return whole;
    const CXCursor field = clang_getCursorReferenced(access);
    const CXType record = is_pointer(type_of(base)) ? type_inner(type_of(base)) : type_of(base);
    return places_moved(in->all, whole,
                        cursor_is_anonymous_member(field)
                            ? offset_of(field)
                            : clang_Type_getOffsetOf(record, cursor_name(field)) / 8);
}

/* The one that is a pointer, with the other added. */
static place_list offset_pointer(frame *in, CXCursor at, cursor_list parts) {
    const size_t pointer = !is_pointer(type_of(parts.at[0]));
    const place_list number = value_of(in, parts.at[!pointer]);
    frame_warn_of_address(in, at, "makes a number of", places_first_own(number));
    return value_of(in, parts.at[pointer]);
}

static place_list place_of(frame *in, CXCursor lvalue) {
    lvalue = cursor_without_parentheses(lvalue);
    const cursor_list parts = cursor_children(lvalue);
    const CXCursor named = clang_getCursorReferenced(lvalue);
    switch (lvalue.kind) {
    case CXCursor_DeclRefExpr:
        if (named.kind != CXCursor_FunctionDecl && clang_Cursor_hasVarDeclGlobalStorage(named) != 1)
            return local(in, named);
        refer(in, lvalue, global(in->all, named).at[0]->in->declaration);
        return global(in->all, named);
    case CXCursor_MemberRefExpr:
        return parts.count ? member_of(in, lvalue, parts.at[0]) : (place_list){0};
    case CXCursor_ArraySubscriptExpr:
        return offset_pointer(in, lvalue, parts);
    case CXCursor_UnaryOperator:
        return value_of(in, parts.at[0]);
    case CXCursor_CompoundLiteralExpr:
        initialise(in, local(in, lvalue), type_of(lvalue), parts.at[parts.count - 1]);
        return local(in, lvalue);
    default:
        return value_of(in, lvalue);
    }
}

/* ---- Calls ---- */

typedef LIST(place_list) argument_list;

static frame *frame_for(frame *in, CXCursor call, CXCursor function) {
    analysis *all = in->all;
    for (const frame *outer = in; outer; outer = outer->caller)
        if (clang_equalCursors(outer->function, function)) return (frame *)outer;
    const char *site = format("%s %s", key_of(NULL, call), key_of(NULL, function));
    const char *way = format("%p %s", (void *)in, site);
    if (clang_getCursorReferenced(call).kind != CXCursor_FunctionDecl)
        site = key_of(NULL, function);
    frame *found = table_get(all->frames, way);
    if (!found && all->frame_count > MOST_CALLS) found = table_get(all->frames, site);
    if (found) return found;
    found = COPY(&((frame){all, function, call, .caller = clang_Cursor_isNull(call) ? NULL : in}));
    table_add(all->frames, ++all->frame_count > MOST_CALLS ? site : way, found);
    table_add(all->called, cursor_name(function), found);
    return found;
}

/* An argument that is left out is one that the host gives. */
static place_list enter(frame *in, CXCursor call, CXCursor function, argument_list arguments) {
    frame *callee = frame_for(in, call, function);
    const cursor_list parameters = cursor_arguments(function), parts = cursor_children(function);
    for (size_t k = 0; k < parameters.count; k++)
        places_assign(callee, call, local(callee, parameters.at[k]),
                      k < arguments.count ? arguments.at[k] : in->all->shared,
                      type_of(parameters.at[k]));
    if (callee->pass != in->all->pass) {
        callee->pass = in->all->pass;
        for (size_t k = 0; k < parts.count; k++)
            if (parts.at[k].kind == CXCursor_CompoundStmt) value_of(callee, parts.at[k]);
    }
    return callee->result;
}

static word_list words_of_field(const source *from, CXType record, CXCursor field) {
    const rule_list rules = source_notes(from, record)->fields;
    const char *name = cursor_name(field);
    word_list words = words_on(field);
    for (size_t k = 0; k < rules.count; k++)
        if (equal(rules.at[k]->path, name)) LIST_ADD_ALL(words, rules.at[k]->words);
    return words;
}

/* Whether it has a string literal or a variable's name in it. */
static bool may_take_address(const source *from, const char *text) {
    for (size_t length; *text && *text != '"'; text += length) {
        for (length = 1; is_name_byte(*text) && is_name_byte(text[length]);) length++;
        if (table_get(from->variables, substring(text, length))) break;
    }
    return *text;
}

/* What um_new and um_construct do. A function's name as a default gives the host's address. */
static void construct(frame *in, CXCursor call, place_list to, CXType type, table *allocated) {
    analysis *all = in->all;
    while (type_category(type) == CATEGORY_ARRAY) type = type_inner(type);
    if (type_category(type) != CATEGORY_RECORD) return;
    const record_notes *notes = source_notes(all->from, type);
    if (notes->definition.kind) type = type_of(notes->definition); /* which has the words */
    const cursor_list fields = type_fields(type);
    for (size_t k = 0; k < fields.count; k++) {
        const CXType inner = type_of(fields.at[k]);
        const word_list words = words_of_field(all->from, type, fields.at[k]);
        const word *initial = words_find(words, WORD_DEFAULT);
        const place_list field = places_moved(all, to, offset_of(fields.at[k]));
        const char *name = format("what %s has for a default", cursor_name(fields.at[k]));
        if (initial && type_holds_functions(inner)) places_store(in, call, field, all->shared);
        if (initial && type_holds_pointers(inner) && may_take_address(all->from, initial->text))
            places_store(in, call, field, own_named(all, name));
        construct(in, call, field, inner, allocated);
        if (words_find(words, WORD_ALLOC) && table_add(allocated, type_name(inner), allocated))
            construct(in, call, all->shared, type_inner(inner), allocated);
    }
    for (size_t k = 0; k < notes->types.count; k++) {
        const word *hook = words_find(notes->types.at[k]->words, WORD_INIT);
        const CXCursor *function = hook ? table_get(all->definitions, hook->text) : NULL;
        if (!function) continue;
        refer(in, call, *function);
        enter(in, call, *function, (argument_list){&to, 1});
    }
}

/* What it points to before any cast. */
static CXType target_of(CXCursor pointer) {
    for (pointer = cursor_as_written(pointer); pointer.kind == CXCursor_CStyleCastExpr;) {
        const cursor_list parts = cursor_children(pointer);
        pointer = cursor_as_written(parts.at[parts.count - 1]);
    }
    return clang_getCanonicalType(type_inner(type_of(pointer)));
}

/* Whether a pointer to one type may be made of a pointer to the other, without a cast. */
static bool may_lead_to_same(CXType a, CXType b) {
    return !type_is_complete(a) || clang_Type_getSizeOf(a) == clang_Type_getSizeOf(b);
}

/* A function with no body in sight may pass on any number or pointer that it is given or that an
 * argument points to: in its result, and through each parameter that it can write to. */
static place_list call_unknown(frame *in, CXCursor call, CXType function, argument_list given) {
    analysis *all = in->all;
    const cursor_list arguments = cursor_arguments(call);
    const CXType type = type_of(call);
    place_list passed = {0}, result = is_pointer(type) ? all->shared : (place_list){0};
    for (size_t k = 0; k < given.count; k++) {
        const CXType own = type_of(arguments.at[k]), target = target_of(arguments.at[k]);
        if (type_category(own) < CATEGORY_POINTER) places_add(all, &passed, given.at[k]);
        if (!is_pointer(own)) continue;
        if (type_is_complete(target) && type_category(target) < CATEGORY_FUNCTION)
            places_add(all, &passed, places_load(all, given.at[k], target));
        if (is_pointer(type) && may_lead_to_same(type_inner(type), target))
            result = places_of_either(all, result, given.at[k]);
    }
    for (unsigned k = 0; k < given.count && places_first_own(passed); k++) {
        const CXType wanted = function.kind == CXType_FunctionProto ? clang_getArgType(function, k)
                                                                    : type_of(arguments.at[k]);
        if (wanted.kind == CXType_Pointer && !type_is_const(type_inner(wanted)))
            places_store(in, call, given.at[k], passed);
    }
    if (type_category(type) != CATEGORY_RECORD) return places_of_either(all, result, passed);
    const cursor_list fields = type_fields(type);
    for (size_t k = 0; k < fields.count; k++)
        places_store(in, call, places_moved(all, local(in, call), offset_of(fields.at[k])), passed);
    return local(in, call);
}

static place_list call_library(frame *in, CXCursor call, CXCursor function, argument_list given) {
    analysis *all = in->all;
    const cursor_list arguments = cursor_arguments(call);
    const char *name = cursor_name(function);
    if (starts_with(name, "__builtin_")) name += strlen("__builtin_");
    if (equal(name, "malloc"))
        return start_of(all, key_of(in, call),
                        (object){"a block of the GPU's malloc", .size = INT64_MAX});
    if (equal(name, "um_impl_nursery_make") && given.count > 3)
        construct(in, call, all->shared, target_of(arguments.at[3]), table_new());
    if (equal(name, "um_impl_construct_begin") && given.count > 2)
        construct(in, call, given.at[2], target_of(arguments.at[2]), table_new());
    if (given.count > 1 && (starts_with(name, "atomic") || starts_with(name, "um_impl_atomic_")))
        places_store(in, call, given.at[0],
                     places_of_either(all, given.at[1], given.at[given.count - 1]));
    else if (starts_with(name, "um_impl_"))
        return is_pointer(type_of(call)) ? all->shared : (place_list){0};
    if (given.count < 2) return call_unknown(in, call, type_of(function), given);
    if (equal(name, "memset")) places_store(in, call, given.at[0], (place_list){0});
    if (equal(name, "memcpy") || equal(name, "memmove")) {
        const CXType type = target_of(arguments.at[1]);
        if (type.kind == CXType_Void)
            places_copy_all(in, call, given.at[0], given.at[1]);
        else
            places_copy(in, call, given.at[0], given.at[1], type);
    }
    const bool gives_first =
        starts_with(name, "mem") || starts_with(name, "str") || equal(name, "assume_aligned");
    return gives_first && is_pointer(type_of(call))
               ? given.at[0]
               : call_unknown(in, call, type_of(function), given);
}

/* The host's pointer may lead to any UM_FUNCTION of its type that is not static. */
static place_list call_by_hosts_pointer(frame *in, CXCursor call, CXCursor pointer,
                                        argument_list arguments) {
    const shared_function_list callables = in->all->from->callables;
    const cursor_list parts = cursor_children(cursor_as_written(pointer));
    if (parts.count != 2 || !equal(cursor_name(parts.at[0]), NVCC_CALL_MARK))
        frame_warn(in, call,
                   "this may call the host's address of a function; write um_call(f, ...)");
    CXType type = type_of(pointer);
    if (type.kind == CXType_Pointer) type = type_inner(type);
    const char *wanted = signature_of(type);
    place_list result = {0};
    for (size_t k = 0; k < callables.count; k++) {
        const CXCursor *function = table_get(in->all->definitions, callables.at[k].name);
        if (!function || !equal(signature_of(type_of(*function)), wanted)) continue;
        refer(in, pointer, *function);
        places_add(in->all, &result, enter(in, call, *function, arguments));
    }
    return result;
}

static place_list value_of_call(frame *in, CXCursor call, CXCursor callee) {
    const cursor_list written = cursor_arguments(call);
    argument_list arguments = {0};
    for (size_t k = 0; k < written.count; k++) LIST_ADD(arguments, value_of(in, written.at[k]));
    const place_list targets = value_of(in, callee);
    place_list result = {0};
    if (places_have_shared(in->all, targets))
        result = call_by_hosts_pointer(in, call, callee, arguments);
    for (size_t k = 0; k < targets.count; k++) {
        const CXCursor function = targets.at[k]->in->declaration;
        if (function.kind != CXCursor_FunctionDecl) continue;
        const bool is_systems = clang_Location_isInSystemHeader(clang_getCursorLocation(function));
        const bool has_body = clang_isCursorDefinition(function) &&
                              (!is_systems || words_on(function).count > 0) &&
                              !starts_with(cursor_name(function), "um_impl_");
        const bool is_elsewhere = !clang_isCursorDefinition(function) && !is_systems &&
                                  !starts_with(cursor_name(function), "__builtin_");
        for (size_t a = 0; is_elsewhere && !in->all->handed_out && a < arguments.count; a++)
            places_hand_out(in->all, arguments.at[a]);
        places_add(in->all, &result,
                   has_body ? enter(in, call, function, arguments)
                            : call_library(in, call, function, arguments));
    }
    return result;
}

/* ---- Operators ---- */

static place_list value_of_lvalue(frame *in, CXCursor lvalue) {
    const bool is_built_in = type_of(lvalue).kind == CXType_Unexposed;
    const category what = is_built_in ? CATEGORY_FUNCTION : type_category(type_of(lvalue));
    const bool is_parameter = lvalue.kind == CXCursor_DeclRefExpr &&
                              clang_getCursorReferenced(lvalue).kind == CXCursor_ParmDecl;
    const place_list at = place_of(in, lvalue);
    return what == CATEGORY_RECORD || (what >= CATEGORY_FUNCTION && !is_parameter)
               ? at
               : places_load(in->all, at, type_of(lvalue));
}

static place_list value_of_cast(frame *in, CXCursor cast, CXCursor operand) {
    const place_list value = value_of(in, operand);
    const CXType to = type_of(cast), from = type_of(operand);
    if (to.kind == CXType_Bool) return (place_list){0};
    const bool makes_bytes = to.kind == CXType_Pointer && is_integer(type_inner(to), 1) &&
                             !is_integer(type_inner(from), 1);
    return makes_bytes ? places_moved(in->all, value, ANYWHERE) : value;
}

static place_list value_of_unary(frame *in, CXCursor at, CXCursor operand) {
    const char *sign = cursor_operator(at);
    if (equal(sign, "&")) return place_of(in, operand);
    if (is_listed(sign, " ++ -- ")) places_store(in, at, place_of(in, operand), (place_list){0});
    const place_list value = value_of(in, operand);
    return equal(sign, "!") ? (place_list){0} : value;
}

/* A number that is made of an address counts as that address, but for its alignment. */
static place_list value_of_binary(frame *in, CXCursor at, cursor_list parts) {
    const CXType types[] = {type_of(parts.at[0]), type_of(parts.at[1])};
    const char *sign = cursor_operator(at);
    if (is_pointer(type_of(at)) && is_pointer(types[0]) != is_pointer(types[1]) &&
        !equal(sign, ","))
        return offset_pointer(in, at, parts);
    const place_list a = value_of(in, parts.at[0]), b = value_of(in, parts.at[1]);
    if (equal(sign, ",") || is_pointer(type_of(at))) return b;
    if (is_listed(sign, " && || ") || is_pointer(types[0]) != is_pointer(types[1]))
        return (place_list){0};
    const bool is_narrower = clang_Type_getSizeOf(type_of(at)) < clang_Type_getSizeOf(types[0]);
    if (is_pointer(types[0]) || is_narrower || (equal(sign, "-") && b.count > 0)) {
        const bool is_order = is_listed(sign, " - < > <= >= ");
        places_compare(in, at, a, b, is_order);
        places_compare(in, at, b, a, is_order);
        return (place_list){0};
    }
    const long long bound = is_listed(sign, " & % ") ? cursor_constant(parts.at[1], -1) : -1;
    return bound >= 0 && bound <= 16 ? (place_list){0} : places_of_either(in->all, a, b);
}

static place_list value_of_assignment(frame *in, CXCursor at, cursor_list parts) {
    const place_list to = place_of(in, parts.at[0]), value = value_of(in, parts.at[1]);
    const bool is_plain = at.kind == CXCursor_BinaryOperator;
    const CXType type = type_of(parts.at[0]);
    places_assign(in, at, to, is_plain || !is_pointer(type) ? value : (place_list){0}, type);
    return is_plain ? value : places_load(in->all, to, type);
}

/* A statement's value is that of its last part, as GCC's ({ ... }) needs. */
static place_list value_of(frame *in, CXCursor expression) {
    const CXCursor at = cursor_without_parentheses(expression);
    const cursor_list parts = cursor_children(at);
    if (at.kind == CXCursor_StringLiteral) return own_named(in->all, "a string literal");
    if (cursor_is_lvalue(at) || at.kind == CXCursor_MemberRefExpr) return value_of_lvalue(in, at);
    if (at.kind == CXCursor_CompoundAssignOperator || cursor_is_assignment(at))
        return value_of_assignment(in, at, parts);
    place_list value = {0};
    switch (at.kind) {
    case CXCursor_UnaryExpr:
        return value;
    case CXCursor_CallExpr:
        return value_of_call(in, at, parts.at[0]);
    case CXCursor_UnaryOperator:
        return value_of_unary(in, at, parts.at[0]);
    case CXCursor_BinaryOperator:
        return value_of_binary(in, at, parts);
    case CXCursor_CStyleCastExpr:
        return value_of_cast(in, at, parts.at[parts.count - 1]);
    case CXCursor_UnexposedExpr: /* a conversion; or a ?: b; or what Clang has not understood */
        if (parts.count == 1) return value_of_cast(in, at, parts.at[0]);
        for (size_t k = 0; k < parts.count; k++)
            places_add(in->all, &value, value_of(in, parts.at[k]));
        return is_pointer(type_of(at)) ? value : (place_list){0};
    case CXCursor_ConditionalOperator:
        value_of(in, parts.at[0]);
        value = value_of(in, parts.at[1]);
        return places_of_either(in->all, value, value_of(in, parts.at[2]));
    case CXCursor_VarDecl:
        if (!clang_Cursor_hasVarDeclGlobalStorage(at))
            initialise(in, local(in, at), type_of(at), clang_Cursor_getVarDeclInitializer(at));
        return value;
    default:
        for (size_t k = 0; k < parts.count; k++) value = value_of(in, parts.at[k]);
        if (at.kind == CXCursor_ReturnStmt)
            in->all->has_changed |= places_add(in->all, &in->result, value);
        return value;
    }
}

/* ---- Where it starts ---- */

static void run(analysis *all, cursor_list functions) {
    frame launch = {all, clang_getNullCursor(), .caller = NULL};
    for (all->is_settled = false;; all->is_settled = !all->has_changed) {
        all->has_changed = false;
        all->pass++;
        for (size_t k = 0; k < functions.count; k++)
            enter(&launch, clang_getNullCursor(), functions.at[k], (argument_list){0});
        if (all->is_settled) return;
    }
}

static analysis *analysis_new(const source *from, const table *handed_out) {
    analysis *all = COPY(&((analysis){
        from, table_new(), table_new(), table_new(), table_new(), table_new(), handed_out,
        .shared = place_in(NEW(object), ANYWHERE), .referred = table_new()}));
    all->shared.at[0]->held = all->shared;
    return all;
}

/* The names of all that other files can get the address of on the host, by calling these files'
 * functions or reading their variables. */
static table *find_handed_out(const source *from, const program *on_host) {
    analysis *all = analysis_new(from, NULL);
    frame other_file = {all, clang_getNullCursor(), .caller = NULL};
    for (size_t k = 0; k < on_host->symbols.count; k++) {
        const symbol *next = on_host->symbols.at[k];
        if (next->is_defined && !next->is_static) places_hand_out(all, global(all, next->cursor));
    }
    table *names = table_new();
    while (all->has_changed) {
        all->has_changed = false;
        all->pass++;
        for (size_t k = 0; k < all->outside.count; k++) {
            const object *next = all->outside.at[k]->in;
            const CXCursor named = next->declaration;
            if (named.kind == CXCursor_VarDecl) table_add(names, cursor_name(named), names);
            places_hand_out(
                all, named.kind == CXCursor_FunctionDecl
                         ? enter(&other_file, clang_getNullCursor(), named, (argument_list){0})
                         : places_held_by(all, next));
        }
    }
    return names;
}

reference_list report_nvcc_addresses(const source *from, cursor_list definitions,
                                     unread_calls by_cxx, const program *on_host) {
    analysis *all = analysis_new(from, find_handed_out(from, on_host));
    cursor_list kernels = {0}, others = {0};
    for (size_t k = 0; k < definitions.count; k++) {
        const CXCursor next = definitions.at[k];
        const word_list words = words_on(next);
        table_add(all->definitions, cursor_name(next), &definitions.at[k]);
        if (words_find(words, WORD_KERNEL) || words_find(words, WORD_GLOBAL))
            LIST_ADD(kernels, next);
    }
    run(all, kernels);

    /* What libclang cannot parse may call a function with any memory. */
    bool has_cxx = false;
    for (size_t k = 0; k < from->kernel_files.count; k++)
        has_cxx |= ends_with(from->kernel_files.at[k].path, ".cu");
    for (size_t k = 0; k < definitions.count; k++) {
        const CXCursor next = definitions.at[k];
        if (next.kind != CXCursor_FunctionDecl) continue;
        const bool is_called = table_get(by_cxx.certain, cursor_name(next));
        if ((has_cxx || is_called) && !table_get(all->called, cursor_name(next)))
            LIST_ADD(others, next);
        if (is_called) LIST_ADD(kernels, next);
    }
    run(all, others);

    reference_list found = {0};
    for (size_t k = 0; k < kernels.count; k++)
        LIST_ADD(found, (reference){clang_getNullCursor(), clang_getNullCursor(), kernels.at[k]});
    for (size_t k = 0; k < all->references.count; k++) {
        const reference next = all->references.at[k];
        if (next.to.kind == CXCursor_VarDecl || table_get(all->called, cursor_name(next.to)))
            LIST_ADD(found, next);
    }
    return found;
}
