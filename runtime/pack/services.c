#include "pack/services.h"

#include "base/error.h"
#include "pack/pack.h"

static um_status run_call(um_site site, const char *name, um_status (*body)(void *), void *state) {
    api_call call;
    call_begin(&call, name, site);
    body(state);
    return call_end(&call);
}

const um_services *um_impl_services(void) {
    static const um_services services = {run_call,   fail,        fail_cause,  pack_to,
                                         pack_bytes, unpack_from, unpack_bytes};
    return &services;
}
