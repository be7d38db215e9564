#include "device/spans.h"

#include <stdlib.h>

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : llabs(a);
}

static int64_t wrapped(int64_t offset, int64_t period) {
    return period ? (offset % period + period) % period : offset;
}

static span repeated(span bytes, int64_t period) {
    bytes.period = common_divisor(bytes.period, period);
    bytes.offset = wrapped(bytes.offset, bytes.period);
    return bytes;
}

static span within(span bytes, int64_t low, int64_t high) {
    bytes.low = most(bytes.low, low);
    bytes.high = least(bytes.high, high);
    return bytes;
}

bool spans_equal(span a, span b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

bool spans_overlap(span a, span b) {
    if (most(a.low, b.low) >= least(a.high, b.high)) return false;
    const int64_t period = common_divisor(a.period, b.period);
    const int64_t distance = wrapped(b.offset - a.offset, period);
    return period == 0 || distance < a.width || period - distance < b.width;
}

span span_join(span a, span b) {
    if (a.width != b.width) return SPAN_ANYWHERE;
    a.low = least(a.low, b.low);
    a.high = most(a.high, b.high);
    return repeated(a, common_divisor(b.period, a.offset - b.offset));
}

static bool holds_pointers(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind) return holds_pointers(LLVMGetElementType(type));
    for (unsigned k = 0; kind == LLVMStructTypeKind && k < LLVMCountStructElementTypes(type); k++)
        if (holds_pointers(LLVMStructGetTypeAtIndex(type, k))) return true;
    return kind == LLVMPointerTypeKind;
}

static span moved(span pointer, LLVMValueRef index, int64_t size) {
    int64_t distance = 0;
    if (!LLVMIsAConstantInt(index)) return repeated(pointer, size);
    if (__builtin_mul_overflow(LLVMConstIntGetSExtValue(index), size, &distance) ||
        distance < -UNBOUNDED || distance > UNBOUNDED)
        return SPAN_ANYWHERE;
    pointer.offset += distance;
    return repeated(pointer, 0);
}

/* Whether it goes from an array to the struct around it, by a cast or by offsetof. */
static bool leaves_array(span pointer, LLVMValueRef index, LLVMTypeRef type, int64_t size) {
    if (pointer.width) return size > pointer.width || holds_pointers(type);
    return pointer.high != UNBOUNDED &&
           (size > pointer.high - pointer.low || (size == 1 && !LLVMIsNull(index)));
}

/* LLVM 14 writes any offset into a variable as an index into its first member, if that holds chars.
 * NULL if the constant is not of that form. */
static LLVMValueRef offset_in_disguise(LLVMTargetDataRef layout, LLVMValueRef step) {
    const stride_list strides = strides_of(layout, step);
    if (strides.count < 2) return NULL;
    for (size_t k = 0; k + 1 < strides.count; k++)
        if (strides.at[k].index ? !LLVMIsNull(strides.at[k].index) : strides.at[k].bytes != 0)
            return NULL;
    return strides.at[strides.count - 1].bytes == 1 ? strides.at[strides.count - 1].index : NULL;
}

span span_step(LLVMTargetDataRef layout, span pointer, LLVMValueRef step) {
    LLVMValueRef offset = LLVMIsAConstantExpr(step) ? offset_in_disguise(layout, step) : NULL;
    if (offset && !pointer.width) return moved(pointer, offset, 1);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(step);
    for (unsigned k = 1; k < (unsigned)LLVMGetNumOperands(step); k++) {
        LLVMValueRef index = LLVMGetOperand(step, k);
        const int64_t size = (int64_t)LLVMABISizeOfType(layout, type);
        if (k == 1 && leaves_array(pointer, index, type, size)) return SPAN_ANYWHERE;
        if (pointer.width) break;
        if (k == 1) {
            pointer = moved(pointer, index, size);
        } else if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            const unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
            pointer.offset += (int64_t)LLVMOffsetOfElement(layout, type, member);
            type = LLVMStructGetTypeAtIndex(type, member);
        } else {
            type = LLVMGetElementType(type);
            const int64_t each = (int64_t)LLVMABISizeOfType(layout, type);
            const bool is_sized = size > each; /* a last member of length 0 or 1 is not */
            if (is_sized && !holds_pointers(type)) {
                pointer.width = size;
                break;
            }
            if (is_sized && !pointer.period)
                pointer = within(pointer, pointer.offset, pointer.offset + size);
            pointer = moved(pointer, index, each);
        }
    }
    return repeated(pointer, 0);
}

span span_access(span pointer, int64_t size) {
    if (!pointer.width || size != UNBOUNDED) pointer.width = most(pointer.width, size);
    return pointer.period ? pointer
                          : within(pointer, pointer.offset, pointer.offset + pointer.width);
}

span span_copy(span bytes, span to, span from, int64_t size) {
    span landed = span_access(to, size);
    if (to.width || from.width) return landed;
    const int64_t shift = to.offset - from.offset;
    if (!to.period && !from.period) landed = within(landed, bytes.low + shift, bytes.high + shift);
    landed.offset = bytes.offset + shift;
    landed.width = bytes.width;
    return repeated(landed, common_divisor(from.period, bytes.period));
}
