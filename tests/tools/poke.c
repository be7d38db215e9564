#include "misuse.um.h"

UM_KERNEL void poke(size_t i, uintptr_t address) {
    ((volatile int *)address)[i] = 1;
}
