#include <math.h>
#include <time.h>

#include "kernels.um.h"

static UM_FUNCTION uint64_t clock_ms(void) {
#ifdef __CUDA_ARCH__
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns / 1000000;
#else
    const struct timespec nap = {0, 200000};
    struct timespec now;
    nanosleep(&nap, NULL);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
#endif
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */

UM_KERNEL void hold(size_t i, uintptr_t latch, int limit_ms) {
    (void)i;
    const uint64_t end = clock_ms() + (uint64_t)limit_ms;
#ifdef __CUDA_ARCH__
    while (!*(const volatile int *)latch && clock_ms() < end) {
    }
#else
    while (!__atomic_load_n((const int *)latch, __ATOMIC_ACQUIRE) && clock_ms() < end) {
    }
#endif
}

UM_KERNEL void poke(size_t i, uintptr_t address) {
    ((volatile int *)address)[i] = 1;
}

/* NOLINTEND(performance-no-int-to-ptr) */

UM_KERNEL void idle(size_t i) {
    (void)i;
}

UM_KERNEL void increment_row(size_t i, Row row) {
    row.v[i]++;
}

UM_FUNCTION int twice(int x) {
    return 2 * x;
}

UM_FUNCTION int square(int x) {
    return x * x;
}

UM_FUNCTION int negate(int x) {
    return -x;
}

UM_KERNEL void run_machine(size_t i, Machine *machines) {
    Machine *machine = &machines[i];
    int value = um_call(machine->first, machine->input);
    for (int k = 0; k < 2; k++)
        if (machine->table[k]) value = um_call(machine->table[k], value);
    machine->output = value;
}

UM_KERNEL void build_machine(size_t i, Machine *machines) {
    um_construct(&machines[i], .output = (int)i);
}

static UM_FUNCTION void convert_to(double *results, int n) {
    results[1] = sqrt(n);
    results[2] = fmax(-results[0], 0);
    results[3] = fma(n, 0.5F, 1L);
    results[4] = ldexp(n, -1);
}

UM_KERNEL void convert(size_t i, double *results) {
    (void)i;
    convert_to(results, (int)results[0]);
}
