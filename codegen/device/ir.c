/* Small pieces that LLVM's C interface lacks. */
#include "device/ir.h"

#include <llvm-c/DebugInfo.h>

const char *name_of(LLVMValueRef value) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

symbol *symbol_for(const device_build *build, LLVMValueRef global) {
    return table_get(build->program->by_key, name_of(global));
}

/* A static in a function is "function.name". */
const char *shown_name(const device_build *build, LLVMValueRef global) {
    const symbol *named = symbol_for(build, global);
    if (named) return named->name;
    const char *name = name_of(global), *dot = strchr(name, '.');
    return dot && LLVMIsAGlobalVariable(global) ? substring(dot + 1, strcspn(dot + 1, ".")) : name;
}

bool is_in_library(const device_build *build, LLVMValueRef global) {
    return table_get(build->library, name_of(global));
}

bool is_hidden_global(const device_build *build, LLVMValueRef value) {
    const symbol *named = LLVMIsAGlobalVariable(value) ? symbol_for(build, value) : NULL;
    return named && !symbol_is_constant(named);
}

value_list functions_of(LLVMModuleRef module) {
    value_list all = {0};
    for (LLVMValueRef next = LLVMGetFirstFunction(module); next; next = LLVMGetNextFunction(next))
        LIST_ADD(all, next);
    return all;
}

value_list variables_of(LLVMModuleRef module) {
    value_list all = {0};
    for (LLVMValueRef next = LLVMGetFirstGlobal(module); next; next = LLVMGetNextGlobal(next))
        LIST_ADD(all, next);
    return all;
}

value_list instructions_of(LLVMValueRef function) {
    value_list all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;
             next = LLVMGetNextInstruction(next))
            LIST_ADD(all, next);
    return all;
}

value_list operands_of(LLVMValueRef user) {
    value_list all = {0};
    for (int k = 0; k < LLVMGetNumOperands(user); k++)
        LIST_ADD(all, LLVMGetOperand(user, (unsigned)k));
    return all;
}

value_list arguments_of(LLVMValueRef call) {
    return (value_list){operands_of(call).at, LLVMGetNumArgOperands(call)};
}

value_list users_of(LLVMValueRef value) {
    value_list all = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        LIST_ADD(all, LLVMGetUser(use));
    return all;
}

LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

LLVMValueRef without_casts(LLVMValueRef value) {
    while (opcode_of(value) == LLVMBitCast) value = LLVMGetOperand(value, 0);
    return value;
}

LLVMValueRef callee_of(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction)
               ? LLVMIsAFunction(without_casts(LLVMGetCalledValue(instruction)))
               : NULL;
}

LLVMValueRef function_around(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMTypeKind kind_of(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value));
}

stride_list strides_of(LLVMTargetDataRef layout, LLVMValueRef step) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(step);
    stride_list all = {0};
    for (unsigned k = 1; k < (unsigned)LLVMGetNumOperands(step); k++) {
        LLVMValueRef index = LLVMGetOperand(step, k);
        if (k > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            const unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
            LIST_ADD(all, (stride){LLVMOffsetOfElement(layout, type, member), NULL});
            type = LLVMStructGetTypeAtIndex(type, member);
        } else {
            if (k > 1) type = LLVMGetElementType(type);
            LIST_ADD(all, (stride){LLVMABISizeOfType(layout, type), index});
        }
    }
    return all;
}

size_t offset_of_part(LLVMTargetDataRef layout, LLVMValueRef whole, unsigned k) {
    LLVMTypeRef type = LLVMTypeOf(whole);
    return LLVMIsAConstantStruct(whole) ? LLVMOffsetOfElement(layout, type, k)
                                        : k * LLVMABISizeOfType(layout, LLVMGetElementType(type));
}

location place_of(LLVMValueRef instruction, location otherwise) {
    if (!LLVMIsAInstruction(instruction) || LLVMGetDebugLocLine(instruction) == 0) return otherwise;
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(instruction, &length);
    const unsigned column = LLVMGetDebugLocColumn(instruction);
    return (location){substring(file, length), LLVMGetDebugLocLine(instruction),
                      column ? column : 1};
}

const char *place_key(location where) {
    return format("%s:%u", where.file ? where.file : "", where.line);
}

static bool are_alike(LLVMTypeRef a, LLVMTypeRef b) {
    return a == b ||
           (LLVMGetTypeKind(a) == LLVMPointerTypeKind && LLVMGetTypeKind(b) == LLVMPointerTypeKind);
}

