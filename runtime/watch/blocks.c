/* The malloc family. */
#include "watch/blocks.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "watch/quarantine.h"

/* The allocator would have said so, but has not been given the block yet. */
__attribute__((cold, noreturn)) static void refuse_freed(const record *its, uint16_t call) {
    char now[320], before[320];
    call_describe(call, now, sizeof now);
    call_describe(its->freed_by, before, sizeof before);
    (void)fprintf(stderr, "um-watch: %s was given a block that is already freed (%s)\n", now,
                  before);
    abort();
}

static inline record *live_record(const void *block, uint16_t call) {
    record *its = record_of(block);
    if (its && shape_state(record_shape(its)) == RECORD_HELD) refuse_freed(its, call);
    return its;
}

void block_end(void *block, uint16_t call) {
    if (!block || !allocator_is_ready()) return;
    record *its = live_record(block, call);
    if (its)
        quarantine_add(block, its, call);
    else
        next.free(block);
}

/* The allocator would reuse the old place of a block that it moves, so blocks are moved here. They
 * get room to spare, which keeps growth by small steps from copying each time. */
static void *move(void *block, record *its, size_t size, uint16_t call) {
    const size_t old_size = shape_size(record_shape(its));
    const size_t spare = size > old_size && size / 2 < old_size ? size / 2 : 0;
    void *moved = spare ? next.malloc(size + spare) : NULL;
    if (!moved) moved = next.malloc(size);
    if (!moved) return NULL;
    memcpy(moved, block, size < old_size ? size : old_size);
    quarantine_add(block, its, call);
    return block_begin(moved, size, call);
}

static void *resize(void *block, record *its, size_t size, uint16_t call) {
    const uint64_t shape = record_shape(its);
    const size_t room = next.tells_usable_size ? next.malloc_usable_size(block) : shape_size(shape);
    const bool is_wasteful = size < room / 2;
    if (size > room || (is_wasteful && !next.is_glibc)) return move(block, its, size, call);
    const uint32_t birth = its->birth;
    record_set_state(its, RECORD_NONE);
    /* glibc shrinks a block in place. */
    void *shrunk = is_wasteful ? next.realloc(block, size) : NULL;
    if (shrunk) block = shrunk;
    record_add(block, size, call, shape_state(shape), birth);
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

INTERPOSED void *malloc(size_t size) {
    return allocator_is_ready() ? block_begin(next.malloc(size), size, THIS_CALL(BY_MALLOC)) : NULL;
}

INTERPOSED void *calloc(size_t count, size_t size) {
    if (!allocator_is_ready()) return NULL;
    return block_begin(next.calloc(count, size), count * size, THIS_CALL(BY_CALLOC));
}

INTERPOSED void *realloc(void *block, size_t size) {
    if (!allocator_is_ready()) return NULL;
    const uint16_t call = THIS_CALL(BY_REALLOC);
    record *its = block ? live_record(block, call) : NULL;
    if (!its) return block_begin(next.realloc(block, size), size, call);
    if (size > 0) return resize(block, its, size, call);
    quarantine_add(block, its, call);
    return NULL;
}

INTERPOSED void free(void *block) {
    block_end(block, THIS_CALL(BY_FREE));
}

INTERPOSED void free_sized(void *block, size_t size) {
    (void)size;
    block_end(block, THIS_CALL(BY_FREE));
}

INTERPOSED void free_aligned_sized(void *block, size_t align, size_t size) {
    (void)align, (void)size;
    block_end(block, THIS_CALL(BY_FREE));
}

/* A program may use all that this gives, so it gives what was asked for. */
INTERPOSED size_t malloc_usable_size(void *block) {
    if (!allocator_is_ready()) return 0;
    const record *its = record_of(block);
    return its ? shape_size(record_shape(its)) : next.malloc_usable_size(block);
}

INTERPOSED int posix_memalign(void **block, size_t align, size_t size) {
    const int error = allocator_is_ready() ? next.posix_memalign(block, align, size) : ENOMEM;
    if (!error) block_begin(*block, size, THIS_CALL(BY_POSIX_MEMALIGN));
    return error;
}

INTERPOSED void *aligned_alloc(size_t align, size_t size) {
    if (!allocator_is_ready()) return NULL;
    return block_begin(next.aligned_alloc(align, size), size, THIS_CALL(BY_ALIGNED_ALLOC));
}

INTERPOSED void *memalign(size_t align, size_t size) {
    if (!allocator_is_ready()) return NULL;
    return block_begin(next.memalign(align, size), size, THIS_CALL(BY_MEMALIGN));
}

INTERPOSED void *valloc(size_t size) {
    return allocator_is_ready() ? block_begin(next.valloc(size), size, THIS_CALL(BY_VALLOC)) : NULL;
}

INTERPOSED void *pvalloc(size_t size) {
    if (!allocator_is_ready()) return NULL;
    const size_t rest = -size % (size_t)getpagesize();
    return block_begin(next.pvalloc(size), size + rest, THIS_CALL(BY_PVALLOC));
}

/* These call malloc, which would name the C library as the caller. */
static char *credit(char *copy, uint16_t call) {
    record *its = record_of(copy);
    if (its) atomic_store_explicit(&its->made_by, call, memory_order_relaxed);
    return copy;
}

INTERPOSED char *strdup(const char *text) {
    return allocator_is_ready() ? credit(next.strdup(text), THIS_CALL(BY_STRDUP)) : NULL;
}

INTERPOSED char *strndup(const char *text, size_t most) {
    return allocator_is_ready() ? credit(next.strndup(text, most), THIS_CALL(BY_STRNDUP)) : NULL;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
