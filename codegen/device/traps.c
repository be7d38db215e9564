/* What Clang's output no longer shows, and so is sought in the source: C that the GPU would get
 * wrong, and C whose meaning the host's compiler may choose otherwise. */
#include "device/ir.h"

typedef struct search {
    device_build *build;
    size_t unit;
    flaw_list found;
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

/* ---- Fused operations ---- */

/* The function that the cursor names; or NULL. */
static LLVMValueRef compiled(const search *in, CXCursor named) {
    const char *name = cursor_name(named);
    LLVMValueRef function = LLVMGetNamedFunction(in->build->module, static_key(name, in->unit));
    return function ? function : LLVMGetNamedFunction(in->build->module, name);
}

/* Whether the host's compiler may, although no flag asks for it. GCC does not in ISO C. */
static bool host_fuses_unasked(const search *in) {
    const unit *own = &in->build->program->units.at[in->unit];
    const string_list flags = own->flags;
    bool can_fuse = false, is_iso = false;
#ifdef __aarch64__
    can_fuse = true;
#endif
    for (size_t k = 0; k < flags.count; k++) {
        can_fuse |= starts_with(flags.at[k], "-D__FMA");
        if (starts_with(flags.at[k], "-std=")) is_iso = !starts_with(flags.at[k], "-std=gnu");
    }
    const char *level = unit_last_flag(own, "-O");
    if (!can_fuse || *unit_last_flag(own, "-ffp-contract=") ||
        *unit_last_flag(own, "-ffast-math") || equal(level, "-Ofast"))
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

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    search *in = data;
    if (cursor.kind == CXCursor_CallExpr) check_variable_arguments(in, cursor);
    return CXChildVisit_Recurse;
}

flaw_list find_traps(device_build *build, CXCursor function, bool should_warn) {
    search in = {build, 0, {0}};
    while (build->program->units.at[in.unit].parsed != clang_Cursor_getTranslationUnit(function))
        in.unit++;
    cursor_visit(function, visit, &in);
    if (should_warn) check_order_of_calls(build->program, function);
    if (should_warn) check_fusing(&in, function);
    LIST_ADD_ALL(in.found,
                 find_gcc_traps(&build->program->units.at[in.unit], function, build->options));
    return in.found;
}
