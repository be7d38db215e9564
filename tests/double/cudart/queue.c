/* The work in streams. It is held until a wait or a query asks for it, or for something that has to
 * follow it. Then transfers run on the spot, and kernels on a thread of their stream's. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

enum { ARGUMENT_ALIGNMENT = 256 };

static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static bool outruns_queries;

static void advance(void);

static void points_append(point_list *list, point moment) {
    list->points = must_resize(list->points, (list->count + 1) * sizeof *list->points);
    list->points[list->count++] = moment;
}

void points_add(point_list *list, stream *in) {
    if (in->done < in->added) points_append(list, (point){in, in->added});
}

void points_clear(point_list *list) {
    free(list->points);
    *list = (point_list){0};
}

point_list points_of_context(const context *owner) {
    point_list list = {0};
    for (stream *in = all_streams; in; in = in->next)
        if (in->owner == owner) points_add(&list, in);
    return list;
}

static bool points_are_past(point_list list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.points[i].in->done < list.points[i].count) return false;
    return true;
}

work *work_new(work_kind kind, cuda_double_kernel *run, const void *arguments, size_t size) {
    work *item = must_allocate(sizeof *item);
    *item = (work){.kind = kind, .run = run, .size = size};
    if (size == 0) return item;
    if (posix_memalign(&item->arguments, ARGUMENT_ALIGNMENT, size) != 0)
        misuse("the double itself is out of memory");
    memcpy(item->arguments, arguments, size);
    return item;
}

void work_append(work_list *list, work *item) {
    *(list->first ? &list->last->next : &list->first) = item;
    list->last = item;
}

void work_free(work *item) {
    points_clear(&item->after);
    free(item->arguments);
    free(item);
}

/* The legacy stream and the blocking streams of its device each wait for the others. */
static void follow_legacy_order(const stream *in, work *item) {
    if (in->flags & cudaStreamNonBlocking) return;
    if (!stream_is_legacy(in)) {
        points_add(&item->after, in->owner->legacy);
        return;
    }
    for (stream *other = all_streams; other; other = other->next)
        if (other != in && other->owner == in->owner && !(other->flags & cudaStreamNonBlocking))
            points_add(&item->after, other);
}

cudaError_t queue_add(stream *in, work *item) {
    if (in->capture) return capture_add(in, item);
    const cudaError_t refusal = in->owner->fault ? in->owner->fault : capture_refuse_stream(in);
    if (refusal != cudaSuccess) {
        work_free(item);
        return refusal;
    }
    follow_legacy_order(in, item);
    work_append(&in->queued, item);
    if (!in->first_held) in->first_held = item;
    in->added++;
    if (item->kind == WORK_KERNEL) {
        totals.pending_kernels++;
        memory_set_busy(true);
    }
    return cudaSuccess;
}

static void release(point_list wanted) {
    point_list left = {0};
    for (size_t i = 0; i < wanted.count; i++) points_append(&left, wanted.points[i]);
    while (left.count > 0) {
        const point moment = left.points[--left.count];
        for (stream *in = moment.in; in->released < moment.count; in->released++) {
            const point_list after = in->first_held->after;
            for (size_t i = 0; i < after.count; i++) points_append(&left, after.points[i]);
            in->first_held = in->first_held->next;
        }
    }
    points_clear(&left);
    advance();
}

static work *ready_work(const stream *in) {
    work *item = in->queued.first;
    return in->done < in->released && points_are_past(item->after) ? item : NULL;
}

static bool is_dropped(const stream *in) {
    return in->owner->fault != cudaSuccess || in->owner->is_resetting || is_lost;
}

static bool needs_thread(const stream *in, const work *item) {
    return item->kind != WORK_TRANSFER && !is_dropped(in);
}

static void retire(stream *in) {
    work *item = in->queued.first;
    in->queued.first = item->next;
    in->done++;
    if (item->kind == WORK_KERNEL) totals.pending_kernels--;
    work_free(item);
    pthread_cond_broadcast(&progress);
}

static void run_host_function(const work *item) {
    pthread_mutex_unlock(&state_lock);
    item->run(item->arguments);
    pthread_mutex_lock(&state_lock);
}

static void *serve(void *argument) {
    stream *in = argument;
    is_device_thread = true;
    pages_act_as_device(false);
    pthread_mutex_lock(&state_lock);
    for (const work *item; (item = ready_work(in)) && needs_thread(in, item);) {
        if (item->kind == WORK_KERNEL)
            kernel_run(in->owner, item);
        else
            run_host_function(item);
        retire(in);
        advance();
    }
    in->has_thread = false;
    advance();
    pthread_mutex_unlock(&state_lock);
    return NULL;
}

static void start_thread(stream *in) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, in) != 0) misuse("the double cannot start a thread");
    pthread_detach(thread);
    in->has_thread = true;
}

static void advance(void) {
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (stream *in = all_streams; in; in = in->next)
            for (const work *item; !in->has_thread && (item = ready_work(in));) {
                if (needs_thread(in, item)) {
                    start_thread(in);
                    break;
                }
                if (item->run && !is_dropped(in)) item->run(item->arguments);
                retire(in);
                has_moved = true;
            }
    }
}

/* A fault ends all kernels at once. Their twins may run on, which only a reset has to wait for. */
static bool is_settled(const context *owner, point_list until) {
    return points_are_past(until) || (owner->fault != cudaSuccess && !owner->is_resetting);
}

static cudaError_t observe(const context *owner) {
    if (totals.pending_kernels == 0) memory_set_busy(false);
    return owner->fault;
}

cudaError_t queue_wait(const context *owner, point_list until) {
    totals.waits++;
    release(until);
    while (!is_settled(owner, until)) pthread_cond_wait(&progress, &state_lock);
    return observe(owner);
}

void cuda_double_outrun_queries(void) {
    pthread_mutex_lock(&state_lock);
    outruns_queries = true;
    pthread_mutex_unlock(&state_lock);
}

cudaError_t queue_query(const context *owner, point_list until) {
    if (outruns_queries) return queue_wait(owner, until);
    totals.waits++;
    release(until);
    if (is_settled(owner, until)) return observe(owner);
    /* A polling loop must not starve the kernels. */
    pthread_mutex_unlock(&state_lock);
    sched_yield();
    pthread_mutex_lock(&state_lock);
    return cudaErrorNotReady;
}
