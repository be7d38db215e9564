#include "misuse.um.h"

UM_KERNEL void poke(size_t i, uintptr_t address) {
    ((volatile int *)address)[i] = 1;
}

UM_KERNEL void make_and_poke(size_t i, Pair *pair, int length, int index) {
    pair[i].n = length;
    um_delete(pair->first);
    um_delete(pair->second);
    pair->first = um_new_array(int, length);
    pair->second = um_new_array(int, length);
    ((volatile int *)pair->first)[index] = 1;
}
