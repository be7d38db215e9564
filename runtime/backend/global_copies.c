/* Copies, in device memory, of the globals that are too large to be a kernel's arguments. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backend/failure.h"
#include "backend/wait.h"
#include "base/error.h"

/* Lasts as long as the process. */
struct um_global_copy {
    struct um_global_copy *next;
    int device;
    unsigned epoch;
    char *on_device;
    bool is_whole;    /* on_device holds `bytes` */
    bool is_captured; /* a graph may read it at any time, so it never changes */
    char bytes[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool backend_shares_globals(void) {
    return platform->copy_at_once;
}

/* NULL, with the failure recorded, if there is no room. */
static struct um_global_copy *add_copy(int device, um_global *global) {
    struct um_global_copy *made = malloc(sizeof *made + global->size);
    if (!made) {
        (void)fail_no_memory();
        return NULL;
    }
    *made = (struct um_global_copy){
        .next = global->copies, .device = device, .epoch = backend_epoch(device)};
    if (backend_allocate(device, UM_SPACE_DEVICE, global->size, &made->on_device) == UM_OK)
        return global->copies = made;
    free(made);
    return NULL;
}

static um_status fill(struct um_global_copy *copy, const um_global *global) {
    TRACE_PHASE(PHASE_COPYING);
    copy->is_whole = false;
    memcpy(copy->bytes, global->address, global->size);
    TRY(backend_copy_now(copy->device, COPY_TO_DEVICE, copy->on_device, copy->bytes, global->size));
    trace_amount(global->size, "of a global to the device");
    copy->is_whole = true;
    return UM_OK;
}

static um_status refresh(int device, bool is_captured, um_global *global, char **on_device) {
    struct um_global_copy *spare = NULL, *copy = global->copies;
    for (; copy; copy = copy->next) {
        if (copy->device != device || copy->epoch != backend_epoch(device)) continue;
        if (copy->is_whole &&
            (global->is_const || memcmp(copy->bytes, global->address, global->size) == 0))
            break;
        if (!copy->is_captured) spare = copy;
    }
    if (!copy) {
        copy = spare && !is_captured ? spare : add_copy(device, global); /* a capture cannot wait */
        if (!copy) return UM_ERROR_MEMORY;
        TRACE_PHASE(PHASE_WAITING);
        if (copy == spare) TRY(wait_for_launches(&NEW_WAITER, WAIT_FOR_LAUNCHES));
        TRY(fill(copy, global));
    }
    copy->is_captured |= is_captured;
    *on_device = copy->on_device;
    return UM_OK;
}

um_status backend_copy_global(int device, backend_stream *stream, um_global *global, char **copy) {
    stream_facts facts;
    TRY(check_on_device(device, platform->inspect(device, stream, &facts),
                        "launch in this stream"));
    pthread_mutex_lock(&lock);
    const um_status status = refresh(device, facts.is_captured, global, copy);
    pthread_mutex_unlock(&lock);
    return status;
}
