/* Gives the reached functions the GPU's way of calling: a struct by value is a pointer that the
 * callee copies from, variable arguments are a pointer to a buffer, and a context comes last. */
#include "device/ir.h"

typedef struct rewriting {
    device_build *build;
    table *successors;     /* by the name of the function that each replaces */
    LLVMValueRef function; /* the new one at hand */
    bool sees_variables;   /* it is the first kernel, which fills the variables themselves */
} rewriting;

static LLVMValueRef parameter_from_end(LLVMValueRef function, unsigned back) {
    return LLVMGetParam(function, LLVMCountParams(function) - 1 - back);
}

static LLVMValueRef build_local(device_build *build, LLVMTypeRef type, unsigned align) {
    LLVMValueRef local = LLVMBuildAlloca(build->builder, type, "");
    if (align > LLVMGetAlignment(local)) LLVMSetAlignment(local, align);
    return local;
}

static void build_copy(device_build *build, LLVMValueRef to, LLVMValueRef from, LLVMTypeRef type) {
    const unsigned align = LLVMABIAlignmentOfType(build->host_layout, type);
    LLVMBuildMemCpy(build->builder, to, align, from, align,
                    word_of(build, LLVMABISizeOfType(build->host_layout, type)));
}

/* A small struct travels as an integer of its size, which LLVM garbles unless that is a power of
 * two. */
static LLVMTypeRef widened(const device_build *build, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) {
        const unsigned bits = LLVMGetIntTypeWidth(type);
        return bits < 64 && (bits & (bits - 1)) ? build->word : type;
    }
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind) return type;
    LIST(LLVMTypeRef) parts = {0};
    for (unsigned k = 0; k < LLVMCountStructElementTypes(type); k++)
        LIST_ADD(parts, widened(build, LLVMStructGetTypeAtIndex(type, k)));
    return LLVMStructTypeInContext(build->context, parts.at, (unsigned)parts.count, false);
}

static void take_parameter(device_build *build, LLVMValueRef old, LLVMValueRef made, unsigned k) {
    build_at_start(build, made);
    LLVMValueRef given =
        build_conversion(build, LLVMGetParam(made, k), LLVMTypeOf(LLVMGetParam(old, k)));
    LLVMAttributeRef by_value = attribute_at(old, k + 1, "byval");
    LLVMAttributeRef align = attribute_at(old, k + 1, "align");
    LLVMAttributeRef restricted = attribute_at(old, k + 1, "noalias");
    if (by_value) {
        LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
        given = build_local(build, type, align ? (unsigned)LLVMGetEnumAttributeValue(align) : 1);
        build_copy(build, given, LLVMGetParam(made, k), type);
    } else if (restricted) {
        LLVMAddAttributeAtIndex(made, k + 1, restricted);
    }
    LLVMReplaceAllUsesWith(LLVMGetParam(old, k), given);
}

static LLVMValueRef successor_of(device_build *build, LLVMValueRef old) {
    LLVMTypeRef type = LLVMGlobalGetValueType(old);
    LIST(LLVMTypeRef) types = {0};
    for (unsigned k = 0; k < LLVMCountParams(old); k++)
        LIST_ADD(types, widened(build, LLVMTypeOf(LLVMGetParam(old, k))));
    if (LLVMIsFunctionVarArg(type)) LIST_ADD(types, build->pointer);
    LIST_ADD(types, build->pointer);
    LLVMValueRef made = LLVMAddFunction(build->module, format("%s$", name_of(old)),
                                        LLVMFunctionType(widened(build, LLVMGetReturnType(type)),
                                                         types.at, (unsigned)types.count, false));
    move_body(old, made);
    for (unsigned k = 0; k < LLVMCountParams(old); k++) take_parameter(build, old, made, k);

    static const char *const kept[] = {"noinline", "alwaysinline", "inlinehint", "noreturn",
                                       "cold"};
    for (size_t k = 0; k < sizeof kept / sizeof *kept; k++)
        if (attribute_at(old, (unsigned)LLVMAttributeFunctionIndex, kept[k]))
            add_attribute(build, made, kept[k]);
    add_attribute(build, made, "nounwind");
    return made;
}

