/* A function's address on the GPU is the host's, so that kernels can store and compare it. It comes
 * from a table that the runtime fills. A call through one compares it with each that it may be. */
#include "device/ir.h"

enum { CONSTANT_SPACE = 4 };

LLVMValueRef build_host_address(device_build *build, LLVMValueRef function) {
    const symbol *named = symbol_for(build, function);
    if (!named || !named->number) {
        report_error(NOWHERE, "umgen cannot see how a kernel comes to take the address of %s",
                     name_of(function));
        return function;
    }
    LLVMValueRef table = LLVMGetNamedGlobal(build->module, UM_HOST_FUNCTIONS_);
    const size_t offset =
        (named->number - 1) * sizeof(um_function) + offsetof(um_function, address);
    LLVMValueRef indices[] = {word_of(build, 0), word_of(build, offset / sizeof(uint64_t))};
    LLVMValueRef slot = LLVMConstInBoundsGEP2(LLVMGlobalGetValueType(table), table, indices, 2);
    return LLVMBuildIntToPtr(build->builder, LLVMBuildLoad2(build->builder, build->word, slot, ""),
                             LLVMTypeOf(function), "");
}

static LLVMValueRef add_function(device_build *build, const char *name, LLVMTypeRef result,
                                 value_list like) {
    LIST(LLVMTypeRef) types = {0};
    for (size_t k = 0; k < like.count; k++) LIST_ADD(types, LLVMTypeOf(like.at[k]));
    LLVMValueRef made = LLVMAddFunction(
        build->module, name, LLVMFunctionType(result, types.at, (unsigned)types.count, false));
    build_at_end(build, LLVMAppendBasicBlockInContext(build->context, made, ""));
    LIST_ADD(build->reached, made);
    return made;
}

static void add_choice(device_build *build, LLVMValueRef dispatcher, LLVMValueRef call,
                       LLVMValueRef target) {
    const unsigned count = LLVMCountParams(dispatcher) - 1;
    value_list arguments = {0};
    for (unsigned k = 0; k < count; k++) LIST_ADD(arguments, LLVMGetParam(dispatcher, k));
    LLVMValueRef pointer = LLVMGetParam(dispatcher, count);
    LLVMBasicBlockRef yes = LLVMAppendBasicBlockInContext(build->context, dispatcher, "");
    LLVMBasicBlockRef no = LLVMAppendBasicBlockInContext(build->context, dispatcher, "");
    LLVMValueRef address = LLVMConstPointerCast(target, LLVMTypeOf(pointer));
    LLVMBuildCondBr(build->builder, LLVMBuildICmp(build->builder, LLVMIntEQ, pointer, address, ""),
                    yes, no);
    build_at_end(build, yes);
    LLVMValueRef result = build_call(build, target, arguments);
    for (unsigned k = 1; k <= count; k++)
        if (attribute_at(call, k, "byval"))
            LLVMAddCallSiteAttribute(result, k, attribute_at(call, k, "byval"));
    LLVMTypeRef wanted = LLVMGetReturnType(LLVMGlobalGetValueType(dispatcher));
    if (LLVMGetTypeKind(wanted) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(build->builder);
    else
        LLVMBuildRet(build->builder, build_conversion(build, result, wanted));
    build_at_end(build, no);
}

/* The dispatcher takes the call's arguments, and then the pointer. */
static void dispatch(device_build *build, LLVMValueRef call) {
    const value_list operands = operands_of(call);
    LLVMValueRef dispatcher = add_function(
        build, "um_device_dispatch",
        LLVMGetFirstUse(call) ? LLVMTypeOf(call) : LLVMVoidTypeInContext(build->context), operands);
    force_inlining(build, dispatcher);
    const value_list targets = targets_of(build, call);
    for (size_t k = 0; k < targets.count; k++) add_choice(build, dispatcher, call, targets.at[k]);
    CALL(build, "um_device_bad_call", NULL);
    LLVMBuildUnreachable(build->builder);
    build_before(build, call);
    replace_instruction(build, call, build_call(build, dispatcher, operands));
}

void add_dispatchers(device_build *build) {
    const size_t words = build->program->functions.count * sizeof(um_function) / sizeof(uint64_t);
    if (words > 0) {
        LLVMTypeRef type = LLVMArrayType(build->word, (unsigned)words);
        LLVMValueRef table =
            LLVMAddGlobalInAddressSpace(build->module, type, UM_HOST_FUNCTIONS_, CONSTANT_SPACE);
        LLVMSetInitializer(table, LLVMConstNull(type));
        LLVMSetExternallyInitialized(table, true);
    }
    for (size_t f = 0, count = build->reached.count; f < count; f++) {
        if (!LLVMIsAFunction(build->reached.at[f])) continue;
        const value_list all = instructions_of(build->reached.at[f]);
        for (size_t k = 0; k < all.count; k++)
            if (LLVMIsACallInst(all.at[k]) && !callee_of(all.at[k])) dispatch(build, all.at[k]);
    }
}

/* Whether a constant leads to the variable, through any number of initial values. */
static bool leads_to(LLVMValueRef value, LLVMValueRef variable, table *seen) {
    if (value == variable) return true;
    if (LLVMIsAFunction(value) || !table_add(seen, format("%p", (void *)value), seen)) return false;
    for (int k = 0; k < LLVMGetNumOperands(value); k++)
        if (leads_to(LLVMGetOperand(value, (unsigned)k), variable, seen)) return true;
    return false;
}

/* Whether PTX would have a part of the value elsewhere than the host does, or an address other than
 * in an array of words. */
static bool is_misplaced(const device_build *build, LLVMValueRef value, size_t offset,
                         bool is_size_odd) {
    if (LLVMIsAGlobalValue(value) || LLVMIsAConstantExpr(value)) return is_size_odd || offset % 8;
    for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(value); k++) {
        const size_t start = offset_of_part(build->host_layout, value, k);
        if (start != offset_of_part(build->layout, value, k) ||
            is_misplaced(build, LLVMGetOperand(value, k), offset + start, is_size_odd))
            return true;
    }
    return false;
}

