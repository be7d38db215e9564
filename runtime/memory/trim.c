#include "memory/trim.h"

#include "base/error.h"
#include "base/vector.h"
#include "memory/lots.h"
#include "memory/memory.h"
#include "memory/quarantine.h"
#include "memory/resets.h"

typedef size_t release_fn(void);

enum { MAX_CACHES = 8 };
static release_fn *_Atomic caches[MAX_CACHES];

void memory_on_trim(release_fn *release) {
    for (int i = 0; i < MAX_CACHES; i++) {
        release_fn *known = NULL;
        if (atomic_compare_exchange_strong(&caches[i], &known, release) || known == release) return;
    }
}

static subheap *next_subheap(const subheap *previous) {
    heaps_lock_all();
    subheap *next = subheap_after(previous);
    heaps_unlock_all();
    return next;
}

size_t memory_trim(void) {
    resets_catch_up();
    size_t freed = 0;
    for (int i = 0; i < MAX_CACHES; i++) {
        release_fn *release = atomic_load(&caches[i]);
        if (release) freed += release();
    }
    vector_drop_spares();
    lots_trim();
    for (subheap *at = next_subheap(NULL); at; at = next_subheap(at)) {
        quarantine_drain(at);
        heap_lock(at->heap);
        runs_end_idle(at);
        heap_unlock(at->heap);
    }
    return freed + chunks_trim();
}

size_t um_trim(void) {
    if (backend_is_gone()) return 0;
    api_call call;
    call_begin(&call, "um_trim", (um_site){0});
    int device;
    const bool is_idle =
        backend_enter(&device) == UM_OK && backend_wait_device(device, UM_NO_NUMBER_) == UM_OK;
    const size_t freed = is_idle ? memory_trim() : 0;
    call_end(&call);
    return freed;
}
