#include "mirror/transfer.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"
#include "mirror/stages.h"

enum {
    MIN_RUN = 4,
    MAX_RUN = STAGE_SIZE / WINDOW_SIZE,
    RUNS_PER_THREAD = 4,
    WINDOWS_PER_THREAD = 8,
    MAX_WIDTH = 16
};

/* CUDA's cudaStreamPerThread, which would be another stream on each worker. */
static const uintptr_t per_thread_stream = 2;

/* Windows in a row that go through one stage, or that are all zero. */
typedef struct run {
    size_t first, count;
    bool is_zero;
} run;

typedef struct transfer {
    route *route;
    const plan *plan;       /* of an upload */
    const download *wanted; /* or else */
    VECTOR(run) runs;
    size_t width, enough_stages;
    bool has_waited;
} transfer;

part_cursor route_parts_in(const route *way, size_t from, size_t end) {
    const span *last = way->parts.at + way->parts.count;
    const span *low = way->parts.at;
    for (const span *high = last; low < high;) {
        const span *middle = low + (high - low) / 2;
        if (middle->offset + middle->size <= from)
            low = middle + 1;
        else
            high = middle;
    }
    return (part_cursor){low, last, from, end};
}

static span overlap(size_t offset, size_t size, size_t from, size_t end) {
    if (offset + size < end) end = offset + size;
    if (offset > from) from = offset;
    return (span){from, end > from ? end - from : 0};
}

bool part_cursor_next(part_cursor *cursor, span *found) {
    if (cursor->next == cursor->last || cursor->next->offset >= cursor->end) return false;
    *found = overlap(cursor->next->offset, cursor->next->size, cursor->from, cursor->end);
    cursor->next++;
    return true;
}

size_t transfer_width(size_t windows) {
    const size_t threads =
        settings_get()->threads < MAX_WIDTH ? settings_get()->threads : MAX_WIDTH;
    const size_t wanted = 1 + windows / WINDOWS_PER_THREAD;
    return wanted < threads ? wanted : threads;
}

/* `bytes` is the place in a stage, or NULL for zeros. */
static um_status queue(const transfer *job, char *memory, char *bytes, size_t size) {
    route *way = job->route;
    if (!job->plan)
        return backend_copy(way->device, way->stream, COPY_TO_HOST, bytes, memory, size);
    TRY(bytes ? backend_copy(way->device, way->stream, COPY_TO_DEVICE, memory, bytes, size)
              : backend_zero(way->device, way->stream, memory, size));
    atomic_store_explicit(&way->has_written, true, memory_order_relaxed);
    return UM_OK;
}

static um_status queue_run(const transfer *job, const run *of, char *bytes) {
    const image_map *map = job->route->map;
    const size_t from = of->first * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(job->route, from, from + of->count * WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);) {
        for (const extent *each = map->at; each < map->at + map->count; each++) {
            const span shared =
                overlap(each->offset, each->size, part.offset, part.offset + part.size);
            if (shared.size == 0) continue;
            TRY(queue(job, each->memory + (shared.offset - each->offset),
                      bytes ? bytes + (shared.offset - from) : NULL, shared.size));
        }
    }
    return UM_OK;
}

static um_status upload_through(transfer *job, const run *of, stage *through) {
    const route *way = job->route;
    for (size_t i = 0; i < of->count; i++)
        plan_gather(job->plan, of->first + i, way->map, through->bytes + i * WINDOW_SIZE);
    um_status status = queue_run(job, of, through->bytes);
    /* A small graph's time is all driver calls, and a wait makes the event needless. */
    if (status == UM_OK && job->runs.count == 1 && !way->is_queued) {
        status = backend_wait_stream(way->device, way->stream, UM_NO_NUMBER_);
        job->has_waited = true;
        if (status == UM_OK) return UM_OK;
    }
    const um_status marked = stage_mark(through, way->stream);
    return status != UM_OK ? status : marked;
}

static um_status download_through(transfer *job, const run *of, stage *through) {
    const um_status queued = queue_run(job, of, through->bytes);
    const um_status marked = stage_mark(through, job->route->stream);
    TRY(queued != UM_OK ? queued : marked);
    TRY(stage_wait(through));
    for (size_t i = 0; i < of->count; i++)
        job->wanted->take(job->wanted->job, of->first + i, through->bytes + i * WINDOW_SIZE);
    return UM_OK;
}

static um_status move_run(void *shared, size_t index) {
    transfer *job = shared;
    const run *of = &job->runs.at[index];
    if (of->is_zero) return queue_run(job, of, NULL);
    stage *through = NULL;
    TRY(stage_take(job->route->device, job->enough_stages, &through));
    const um_status status = (job->plan ? upload_through : download_through)(job, of, through);
    stage_give_back(through);
    return status;
}

static um_status add_window(transfer *job, size_t index, size_t longest) {
    if (job->wanted && !job->wanted->wants(job->wanted->job, index)) return UM_OK;
    const bool is_zero = job->plan && !plan_has_pieces(job->plan, index, PIECES_WRITABLE) &&
                         !plan_has_pieces(job->plan, index, PIECES_CONST);
    run *last = job->runs.count ? &job->runs.at[job->runs.count - 1] : NULL;
    if (last && last->first + last->count == index && last->is_zero == is_zero &&
        (is_zero || last->count < longest))
        last->count++;
    else
        VECTOR_PUSH(job->runs, (run){index, 1, is_zero});
    return UM_OK;
}

/* Counts the windows of [first, end) that the route's parts touch; or, given the longest run,
 * lists them. */
static um_status visit_windows(transfer *job, size_t first, size_t end, size_t longest,
                               size_t *count) {
    part_cursor cursor = route_parts_in(job->route, first * WINDOW_SIZE, end * WINDOW_SIZE);
    size_t next = first;
    for (span part; part_cursor_next(&cursor, &part);) {
        if (part.offset / WINDOW_SIZE > next) next = part.offset / WINDOW_SIZE;
        for (; next * WINDOW_SIZE < part.offset + part.size; next++) {
            if (longest > 0) TRY(add_window(job, next, longest));
            *count += !job->wanted || job->wanted->wants(job->wanted->job, next);
        }
    }
    return UM_OK;
}

static um_status move_windows(transfer *job, size_t first, size_t end) {
    size_t windows = 0;
    visit_windows(job, first, end, 0, &windows);
    const bool is_bound = (uintptr_t)job->route->stream == per_thread_stream;
    job->width = is_bound ? 1 : transfer_width(windows);
    job->enough_stages = job->route->is_queued ? MAX_STAGES : 2 * job->width + 1;
    const size_t share = windows / (job->width * RUNS_PER_THREAD);
    const size_t longest = share < MIN_RUN ? MIN_RUN : share > MAX_RUN ? MAX_RUN : share;

    run few[8];
    VECTOR_ON(job->runs, few);
    um_status status = visit_windows(job, first, end, longest, &windows);
    if (status == UM_OK) status = threads_run(move_run, job, job->runs.count, job->width);
    VECTOR_RELEASE(job->runs);
    return status;
}

um_status transfer_upload(route *way, const plan *from) {
    transfer job = {.route = way, .plan = from};
    TRY(move_windows(&job, 0, plan_window_count(from)));
    if (way->is_queued || job.has_waited) return UM_OK;
    return backend_wait_stream(way->device, way->stream, UM_NO_NUMBER_);
}

um_status transfer_download(route *way, const download *wanted) {
    return move_windows(&(transfer){.route = way, .wanted = wanted}, wanted->first, wanted->end);
}
