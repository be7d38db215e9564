/* Clang leaves it to LLVM to align a long run of bit-fields, which older versions do otherwise for
 * a GPU. Where that would move a part, its address is counted in the host's bytes. */
#include "device/ir.h"

/* NULL if the layouts agree on it. Of a constant, the builder makes a constant. */
static LLVMValueRef in_bytes(device_build *build, LLVMValueRef step) {
    if (opcode_of(step) != LLVMGetElementPtr) return NULL;
    const stride_list wanted = strides_of(build->host_layout, step);
    const stride_list given = strides_of(build->layout, step);
    if (!wanted.at || memcmp(wanted.at, given.at, wanted.count * sizeof(stride)) == 0) return NULL;
    LLVMBuilderRef builder = build->builder;
    LLVMValueRef offset = word_of(build, 0);
    for (size_t k = 0; k < wanted.count; k++) {
        LLVMValueRef term = word_of(build, wanted.at[k].bytes), index = wanted.at[k].index;
        if (index)
            term = LLVMBuildMul(builder, term,
                                LLVMBuildIntCast2(builder, index, build->word, true, ""), "");
        offset = LLVMBuildAdd(builder, offset, term, "");
    }
    LLVMValueRef base = build_conversion(build, LLVMGetOperand(step, 0), build->pointer);
    return build_conversion(build, LLVMBuildGEP2(builder, build->byte, base, &offset, 1, ""),
                            LLVMTypeOf(step));
}

/* Replacing a constant remakes those that use it, so they come first. */
static void mend_constants_from(device_build *build, LLVMValueRef base) {
    const value_list users = users_of(base);
    for (size_t k = 0; k < users.count; k++) {
        if (!LLVMIsAConstantExpr(users.at[k]) || LLVMGetOperand(users.at[k], 0) != base) continue;
        mend_constants_from(build, users.at[k]);
        LLVMValueRef mended = in_bytes(build, users.at[k]);
        if (mended) LLVMReplaceAllUsesWith(users.at[k], mended);
    }
}

void keep_host_layout(device_build *build) {
    const value_list variables = variables_of(build->module);
    for (size_t k = 0; k < variables.count; k++) mend_constants_from(build, variables.at[k]);
    const value_list functions = functions_of(build->module);
    for (size_t f = 0; f < functions.count; f++) {
        const value_list all = instructions_of(functions.at[f]);
        for (size_t k = 0; k < all.count; k++) {
            build_before(build, all.at[k]);
            LLVMValueRef mended = in_bytes(build, all.at[k]);
            if (mended) replace_instruction(build, all.at[k], mended);
        }
    }
}
