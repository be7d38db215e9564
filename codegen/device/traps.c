/* What Clang's output no longer shows, and so is sought in the source: C that the GPU would get
 * wrong, and C whose meaning the host's compiler may choose otherwise. */
#include "device/ir.h"

typedef struct search {
    device_build *build;
    bool should_warn;
    size_t unit;
    flaw_list found;
    bool has_wide_bit_field;
} search;

/* Clang takes such a value apart, and so hides where va_arg will look for it. */
static void check_variable_arguments(search *in, CXCursor call) {
    CXType callee = clang_getCursorType(cursor_children(call).at[0]);
    if (type_category(callee) != CATEGORY_FUNCTION_POINTER) return; /* a built-in */
    callee = clang_getCanonicalType(type_inner(callee));
    const cursor_list arguments = cursor_arguments(call);
    for (size_t k = (size_t)clang_getNumArgTypes(callee);
         callee.kind == CXType_FunctionProto && k < arguments.count; k++) {
        const CXType type = clang_getCanonicalType(clang_getCursorType(arguments.at[k]));
        if (clang_Type_getAlignOf(type) > 8 && type_category(type) != CATEGORY_LONG_DOUBLE &&
            type_category(type) != CATEGORY_ARRAY)
            LIST_ADD(in->found, (flaw){cursor_location(arguments.at[k]),
                                       "among variable arguments, the GPU cannot pass a value that "
                                       "is aligned to more than 8 bytes; pass its address"});
    }
}

/* The last of the unit's flags that holds the text; or "". */
static const char *last_flag(const search *in, const char *text) {
    const string_list flags = in->build->program->units.at[in->unit].code_flags;
    for (size_t k = flags.count; k-- > 0;)
        if (strstr(flags.at[k], text)) return flags.at[k];
    return "";
}

static void refuse_byte_order(search *in, CXCursor where, const char *cure) {
    LIST_ADD(in->found,
             (flaw){cursor_location(where), format("the GPU has no scalar_storage_order%s", cure)});
}

/* See unit_read for the annotation. */
static void check_byte_order(search *in, CXCursor use, CXCursor record) {
    bool is_big = unit_is_big_endian_at(&in->build->program->units.at[in->unit], record);
    const cursor_list parts = cursor_children(record);
    for (size_t k = 0; k < parts.count; k++)
        is_big |= parts.at[k].kind == CXCursor_AnnotateAttr &&
                  equal(cursor_name(parts.at[k]), "big-endian");
    if (is_big) refuse_byte_order(in, use, "; swap the bytes with __builtin_bswap32 or its like");
}

/* Clang cannot tell which structs a flag applies to, or a pragma whose end is not in sight. */
static void check_default_byte_order(search *in, CXCursor function) {
    const char *cause = in->build->program->units.at[in->unit].big_endian_file;
    if (ends_with(last_flag(in, "-fsso-struct="), "big-endian")) cause = "-fsso-struct";
    if (cause)
        refuse_byte_order(in, function,
                          format(", which %s may set for any struct here; give those that need it "
                                 "the attribute instead",
                                 cause));
}

/* Whether the keywords that begin it, or the typedefs that it goes by, have `signed` among them. */
static bool says_signed(CXCursor declaration) {
    const CXType type = declaration.kind == CXCursor_TypedefDecl
                            ? clang_getTypedefDeclUnderlyingType(declaration)
                            : clang_getCursorType(declaration);
    const CXCursor named = clang_getTypeDeclaration(type);
    if (named.kind == CXCursor_TypedefDecl) return says_signed(named);
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(declaration);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, clang_getCursorExtent(declaration), &tokens, &count);
    bool is_said = false;
    for (unsigned k = 0; k < count && clang_getTokenKind(tokens[k]) == CXToken_Keyword; k++)
        is_said |= equal(take_string(clang_getTokenSpelling(parsed, tokens[k])), "signed");
    clang_disposeTokens(parsed, tokens, count);
    return is_said;
}

static void check_member(search *in, CXCursor access) {
    const CXCursor member = clang_getCursorReferenced(access);
    check_byte_order(in, access, clang_getCursorSemanticParent(member));
    if (!cursor_names_bit_field(access)) return;
    in->has_wide_bit_field |= clang_getFieldDeclBitWidth(member) > 32;
    const char *flag = last_flag(in, "signed-bitfields");
    if ((equal(flag, "-funsigned-bitfields") || equal(flag, "-fno-signed-bitfields")) &&
        !type_is_unsigned(clang_getCursorType(member)) && !says_signed(member))
        LIST_ADD(in->found, (flaw){cursor_location(access),
                                   format("the GPU's code cannot be built with %s; declare this "
                                          "bit-field signed or unsigned, or drop the flag",
                                          flag)});
}

/* ---- Fused operations ---- */

/* The function that the cursor names; or NULL. */
static LLVMValueRef compiled(const search *in, CXCursor named) {
    const char *name = cursor_name(named);
    LLVMValueRef function = LLVMGetNamedFunction(in->build->module, static_key(name, in->unit));
    return function ? function : LLVMGetNamedFunction(in->build->module, name);
}

/* Whether the host's compiler may, although no flag asks for it. GCC does not in ISO C. */
static bool host_fuses_unasked(const search *in) {
    const string_list flags = in->build->program->units.at[in->unit].flags;
    bool can_fuse = false, is_iso = false;
#ifdef __aarch64__
    can_fuse = true;
#endif
    for (size_t k = 0; k < flags.count; k++) {
        can_fuse |= starts_with(flags.at[k], "-D__FMA");
        if (starts_with(flags.at[k], "-std=")) is_iso = !starts_with(flags.at[k], "-std=gnu");
    }
    const char *level = last_flag(in, "-O");
    if (!can_fuse || *last_flag(in, "-ffp-contract=") || *last_flag(in, "-ffast-math") ||
        equal(level, "-Ofast"))
        return false;
    return in->build->options->is_clang || (!is_iso && *level && !strchr("01g", level[2]));
}

