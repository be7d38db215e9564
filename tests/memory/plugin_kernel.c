#include "plugin.um.h"

UM_KERNEL void never_end(size_t i, const int *stop) {
    (void)i;
    while (!*(const volatile int *)stop) continue;
}

UM_KERNEL void invite(size_t i, Guest **guests) {
    guests[i] = um_new_array(Guest, 3);
}
