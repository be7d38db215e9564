#include "memory/resets.h"

#include "memory/quarantine.h"

static void forget_device(int device) {
    heaps_lock_all();
    const unsigned epoch = backend_epoch(device);
    if (chunks_epoch(device) != epoch) {
        for (subheap *at = subheap_after(NULL); at; at = subheap_after(at)) {
            if (at->device != device) continue;
            quarantine_forget(at);
            runs_lose(at);
            at->epoch = epoch;
        }
        chunks_forget(device, epoch);
    }
    heaps_unlock_all();
}

void resets_catch_up(void) {
    for (int device = 0; device < MAX_DEVICES; device++)
        if (chunks_epoch(device) != backend_epoch(device)) forget_device(device);
}
