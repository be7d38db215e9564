#include "watch/records.h"

#include <errno.h>
#include <sys/mman.h>

#include "watch/calls.h"

record *_Atomic regions[LEVEL_COUNT][1 << (ADDRESS_BITS - REGION_BITS)];

_Atomic uint32_t heap_time;

/* Of all blocks so far, since the last level has no next to bound it. */
static atomic_size_t largest_size;

static void map_region(int level, uintptr_t address) {
    const int saved_errno = errno;
    const size_t size = sizeof(record) << (REGION_BITS - granule_bits(level));
    record *made = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    record *none = NULL;
    if (made != MAP_FAILED &&
        !atomic_compare_exchange_strong(&regions[level][address >> REGION_BITS], &none, made))
        munmap(made, size);
    errno = saved_errno;
}

record *record_prepare(uintptr_t start, size_t size) {
    const int level = level_for(size);
    record *found = NULL;
    if (start % LEAST_ALIGN == 0 && start >> ADDRESS_BITS == 0 && size >> (64 - SIZE_SHIFT) == 0) {
        for (size_t largest = largest_size; largest < size;)
            if (atomic_compare_exchange_weak(&largest_size, &largest, size)) break;
        if (!record_at(level, start)) map_region(level, start);
        found = record_at(level, start);
    }
    if (!found) allocator_stop_vouching();
    return found;
}

/* ---- Answering ---- */

typedef struct match {
    record *record;
    uint64_t shape;
    uintptr_t start;
} match;

/* Replaces the best by a record around the address that is more alive, or else starts later. */
static void search_level(int level, uintptr_t address, match *best) {
    const uintptr_t granule = (uintptr_t)1 << granule_bits(level);
    const size_t longest =
        level < LEVEL_COUNT - 1 ? (size_t)1 << granule_bits(level + 1) : largest_size;
    const uintptr_t last = address - lead_at(level, address);
    for (uintptr_t back = 0; back < longest + granule && back <= last; back += granule) {
        record *each = record_at(level, last - back);
        const uint64_t shape = each ? record_shape(each) : 0;
        const record_state state = shape_state(shape);
        const uintptr_t start = last - back + shape_lead(shape);
        if (state == RECORD_NONE || start > address) continue;
        const record_state so_far = shape_state(best->shape);
        if ((start == address || address - start < shape_size(shape)) &&
            (state > so_far || (state == so_far && start > best->start)))
            *best = (match){each, shape, start};
        if (state >= RECORD_HELD) return;
    }
}

static heap_block find_block(const char *address) {
    match best = {record_of(address), 0, (uintptr_t)address};
    if (best.record) best.shape = record_shape(best.record);
    for (int level = LEVEL_COUNT;
         shape_state(best.shape) < RECORD_HELD && level-- > lowest_level();)
        search_level(level, (uintptr_t)address, &best);

    const record_state state = shape_state(best.shape);
    if (state < RECORD_HELD && !allocator_vouches_for(address))
        return (heap_block){.state = HEAP_UNKNOWN};
    if (!best.record) return (heap_block){.state = HEAP_VACANT};
    if (state == RECORD_LIVE)
        atomic_compare_exchange_strong(&best.record->shape, &(uint64_t){best.shape},
                                       best.shape - RECORD_LIVE + RECORD_SEEN);
    return (heap_block){.state = state >= RECORD_LIVE ? HEAP_LIVE : HEAP_FREED,
                        .made_by = best.record->made_by,
                        .freed_by = best.record->freed_by,
                        .birth = best.record->birth,
                        .start = address - ((uintptr_t)address - best.start),
                        .size = shape_size(best.shape)};
}

/* It stops at its limit, so that no old block ever passes for a new one. */
static uint32_t tick(void) {
    uint32_t now = heap_time;
    while (now < UINT32_MAX && !atomic_compare_exchange_weak(&heap_time, &now, now + 1)) continue;
    return now;
}

const watch_calls *um_impl_watch_2(void) {
    static const watch_calls calls = {find_block, call_describe, call_caller, tick};
    return &calls;
}
