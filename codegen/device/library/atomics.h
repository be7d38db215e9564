/* The operations of um_device_update, in the order of LLVM's atomicrmw. */
#ifndef UMGEN_DEVICE_LIBRARY_ATOMICS_H
#define UMGEN_DEVICE_LIBRARY_ATOMICS_H

enum {
    ATOMIC_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUBTRACT,
    ATOMIC_AND,
    ATOMIC_NAND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MAX,
    ATOMIC_MIN,
    ATOMIC_UNSIGNED_MAX,
    ATOMIC_UNSIGNED_MIN,
    ATOMIC_FLOAT_ADD,
    ATOMIC_FLOAT_SUBTRACT,
    ATOMIC_FLOAT_MAX, /* as fmax */
    ATOMIC_FLOAT_MIN,
    ATOMIC_FLOAT_RAISE = 100, /* as um_atomic_max: only to a value that compares greater */
    ATOMIC_FLOAT_LOWER
};

#endif
