#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct entry {
    struct entry *earlier;
    void (*release)(void *);
    void *resource;
    max_align_t memory[];
} entry;

static entry *latest;

void *arena_require(void *memory) {
    if (memory) return memory;
    fputs("umgen: error: out of memory\n", stderr);
    _Exit(1);
}

void *arena_take(size_t size) {
    entry *taken = arena_require(calloc(1, sizeof(entry) + size));
    taken->earlier = latest;
    latest = taken;
    return taken->memory;
}

void *arena_copy(const void *source, size_t size) {
    return memcpy(arena_take(size), source, size);
}

void arena_defer(void (*release)(void *), void *resource) {
    arena_take(0);
    latest->release = release;
    latest->resource = resource;
}

void arena_release(void) {
    while (latest) {
        entry *released = latest;
        latest = released->earlier;
        if (released->release) released->release(released->resource);
        free(released);
    }
}

/* A list is full when its count is a power of two. */
void *arena_grow(void *items, size_t count, size_t item_size) {
    if (count == 0) return arena_take(item_size);
    if (count & (count - 1)) return items;
    return memcpy(arena_take(2 * count * item_size), items, count * item_size);
}
