#include "memory/heaps.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "memory/chunks.h"

heap heaps[HEAP_COUNT];
_Thread_local unsigned own_heap;

void heap_lock(heap *wanted) {
    for (unsigned attempt = 0; lock_try(&wanted->lock, HELD_BY_VISITOR) != HELD_BY_NOBODY;
         attempt++)
        lock_back_off(attempt);
}

heap *heap_lock_own(void) {
    for (unsigned attempt = 0;; attempt++) {
        heap *own = &heaps[own_heap];
        const lock_holder holder = lock_try(&own->lock, HELD_BY_ALLOCATOR);
        if (holder == HELD_BY_NOBODY) return own;
        if (holder == HELD_BY_ALLOCATOR) own_heap = (own_heap + 1) % THREAD_HEAPS;
        lock_back_off(attempt);
    }
}

void heaps_lock_all(void) {
    for (int i = 0; i < HEAP_COUNT; i++) heap_lock(&heaps[i]);
}

void heaps_unlock_all(void) {
    for (int i = 0; i < HEAP_COUNT; i++) heap_unlock(&heaps[i]);
}

subheap *subheap_after(const subheap *previous) {
    ptrdiff_t next = previous ? (previous->heap - heaps) * MAX_DEVICES + previous->device + 1 : 0;
    for (; next < HEAP_COUNT * MAX_DEVICES; next++) {
        subheap *found = heaps[next / MAX_DEVICES].by_device[next % MAX_DEVICES];
        if (found) return found;
    }
    return NULL;
}

um_status heap_on_device(heap *of, int device, subheap **found) {
    heap_lock(of);
    subheap *known = of->by_device[device];
    if (!known && (known = calloc(1, sizeof *known))) {
        known->heap = of;
        known->device = device;
        known->epoch = chunks_epoch(device);
        of->by_device[device] = known;
    }
    heap_unlock(of);
    *found = known;
    return known ? UM_OK : fail_no_memory();
}

static void before_fork(void) {
    heaps_lock_all();
    chunks_lock();
}

static void after_fork(void) {
    chunks_unlock();
    heaps_unlock_all();
}

/* The threads that were using fences have not come along, and nor has the work behind them. */
static void after_fork_in_child(void) {
    for (subheap *at = subheap_after(NULL); at; at = subheap_after(at))
        at->quarantine.is_turning = at->quarantine.is_fence_set = false;
    after_fork();
}

__attribute__((constructor(101))) static void prepare_heaps(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
