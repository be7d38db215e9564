#include "harness/heap.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct block {
    unsigned char *bytes, *photo;
    size_t size;
    bool is_um, is_owned;
} block;

static struct {
    block *blocks;
    size_t count, capacity;
    bool uses_um;
    size_t exception;
    unsigned char *photo;
} heap;

__attribute__((destructor)) void heap_use_malloc(void) {
    for (size_t k = 0; k < heap.count; k++) {
        if (heap.blocks[k].is_um) continue;
        explicit_bzero(heap.blocks[k].bytes, heap.blocks[k].size);
        free(heap.blocks[k].bytes);
    }
    free(heap.blocks);
    free(heap.photo);
    memset(&heap, 0, sizeof heap);
}

void heap_use_um_except(size_t block_from_malloc) {
    heap_use_malloc();
    heap.uses_um = true;
    heap.exception = block_from_malloc;
}

void heap_use_um(void) {
    heap_use_um_except(SIZE_MAX);
}

bool heap_wants_um(void) {
    return heap.uses_um && heap.count != heap.exception;
}

void *heap_add(void *from_um, size_t size, size_t align, bool is_owned) {
    if (heap.count == heap.capacity) {
        heap.capacity = 2 * heap.capacity + 16;
        heap.blocks = ASSERT_MADE(reallocarray(heap.blocks, heap.capacity, sizeof(block)));
    }
    void *bytes = from_um;
    if (!from_um) {
        cr_assert_eq(posix_memalign(&bytes, align < 16 ? 16 : align, size), 0);
        memset(bytes, 0, size);
    }
    heap.blocks[heap.count++] =
        (block){.bytes = bytes, .size = size, .is_um = from_um != NULL, .is_owned = is_owned};
    return bytes;
}

size_t heap_block_count(void) {
    return heap.count;
}

void heap_delete_lent(void) {
    for (size_t k = 0; k < heap.count; k++)
        if (heap.blocks[k].is_um && !heap.blocks[k].is_owned)
            ASSERT_OK(um_delete(heap.blocks[k].bytes));
}

void heap_photograph(void) {
    size_t total = 1;
    for (size_t k = 0; k < heap.count; k++) total += heap.blocks[k].size;
    free(heap.photo);
    unsigned char *next = heap.photo = ASSERT_MADE(malloc(total));
    for (size_t k = 0; k < heap.count; k++) {
        heap.blocks[k].photo = next;
        next = mempcpy(next, heap.blocks[k].bytes, heap.blocks[k].size);
    }
}

void heap_swap_with_photo(void) {
    unsigned char live[4096];
    for (const block *b = heap.blocks; b < heap.blocks + heap.count; b++) {
        for (size_t at = 0; at < b->size; at += sizeof live) {
            const size_t size = b->size - at < sizeof live ? b->size - at : sizeof live;
            memcpy(live, b->bytes + at, size);
            memcpy(b->bytes + at, b->photo + at, size);
            memcpy(b->photo + at, live, size);
        }
    }
}

void heap_assert_as_photographed(const char *file, int line) {
    cr_assert_not_null(heap.photo, "%s:%d: there is no photo", file, line);
    for (const block *b = heap.blocks; b < heap.blocks + heap.count; b++) {
        if (!b->photo || memcmp(b->bytes, b->photo, b->size) == 0) continue;
        size_t at = 0;
        while (b->bytes[at] == b->photo[at]) at++;
        cr_assert_fail("%s:%d: byte %zu of block %td (%zu bytes) is %#x instead of %#x", file, line,
                       at, b - heap.blocks, b->size, b->bytes[at], b->photo[at]);
    }
}

void *garbage(void) {
    return (void *)(uintptr_t)0x5a5a5a5a5a40U; /* NOLINT(performance-no-int-to-ptr) */
}
