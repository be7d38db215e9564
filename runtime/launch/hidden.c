#include "launch/hidden.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

void um_impl_add_sources(um_source_module *module) {
    for (size_t k = 0; k < module->global_count; k++) {
        const um_global *global = &module->globals[k];
        if (global->at_start) memcpy(global->at_start, global->address, global->size);
    }
    um_impl_add_module(&module->module);
}

static uintptr_t *slot_of(const hidden_arguments *hidden, const um_hidden_argument *argument) {
    return (uintptr_t *)(void *)(hidden->bytes + argument->slot);
}

um_status hidden_gather(hidden_arguments *hidden, const um_source_kernel *kernel,
                        const void *parameters) {
    const um_type *type = kernel->kernel.arguments;
    const bool is_small = type->size <= sizeof hidden->few && type->align <= 256;
    hidden->kernel = kernel;
    hidden->is_in_use = false;
    hidden->bytes = is_small ? hidden->few : aligned_alloc(type->align, type->size);
    if (!hidden->bytes) return fail_no_memory();
    memset(hidden->bytes, 0, type->size);
    memcpy(hidden->bytes, parameters, kernel->parameter_bytes);
    for (size_t k = 0; k < kernel->hidden_count; k++) {
        const um_hidden_argument *next = &kernel->hidden[k];
        const um_global *global = next->global;
        if (global->at_start && memcmp(global->at_start, global->address, global->size) == 0)
            continue;
        if (next->value != UM_NOWHERE_)
            memcpy(hidden->bytes + next->value, global->address, global->size);
        if (next->slot != UM_NOWHERE_) *slot_of(hidden, next) = 1;
    }
    return UM_OK;
}

um_status hidden_place(hidden_arguments *hidden, int device, backend_stream *stream) {
    const bool is_shared = backend_shares_globals();
    hidden->device = device;
    for (size_t k = 0; k < hidden->kernel->hidden_count; k++) {
        const um_hidden_argument *next = &hidden->kernel->hidden[k];
        hidden->is_in_use |= is_shared && !next->global->is_const;
        if (is_shared || !next->is_apart || *slot_of(hidden, next) == 0) continue;
        char *copy = NULL;
        TRY(backend_copy_global(device, stream, next->global, &copy));
        *slot_of(hidden, next) = (uintptr_t)copy;
    }
    return UM_OK;
}

um_status hidden_finish(const hidden_arguments *hidden, backend_stream *stream) {
    return hidden->is_in_use ? backend_wait_stream(hidden->device, stream, UM_NO_NUMBER_) : UM_OK;
}

void hidden_release(hidden_arguments *hidden) {
    if (hidden->bytes != hidden->few) free(hidden->bytes);
}
