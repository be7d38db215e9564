#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

typedef struct entry {
    struct entry *earlier;
    void (*release)(void *);
    void *resource;
    max_align_t memory[];
} entry;

/* Under AddressSanitizer each piece is a block of its own, so that overruns show. */
#ifdef UMGEN_SANITIZED
enum { CHUNK_BYTES = 0 };
#else
enum { CHUNK_BYTES = 1 << 20 };
#endif

static entry *latest;
static char *spare;
static size_t spare_bytes;

void *arena_require(void *memory) {
    if (memory) return memory;
    fputs("umgen: error: out of memory\n", stderr);
    _Exit(1);
}

static entry *add_entry(size_t size) {
    entry *added = arena_require(calloc(1, sizeof(entry) + size));
    added->earlier = latest;
    return latest = added;
}

void *arena_take(size_t size) {
    if (size + 1 > CHUNK_BYTES / 8) return add_entry(size)->memory;
    size = (size / sizeof(void *) + 1) * sizeof(void *);
    if (size > spare_bytes) {
        spare = (char *)add_entry(CHUNK_BYTES)->memory;
        spare_bytes = CHUNK_BYTES;
    }
    spare_bytes -= size;
    spare += size;
    return spare - size;
}

void *arena_copy(const void *source, size_t size) {
    return memcpy(arena_take(size), source, size);
}

void arena_defer(void (*release)(void *), void *resource) {
    add_entry(0)->release = release;
    latest->resource = resource;
}

void arena_release(void) {
    while (latest) {
        entry *released = latest;
        latest = released->earlier;
        if (released->release) released->release(released->resource);
        free(released);
    }
    spare_bytes = 0;
}

/* A list is full when its count is a power of two. */
void *arena_grow(void *items, size_t count, size_t item_size) {
    if (count == 0) return arena_take(item_size);
    if (count & (count - 1)) return items;
    return memcpy(arena_take(2 * count * item_size), items, count * item_size);
}
