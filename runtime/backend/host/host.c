#include "backend/host/host.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "backend/host/memory.h"
#include "backend/host/queue.h"
#include "base/settings.h"
#include "base/threads.h"

/* Several pieces for each thread even out indices of unequal cost. */
enum { PIECES_PER_THREAD = 8, YIELDING_NS = 20 * 1000, QUEUE_DEPTH = 1 << 16 };

static platform_error host_open(bool *is_exclusive) {
    *is_exclusive = false;
    queue_open();
    return PLATFORM_OK;
}

static platform_error host_enter(int *device) {
    *device = 0;
    return queue_is_orphaned ? PLATFORM_FORKED : PLATFORM_OK;
}

static bool host_is_gone(void) {
    return queue_is_orphaned;
}

static error_meaning host_explain(platform_error error) {
    if (error == ENOMEM) return (error_meaning){UM_ERROR_MEMORY, "ENOMEM", "out of memory"};
    return (error_meaning){UM_ERROR_MEMORY, "EAGAIN", "no thread could be started"};
}

/* ---- Copies ---- */

typedef struct copy_work {
    work work;
    char *to;
    const char *from; /* NULL for zeros */
    size_t size;
} copy_work;

static void copy_at_once(char *to, const char *from, size_t size) {
    host_open_device_memory();
    if (from)
        memcpy(to, from, size);
    else
        memset(to, 0, size);
    host_close_device_memory();
}

static void run_copy(work *work) {
    const copy_work *copy = (const copy_work *)work;
    copy_at_once(copy->to, copy->from, copy->size);
}

/* With nothing to follow, the caller copies; so several threads copy side by side. */
static platform_error host_copy(int device, backend_stream *stream, copy_direction direction,
                                char *to, const char *from, size_t size) {
    (void)device, (void)stream, (void)direction;
    if (!queue_has_work() || backend_in_kernel()) {
        copy_at_once(to, from, size);
        return PLATFORM_OK;
    }
    copy_work *queued = malloc(sizeof *queued);
    if (!queued) return PLATFORM_NO_MEMORY;
    *queued = (copy_work){{.run = run_copy}, to, from, size};
    return queue_add(&queued->work);
}

/* ---- Kernels ---- */

/* Its arguments follow it in the same block. */
typedef struct kernel_work {
    work work;
    platform_launch launch;
    size_t piece;
} kernel_work;

static size_t divide_up(size_t amount, size_t unit) {
    return amount / unit + (amount % unit != 0);
}

static um_status run_piece(void *job, size_t task) {
    const kernel_work *kernel = job;
    const size_t first = task * kernel->piece;
    const size_t left = kernel->launch.grid.n - first;
    backend_run_twin(kernel->launch.kernel, kernel->launch.grid.guest, kernel->launch.arguments,
                     first, first + (left < kernel->piece ? left : kernel->piece));
    return UM_OK;
}

static void run_kernel(work *work) {
    kernel_work *kernel = (kernel_work *)work;
    const platform_launch *launch = &kernel->launch;
    const size_t threads = settings_get()->threads;
    kernel->piece = launch->grid.n / (threads * PIECES_PER_THREAD) + 1;
    __atomic_store_n(&launch->progress->started, launch->grid.ticket, __ATOMIC_RELEASE);
    host_open_device_memory();
    (void)threads_run(run_piece, kernel, divide_up(launch->grid.n, kernel->piece), threads);
    host_close_device_memory();
}

static platform_error host_launch(int device, platform_launch *launch) {
    (void)device;
    if (!launch->kernel->run) return PLATFORM_NO_CODE;
    const um_type *type = launch->kernel->arguments;
    const size_t align = type->align > _Alignof(max_align_t) ? type->align : _Alignof(max_align_t);
    const size_t head = divide_up(sizeof(kernel_work), align) * align;
    kernel_work *queued = aligned_alloc(align, head + divide_up(type->size, align) * align);
    if (!queued) return PLATFORM_NO_MEMORY;
    char *arguments = (char *)queued + head;
    if (type->size > 0) memcpy(arguments, launch->arguments, type->size);
    launch->marks_start = launch->marks_end = true;
    *queued = (kernel_work){.work = {.run = run_kernel,
                                     .finished = &launch->progress->finished,
                                     .ticket = launch->grid.ticket},
                            .launch = *launch};
    queued->launch.arguments = arguments;
    return queue_add(&queued->work);
}

/* ---- Order ---- */

static platform_error host_inspect(int device, backend_stream *stream, stream_facts *facts) {
    (void)device, (void)stream;
    *facts = (stream_facts){0};
    return PLATFORM_OK;
}

static platform_error host_record_all(int device, platform_event *event) {
    (void)device;
    atomic_store(&event->position, queue_end());
    return PLATFORM_OK;
}

static platform_error host_record(int device, platform_event *event, backend_stream *stream) {
    (void)stream;
    return host_record_all(device, event);
}

static platform_error host_query_event(int device, platform_event *event) {
    (void)device;
    return queue_has_reached(atomic_load(&event->position)) ? PLATFORM_OK : PLATFORM_BUSY;
}

static platform_error host_query_stream(int device, backend_stream *stream) {
    (void)device, (void)stream;
    return queue_has_work() ? PLATFORM_BUSY : PLATFORM_OK;
}

/* A spinning thread would take a core from the kernel that it waits for. */
static void host_pause(int64_t waited_ns) {
    if (waited_ns < YIELDING_NS)
        sched_yield();
    else
        queue_doze();
}

const platform_calls host_platform = {
    .name = "host",
    .queue_depth = QUEUE_DEPTH,
    .open = host_open,
    .enter = host_enter,
    .explain = host_explain,
    .allocate = host_allocate,
    .free = host_free,
    .copy = host_copy,
    .inspect = host_inspect,
    .launch = host_launch,
    .record = host_record,
    .record_all = host_record_all,
    .query_event = host_query_event,
    .query_stream = host_query_stream,
    .pause = host_pause,
    .is_gone = host_is_gone,
    .copy_at_once = copy_at_once,
    .has_work = queue_has_work,
    .create_event = host_record_all,
};
