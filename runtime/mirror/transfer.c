/* Windows in a row make a run, which goes through one stage with one copy. All threads work on the
 * same run, a window each, and the one that finishes it calls the driver. So the calls are few and
 * large, and threads do not meet in the driver's lock. An upload needs no stage for windows that
 * are all spare room, or that lie in pinned memory just as the device is to have them. */
#include "mirror/transfer.h"

#include <assert.h>
#include <sched.h>

#include "base/error.h"
#include "base/settings.h"
#include "base/threads.h"
#include "image/gather.h"
#include "mirror/stages.h"

enum {
    RUN_WINDOWS = STAGE_SIZE / WINDOW_SIZE,
    RING_STAGES = 8,
    WINDOWS_PER_THREAD = 8,
    WIDE_UPLOAD = 8, /* threads */
    MAX_WIDTH = 16
};

/* CUDA's cudaStreamPerThread, which would be another stream on each worker. */
static const uintptr_t per_thread_stream = 2;

typedef struct run {
    size_t first, count;   /* windows */
    atomic_size_t done;    /* how many of them */
    atomic_bool is_ready;  /* its stage can be filled, or holds the device's bytes */
    atomic_bool is_passed; /* its stage has gone on to the run that is next to use it */
} run;

/* Windows in a row that need no stage. */
typedef struct bypass {
    size_t first, count;
    char *host; /* NULL for zeros */
} bypass;

typedef struct transfer {
    route *route;
    const table *table;     /* of an upload */
    const download *wanted; /* or else */
    void (*begin)(void *job);
    void *job;
    VECTOR(run) runs;
    VECTOR(uint32_t) tasks; /* a run's index times RUN_WINDOWS, plus a window in it */
    VECTOR(bypass) bypasses;
    stage *ring[MAX_STAGES];
    size_t ring_size;
    bool is_brief;      /* one run that the caller waits for, which makes an event needless */
    bool spares_memory; /* its threads would take memory's bandwidth from the link */
    atomic_bool has_failed;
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

bool route_covers(const route *way, size_t offset, size_t size) {
    part_cursor cursor = route_parts_in(way, offset, offset + size);
    span part;
    return part_cursor_next(&cursor, &part) && part.size == size;
}

bool route_touches(const route *way, size_t offset, size_t size) {
    part_cursor cursor = route_parts_in(way, offset, offset + size);
    return part_cursor_next(&cursor, &(span){0});
}

um_status route_select_all(route *way) {
    const extent *all = way->space->extents.at;
    way->parts.count = 0;
    for (const extent *each = all; each < all + way->space->extents.count; each++)
        VECTOR_PUSH(way->parts, (span){each->offset, each->size});
    return UM_OK;
}

um_status route_add(route *way, range_list *more) {
    if (more->count == 0) return UM_OK;
    for (const span *each = way->parts.at; each < VECTOR_END(way->parts); each++)
        VECTOR_PUSH(*more, (range){.key = each->offset, .length = each->size});
    TRY(ranges_sort(more));
    way->parts.count = 0;
    for (const range *each = more->at; each < VECTOR_END(*more); each++) {
        span *last = way->parts.count > 0 ? VECTOR_END(way->parts) - 1 : NULL;
        if (!last || each->key > last->offset + last->size)
            VECTOR_PUSH(way->parts, (span){each->key, each->length});
        else if (each->key + each->length > last->offset + last->size)
            last->size = each->key + each->length - last->offset;
    }
    return UM_OK;
}

size_t transfer_width(size_t windows) {
    const size_t threads =
        settings_get()->threads < MAX_WIDTH ? settings_get()->threads : MAX_WIDTH;
    const size_t wanted = 1 + windows / WINDOWS_PER_THREAD;
    return wanted < threads ? wanted : threads;
}

/* `bytes` is pinned memory, or NULL for zeros. */
static um_status queue(const transfer *job, char *memory, char *bytes, size_t size) {
    const route *way = job->route;
    if (!job->table)
        return backend_copy(way->device, way->stream, COPY_TO_HOST, bytes, memory, size);
    return bytes ? backend_copy(way->device, way->stream, COPY_TO_DEVICE, memory, bytes, size)
                 : backend_zero(way->device, way->stream, memory, size);
}

/* No part lies in two extents. */
static um_status queue_run(const transfer *job, const run *of, char *bytes) {
    const size_t from = of->first * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(job->route, from, from + of->count * WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);) {
        const extent *in = space_extent(job->route->space, part.offset);
        assert(part.offset + part.size <= in->offset + in->size);
        TRY(queue(job, in->memory + (part.offset - in->offset),
                  bytes ? bytes + (part.offset - from) : NULL, part.size));
        if (bytes) traffic_add(job->route->moved, job->table != NULL, part.size);
    }
    return UM_OK;
}

