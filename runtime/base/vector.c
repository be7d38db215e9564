#include "base/vector.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

enum { MAX_SPARES = 32, FIRST_SIZE = 256, HUGE_PAGE_SIZE = 2 << 20 };
static const size_t large_size = (size_t)128 << 10;
static const size_t max_spare_bytes = (size_t)384 << 20;

typedef struct storage {
    char *bytes;
    size_t size;
    size_t item_size; /* tells what it was for, and so what it will suit again */
} storage;

/* Oldest first. Nobody waits for the lock, so a forked child cannot hang on it. */
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static storage spares[MAX_SPARES];
static size_t spare_count, spare_bytes;

static storage remove_spare(size_t i) {
    const storage taken = spares[i];
    spare_count--;
    spare_bytes -= taken.size;
    memmove(&spares[i], &spares[i + 1], (spare_count - i) * sizeof *spares);
    return taken;
}

/* An array that is still growing takes the largest spare, which saves it every later move. */
static storage take_spare(size_t size, size_t item_size, bool is_growing) {
    storage taken = {0};
    if (size < large_size || pthread_mutex_trylock(&spare_lock) != 0) return taken;
    size_t best = spare_count;
    for (size_t i = 0; i < spare_count; i++) {
        if (spares[i].item_size != item_size || spares[i].size < size ||
            (!is_growing && spares[i].size / 2 > size))
            continue;
        if (best == spare_count || (spares[i].size > spares[best].size) == is_growing) best = i;
    }
    if (best < spare_count) taken = remove_spare(best);
    pthread_mutex_unlock(&spare_lock);
    return taken;
}

void vector_free(void *items, size_t capacity, size_t item_size) {
    const size_t size = capacity * item_size;
    if (size < large_size || size > max_spare_bytes || pthread_mutex_trylock(&spare_lock) != 0) {
        free(items);
        return;
    }
    while (spare_count == MAX_SPARES || spare_bytes + size > max_spare_bytes)
        free(remove_spare(0).bytes);
    spares[spare_count++] = (storage){items, size, item_size};
    spare_bytes += size;
    pthread_mutex_unlock(&spare_lock);
}

void vector_drop_spares(void) {
    if (pthread_mutex_trylock(&spare_lock) != 0) return;
    while (spare_count > 0) free(remove_spare(0).bytes);
    pthread_mutex_unlock(&spare_lock);
}

/* Records are used at random, and faulting in small pages takes longer than filling them. */
static void ask_for_huge_pages(storage of) {
    const size_t lead = -(uintptr_t)of.bytes % HUGE_PAGE_SIZE;
    if (of.size < lead + HUGE_PAGE_SIZE) return;
    const int saved_errno = errno;
    madvise(of.bytes + lead, (of.size - lead) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    errno = saved_errno;
}

um_status vector_grow(void *at, size_t *capacity, bool *is_on_heap, size_t count, size_t total,
                      size_t item_size) {
    char *old = NULL;
    memcpy(&old, at, sizeof old);
    const size_t old_size = *capacity * item_size;
    size_t size = 0;
    if (__builtin_mul_overflow(total, item_size, &size)) return fail_no_memory();

    storage grown = take_spare(size, item_size, count > 0);
    if (!grown.bytes) {
        grown.size = size > 2 * old_size + FIRST_SIZE ? size : 2 * old_size + FIRST_SIZE;
        grown.bytes = malloc(grown.size);
        if (!grown.bytes) return fail_no_memory();
        ask_for_huge_pages(grown);
    }
    if (count > 0) memcpy(grown.bytes, old, count * item_size);
    if (*is_on_heap) free(old);
    memcpy(at, &grown.bytes, sizeof grown.bytes);
    *capacity = grown.size / item_size;
    *is_on_heap = true;
    return UM_OK;
}

um_status vector_zeros(void *at, size_t *capacity, bool *is_on_heap, size_t *count, size_t total,
                       size_t item_size) {
    *count = 0;
    if (total == 0) return UM_OK;
    if (total > *capacity) TRY(vector_grow(at, capacity, is_on_heap, 0, total, item_size));
    char *items = NULL;
    memcpy(&items, at, sizeof items);
    memset(items, 0, total * item_size);
    *count = total;
    return UM_OK;
}

void vector_fit(void *at, size_t *capacity, size_t count, size_t item_size) {
    const size_t kept = count + count / 32 + 1;
    if (*capacity <= kept + kept / 32) return;
    char *items = NULL;
    memcpy(&items, at, sizeof items);
    items = realloc(items, kept * item_size);
    if (!items) return;
    memcpy(at, &items, sizeof items);
    *capacity = kept;
}

size_t vector_close_up(void *items, size_t count, size_t from, size_t length, size_t item_size) {
    char *bytes = items;
    if (from != count && length > 0)
        memmove(bytes + count * item_size, bytes + from * item_size, length * item_size);
    return count + length;
}
