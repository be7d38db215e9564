#include "walk/request.h"

#include "base/error.h"
#include "base/stack.h"

const um_options no_options = {sizeof no_options, UM_ABSENT_(const void *)};

_Thread_local uint64_t refused_mirror_id;

typedef struct errand {
    um_status (*work)(request *asked);
    request *asked;
} errand;

um_status request_catch_up(const void *address) {
    const slot_run *in = backend_has_news ? run_at(address) : NULL;
    if (!in || !in->is_lot || block_find(address, &(block){0}) != BLOCK_VACANT) return UM_OK;
    TRY(backend_begin_host_access(WAIT_FOR_HOST_WRITERS));
    backend_end_host_access();
    return UM_OK;
}

static int run_errand(void *shared) {
    const errand *job = shared;
    const um_status status = request_catch_up(job->asked->root);
    return (int)(status == UM_OK ? job->work(job->asked) : status);
}

um_status request_run(um_status (*work)(request *asked), request *asked) {
    return (um_status)with_ample_stack(run_errand, &(errand){work, asked});
}

um_status request_call(const char *name, um_site site, um_status (*work)(request *asked),
                       request *asked) {
    api_call call;
    call_begin(&call, name, site);
    request_run(work, asked);
    return call_end(&call);
}

um_status options_refuse(unsigned unwanted) {
    static const char *const names[] = {"count",      "context",   "stream", "part",
                                        "timeout_ms", "max_spare", "dense",  "allocate",
                                        "release",    "block_size"};
    return fail(UM_ERROR_ARGUMENT, "this call takes no .%s; leave it out",
                names[__builtin_ctz(unwanted)]);
}

size_t request_count(const um_options *options, const um_type *type, const void *root) {
    if (options->count != UM_NO_COUNT_) return options->count;
    place where;
    place_in_um(root, &where);
    return place_count(&where, root, type);
}

context request_context(const um_options *options, const void *root) {
    place where;
    place_in_um(root, &where);
    const bool remembers = where.copy && where.copy->context.address;
    return context_of(options, remembers ? where.copy->context : thread_context);
}

um_status request_require_root(const um_type *type, const void *root) {
    if (!type) return fail_no_memory();
    return root ? UM_OK : fail(UM_ERROR_ARGUMENT, "the root is NULL; give a %s", type->name);
}

um_status request_refuse_handle(const void *address, const place *found) {
    if (found->state == BLOCK_FOREIGN)
        return fail(UM_ERROR_ARGUMENT,
                    "%p was not allocated by um; give what um_new, um_clone or um_mirror returned",
                    address);
    text cause = {0};
    text_add(&cause, "the pointer leads %s ", found->kind == PLACE_DEAD ? "to" : "inside");
    place_describe(found, &cause);
    if (found->kind == PLACE_DEAD) return fail_with(UM_ERROR_DANGLING, &cause);
    text_add(&cause, found->copy ? "; give its root, as its parts are not blocks of their own"
                                 : "; give its start, not an interior pointer");
    return fail_with(UM_ERROR_ARGUMENT, &cause);
}

um_status request_find_handle(const void *address, place *found) {
    place_in_um(address, found);
    return place_is_handle(found, address) ? UM_OK : request_refuse_handle(address, found);
}

um_status request_require_whole(const um_options *options, const place *where, const void *handle) {
    const size_t count = place_count(where, handle, NULL);
    if (options->count == UM_NO_COUNT_ || options->count == count) return UM_OK;
    return fail(UM_ERROR_ARGUMENT, ".count is %zu, but this call acts on all %zu; leave it out",
                options->count, count);
}

um_status request_open(const void *address, const char *what, place *found) {
    if (!address) return fail(UM_ERROR_ARGUMENT, "the pointer is NULL; give a %s", what);
    if (!place_in_um(address, found)) TRY(place_identify(address, found));
    if (place_is_readable(found))
        return backend_begin_host_access(found->kind == PLACE_HOST ? WAIT_FOR_NOTHING
                                                                   : WAIT_FOR_LAUNCHES);
    text cause = {0};
    text_add(&cause, "the %s lies in ", what);
    place_describe(found, &cause);
    if (found->kind == PLACE_DEAD) return fail_with(UM_ERROR_DANGLING, &cause);
    text_add(&cause, ", which is closed to the host");
    return fail_with(UM_ERROR_ARGUMENT, &cause);
}

um_status request_refuse_own_hook(const place *where) {
    if (!where->copy || where->copy->settler != &current_call) return UM_OK;
    return fail(UM_ERROR_UNSUPPORTED, "um is destroying what the kernels of that mirror have "
                                      "deleted, so it is in use; do this after the pull or wait");
}
