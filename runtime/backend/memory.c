/* Memory, copies and hints: the platform's own, with their failures put into words. */
#include <pthread.h>
#include <string.h>

#include "backend/failure.h"
#include "backend/journal.h"
#include "base/error.h"

traffic backend_traffic;

static um_status fail_to_allocate(int device, um_space space, size_t size, platform_error error) {
    if (error == PLATFORM_UNABLE)
        return fail(UM_ERROR_UNSUPPORTED,
                    "device %d has no managed memory; use UM_SPACE=pinned, or a mirror", device);
    text attempt = {0};
    text_add(&attempt, "allocate ");
    text_add_size(&attempt, size);
    text_add(&attempt, " of %s memory", space_name(space));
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
    TRY(backend_refuse_fault());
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
    TRY(backend_refuse_fault());
    if (size == 0) return UM_OK;
    TRY(check_on_device(device, platform->copy(device, stream, direction, to, from, size),
                        "copy memory"));
    if (direction != COPY_ON_DEVICE)
        traffic_add(&backend_traffic, direction == COPY_TO_DEVICE, size);
    return UM_OK;
}

um_status backend_zero(int device, backend_stream *stream, char *to, size_t size) {
    TRY(backend_refuse_fault());
    if (size == 0) return UM_OK;
    return check_on_device(device, platform->copy(device, stream, COPY_ON_DEVICE, to, NULL, size),
                           "clear memory");
}

/* ---- Copies of any host memory ---- */

/* They go through a pinned buffer, which is never freed. The driver could block on other memory,
 * where no timeout reaches; and a copy whose wait has failed may run when the caller's is gone. */
enum { BUFFER_SIZE = 1 << 20 };

typedef struct copy_buffer {
    char *bytes;
    unsigned epoch;
    bool is_busy; /* a copy may be unfinished */
} copy_buffer;

static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;
static copy_buffer buffers[MAX_DEVICES];

static um_status ready_buffer(int device, backend_stream *stream) {
    copy_buffer *buffer = &buffers[device];
    if (buffer->bytes && buffer->epoch == backend_epoch(device))
        return buffer->is_busy ? backend_wait_stream(device, stream, UM_NO_NUMBER_) : UM_OK;
    *buffer = (copy_buffer){.epoch = backend_epoch(device)};
    return backend_allocate(device, UM_SPACE_PINNED, BUFFER_SIZE, &buffer->bytes);
}

static um_status copy_piece(int device, backend_stream *stream, copy_direction direction, char *to,
                            const char *from, size_t size) {
    copy_buffer *buffer = &buffers[device];
    const bool is_upload = direction == COPY_TO_DEVICE;
    if (is_upload) memcpy(buffer->bytes, from, size);
    buffer->is_busy = true;
    TRY(backend_copy(device, stream, direction, is_upload ? to : buffer->bytes,
                     is_upload ? buffer->bytes : from, size));
    TRY(backend_wait_stream(device, stream, UM_NO_NUMBER_));
    buffer->is_busy = false;
    if (!is_upload) memcpy(to, buffer->bytes, size);
    return UM_OK;
}

um_status backend_copy_now(int device, copy_direction direction, char *to, const char *from,
                           size_t size) {
    if (size == 0) return UM_OK;
    if (platform->copy_at_once) {
        platform->copy_at_once(to, from, size);
        if (from) traffic_add(&backend_traffic, direction == COPY_TO_DEVICE, size);
        return UM_OK;
    }
    backend_stream *stream = NULL;
    TRY(check_on_device(device, platform->find_own_stream(device, &stream), "copy memory"));
    if (!from) {
        TRY(backend_zero(device, stream, to, size));
        return backend_wait_stream(device, stream, UM_NO_NUMBER_);
    }
    pthread_mutex_lock(&buffer_lock);
    um_status status = ready_buffer(device, stream);
    for (size_t done = 0; status == UM_OK && done < size; done += BUFFER_SIZE)
        status = copy_piece(device, stream, direction, to + done, from + done,
                            size - done < BUFFER_SIZE ? size - done : BUFFER_SIZE);
    pthread_mutex_unlock(&buffer_lock);
    return status;
}

/* ---- Hints ---- */

um_status backend_prefetch(int device, backend_stream *stream, const page_run *runs, size_t count,
                           um_destination destination) {
    TRY(backend_refuse_fault());
    if (!platform->prefetch || count == 0) return UM_OK;
    return check_on_device(device, platform->prefetch(device, stream, runs, count, destination),
                           "prefetch");
}

um_status backend_advise(int device, const page_run *runs, size_t count, um_advice advice) {
    TRY(backend_refuse_fault());
    if (!platform->advise) return UM_OK;
    return check_on_device(device, platform->advise(device, runs, count, advice), "give advice");
}
