#include "pack/for_mpi.h"

#include "base/error.h"
#include "base/vector.h"
#include "pack/pack.h"

static um_status run_call(um_site site, const char *name, um_status (*body)(void *), void *state) {
    api_call call;
    call_begin(&call, name, site);
    body(state);
    return call_end(&call);
}

static um_status borrow(char **bytes, size_t *size) {
    VECTOR(char) memory = {0};
    TRY(VECTOR_RESERVE(memory, *size));
    *bytes = memory.at;
    *size = memory.capacity;
    return UM_OK;
}

static void give_back(char *bytes, size_t size) {
    vector_free(bytes, size, 1);
}

const um_services *um_impl_services(void) {
    static const um_services services = {.call = run_call,
                                         .fail = fail,
                                         .cause = fail_cause,
                                         .borrow = borrow,
                                         .give_back = give_back,
                                         .pack_to = pack_to,
                                         .pack_bytes = pack_bytes,
                                         .unpack_from = unpack_from,
                                         .unpack_bytes = unpack_bytes};
    return &services;
}
