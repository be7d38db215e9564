/* The sizes of slots: steps of 16 bytes up to 128, then four to each doubling. A size that is a
 * multiple of a power of two gets a stride that is one too, which keeps slots aligned. */
#ifndef UM_MEMORY_SIZE_CLASSES_H
#define UM_MEMORY_SIZE_CLASSES_H

#include "memory/records.h"

enum {
    MIN_ALIGN = 16,
    MAX_SLOT_SIZE = 16 << 10,
    MAX_SLOT_ALIGN = 1 << PAGE_BITS,
    LARGE_CLASS = 36, /* of a run with one slot, of any size */
    MAX_GAPLESS_SIZE = 128,
    SIZE_CLASSES = LARGE_CLASS + 1 + MAX_GAPLESS_SIZE / 16
};

/* size is from 1 to MAX_SLOT_SIZE. */
static inline unsigned size_class_of(size_t size) {
    if (size <= 128) return (unsigned)(size - 1) / 16;
    const unsigned step_shift = 61 - (unsigned)__builtin_clzll(size - 1);
    return 4 * (step_shift - 4) + (unsigned)((size - 1) >> step_shift);
}

/* Small lone structs that fill their slots have the classes after LARGE_CLASS to themselves, so no
 * other kind of block starts where one ends. */
static inline bool fills_slot(size_t size) {
    return size % 16 == 0 && size - 1 < MAX_GAPLESS_SIZE;
}

static inline unsigned gapless_class_of(size_t size) {
    return LARGE_CLASS + (unsigned)size / 16;
}

static inline bool size_class_is_gapless(unsigned size_class) {
    return size_class > LARGE_CLASS;
}

static inline size_t size_class_stride(unsigned size_class) {
    if (size_class_is_gapless(size_class)) return 16 * (size_t)(size_class - LARGE_CLASS);
    if (size_class < 8) return 16 * ((size_t)size_class + 1);
    return (size_t)(size_class % 4 + 5) << (size_class / 4 + 3);
}

#endif
