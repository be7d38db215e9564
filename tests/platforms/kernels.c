/* These kernels run only as CPU twins, so they may use the host's atomics and calls. */
#include <sched.h>

#include "types.um.h"

UM_KERNEL void fill(size_t i, int *values, int value) {
    values[i] = value;
}

UM_KERNEL void linger(size_t i, size_t gate) {
    int *flags = (int *)gate + i;
    __atomic_store_n(&flags[1], 1, __ATOMIC_RELEASE);
    while (!__atomic_load_n(&flags[0], __ATOMIC_ACQUIRE)) sched_yield();
}

UM_KERNEL void fault_if(size_t i, int is_due) {
    const volatile size_t nowhere = 64;
    if (is_due) ((volatile int *)nowhere)[i] = 1;
}
