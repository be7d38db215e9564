#include "memory/chunks.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "memory/arena.h"
#include "memory/page_table.h"
#include "memory/tools.h"

enum {
    STEADY_CHUNK_SIZE = 64 << 20, /* shared chunks double up to here, and then grow slowly */
    DRIVER_GRANULE = 2 << 20,
    MAX_IDLE_CHUNKS = 8 /* of those for one run, when another has to be made */
};
static const size_t max_idle_bytes = (size_t)2 << 30;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static chunk *chunks[MAX_DEVICES]; /* newest first */

/* What the page table gives for pages of a chunk that no run has. */
static slot_run vacancies[MAX_DEVICES];

static size_t used_bytes, peak_bytes; /* of all chunks */

static const arena_calls *arenas;

void um_impl_link_jemalloc(void) {}

__attribute__((constructor(101))) static void prepare_chunks(void) {
    arenas = um_impl_jemalloc_arenas ? um_impl_jemalloc_arenas() : NULL;
    if (!arenas) arenas = &bitmap_arenas;

    static block_record no_record;
    for (int device = 0; device < MAX_DEVICES; device++) {
        vacancies[device].device = device;
        vacancies[device].records = &no_record;
    }
}

void chunks_lock(void) {
    pthread_mutex_lock(&lock);
}

void chunks_unlock(void) {
    pthread_mutex_unlock(&lock);
}

unsigned chunks_epoch(int device) {
    return atomic_load(&vacancies[device].epoch);
}

static bool is_in_pool(const chunk *asked, pool_id pool) {
    return asked->pool.space == pool.space && asked->pool.has_links == pool.has_links;
}

static char *align_up(char *address, size_t align) {
    return address + (-(uintptr_t)address & (align - 1));
}

/* ---- Making and freeing ---- */

/* Under the lock. */
static void enlist(chunk *added) {
    added->next = chunks[added->pool.device];
    chunks[added->pool.device] = added;
    page_table_set(added->start, added->size, &vacancies[added->pool.device]);
    tools_add_chunk(added);
}

/* Under the lock. Nothing knows the chunk's addresses afterwards, so others may be given them. */
static chunk *delist(chunk **link) {
    chunk *removed = *link;
    *link = removed->next;
    used_bytes -= removed->used;
    tools_remove_chunk(removed);
    page_table_replace(removed->start, removed->size, &vacancies[removed->pool.device], NULL);
    if (removed->arena) arenas->destroy(removed->arena);
    removed->arena = NULL;
    return removed;
}

/* Frees delisted chunks. One that cannot be freed just now is kept for later. */
static size_t free_chunks(chunk *doomed, bool must_keep) {
    size_t freed = 0;
    for (chunk *next; doomed; doomed = next) {
        next = doomed->next;
        const pool_id pool = doomed->pool;
        if (!must_keep &&
            backend_free(pool.device, pool.space, doomed->memory, doomed->memory_size)) {
            freed += doomed->memory_size;
            free(doomed);
        } else {
            chunks_lock();
            enlist(doomed);
            chunks_unlock();
        }
    }
    return freed;
}

/* Frees the device's idle chunks: all, or those for one run that are too many to keep warm. */
static size_t free_idle(int device, bool all) {
    chunk *doomed = NULL;
    size_t count = 0, bytes = 0;
    chunks_lock();
    for (chunk **link = &chunks[device]; *link;) {
        const chunk *at = *link;
        const bool counts = at->used == 0 && (all || !at->arena);
        if (counts) count++, bytes += at->size;
        if (counts && (all || count > MAX_IDLE_CHUNKS || bytes > max_idle_bytes)) {
            chunk *removed = delist(link);
            removed->next = doomed;
            doomed = removed;
        } else {
            link = &(*link)->next;
        }
    }
    chunks_unlock();
    return free_chunks(doomed, !all && doomed && backend_free_would_wait(device));
}

/* Frees the chunk if it fails. */
static um_status fill_chunk(chunk *self, bool is_shared) {
    const size_t page = (size_t)getpagesize();
    self->memory_size = self->size + page;
    um_status status =
        backend_allocate(self->pool.device, self->pool.space, self->memory_size, &self->memory);
    if (status != UM_OK) {
        free(self);
        return status;
    }
    self->start = align_up(self->memory + 1, page);
    status = page_table_reserve(self->start, self->size);
    if (status == UM_OK && is_shared) {
        chunks_lock();
        self->arena = arenas->create(self->start, self->size);
        chunks_unlock();
        if (!self->arena) status = fail_no_memory();
    }
    if (status != UM_OK) {
        self->size = 0; /* so that it is never used, if it cannot be freed yet */
        free_chunks(self, false);
    }
    return status;
}