bool call_fits(LLVMValueRef call, LLVMValueRef function) {
    if (LLVMGetNumArgOperands(call) < LLVMCountParams(function)) return false;
    for (unsigned k = 0; k < LLVMCountParams(function); k++)
        if (!are_alike(LLVMTypeOf(LLVMGetOperand(call, k)), LLVMTypeOf(LLVMGetParam(function, k))))
            return false;
    return !LLVMGetFirstUse(call) ||
           are_alike(LLVMTypeOf(call), LLVMGetReturnType(LLVMGlobalGetValueType(function)));
}

value_list targets_of(const device_build *build, LLVMValueRef call) {
    value_list all = {0};
    for (size_t k = 0; k < build->program->callable_count; k++) {
        const symbol *named = build->program->functions.at[k];
        LLVMValueRef target = LLVMGetNamedFunction(build->module, named->key);
        if (named->is_called && target && call_fits(call, target) &&
            LLVMCountParams(target) == LLVMCountParamTypes(LLVMGetCalledFunctionType(call)))
            LIST_ADD(all, target);
    }
    return all;
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef attribute_at(LLVMValueRef function, unsigned index, const char *name) {
    return LLVMIsACallInst(function)
               ? LLVMGetCallSiteEnumAttribute(function, index, attribute_kind(name))
               : LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

void add_attribute(device_build *build, LLVMValueRef function, const char *name) {
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(build->context, attribute_kind(name), 0));
}

void force_inlining(device_build *build, LLVMValueRef function) {
    LLVMRemoveEnumAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                                   attribute_kind("noinline"));
    add_attribute(build, function, "alwaysinline");
}

void rename_to(LLVMValueRef global, const char *name) {
    LLVMSetValueName2(global, name, strlen(name));
}

void build_before(device_build *build, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(build->builder, instruction);
    LLVMSetCurrentDebugLocation2(build->builder, LLVMInstructionGetDebugLoc(instruction));
}

void build_at_start(device_build *build, LLVMValueRef function) {
    LLVMPositionBuilderBefore(build->builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMSetCurrentDebugLocation2(build->builder, NULL);
}

void build_at_end(device_build *build, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(build->builder, block);
    LLVMSetCurrentDebugLocation2(build->builder, NULL);
}

LLVMValueRef word_of(const device_build *build, uint64_t number) {
    return LLVMConstInt(build->word, number, false);
}

LLVMValueRef build_offset(device_build *build, LLVMValueRef base, size_t offset,
                          LLVMTypeRef target) {
    LLVMValueRef bytes = LLVMBuildPointerCast(build->builder, base, build->pointer, "");
    LLVMValueRef index = word_of(build, offset);
    return LLVMBuildPointerCast(
        build->builder, LLVMBuildInBoundsGEP2(build->builder, build->byte, bytes, &index, 1, ""),
        LLVMPointerType(target, 0), "");
}

LLVMValueRef build_conversion(device_build *build, LLVMValueRef value, LLVMTypeRef type) {
    LLVMBuilderRef builder = build->builder;
    if (LLVMTypeOf(value) == type || kind_of(value) != LLVMGetTypeKind(type)) return value;
    if (kind_of(value) == LLVMIntegerTypeKind)
        return LLVMBuildIntCast2(builder, value, type, false, "");
    if (kind_of(value) != LLVMStructTypeKind) return LLVMBuildBitCast(builder, value, type, "");
    LLVMValueRef whole = LLVMGetUndef(type);
    for (unsigned k = 0; k < LLVMCountStructElementTypes(type); k++) {
        LLVMValueRef part = build_conversion(build, LLVMBuildExtractValue(builder, value, k, ""),
                                             LLVMStructGetTypeAtIndex(type, k));
        whole = LLVMBuildInsertValue(builder, whole, part, k, "");
    }
    return whole;
}

LLVMValueRef build_call(device_build *build, LLVMValueRef function, value_list arguments) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    value_list passed = {0};
    for (unsigned k = 0; k < arguments.count; k++) {
        if (k < LLVMCountParams(function))
            LIST_ADD(passed, build_conversion(build, arguments.at[k],
                                              LLVMTypeOf(LLVMGetParam(function, k))));
        else if (LLVMIsFunctionVarArg(type))
            LIST_ADD(passed, arguments.at[k]);
    }
    return LLVMBuildCall2(build->builder, type, function, passed.at, (unsigned)passed.count, "");
}

void replace_instruction(device_build *build, LLVMValueRef instruction, LLVMValueRef by) {
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, build_conversion(build, by, LLVMTypeOf(instruction)));
    LLVMInstructionEraseFromParent(instruction);
}

void move_body(LLVMValueRef from, LLVMValueRef to) {
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(from));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(to, block);
    }
    if (LLVMGetSubprogram(from)) LLVMSetSubprogram(to, LLVMGetSubprogram(from));
    LLVMGlobalClearMetadata(from);
    LLVMSetLinkage(from, LLVMExternalLinkage);
}