/* ---- Addresses ---- */

static LLVMValueRef rebuilt(LLVMBuilderRef builder, LLVMValueRef constant, value_list parts) {
    const LLVMOpcode opcode = opcode_of(constant);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), parts.at[0],
                             parts.at + 1, (unsigned)parts.count - 1, "");
    if (opcode == LLVMICmp)
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(constant), parts.at[0], parts.at[1], "");
    if (opcode == LLVMSelect)
        return LLVMBuildSelect(builder, parts.at[0], parts.at[1], parts.at[2], "");
    if (opcode && parts.count == 1)
        return LLVMBuildCast(builder, opcode, parts.at[0], LLVMTypeOf(constant), "");
    if (opcode) return LLVMBuildBinOp(builder, opcode, parts.at[0], parts.at[1], "");
    LLVMValueRef whole = LLVMGetUndef(LLVMTypeOf(constant));
    for (unsigned k = 0; k < parts.count; k++)
        whole = LLVMBuildInsertValue(builder, whole, parts.at[k], k, "");
    return whole;
}

/* The value, with the addresses of functions and of hidden globals found at run time. */
static LLVMValueRef resolved(const rewriting *in, LLVMValueRef value) {
    device_build *build = in->build;
    if (LLVMIsAFunction(value)) return build_host_address(build, value);
    if (is_hidden_global(build, value) && !in->sees_variables) {
        const size_t offset = (symbol_for(build, value)->number - 1) * sizeof(uint64_t);
        LLVMValueRef slot =
            build_offset(build, parameter_from_end(in->function, 0), offset, build->pointer);
        return LLVMBuildPointerCast(build->builder,
                                    LLVMBuildLoad2(build->builder, build->pointer, slot, ""),
                                    LLVMTypeOf(value), "");
    }
    if (!LLVMIsAConstant(value) || LLVMIsAGlobalValue(value)) return value;
    value_list parts = operands_of(value);
    bool has_changed = false;
    for (size_t k = 0; k < parts.count; k++) {
        LLVMValueRef part = resolved(in, parts.at[k]);
        has_changed |= part != parts.at[k];
        parts.at[k] = part;
    }
    return has_changed ? rebuilt(build->builder, value, parts) : value;
}

static void resolve_operands(const rewriting *in, LLVMValueRef at) {
    const value_list operands = callee_of(at) ? arguments_of(at) : operands_of(at);
    for (unsigned k = 0; k < operands.count; k++) {
        if (!LLVMIsAConstant(operands.at[k])) continue;
        if (LLVMIsAPHINode(at))
            build_at_start(in->build, in->function);
        else
            build_before(in->build, at);
        LLVMValueRef value = resolved(in, operands.at[k]);
        /* A phi that names a block twice must have the same value for it. */
        for (unsigned same = k; same < operands.count && value != operands.at[k]; same++)
            if (LLVMGetOperand(at, same) == operands.at[k]) LLVMSetOperand(at, same, value);
    }
}

/* ---- Calls ---- */

static LLVMTypeRef passed_type(LLVMValueRef call, unsigned k) {
    LLVMAttributeRef by_value = attribute_at(call, k + 1, "byval");
    return by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(LLVMGetOperand(call, k));
}

/* Lays the arguments from `first` on out as the host's stack has them, where va_arg looks. */
static LLVMValueRef build_varargs(const rewriting *in, LLVMValueRef call, unsigned first) {
    device_build *build = in->build;
    const value_list arguments = arguments_of(call);
    size_t *offsets = arena_take(arguments.count * sizeof *offsets), size = 0;
    for (unsigned k = first; k < arguments.count; k++) {
        offsets[k] = size;
        size += (LLVMABISizeOfType(build->host_layout, passed_type(call, k)) + 7) / 8 * 8;
    }
    build_at_start(build, in->function);
    LLVMValueRef buffer = build_local(build, LLVMArrayType(build->word, (unsigned)size / 8 + 1), 8);
    build_before(build, call);
    for (unsigned k = first; k < arguments.count; k++) {
        LLVMTypeRef type = passed_type(call, k);
        LLVMValueRef place = build_offset(build, buffer, offsets[k], type);
        if (attribute_at(call, k + 1, "byval"))
            build_copy(build, place, arguments.at[k], type);
        else
            LLVMBuildStore(build->builder, arguments.at[k], place);
    }
    return buffer;
}