/* Nor can PTX start a variable with a value that leads back to it. */
static bool must_be_filled(const device_build *build, LLVMValueRef variable) {
    LLVMValueRef value = LLVMGetInitializer(variable);
    return is_misplaced(build, value, 0, LLVMABISizeOfType(build->layout, LLVMTypeOf(value)) % 8) ||
           leads_to(value, variable, table_new());
}

/* Stores the parts of the value that are functions' addresses, or else all that are not zero. Tells
 * whether there is any. */
static bool store_parts(device_build *build, LLVMValueRef variable, LLVMValueRef value,
                        size_t offset, bool is_all) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value)) {
        LLVMValueRef inner = opcode_of(value) == LLVMPtrToInt ? LLVMGetOperand(value, 0) : value;
        if (is_all ? LLVMIsNull(value) : !LLVMIsAFunction(without_casts(inner))) return false;
        LLVMSetAlignment(
            LLVMBuildStore(build->builder, value, build_offset(build, variable, offset, type)), 1);
        return true;
    }
    bool has_any = false;
    for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(value); k++)
        has_any |= store_parts(build, variable, LLVMGetOperand(value, k),
                               offset + offset_of_part(build->host_layout, value, k), is_all);
    return has_any;
}

void add_first_kernel(device_build *build) {
    LLVMValueRef kernel =
        add_function(build, "um_device_first_kernel", LLVMVoidTypeInContext(build->context),
                     VALUES(LLVMConstNull(build->pointer)));
    CALL(build, "um_device_on_load", LLVMGetParam(kernel, 0));
    for (size_t k = 0; k < build->reached.count; k++) {
        LLVMValueRef variable = LLVMIsAGlobalVariable(build->reached.at[k]);
        if (!variable || is_in_library(build, variable)) continue;
        LLVMValueRef value = LLVMGetInitializer(variable);
        const bool is_all = must_be_filled(build, variable);
        const bool is_filled = store_parts(build, variable, value, 0, is_all);
        if (is_all) LLVMSetInitializer(variable, LLVMConstNull(LLVMTypeOf(value)));
        LLVMSetGlobalConstant(variable, !is_filled);
        LLVMSetExternallyInitialized(variable, is_filled);
        LLVMSetThreadLocal(variable, false);
    }
    LLVMBuildRetVoid(build->builder);
}