static bool fills_through_caches(const transfer *job, span part) {
    if (part.size < WINDOW_SIZE || job->runs.count == 1) return true;
    if (!job->spares_memory) return false;
    const solid_window solid = table_solid(job->table, part);
    return solid.host && !solid.has_headers;
}

static void fill_window(const transfer *job, size_t window, char *bytes) {
    const size_t from = window * WINDOW_SIZE;
    part_cursor cursor = route_parts_in(job->route, from, from + WINDOW_SIZE);
    for (span part; part_cursor_next(&cursor, &part);)
        (fills_through_caches(job, part) ? table_gather : table_gather_past_caches)(
            job->table, job->route->space, part, bytes + (part.offset - from));
}

static stage *stage_of(const transfer *job, size_t index) {
    return job->ring[index % job->ring_size];
}

/* Queues a run's copies. Whatever fails, its stage is not used again before they end. */
static um_status send(transfer *job, size_t index) {
    const route *way = job->route;
    stage *through = stage_of(job, index);
    um_status status = queue_run(job, &job->runs.at[index], through->bytes);
    if (status == UM_OK && job->is_brief) {
        status = backend_wait_stream(way->device, way->stream, UM_NO_NUMBER_);
        if (status == UM_OK) return UM_OK;
    }
    const um_status marked = stage_mark(through, way->stream);
    return status != UM_OK ? status : marked;
}

/* False if another thread has failed instead. */
static bool await(const transfer *job, const atomic_bool *flag) {
    while (!atomic_load_explicit(flag, memory_order_acquire)) {
        if (atomic_load(&job->has_failed)) return false;
        sched_yield();
    }
    return true;
}

static um_status make_ready(transfer *job, size_t index) {
    if (index >= job->ring_size && !await(job, &job->runs.at[index - job->ring_size].is_passed))
        return UM_OK;
    TRY(stage_wait(stage_of(job, index)));
    atomic_store(&job->runs.at[index].is_ready, true);
    return UM_OK;
}

static um_status move_window(transfer *job, size_t index, size_t within) {
    run *of = &job->runs.at[index];
    if (within == 0) TRY(make_ready(job, index));
    if (!await(job, &of->is_ready)) return UM_OK;
    char *bytes = stage_of(job, index)->bytes + within * WINDOW_SIZE;
    if (job->table)
        fill_window(job, of->first + within, bytes);
    else
        job->wanted->take(job->wanted->job, of->first + within, bytes);
    if (atomic_fetch_add(&of->done, 1) + 1 < of->count) return UM_OK;

    const size_t due = job->table ? index : index + job->ring_size;
    if (due < job->runs.count) TRY(send(job, due));
    atomic_store(&of->is_passed, true);
    return UM_OK;
}

static um_status run_task(void *shared, size_t task) {
    transfer *job = shared;
    const um_status status =
        move_window(job, job->tasks.at[task] / RUN_WINDOWS, job->tasks.at[task] % RUN_WINDOWS);
    if (status != UM_OK) atomic_store(&job->has_failed, true);
    return status;
}

static size_t longest_ring(const transfer *job, size_t width) {
    /* Copies that are left in a stream may be held up for long, and the caller should not be. */
    if (job->table && job->route->is_queued) return MAX_STAGES;
    if (job->table && !job->spares_memory) return RING_STAGES;
    /* A GPU is slow with lines that cores still hold, so the ring must outgrow their caches. */
    const size_t wanted = job->table ? width : 2 * width;
    return wanted > RING_STAGES ? wanted : RING_STAGES;
}

/* Nothing but the driver can fail from here on. These copies run while the stages are filled. */
static um_status begin_moving(const transfer *job) {
    if (job->begin) job->begin(job->job);
    for (const bypass *each = job->bypasses.at; each < VECTOR_END(job->bypasses); each++)
        TRY(queue_run(job, &(run){.first = each->first, .count = each->count}, each->host));
    return UM_OK;
}

