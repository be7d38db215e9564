/* Memory, copies and hints: the platform's own, with their failures put into words. */
#include "backend/failure.h"
#include "backend/journal.h"
#include "base/error.h"

traffic backend_traffic;

static um_status fail_to_allocate(int device, um_space space, size_t size, platform_error error) {
    static const char *const space_names[] = {
        [UM_SPACE_MANAGED] = "managed", [UM_SPACE_PINNED] = "pinned", [UM_SPACE_DEVICE] = "device"};
    if (error == PLATFORM_UNABLE)
        return fail(UM_ERROR_UNSUPPORTED,
                    "device %d has no managed memory; use UM_SPACE=pinned, or a mirror", device);
    text attempt = {0};
    text_add(&attempt, "allocate ");
    text_add_size(&attempt, size);
    text_add(&attempt, " of %s memory", space_names[space]);
    const um_status status =
        error == PLATFORM_OVERSUBSCRIBED
            ? fail(UM_ERROR_MEMORY,
                   "could not %s: that is more than device %d has free; set UM_OVERSUBSCRIBE=1 to "
                   "let the driver page it in and out",
                   text_chars(&attempt), device)
            : fail_on_device(device, error, text_chars(&attempt));
    text_release(&attempt);
    return status;
}

um_status backend_allocate(int device, um_space space, size_t size, char **memory) {
    if (space == UM_SPACE_MANAGED && !UM_MANAGED)
        return fail(UM_ERROR_UNSUPPORTED, "this um was built with UM_MANAGED=OFF, so it has no "
                                          "managed memory; use UM_SPACE_PINNED, or a mirror");
    TRY(refuse_after_fault());
    TRACE_PHASE(PHASE_ALLOCATING);
    const platform_error error = platform->allocate(device, space, size, memory);
    return error ? fail_to_allocate(device, space, size, error) : UM_OK;
}

bool backend_free(int device, um_space space, char *memory, size_t size) {
    if (platform->free_may_wait && journal_is_busy()) return false;
    return platform->free(device, space, memory, size);
}

um_status backend_identify(const void *address, foreign_memory *found) {
    *found = (foreign_memory){.space = UM_SPACE_DEFAULT};
    if (!platform->identify || backend_in_kernel()) return UM_OK;
    const platform_error error = platform->identify(address, found);
    return check_on_device(found->device, error, "look up a pointer");
}

um_status backend_copy(int device, backend_stream *stream, copy_direction direction, char *to,
                       const char *from, size_t size) {
    TRY(refuse_after_fault());
    if (size == 0) return UM_OK;
    TRY(check_on_device(device, platform->copy(device, stream, direction, to, from, size),
                        "copy memory"));
    if (direction != COPY_ON_DEVICE)
        traffic_add(&backend_traffic, direction == COPY_TO_DEVICE, size);
    return UM_OK;
}

um_status backend_zero(int device, backend_stream *stream, char *to, size_t size) {
    TRY(refuse_after_fault());
    if (size == 0) return UM_OK;
    return check_on_device(device, platform->copy(device, stream, COPY_ON_DEVICE, to, NULL, size),
                           "clear memory");
}

um_status backend_copy_now(int device, copy_direction direction, char *to, const char *from,
                           size_t size) {
    backend_stream *stream = NULL;
    if (size == 0) return UM_OK;
    if (platform->find_own_stream)
        TRY(check_on_device(device, platform->find_own_stream(device, &stream), "copy memory"));
    TRY(from ? backend_copy(device, stream, direction, to, from, size)
             : backend_zero(device, stream, to, size));
    /* With a time limit, the copy could outlast the caller's memory. */
    return backend_wait_stream(device, stream, INT64_MAX);
}

um_status backend_prefetch(int device, backend_stream *stream, const page_run *runs, size_t count,
                           um_destination destination) {
    TRY(refuse_after_fault());
    if (!platform->prefetch || count == 0) return UM_OK;
    return check_on_device(device, platform->prefetch(device, stream, runs, count, destination),
                           "prefetch");
}

um_status backend_advise(int device, const page_run *runs, size_t count, um_advice advice) {
    TRY(refuse_after_fault());
    if (!platform->advise) return UM_OK;
    return check_on_device(device, platform->advise(device, runs, count, advice), "give advice");
}
