/* What the parts of the double share. One lock guards it all; call_begin takes it. */
#ifndef UM_DOUBLE_STATE_H
#define UM_DOUBLE_STATE_H

#include <pthread.h>
#include <stdint.h>

#include "cuda_double.h"

#pragma GCC visibility push(hidden)

/* ---- platforms.c ---- */

enum { MOST_DEVICES = 2 };

typedef struct platform {
    const char *name;
    int device_count, driver_version;
    cudaError_t complaint; /* what every call gives */
    bool lacks_managed, lacks_concurrent_access;
    bool is_old; /* it lacks all that the first driver for CUDA 12 lacked */
    bool is_integrated, rejects_hints;
    bool reads_pageable, has_peers;
} platform;

const platform *this_platform(void);

/* ---- calls.c ---- */

typedef enum call_need {
    NEEDS_NOTHING,
    NEEDS_DRIVER,
    NEEDS_CONTEXT,   /* it binds the current device's, and reports a sticky error */
    NEEDS_NO_CAPTURE /* that, and it is what CUDA calls potentially unsafe */
} call_need;

/* The body of each entry point: gives `result`, evaluated under the lock, unless it is refused. */
#define CALL(need, result) call_end(call_begin(__func__, need) ? (result) : call_refusal, true)
/* The same without touching the last error. */
#define QUIET_CALL(need, result)                                                                   \
    call_end(call_begin(__func__, need) ? (result) : call_refusal, false)

#define CHECK(result)                                                                              \
    do {                                                                                           \
        const cudaError_t checked = (result);                                                      \
        if (checked != cudaSuccess) return checked;                                                \
    } while (0)

#define PUT(place, value) ((place) ? (*(place) = (value), cudaSuccess) : cudaErrorInvalidValue)

extern pthread_mutex_t state_lock;
extern cuda_double_totals totals;
extern bool is_lost; /* to the exit, or to a fork */
extern _Thread_local cudaError_t call_refusal;
extern _Thread_local bool is_device_thread;

bool call_begin(const char *name, call_need need);
cudaError_t call_end(cudaError_t result, bool sets_last_error);

__attribute__((format(printf, 1, 2))) _Noreturn void misuse(const char *format, ...);

/* calloc and realloc that never give NULL. */
void *must_allocate(size_t size);
void *must_resize(void *old, size_t size);

/* ---- devices.c ---- */

/* A device with its primary context. */
typedef struct CUctx_st {
    unsigned long long id; /* 0 while there is no context */
    cudaError_t fault;
    bool is_resetting;
    bool reaches[MOST_DEVICES];
    size_t memory, memory_used;
    size_t stack_bytes; /* as the program has set it; or 0 */
    int running_kernels;
    struct CUstream_st *legacy;
} context;

extern context contexts[MOST_DEVICES];
extern _Thread_local int current_device;
extern _Thread_local context *bound_context;

bool is_device(int device);
int device_of(const context *owner);
void context_start(context *owner);

/* ---- memory.c ---- */

typedef enum page_access { ACCESS_NONE, ACCESS_DEVICE, ACCESS_ALL } page_access;

typedef struct allocation {
    char *start;
    size_t size;
    enum cudaMemoryType type;
    context *owner;
    unsigned long long id;
    page_access access;
    bool is_in_copy;
    struct allocation *next;
} allocation;

allocation *allocation_at(const void *address);
bool allocation_holds(const allocation *block, const void *start, size_t size);
void memory_free_all(const context *owner);

/* Opens and closes every allocation as the state of the devices demands. */
void memory_protect(void);

/* From a launch until the host has seen that no kernel is left. */
void memory_set_busy(bool is_busy);

/* ---- pages.c ---- */

/* Dirty, closed pages between two guards; NULL if there is no room. */
char *pages_map(size_t size);
void pages_unmap(char *start, size_t size);
void pages_protect(char *start, size_t size, page_access access);

/* Whether this thread may use ACCESS_DEVICE pages. Where the CPU has no protection keys all threads
 * may, so the host goes unnoticed for as long as a kernel or a copy runs. */
void pages_act_as_device(bool is_on);

/* ---- queue.c ---- */

typedef struct CUstream_st stream;

/* The moment when a stream has finished its first `count` pieces of work. */
typedef struct point {
    stream *in;
    uint64_t count;
} point;

typedef struct point_list {
    point *points;
    size_t count;
} point_list;

typedef enum work_kind { WORK_TRANSFER, WORK_KERNEL, WORK_HOST_FUNCTION } work_kind;

typedef struct work {
    work_kind kind;
    cuda_double_kernel *run; /* NULL for a mere marker */
    void *arguments;
    size_t size;
    point_list after;
    struct work *next;
} work;

typedef struct work_list {
    work *first, *last;
} work_list;

struct CUstream_st {
    context *owner;
    unsigned long long id;
    unsigned flags;
    const char *end; /* why the handle is no longer valid, or NULL */
    work_list queued;
    work *first_held; /* no wait or query has asked for this, nor for any after it */
    uint64_t added, released, done;
    bool has_thread;
    struct CUgraph_st *capture;
    uint64_t captured, joined; /* steps of the capture, and how many of them its origin follows */
    stream *next;
};

extern stream *all_streams;

void points_add(point_list *list, stream *in);
void points_clear(point_list *list);
point_list points_of_context(const context *owner);

/* Copies the arguments. */
work *work_new(work_kind kind, cuda_double_kernel *run, const void *arguments, size_t size);
void work_append(work_list *list, work *item);
void work_free(work *item);

/* Queues or captures the work, and owns it even on failure. */
cudaError_t queue_add(stream *in, work *item);

/* Both set the work going. The wait gives up the lock meanwhile. */
cudaError_t queue_wait(const context *owner, point_list until);
cudaError_t queue_query(const context *owner, point_list until);

/* ---- kernels.c ---- */

/* Runs a kernel on this thread, without the lock, and turns a crash into the context's fault. */
void kernel_run(context *owner, const work *item);

cudaError_t kernel_launch(cuda_double_shape shape, cuda_double_kernel *kernel,
                          const void *arguments, size_t size);

/* ---- streams.c and events.c ---- */

stream *stream_new(context *owner, unsigned flags);
stream *stream_of(cudaStream_t handle);
bool stream_is_legacy(const stream *in);
cudaError_t stream_wait(stream *in);
cudaError_t stream_query(stream *in);
void streams_lose(const context *owner);

void events_lose(const context *owner);
cudaError_t event_record_context(const context *owner, cudaEvent_t event);
cudaError_t event_query(cudaEvent_t event);

/* ---- capture.c. A refusal invalidates the captures that it conflicts with. ---- */

cudaError_t capture_refuse_unsafe(void);
cudaError_t capture_refuse_context(const context *owner);
/* For what cannot be captured. */
cudaError_t capture_refuse_stream(const stream *in);
cudaError_t capture_add(stream *in, work *item);
cudaError_t capture_status(const stream *in, enum cudaStreamCaptureStatus *status);

/* Makes `in` follow a step of a capturing stream, which draws it into the capture. */
cudaError_t capture_follow(stream *in, point step);

/* ---- copies.c ---- */

cudaError_t queue_word(stream *in, uint64_t *to, uint64_t value);

#pragma GCC visibility pop

#endif
