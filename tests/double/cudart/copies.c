/* Copies, fills and stream writes. Each reads its source as late as CUDA may. */
#include <stdlib.h>
#include <string.h>

#include "state.h"

/* One end of a transfer. The id is that of its allocation; 0 for pageable memory. */
typedef struct side {
    char *start;
    unsigned long long id;
    enum cudaMemoryType type;
} side;

typedef struct transfer {
    side to, from;
    size_t size;
    enum { FROM_SIDE, FROM_FILL, FROM_WORD, FROM_BYTES } source;
    uint64_t value;
    char bytes[];
} transfer;

static cudaError_t find_side(const void *start, size_t size, side *found) {
    const allocation *block = allocation_at(start);
    if (!start || (block && !allocation_holds(block, start, size))) return cudaErrorInvalidValue;
    if (!block && allocation_at((const char *)start + size - 1)) return cudaErrorInvalidValue;
    *found = block ? (side){(char *)start, block->id, block->type}
                   : (side){(char *)start, 0, cudaMemoryTypeUnregistered};
    return cudaSuccess;
}

static void set_in_copy(side end, bool is_in_copy) {
    if (end.id == 0) return;
    allocation *block = allocation_at(end.start);
    if (!block || block->id != end.id)
        misuse("%p was freed while a transfer was queued", (void *)end.start);
    block->is_in_copy = is_in_copy;
}

static void set_running(const transfer *job, bool is_running) {
    set_in_copy(job->to, is_running);
    set_in_copy(job->from, is_running);
    memory_protect();
    pages_act_as_device(is_running);
}

/* As on a GPU, ASan does not see a transfer. Volatile keeps these loops from becoming libc calls.
 */
__attribute__((no_sanitize("address"))) static void move_bytes(volatile char *to, const char *from,
                                                               size_t size) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    size_t at = 0;
    for (; size - at >= sizeof(word); at += sizeof(word))
        *(volatile word *)(to + at) = *(const word *)(from + at);
    for (; at < size; at++) to[at] = from[at];
}

__attribute__((no_sanitize("address"))) static void set_bytes(volatile char *to, char value,
                                                              size_t size) {
    for (size_t at = 0; at < size; at++) to[at] = value;
}

static void run_transfer(const void *arguments) {
    const transfer *job = arguments;
    set_running(job, true);
    if (job->source == FROM_FILL)
        set_bytes(job->to.start, (char)job->value, job->size);
    else if (job->source == FROM_WORD)
        __atomic_store_n((uint64_t *)job->to.start, job->value, __ATOMIC_RELEASE);
    else
        move_bytes(job->to.start, job->source == FROM_BYTES ? job->bytes : job->from.start,
                   job->size);
    set_running(job, false);
}

static cudaError_t queue_transfer(stream *in, const transfer *job) {
    const size_t size = sizeof *job + (job->source == FROM_BYTES ? job->size : 0);
    return queue_add(in, work_new(WORK_TRANSFER, run_transfer, job, size));
}

static cudaError_t queue_staged(stream *in, char *to, const void *bytes, size_t size) {
    side target;
    CHECK(find_side(to, size, &target));
    transfer *job = must_allocate(sizeof *job + size);
    *job = (transfer){.to = target, .size = size, .source = FROM_BYTES};
    memcpy(job->bytes, bytes, size);
    const cudaError_t result = queue_transfer(in, job);
    free(job);
    return result;
}

cudaError_t queue_word(stream *in, uint64_t *to, uint64_t value) {
    transfer job = {.size = sizeof value, .source = FROM_WORD, .value = value};
    CHECK(find_side(to, job.size, &job.to));
    if (job.to.id == 0 || job.to.type == cudaMemoryTypeManaged || (uintptr_t)to % job.size != 0)
        return cudaErrorInvalidValue;
    return queue_transfer(in, &job);
}

static bool is_on_host(side end) {
    return end.type == cudaMemoryTypeUnregistered || end.type == cudaMemoryTypeHost;
}

static void insist_on_kind(side end, bool is_called_host) {
    if (end.type != cudaMemoryTypeManaged && is_on_host(end) != is_called_host)
        misuse("a copy's kind calls %p %s memory", (void *)end.start,
               is_called_host ? "host" : "device");
}

static cudaError_t plan_copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                             transfer *job) {
    if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
    *job = (transfer){.size = size};
    CHECK(find_side(to, size, &job->to));
    CHECK(find_side(from, size, &job->from));
    if ((uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size)
        misuse("the ranges of a copy overlap");
    if (kind == cudaMemcpyDefault) return cudaSuccess;
    insist_on_kind(job->from, kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice);
    insist_on_kind(job->to, kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost);
    return cudaSuccess;
}

static cudaError_t copy_async(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                              stream *in) {
    transfer job;
    if (size == 0) return cudaSuccess;
    CHECK(plan_copy(to, from, size, kind, &job));
    CHECK(queue_transfer(in, &job));
    return is_on_host(job.to) && is_on_host(job.from) && !in->capture ? stream_wait(in)
                                                                      : cudaSuccess;
}

static cudaError_t copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind) {
    stream *legacy = bound_context->legacy;
    transfer job;
    if (size == 0) return cudaSuccess;
    CHECK(plan_copy(to, from, size, kind, &job));
    const bool is_to_device = job.to.type == cudaMemoryTypeDevice;
    if (is_to_device && job.from.type == cudaMemoryTypeUnregistered) {
        /* It returns once the bytes are staged, which may be before they land. */
        CHECK(stream_wait(legacy));
        return queue_staged(legacy, to, from, size);
    }
    CHECK(queue_transfer(legacy, &job));
    return is_to_device && job.from.type == cudaMemoryTypeDevice ? cudaSuccess
                                                                 : stream_wait(legacy);
}

static cudaError_t fill(void *to, int value, size_t size, stream *in) {
    transfer job = {.size = size, .source = FROM_FILL, .value = (unsigned char)value};
    if (size == 0) return cudaSuccess;
    CHECK(find_side(to, size, &job.to));
    return is_on_host(job.to) ? cudaErrorInvalidValue : queue_transfer(in, &job);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    return CALL(NEEDS_CONTEXT, copy(dst, src, count, kind));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return CALL(NEEDS_CONTEXT, copy_async(dst, src, count, kind, stream_of(stream)));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return CALL(NEEDS_CONTEXT, fill(devPtr, value, count, bound_context->legacy));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return CALL(NEEDS_CONTEXT, fill(devPtr, value, count, stream_of(stream)));
}
