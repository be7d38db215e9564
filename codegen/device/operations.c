/* Turns the operations that LLVM cannot give a GPU, or would give it with another meaning, into
 * calls of the library. */
#include "device/ir.h"
#include "device/library/atomics.h"

_Static_assert((int)LLVMAtomicRMWBinOpXchg == ATOMIC_SWAP &&
                   (int)LLVMAtomicRMWBinOpFSub == ATOMIC_FLOAT_SUBTRACT,
               "the library numbers its operations as LLVM does");

static unsigned bits_in(const device_build *build, LLVMTypeRef type) {
    return (unsigned)LLVMSizeOfTypeInBits(build->layout, type);
}

static LLVMValueRef as_word(device_build *build, LLVMValueRef value) {
    if (kind_of(value) == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(build->builder, value, build->word, "");
    LLVMTypeRef bits = LLVMIntTypeInContext(build->context, bits_in(build, LLVMTypeOf(value)));
    return LLVMBuildZExtOrBitCast(build->builder, LLVMBuildBitCast(build->builder, value, bits, ""),
                                  build->word, "");
}

static LLVMValueRef from_word(device_build *build, LLVMValueRef word, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildIntToPtr(build->builder, word, type, "");
    LLVMTypeRef bits = LLVMIntTypeInContext(build->context, bits_in(build, type));
    return LLVMBuildBitCast(build->builder, LLVMBuildTruncOrBitCast(build->builder, word, bits, ""),
                            type, "");
}

/* ---- Atomics. Each is a relaxed one between fences. ---- */

static void fence_if(device_build *build, bool is_needed) {
    if (is_needed) CALL(build, "um_device_fence", NULL);
}

static bool releases(LLVMAtomicOrdering order) {
    return order >= LLVMAtomicOrderingRelease;
}

static bool acquires(LLVMAtomicOrdering order) {
    return order >= LLVMAtomicOrderingAcquire && order != LLVMAtomicOrderingRelease;
}

static LLVMValueRef build_update(device_build *build, LLVMValueRef address, LLVMValueRef value,
                                 unsigned operation, LLVMAtomicOrdering order) {
    fence_if(build, releases(order));
    LLVMValueRef old =
        CALL(build, "um_device_update", address, as_word(build, value), word_of(build, operation),
             word_of(build, bits_in(build, LLVMTypeOf(value))));
    fence_if(build, acquires(order));
    return from_word(build, old, LLVMTypeOf(value));
}

static void finish_exchange(device_build *build, LLVMValueRef exchange, LLVMValueRef old) {
    LLVMValueRef is_done =
        LLVMBuildICmp(build->builder, LLVMIntEQ, old, LLVMGetOperand(exchange, 1), "");
    LLVMValueRef pair =
        LLVMBuildInsertValue(build->builder, LLVMGetUndef(LLVMTypeOf(exchange)), old, 0, "");
    replace_instruction(build, exchange,
                        LLVMBuildInsertValue(build->builder, pair, is_done, 1, ""));
}

static bool is_in_block(LLVMValueRef value, LLVMBasicBlockRef block) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
}

/* Whether the block does nothing but try the exchange until it succeeds. */
static bool only_retries(LLVMValueRef exchange) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exchange);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
        LLVMGetSuccessor(branch, 1) != block ||
        !LLVMIsAExtractValueInst(LLVMGetCondition(branch)) ||
        LLVMGetOperand(LLVMGetCondition(branch), 0) != exchange)
        return false;
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next != branch;
         next = LLVMGetNextInstruction(next))
        if (LLVMIsAStoreInst(next) || LLVMIsACallInst(next) || LLVMIsAAtomicRMWInst(next))
            return false;
    return true;
}

/* Clang adds to a floating-point number in such a loop, in which a million threads would each fail
 * thousands of times. The GPU has an instruction for it. */