static um_status move_runs(transfer *job) {
    const route *way = job->route;
    const size_t width = transfer_width(job->tasks.count);
    job->spares_memory = !way->is_queued && width >= WIDE_UPLOAD && job->runs.count > 2 * width;
    const size_t longest = longest_ring(job, width);
    job->ring_size = job->runs.count < longest ? job->runs.count : longest;
    job->is_brief = job->runs.count == 1 && !way->is_queued;
    TRY(stages_take(way->device, job->ring, &job->ring_size));
    um_status status = begin_moving(job);
    for (size_t i = 0; job->wanted && i < job->ring_size && status == UM_OK; i++)
        status = send(job, i);
    const bool is_bound = (uintptr_t)way->stream == per_thread_stream;
    if (status == UM_OK)
        status = threads_run(run_task, job, job->tasks.count, is_bound ? 1 : width);
    stages_give_back(job->ring, job->ring_size);
    return status;
}

/* NULL unless the device can fetch the window by itself. A push that is left in a stream must have
 * read the host's graph when it returns. */
static char *find_pinned(const transfer *job, size_t window) {
    char *host = table_solid(job->table, (span){window * WINDOW_SIZE, WINDOW_SIZE}).host;
    return host && !job->route->is_queued && memory_is_pinned(host, WINDOW_SIZE) ? host : NULL;
}

/* Two chunks never touch, so no copy takes from both. */
static um_status add_bypass(transfer *job, size_t window, char *host) {
    bypass *last = job->bypasses.count ? VECTOR_END(job->bypasses) - 1 : NULL;
    if (last && last->first + last->count == window &&
        host == (last->host ? last->host + last->count * WINDOW_SIZE : NULL))
        last->count++;
    else
        VECTOR_PUSH(job->bypasses, (bypass){window, 1, host});
    return UM_OK;
}

static um_status add_window(transfer *job, size_t index) {
    const run *last = job->runs.at + job->runs.count - (job->runs.count > 0);
    if (job->runs.count == 0 || last->first + last->count != index || last->count == RUN_WINDOWS)
        VECTOR_PUSH(job->runs, (run){.first = index});
    const size_t within = job->runs.at[job->runs.count - 1].count++;
    VECTOR_PUSH(job->tasks, (uint32_t)((job->runs.count - 1) * RUN_WINDOWS + within));
    return UM_OK;
}

static um_status list_window(transfer *job, size_t index) {
    if (!job->table)
        return job->wanted->wants(job->wanted->job, index) ? add_window(job, index) : UM_OK;
    if (!table_window_has(job->table, index, WINDOW_HAS_LIVE))
        return table_window_has(job->table, index, WINDOW_HAS_ROOM) ? add_bypass(job, index, NULL)
                                                                    : UM_OK;
    char *pinned = find_pinned(job, index);
    return pinned ? add_bypass(job, index, pinned) : add_window(job, index);
}

/* Lists the windows of [first, end) that the route's parts touch. */
static um_status list_windows(transfer *job, size_t first, size_t end) {
    part_cursor cursor = route_parts_in(job->route, first * WINDOW_SIZE, end * WINDOW_SIZE);
    size_t next = first;
    for (span part; part_cursor_next(&cursor, &part);) {
        const size_t stop = (part.offset + part.size + WINDOW_SIZE - 1) / WINDOW_SIZE;
        if (part.offset / WINDOW_SIZE > next) next = part.offset / WINDOW_SIZE;
        for (; next < stop; next++) TRY(list_window(job, next));
    }
    return UM_OK;
}

static um_status move_windows(transfer *job, size_t first, size_t end) {
    TRACE_PHASE(PHASE_COPYING);
    run few_runs[4];
    uint32_t few_tasks[RUN_WINDOWS];
    VECTOR_ON(job->runs, few_runs);
    VECTOR_ON(job->tasks, few_tasks);
    um_status status = list_windows(job, first, end);
    if (status == UM_OK) status = job->runs.count > 0 ? move_runs(job) : begin_moving(job);
    if (status == UM_OK && job->table && !job->route->is_queued && !job->is_brief)
        status = backend_wait_stream(job->route->device, job->route->stream, UM_NO_NUMBER_);
    VECTOR_RELEASE(job->runs);
    VECTOR_RELEASE(job->tasks);
    VECTOR_RELEASE(job->bypasses);
    return status;
}

um_status transfer_upload(route *way, const table *from, void (*begin)(void *job), void *job) {
    return move_windows(&(transfer){.route = way, .table = from, .begin = begin, .job = job}, 0,
                        from->windows.count);
}

um_status transfer_download(route *way, const download *wanted) {
    return move_windows(&(transfer){.route = way, .wanted = wanted}, wanted->first, wanted->end);
}
