/* Heaps: the shards that let threads allocate without meeting. A thread keeps to one until it finds
 * another thread allocating there, so threads need no setting up or handing on.
 *
 * A heap's lock comes before that of the chunks. Under neither is the back end called, except for
 * its epochs and tools. */
#ifndef UM_MEMORY_HEAPS_H
#define UM_MEMORY_HEAPS_H

#include "memory/biased_lock.h"
#include "memory/size_classes.h"

/* Deleted slots that wait for the device. */
typedef struct quarantine {
    slot_run *deleted, *fenced; /* the runs with slots in those sets */
    size_t deleted_count, deleted_bytes, fenced_bytes;
    size_t next_try;   /* the deleted_count at which a fence that was pending is asked again */
    unsigned version;  /* rises whenever slots join the fenced set */
    bool is_fence_set; /* after the last of them joined */
    bool is_turning;   /* a thread is using the fence, without the lock */
    bool needs_wait;   /* the fence cannot pass by itself */
    backend_event *fence;
} quarantine;

/* One heap's memory on one device. It lasts as long as the process. */
typedef struct subheap {
    struct heap *heap;
    int device;
    unsigned epoch;
    slot_run *runs;
    size_t idle_bytes; /* of runs whose slots are all free */
    quarantine quarantine;
    slot_run *bins[UM_SPACE_DEVICE][2][SIZE_CLASSES]; /* runs with free slots; by space and links */
} subheap;

typedef struct heap {
    _Alignas(128) biased_lock lock; /* first, so that favoured_lock leads to its heap */
    subheap *by_device[MAX_DEVICES];
} heap;

/* The last heap has the huge blocks of all threads, so that any thread finds one to use again. */
enum { THREAD_HEAPS = 64, HUGE_HEAP = THREAD_HEAPS, HEAP_COUNT };
extern heap heaps[HEAP_COUNT];
extern _Thread_local unsigned own_heap;

void heap_lock(heap *wanted);

/* Locks the heap that this thread allocates from. */
heap *heap_lock_own(void);

static inline void heap_unlock(heap *held) {
    lock_release(&held->lock);
}

void heaps_lock_all(void);
void heaps_unlock_all(void);

/* Steps through all subheaps, from NULL to NULL. Every heap is locked. */
subheap *subheap_after(const subheap *previous);

/* Finds or makes the subheap for the device. No lock is held. */
um_status heap_on_device(heap *of, int device, subheap **found);

#endif
