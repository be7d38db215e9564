#include <string.h>

#include "graph.um.h"

UM_KERNEL void read_all(size_t i, const Read *reads, size_t n, char *out) {
    for (; i < n; i++) {
        const Read read = reads[i];
        uintptr_t bits = 0;
        memcpy(&bits, out + read.pointer, sizeof bits);
        const uint32_t *from = (const uint32_t *)(bits + (uintptr_t)read.lead);
        uint32_t *to = (uint32_t *)(out + read.to);
        for (size_t k = 0; k < read.size / sizeof *to; k++) to[k] = bits ? from[k] : 0;
    }
}

UM_KERNEL void write_all(size_t i, const Write *writes, size_t n) {
    for (; i < n; i++) {
        const Write write = writes[i];
        memcpy((char *)write.address, &write.value, write.size);
    }
}