/* The context's last word, after the globals. */
static LLVMValueRef build_guest(const rewriting *in) {
    return build_offset(in->build, parameter_from_end(in->function, 0),
                        in->build->program->globals.count * sizeof(uint64_t), in->build->pointer);
}

/* LLVM has an intrinsic for it only from version 19 on. */
static LLVMValueRef build_active_threads(const device_build *build, LLVMTypeRef type) {
    char text[] = "activemask.b32 $0;", result[] = "=r";
    return LLVMBuildCall2(build->builder, type,
                          LLVMGetInlineAsm(type, text, strlen(text), result, strlen(result), true,
                                           false, LLVMInlineAsmDialectATT, false),
                          NULL, 0, "");
}

static void redirect(const rewriting *in, LLVMValueRef call) {
    LLVMValueRef old = callee_of(call), successor = table_get(in->successors, name_of(old));
    build_before(in->build, call);
    if (equal(name_of(old), "um_gpu_varargs"))
        replace_instruction(in->build, call, parameter_from_end(in->function, 1));
    if (equal(name_of(old), "um_gpu_guest")) replace_instruction(in->build, call, build_guest(in));
    if (equal(name_of(old), "um_gpu_active_threads"))
        replace_instruction(in->build, call,
                            build_active_threads(in->build, LLVMGlobalGetValueType(old)));
    if (!successor) return;
    value_list arguments = {0};
    LIST_ADD_ALL(arguments, (value_list){arguments_of(call).at, LLVMCountParams(old)});
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(old)))
        LIST_ADD(arguments, build_varargs(in, call, LLVMCountParams(old)));
    LIST_ADD(arguments, parameter_from_end(in->function, 0));
    replace_instruction(in->build, call, build_call(in->build, successor, arguments));
}

static void widen_result(const rewriting *in, LLVMValueRef ending) {
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(in->function));
    build_before(in->build, ending);
    LLVMSetOperand(ending, 0, build_conversion(in->build, LLVMGetOperand(ending, 0), type));
}

void pass_context(device_build *build) {
    rewriting in = {build, table_new(), NULL, false};
    value_list made = {0};
    for (size_t k = 0; k < build->reached.count; k++) {
        LLVMValueRef old = LLVMIsAFunction(build->reached.at[k]);
        if (!old) continue;
        LIST_ADD(made, successor_of(build, old));
        table_add(in.successors, format("%s", name_of(old)), made.at[made.count - 1]);
    }
    for (size_t f = 0; f < made.count; f++) {
        in.function = made.at[f];
        in.sees_variables = equal(name_of(in.function), "um_device_first_kernel$");
        const value_list all = instructions_of(in.function);
        for (size_t k = 0; k < all.count; k++) {
            resolve_operands(&in, all.at[k]);
            if (callee_of(all.at[k]))
                redirect(&in, all.at[k]);
            else if (LLVMIsAReturnInst(all.at[k]) && LLVMGetNumOperands(all.at[k]) > 0)
                widen_result(&in, all.at[k]);
        }
    }
    /* What is left of these is in initial values, which the first kernel overwrites. */
    for (size_t k = 0; k < build->program->functions.count; k++) {
        LLVMValueRef old =
            LLVMGetNamedFunction(build->module, build->program->functions.at[k]->key);
        if (old) LLVMReplaceAllUsesWith(old, LLVMConstNull(LLVMTypeOf(old)));
    }
}
