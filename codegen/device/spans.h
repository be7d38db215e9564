/* Where in an object a pointer may lead, and which bytes an access may touch. */
#ifndef UMGEN_DEVICE_SPANS_H
#define UMGEN_DEVICE_SPANS_H

#include "device/ir.h"

/* `width` bytes from `offset`, and again at each multiple of `period`, within [low, high). A
 * pointer has a width only once it is in an array without pointers, in which it then stays. */
typedef struct span {
    int64_t offset, width, period, low, high;
} span;

#define UNBOUNDED (INT64_C(1) << 40)
#define SPAN_START ((span){0, 0, 0, -UNBOUNDED, UNBOUNDED})
#define SPAN_ANYWHERE ((span){0, 0, 1, -UNBOUNDED, UNBOUNDED})

bool spans_equal(span a, span b);
bool spans_overlap(span a, span b);

/* A pointer that may be either. */
span span_join(span a, span b);

/* The pointer after a getelementptr. */
span span_step(LLVMTargetDataRef layout, span pointer, LLVMValueRef step);

/* The size may be UNBOUNDED. */
span span_access(span pointer, int64_t size);

/* Where those bytes of the source land in a copy between two pointers. */
span span_copy(span bytes, span to, span from, int64_t size);

#endif