/* ---- Taking pages ---- */

/* Under the lock. A chunk for one run is not spent on a much smaller one. */
static bool take_from(chunk *from, size_t size, size_t align, pages *taken) {
    char *start = NULL;
    if (from->arena) {
        if (size < HUGE_SIZE && size <= from->size - from->used)
            start = arenas->take(from->arena, size, align);
    } else if (from->used == 0 && from->size <= size + align + size / 4 + DRIVER_GRANULE) {
        start = align_up(from->start, align);
        if ((size_t)(start - from->start) + size > from->size) start = NULL;
    }
    if (!start) return false;
    from->used += size;
    used_bytes += size;
    if (used_bytes > peak_bytes) peak_bytes = used_bytes;
    *taken = (pages){start, size, from};
    return true;
}

/* Counts the pool's shared bytes if it has no room. */
static bool take_from_pool(pool_id pool, size_t size, size_t align, pages *taken, size_t *shared) {
    bool is_taken = false;
    chunks_lock();
    for (chunk *at = chunks[pool.device]; at && !is_taken; at = at->next) {
        if (!is_in_pool(at, pool)) continue;
        is_taken = take_from(at, size, align, taken);
        if (at->arena) *shared += at->size;
    }
    chunks_unlock();
    return is_taken;
}

static um_status take_from_new(pool_id pool, size_t chunk_size, bool is_shared, size_t size,
                               size_t align, pages *taken) {
    chunk *made = malloc(sizeof *made);
    if (!made) return fail_no_memory();
    *made = (chunk){.pool = pool, .size = chunk_size};
    TRY(fill_chunk(made, is_shared));
    chunks_lock();
    enlist(made);
    const bool is_taken = take_from(made, size, align, taken);
    chunks_unlock();
    return is_taken ? UM_OK : fail_no_memory();
}

static size_t next_shared_size(size_t pool_bytes, size_t needed) {
    size_t size = ARENA_MIN_SIZE;
    while (size < 2 * needed || size < pool_bytes / 16 ||
           (size <= pool_bytes && size < STEADY_CHUNK_SIZE))
        size *= 2;
    return size;
}

um_status chunks_take(pool_id pool, size_t size, size_t align, pages *taken) {
    size_t pool_bytes = 0;
    if (take_from_pool(pool, size, align, taken, &pool_bytes)) return UM_OK;

    const size_t page = (size_t)getpagesize();
    const size_t needed = round_up(size + (align > page ? align - page : 0), page);
    if (needed < HUGE_SIZE) {
        const um_status status =
            take_from_new(pool, next_shared_size(pool_bytes, needed), true, size, align, taken);
        if (status != UM_ERROR_MEMORY) return status;
        /* What is left may still be enough for this run alone. */
        fail_retract();
        return take_from_new(pool, needed, false, size, align, taken);
    }
    free_idle(pool.device, false);
    return take_from_new(pool, round_up(needed + page, DRIVER_GRANULE) - page, false, size, align,
                         taken);
}

void chunks_give(pages taken) {
    chunks_lock();
    page_table_set(taken.start, taken.size, &vacancies[taken.chunk->pool.device]);
    if (taken.chunk->arena) arenas->give(taken.chunk->arena, taken.start, taken.size);
    taken.chunk->used -= taken.size;
    used_bytes -= taken.size;
    chunks_unlock();
}

void chunks_forget(int device, unsigned epoch) {
    chunks_lock();
    while (chunks[device]) free(delist(&chunks[device]));
    atomic_store(&vacancies[device].epoch, epoch);
    chunks_unlock();
}

void chunks_note_advice(const char *address) {
    const slot_run *in = run_at(address);
    if (!in) return;
    chunks_lock();
    for (chunk *at = chunks[in->device]; at; at = at->next)
        if ((uintptr_t)address - (uintptr_t)at->start < at->size) at->is_advised = true;
    chunks_unlock();
}

size_t chunks_peak_bytes(void) {
    chunks_lock();
    const size_t peak = peak_bytes;
    chunks_unlock();
    return peak;
}

size_t chunks_trim(void) {
    size_t freed = 0;
    for (int device = 0; device < MAX_DEVICES; device++) freed += free_idle(device, true);
    return freed;
}
