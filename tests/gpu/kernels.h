/* The types and kernels of the back ends' tests. */
#ifndef UM_GPU_KERNELS_H
#define UM_GPU_KERNELS_H

#include <stdint.h>

#include "support/table.h"

UM_FUNCTION int twice(int x);
UM_FUNCTION int square(int x);
UM_FUNCTION int negate(int x);

typedef int Rule(int x);

typedef struct Machine {
    int input UM_DEFAULT(5);
    Rule *first UM_DEFAULT(twice);
    Rule *table[2];
    int output;
} Machine;
UM_TYPE(Machine);

/* Runs until the int at the address `latch` is not 0, but no longer than limit_ms. */
UM_KERNEL void hold(size_t i, uintptr_t latch, int limit_ms);

UM_KERNEL void idle(size_t i);
UM_KERNEL void increment_row(size_t i, Row row);

/* Writes to an address that no check sees. */
UM_KERNEL void poke(size_t i, uintptr_t address);

UM_KERNEL void run_machine(size_t i, Machine *machines UM_LEN(UM_N));
UM_KERNEL void build_machine(size_t i, Machine *machines UM_LEN(UM_N));

/* Gives the number in results[0] to functions of <math.h>, as an integer. */
UM_KERNEL void convert(size_t i, double *results UM_LEN(5));

#endif
