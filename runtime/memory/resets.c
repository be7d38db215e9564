#include "memory/resets.h"

#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "memory/quarantine.h"

static void forget_device(int device) {
    heaps_lock_all();
    const unsigned epoch = backend_epoch(device);
    if (chunks_epoch(device) != epoch) {
        for (lane *at = lane_after(NULL); at; at = lane_after(at)) {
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

static bool host_can_read(const void *address) {
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

bool address_is_reused(const void *address) {
    api_call quiet;
    call_begin(&quiet, "identify", (um_site){0});
    foreign_memory found;
    const bool is_known_to_cuda =
        backend_identify(address, &found) == UM_OK && found.space != UM_SPACE_DEFAULT;
    call_discard(&quiet);
    return is_known_to_cuda || host_can_read(address);
}
