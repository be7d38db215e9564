/* A record of each block, at a place that follows from its address and size, so that no lock and no
 * search is needed to make or end one.
 *
 * Each level cuts the address space into granules, and has the blocks that are at least one granule
 * long, up to the next level's. So no two of them start in one granule, and the block around an
 * address starts at most 64 granules before it. */
#ifndef UM_WATCH_RECORDS_H
#define UM_WATCH_RECORDS_H

#include "watch/allocator.h"
#include "watch/watch.h"

typedef enum record_state {
    RECORD_NONE,
    RECORD_RELEASED, /* to the allocator, which may have used its memory again */
    RECORD_HELD,     /* freed, and in a quarantine */
    RECORD_LIVE,
    RECORD_SEEN /* live, and um has asked about it */
} record_state;

typedef struct record {
    _Atomic uint64_t shape; /* the size, the start within its granule, and the state */
    _Atomic uint16_t made_by, freed_by;
    _Atomic uint32_t birth;
} record;

enum { STATE_BITS = 3, LEAD_BITS = 20, SIZE_SHIFT = STATE_BITS + LEAD_BITS, LEAST_ALIGN = 8 };
enum { LEVEL_COUNT = 5, ADDRESS_BITS = 48, REGION_BITS = 28 };

/* The records of one level for one region are mapped when the first is made. */
extern record *_Atomic regions[LEVEL_COUNT][1 << (ADDRESS_BITS - REGION_BITS)];

/* See watch_calls.tick. */
extern _Atomic uint32_t heap_time;

/* 8 bytes, 32 bytes, 2 KiB, 128 KiB and 8 MiB. */
static inline int granule_bits(int level) {
    return level == 0 ? 3 : 6 * level - 1;
}

/* glibc's blocks are at least 32 bytes apart. */
static inline int lowest_level(void) {
    return next.is_glibc;
}

static inline int level_for(size_t size) {
    if (size >> granule_bits(2) == 0) return size >> granule_bits(1) ? 1 : lowest_level();
    return 2 + (size >> granule_bits(3) != 0) + (size >> granule_bits(4) != 0);
}

/* NULL if its region has no records. */
static inline record *record_at(int level, uintptr_t address) {
    if (address >> ADDRESS_BITS) return NULL;
    record *all =
        atomic_load_explicit(&regions[level][address >> REGION_BITS], memory_order_acquire);
    return all ? all + (address % (1 << REGION_BITS) >> granule_bits(level)) : NULL;
}

static inline uint64_t record_shape(const record *of) {
    return atomic_load_explicit(&of->shape, memory_order_relaxed);
}

static inline record_state shape_state(uint64_t shape) {
    return (record_state)(shape % (1 << STATE_BITS));
}

static inline size_t shape_lead(uint64_t shape) {
    return (shape >> STATE_BITS) % (1 << LEAD_BITS) * LEAST_ALIGN;
}

static inline size_t shape_size(uint64_t shape) {
    return shape >> SIZE_SHIFT;
}

static inline size_t lead_at(int level, uintptr_t address) {
    return address & (((uintptr_t)1 << granule_bits(level)) - 1);
}

/* Only for the thread that has the block. */
static inline void record_set_state(record *of, record_state state) {
    atomic_store_explicit(&of->shape, record_shape(of) >> STATE_BITS << STATE_BITS | state,
                          memory_order_relaxed);
}

/* The record of a block that is live or held; or NULL. */
static inline record *record_of(const void *block) {
    for (int level = lowest_level(); level < LEVEL_COUNT; level++) {
        record *found = record_at(level, (uintptr_t)block);
        const uint64_t shape = found ? record_shape(found) : 0;
        if (shape_state(shape) >= RECORD_HELD &&
            shape_lead(shape) == lead_at(level, (uintptr_t)block))
            return found;
    }
    return NULL;
}

/* The place for a block's record, or NULL if it can have none. */
record *record_prepare(uintptr_t start, size_t size);

static inline void record_add(const void *block, size_t size, uint16_t call, record_state state,
                              uint32_t birth) {
    const uintptr_t start = (uintptr_t)block;
    const int level = level_for(size);
    record *made = record_at(level, start);
    if (!made || level == LEVEL_COUNT - 1 || start % LEAST_ALIGN)
        made = record_prepare(start, size);
    if (!made) return;
    const uint64_t lead = lead_at(level, start) / LEAST_ALIGN;
    atomic_store_explicit(&made->made_by, call, memory_order_relaxed);
    atomic_store_explicit(&made->birth, birth, memory_order_relaxed);
    atomic_store_explicit(&made->shape, size << SIZE_SHIFT | lead << STATE_BITS | state,
                          memory_order_relaxed);
}

#endif
