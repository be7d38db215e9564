/* Starts a kernel: prepares its module, then queues it through the journal, or into a capture. */
#include <stdlib.h>

#include "backend/failure.h"
#include "backend/host_access.h"
#include "backend/journal.h"
#include "backend/wait.h"
#include "base/error.h"

/* Entries last as long as the process, so that launches read them with no lock. */
typedef struct prepared_module {
    _Atomic(const um_module *) module;
    int device;
    unsigned epoch;
    struct prepared_module *next;
} prepared_module;

static _Atomic(prepared_module *) prepared;

static bool is_prepared(int device, const um_module *module) {
    for (prepared_module *each = atomic_load(&prepared); each; each = each->next)
        if (atomic_load(&each->module) == module && each->device == device &&
            each->epoch == backend_epoch(device))
            return true;
    return false;
}

void backend_forget_module(const um_module *module) {
    api_call call;
    call_begin(&call, "dlclose", (um_site){0});
    if (backend_refuse_fault() != UM_OK ||
        wait_for_launches(&NEW_WAITER, WAIT_FOR_LAUNCHES) != UM_ERROR_TIMEOUT)
        fail_retract();
    if (backend_news_taker) backend_news_taker->forget(module);
    call_end(&call);
    journal_forget_sites();
    for (prepared_module *each = atomic_load(&prepared); each; each = each->next)
        if (atomic_load(&each->module) == module) atomic_store(&each->module, NULL);
}

/* The preparation is complete before any stream or capture relies on it. Two threads may both make
 * it, which does no harm. */
static um_status prepare(int device, const um_module *module) {
    if (!platform->prepare || !module || !module->prepare || is_prepared(device, module))
        return UM_OK;
    backend_stream *stream = NULL;
    TRY(check_on_device(device, platform->prepare(device, module, &stream), "load the kernels"));
    TRY(backend_wait_stream(device, stream, UM_NO_NUMBER_));
    prepared_module *made = malloc(sizeof *made);
    if (!made) return fail_no_memory();
    *made = (prepared_module){module, device, backend_epoch(device), atomic_load(&prepared)};
    while (!atomic_compare_exchange_weak(&prepared, &made->next, made)) {
    }
    return UM_OK;
}

static um_status check_start(int device, const launch_request *request, platform_error error) {
    if (error == PLATFORM_OK) return UM_OK;
    if (error == PLATFORM_NO_CODE && request->kernel->run)
        return fail(UM_ERROR_UNSUPPORTED,
                    "the kernel was built without nvcc, so it cannot run on the cuda back end; "
                    "build the program where nvcc is found, or set UM_BACKEND=host");
    if (error == PLATFORM_NO_CODE)
        return fail(UM_ERROR_UNSUPPORTED,
                    "a UM_GLOBAL kernel runs only on the cuda back end, built by nvcc, and this "
                    "is the %s back end; write it as a UM_KERNEL to run it anywhere",
                    platform->name);
    const um_dim grid = request->grid.grid;
    const um_dim block = request->grid.block;
    char attempt[160];
    snprintf(attempt, sizeof attempt,
             "start %ux%ux%u blocks of %ux%ux%u threads with %zu shared bytes", grid.x, grid.y,
             grid.z, block.x, block.y, block.z, request->grid.shared_bytes);
    return fail_on_device(device, error,
                          error == PLATFORM_CAPTURING ? "launch in this stream" : attempt);
}

static um_status launch_when_there_is_room(int device, stream_log *log,
                                           const launch_request *request) {
    waiter waiter = NEW_WAITER;
    platform_error error;
    POLL(&waiter, error, log_launch(log, request));
    return check_start(device, request, error);
}

static um_status launch_escorted(int device, stream_log *log, launch_request *request) {
    launch_escort *escort = request->escort;
    request->grid.guest.kernel = request->kernel;
    TRY(escort->before(escort, log, &request->grid.guest));
    const um_status status = launch_when_there_is_room(device, log, request);
    escort->after(escort, request->grid.guest,
                  (launch_mark){status == UM_OK ? log : NULL, log_target(log, WAIT_FOR_LAUNCHES)});
    return status;
}

static um_status launch_now(int device, uint64_t stream_id, launch_request *request) {
    stream_log *log = NULL;
    TRY(check_on_device(device, log_join(device, stream_id, &log), "keep a record of launches"));
    const um_status status = request->escort ? launch_escorted(device, log, request)
                                             : launch_when_there_is_room(device, log, request);
    log_leave(log);
    return status;
}

/* The graph runs when and as often as the program likes, so the journal cannot follow it. */
static um_status launch_into_capture(int device, const launch_request *request) {
    if (request->escort)
        return fail(UM_ERROR_UNSUPPORTED,
                    "the kernel makes or deletes blocks, which um could not follow through the "
                    "runs of a captured graph; launch it outside the capture");
    platform_launch launch = {
        .kernel = request->kernel, .grid = request->grid, .arguments = request->arguments};
    launch.grid.started = NULL;
    return check_start(device, request, platform->launch(device, &launch));
}

um_status backend_launch(int device, launch_request *request) {
    if (backend_in_kernel())
        return fail(UM_ERROR_UNSUPPORTED,
                    "a kernel cannot launch another; launch it from the host");
    TRY(backend_refuse_fault());
    stream_facts stream;
    TRY(check_start(device, request, platform->inspect(device, request->grid.stream, &stream)));
    TRY(host_access_admit_launch());
    um_status status = prepare(device, request->kernel->module);
    if (status == UM_OK)
        status = stream.is_captured ? launch_into_capture(device, request)
                                    : launch_now(device, stream.id, request);
    return host_access_end_launch(status);
}