static bool replace_adding_loop(device_build *build, LLVMValueRef exchange) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(exchange);
    LLVMValueRef address = without_casts(LLVMGetOperand(exchange, 0));
    LLVMValueRef seen = without_casts(LLVMGetOperand(exchange, 1));
    LLVMValueRef sum = without_casts(LLVMGetOperand(exchange, 2));
    const bool is_sum = opcode_of(sum) == LLVMFAdd;
    if ((!is_sum && opcode_of(sum) != LLVMFSub) || !LLVMIsAPHINode(seen) ||
        !is_in_block(seen, block) || !only_retries(exchange))
        return false;
    const bool is_second = is_sum && without_casts(LLVMGetOperand(sum, 1)) == seen;
    LLVMValueRef term = LLVMGetOperand(sum, !is_second);
    if (without_casts(LLVMGetOperand(sum, is_second)) != seen || is_in_block(term, block) ||
        is_in_block(address, block) ||
        (kind_of(term) != LLVMFloatTypeKind && kind_of(term) != LLVMDoubleTypeKind))
        return false;

    build_before(build, exchange);
    LLVMValueRef first = seen;
    while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
    LLVMMetadataRef line = LLVMGetCurrentDebugLocation2(build->builder);
    build_before(build, first);
    LLVMSetCurrentDebugLocation2(build->builder, line);
    LLVMValueRef old =
        build_update(build, address, term, is_sum ? ATOMIC_FLOAT_ADD : ATOMIC_FLOAT_SUBTRACT,
                     LLVMGetCmpXchgSuccessOrdering(exchange));
    LLVMReplaceAllUsesWith(seen, LLVMBuildBitCast(build->builder, old, LLVMTypeOf(seen), ""));
    build_before(build, exchange);
    finish_exchange(build, exchange, LLVMGetOperand(exchange, 1));
    return true;
}

static void lower_exchange(device_build *build, LLVMValueRef exchange) {
    if (replace_adding_loop(build, exchange)) return;
    build_before(build, exchange);
    LLVMValueRef expected = LLVMGetOperand(exchange, 1);
    const LLVMAtomicOrdering order = LLVMGetCmpXchgSuccessOrdering(exchange);
    fence_if(build, releases(order));
    LLVMValueRef old = CALL(build, "um_device_exchange", LLVMGetOperand(exchange, 0),
                            as_word(build, expected), as_word(build, LLVMGetOperand(exchange, 2)),
                            word_of(build, bits_in(build, LLVMTypeOf(expected))));
    fence_if(build, acquires(order) || acquires(LLVMGetCmpXchgFailureOrdering(exchange)));
    finish_exchange(build, exchange, from_word(build, old, LLVMTypeOf(expected)));
}

/* A volatile access is a relaxed one, to a GPU. */
static void lower_access(device_build *build, LLVMValueRef access) {
    const LLVMAtomicOrdering order = LLVMGetOrdering(access);
    if (order == LLVMAtomicOrderingNotAtomic) return;
    LLVMSetOrdering(access, LLVMAtomicOrderingNotAtomic);
    LLVMSetVolatile(access, true);
    fence_if(build, releases(order));
    LLVMPositionBuilderBefore(build->builder, LLVMGetNextInstruction(access));
    fence_if(build, LLVMIsALoadInst(access) && acquires(order));
}

/* Those of more than 64 bits stay, and are refused. */
static void lower_atomic(device_build *build, LLVMValueRef at) {
    const LLVMOpcode opcode = opcode_of(at);
    if (opcode == LLVMFence) {
        fence_if(build, true);
        replace_instruction(build, at, NULL);
        return;
    }
    LLVMValueRef value = opcode == LLVMLoad ? at : LLVMGetOperand(at, opcode != LLVMStore);
    if (bits_in(build, LLVMTypeOf(value)) > 64) return;
    if (opcode == LLVMAtomicRMW)
        replace_instruction(build, at,
                            build_update(build, LLVMGetOperand(at, 0), value,
                                         LLVMGetAtomicRMWBinOp(at), LLVMGetOrdering(at)));
    else if (opcode == LLVMAtomicCmpXchg)
        lower_exchange(build, at);
    else
        lower_access(build, at);
}

/* ---- Arithmetic ---- */

static void call_mathematics(device_build *build, LLVMValueRef at, const char *name,
                             value_list arguments) {
    const LLVMTypeKind kind = kind_of(arguments.at[0]);
    LLVMValueRef function = LLVMGetNamedFunction(
        build->module, format("%s%s", name, kind == LLVMFloatTypeKind ? "f" : ""));
    if (function && (kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind) &&
        LLVMGetReturnType(LLVMGlobalGetValueType(function)) == LLVMTypeOf(at))
        replace_instruction(build, at, build_call(build, function, arguments));
}

