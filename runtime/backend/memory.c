/* Memory, copies and hints: the platform's own, with their failures put into words. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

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

/* A copy whose wait has failed may still run, when the caller's memory is long gone. So it goes
 * through this, which is never freed. */
enum { FERRY_SIZE = 1 << 20 };
static struct {
    pthread_mutex_t lock;
    char *bytes;
    int busy_device; /* whose copy may be unfinished; or -1 */
} ferry = {PTHREAD_MUTEX_INITIALIZER, NULL, -1};

static um_status find_own_stream(int device, backend_stream **stream) {
    if (!platform->find_own_stream) return UM_OK;
    return check_on_device(device, platform->find_own_stream(device, stream), "copy memory");
}

static um_status cross(int device, backend_stream *stream, copy_direction direction, char *to,
                       const char *from, size_t size) {
    const bool is_upload = direction == COPY_TO_DEVICE;
    if (is_upload) memcpy(ferry.bytes, from, size);
    ferry.busy_device = device;
    TRY(backend_copy(device, stream, direction, is_upload ? to : ferry.bytes,
                     is_upload ? ferry.bytes : from, size));
    TRY(backend_wait_stream(device, stream, INT64_MAX));
    ferry.busy_device = -1;
    if (!is_upload) memcpy(to, ferry.bytes, size);
    return UM_OK;
}

static um_status ready_ferry(void) {
    backend_stream *stream = NULL;
    if (!ferry.bytes) ferry.bytes = malloc(FERRY_SIZE);
    if (!ferry.bytes) return fail_no_memory();
    if (ferry.busy_device < 0) return UM_OK;
    TRY(find_own_stream(ferry.busy_device, &stream));
    return backend_wait_stream(ferry.busy_device, stream, INT64_MAX);
}

static void forget_other_threads(void) {
    ferry.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor(101))) static void prepare_ferry(void) {
    pthread_atfork(NULL, NULL, forget_other_threads);
}

um_status backend_copy_now(int device, copy_direction direction, char *to, const char *from,
                           size_t size) {
    backend_stream *stream = NULL;
    if (size == 0) return UM_OK;
    TRY(find_own_stream(device, &stream));
    if (!from) {
        TRY(backend_zero(device, stream, to, size));
        return backend_wait_stream(device, stream, INT64_MAX);
    }
    pthread_mutex_lock(&ferry.lock);
    um_status status = ready_ferry();
    for (size_t done = 0; status == UM_OK && done < size; done += FERRY_SIZE)
        status = cross(device, stream, direction, to + done, from + done,
                       size - done < FERRY_SIZE ? size - done : FERRY_SIZE);
    pthread_mutex_unlock(&ferry.lock);
    return status;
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
