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

UM_KERNEL void make_one(size_t i, Node *mirror, kind of, size_t count, Write *made) {
    (void)mirror;
    void *block = NULL;
    if (of == INTS) block = um_new_array(int, count);
    if (of == ROWS) block = um_new_array(Row, count);
    if (of == LAYERS) block = um_new(Layer);
    if (of == LINKS) block = um_new_array(Node *, count);
    if (of == NODES) block = count == 1 ? um_new(Node) : um_new_array(Node, count);
    made[i].address = (uintptr_t)block;
}

UM_KERNEL void delete_all(size_t i, Node *mirror, const Write *blocks, size_t n) {
    (void)mirror;
    for (; i < n; i++) {
        const Write block = blocks[i];
        if (block.value == INTS) um_delete((int *)block.address);
        if (block.value == ROWS) um_delete((Row *)block.address);
        if (block.value == LAYERS) um_delete((Layer *)block.address);
        if (block.value == LINKS) um_delete((Node **)block.address);
        if (block.value == NODES) um_delete((Node *)block.address);
    }
}