static void lower_division(device_build *build, LLVMValueRef at) {
    LLVMTypeRef type = LLVMTypeOf(at);
    if (kind_of(at) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) != 128) return;
    const LLVMOpcode opcode = opcode_of(at);
    build_at_start(build, function_around(at));
    LLVMValueRef pair = LLVMBuildAlloca(build->builder, LLVMArrayType(type, 2), "");
    build_before(build, at);
    LLVMValueRef halves[] = {build_offset(build, pair, 0, type),
                             build_offset(build, pair, 16, type)};
    for (unsigned k = 0; k < 2; k++)
        LLVMBuildStore(build->builder, LLVMGetOperand(at, k), halves[k]);
    CALL(build, "um_device_divide", pair, word_of(build, opcode == LLVMSDiv || opcode == LLVMSRem));
    replace_instruction(
        build, at,
        LLVMBuildLoad2(build->builder, type, halves[opcode == LLVMURem || opcode == LLVMSRem], ""));
}

/* C leaves a value out of range undefined, but programs count on x86's wrapping it, as for the hash
 * of a negative coordinate. A GPU would saturate, or exceed a narrow type. */
static void lower_conversion(device_build *build, LLVMValueRef at) {
#ifdef __x86_64__
    if (kind_of(at) != LLVMIntegerTypeKind) return;
    LLVMBuilderRef builder = build->builder;
    LLVMValueRef real = LLVMGetOperand(at, 0);
    const unsigned bits = bits_in(build, LLVMTypeOf(at));
    if (bits > 64 || (bits >= 32 && opcode_of(at) == LLVMFPToSI)) return;
    LLVMValueRef whole = LLVMBuildFPToSI(
        builder, real, bits < 32 ? LLVMInt32TypeInContext(build->context) : build->word, "");
    if (bits == 64) {
        LLVMValueRef is_negative =
            LLVMBuildFCmp(builder, LLVMRealOLT, real, LLVMConstNull(LLVMTypeOf(real)), "");
        whole = LLVMBuildSelect(builder, is_negative, whole,
                                LLVMBuildFPToUI(builder, real, build->word, ""), "");
    }
    replace_instruction(build, at, whole);
#else
    (void)build, (void)at;
#endif
}

static void lower_intrinsic(device_build *build, LLVMValueRef call, const char *name) {
    name = substring(name, strcspn(name, "."));
    if (is_listed(name, " sqrt fabs fma floor ceil trunc rint nearbyint copysign ")) return;
    const value_list arguments = arguments_of(call);
    if (equal(name, "va_start"))
        CALL(build, "um_device_va_start", arguments.at[0], CALL(build, "um_gpu_varargs", NULL));
    if (equal(name, "va_copy")) CALL(build, "um_device_va_copy", arguments.at[0], arguments.at[1]);
    if (starts_with(name, "va_") || equal(name, "prefetch"))
        replace_instruction(build, call, NULL);
    else if (equal(name, "threadlocal"))
        replace_instruction(build, call, arguments.at[0]);
    else if (arguments.count > 0)
        call_mathematics(build, call, equal(name, "powi") ? "um_device_powi" : name, arguments);
}

static void lower(device_build *build, LLVMValueRef at, bool is_users) {
    LLVMValueRef callee = callee_of(at);
    switch (opcode_of(at)) {
    case LLVMLoad:
    case LLVMStore:
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        if (is_users) lower_atomic(build, at);
        break;
    case LLVMFPToUI:
    case LLVMFPToSI:
        lower_conversion(build, at);
        break;
    case LLVMFRem:
        call_mathematics(build, at, "fmod", operands_of(at));
        break;
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        lower_division(build, at);
        break;
    default:
        if (callee && starts_with(name_of(callee), "llvm."))
            lower_intrinsic(build, at, name_of(callee) + strlen("llvm."));
    }
}

void lower_operations(device_build *build) {
    const value_list functions = functions_of(build->module);
    for (size_t f = 0; f < functions.count; f++) {
        const bool is_users = !is_in_library(build, functions.at[f]);
        const value_list all = instructions_of(functions.at[f]);
        for (size_t k = 0; k < all.count; k++) {
            build_before(build, all.at[k]);
            lower(build, all.at[k], is_users);
        }
    }
}