static void check_fusing(const search *in, CXCursor function) {
    if (in->build->has_warned_of_fusing || !host_fuses_unasked(in) || !compiled(in, function))
        return;
    const value_list all = instructions_of(compiled(in, function));
    for (size_t k = 0; k < all.count; k++) {
        if (opcode_of(all.at[k]) != LLVMFMul) continue;
        report_warning(place_of(all.at[k], cursor_location(function)),
                       "for this processor the host's compiler fuses products such as this with "
                       "sums, so their last bits may not be the GPU's; add -ffp-contract=off for "
                       "the same bits, or -ffp-contract=fast to let both fuse");
        in->build->has_warned_of_fusing = true;
        return;
    }
}

/* ---- The order of a call's arguments ---- */

static bool stores_through_a_parameter(const search *in, CXCursor callee) {
    LLVMValueRef function = compiled(in, callee);
    for (unsigned k = 0; function && k < LLVMCountParams(function); k++) {
        LLVMValueRef parameter = LLVMGetParam(function, k);
        if (kind_of(parameter) != LLVMPointerTypeKind || attribute_at(function, k + 1, "sret") ||
            attribute_at(function, k + 1, "byval"))
            continue;
        const value_list users = users_of(parameter);
        for (size_t u = 0; u < users.count; u++)
            if (find_stores(in->build, users.at[u], parameter).is_store) return true;
    }
    return false;
}

/* The names in an expression, which are the same wherever it is written again. */
static const char *names_in(CXCursor expression) {
    const char *names = cursor_name(expression);
    const cursor_list parts = cursor_children(expression);
    for (size_t k = 0; k < parts.count; k++) names = format("%s %s", names, names_in(parts.at[k]));
    return names;
}

/* Whether the argument calls a function that stores through a pointer, with one that a call in
 * another argument is given too. owners holds the first argument for each pointer. */
static bool shares_state(const search *in, CXCursor part, const CXCursor *argument, table *owners) {
    const cursor_list passed = cursor_arguments(part);
    for (size_t k = 0; k < passed.count; k++) {
        const CXType type = clang_getCursorType(passed.at[k]);
        if (type_category(type) != CATEGORY_POINTER || type_is_const(type_inner(type))) continue;
        const char *names = names_in(cursor_as_written(passed.at[k]));
        table_add(owners, names, argument);
        if (table_get(owners, names) != argument && stores_through_a_parameter(in, part))
            return true;
    }
    const cursor_list parts = cursor_children(part);
    for (size_t k = 0; k < parts.count; k++)
        if (shares_state(in, parts.at[k], argument, owners)) return true;
    return false;
}

static void check_order(const search *in, CXCursor call) {
    const cursor_list arguments = cursor_arguments(call);
    table *owners = table_new();
    for (size_t k = 0; k < arguments.count; k++)
        if (shares_state(in, arguments.at[k], &arguments.at[k], owners))
            report_warning(cursor_location(call),
                           "calls among these arguments change the same state, in an order that C "
                           "leaves open, so the GPU's result may not be the host's; make them in "
                           "statements of their own");
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    search *in = data;
    if (cursor.kind == CXCursor_MemberRefExpr) check_member(in, cursor);
    if (cursor.kind == CXCursor_InitListExpr)
        check_byte_order(
            in, cursor,
            clang_getTypeDeclaration(clang_getCanonicalType(clang_getCursorType(cursor))));
    if (cursor.kind == CXCursor_CallExpr) check_variable_arguments(in, cursor);
    if (cursor.kind == CXCursor_CallExpr && in->should_warn) check_order(in, cursor);
    return CXChildVisit_Recurse;
}

/* Code for both standards has the two pragmas side by side. */
static void check_openacc(search *in, CXCursor function) {
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(function);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, clang_getCursorExtent(function), &tokens, &count);
    location where = NOWHERE;
    int unmatched = 0;
    for (unsigned k = 1; k < count; k++) {
        if (!equal(take_string(clang_getTokenSpelling(parsed, tokens[k])), "atomic")) continue;
        const char *standard = take_string(clang_getTokenSpelling(parsed, tokens[k - 1]));
        unmatched += equal(standard, "acc") - equal(standard, "omp");
        if (equal(standard, "acc"))
            where = location_from(clang_getTokenLocation(parsed, tokens[k]));
    }
    clang_disposeTokens(parsed, tokens, count);
    if (unmatched > 0)
        LIST_ADD(in->found, (flaw){where, "the GPU's code is built without OpenACC, so this update "
                                          "would race; write omp atomic, or use um_atomic_add"});
}

flaw_list find_traps(device_build *build, CXCursor function, bool should_warn) {
    search in = {build, should_warn, 0, {0}, false};
    while (build->program->units.at[in.unit].parsed != clang_Cursor_getTranslationUnit(function))
        in.unit++;
    clang_visitChildren(function, visit, &in);
    check_openacc(&in, function);
    if (should_warn) check_fusing(&in, function);
    check_default_byte_order(&in, function);
    if (in.has_wide_bit_field && !build->options->is_clang)
        LIST_ADD_ALL(in.found, find_odd_widths(function));
    return in.found;
}
