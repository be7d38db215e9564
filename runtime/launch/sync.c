/* um_sync. */
#include <inttypes.h>

#include "base/error.h"
#include "nursery/keeper.h"
#include "walk/request.h"

static um_status wait_for(const um_options *options) {
    int device = 0;
    TRY(request_enter(options, TAKES_STREAM | TAKES_TIMEOUT, &device));
    TRACE_CALL(NULL);
    TRACE_PHASE(PHASE_WAITING);
    const unsigned given = options_given(options);
    if (given & TAKES_TIMEOUT && options->timeout_ms < 0)
        return fail(UM_ERROR_ARGUMENT,
                    ".timeout_ms is %" PRId64 "; give 0 or more, or leave it out",
                    options->timeout_ms);
    TRY(given & TAKES_STREAM ? backend_wait_stream(device, options->stream, options->timeout_ms)
                             : backend_wait_device(device, options->timeout_ms));
    return keepers_end_wait(!(given & TAKES_STREAM), options->timeout_ms);
}

um_status um_impl_sync(um_site site, const um_options *options) {
    api_call call;
    call_begin(&call, "um_sync", site);
    /* Late in exit there is nothing left to wait for. */
    if (wait_for(options) == UM_ERROR_DEVICE && backend_is_gone()) fail_retract();
    return call_end(&call);
}
