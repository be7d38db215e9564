/* What one platform provides. The rest of this folder builds backend.h on it, once for all.
 *
 * Every function is thread-safe. None reports a failure, and none waits for a kernel unless it says
 * so. A device has been entered, by some thread, before it is named. */
#ifndef UM_BACKEND_PLATFORM_H
#define UM_BACKEND_PLATFORM_H

#include "backend/backend.h"

/* One of these, or a positive code of the platform's own. */
typedef int platform_error;
enum {
    PLATFORM_OK = 0,
    PLATFORM_BUSY = -1,           /* the work that was asked about is not finished */
    PLATFORM_UNABLE = -2,         /* the platform lacks this means */
    PLATFORM_CAPTURING = -3,      /* the call would break a stream capture */
    PLATFORM_GONE = -4,           /* the process is exiting */
    PLATFORM_FORKED = -5,         /* the device belongs to the parent process */
    PLATFORM_NO_MEMORY = -6,      /* on the host heap */
    PLATFORM_OVERSUBSCRIBED = -7, /* more managed memory than the device has free */
    PLATFORM_NO_CODE = -8         /* the kernel was not compiled for this platform */
};

typedef struct error_meaning {
    um_status status; /* UM_ERROR_KERNEL for a fault, which the device does not recover from */
    const char *name, *words;
} error_meaning;

/* Starts zeroed. Each platform uses one member. */
typedef struct platform_event {
    struct CUevent_st *handle;
    _Atomic uint64_t position;
} platform_event;

typedef struct stream_facts {
    uint64_t id; /* never that of another stream; 0 for the legacy one */
    bool is_captured;
} stream_facts;

/* The tickets that a stream's launches leave in pinned memory, where they survive a fault. */
typedef struct progress {
    _Alignas(64) uint64_t started;
    uint64_t finished;
} progress;

typedef struct platform_launch {
    const um_kernel *kernel;
    um_grid grid;
    const void *arguments;
    progress *progress; /* gets grid.ticket; NULL in a capture */
    bool marks_start;   /* afterwards, whether `started` will be written */
    bool marks_end;     /* whether `finished` is wanted; afterwards, whether it will be written */
} platform_launch;

typedef struct platform_calls {
    const char *name;
    unsigned queue_depth; /* launches, marks and events that a stream takes without blocking */
    bool free_may_wait;   /* for every kernel of the device */

    /* Sets *is_exclusive if the host must keep off managed memory while any kernel runs. */
    platform_error (*open)(bool *is_exclusive);
    platform_error (*enter)(int *device); /* raises backend_epochs */
    error_meaning (*explain)(platform_error error);

    platform_error (*allocate)(int device, um_space space, size_t size, char **memory);
    bool (*free)(int device, um_space space, char *memory, size_t size);
    /* A NULL `from` gives zeros. */
    platform_error (*copy)(int device, backend_stream *stream, copy_direction direction, char *to,
                           const char *from, size_t size);

    /* PLATFORM_CAPTURING if work in the stream would join a capture of another. */
    platform_error (*inspect)(int device, backend_stream *stream, stream_facts *facts);
    platform_error (*launch)(int device, platform_launch *launch);

    platform_error (*create_event)(int device, platform_event *event);
    platform_error (*record)(int device, platform_event *event, backend_stream *stream);
    platform_error (*record_all)(int device, platform_event *event); /* may be PLATFORM_UNABLE */
    platform_error (*query_event)(int device, platform_event *event);
    platform_error (*query_stream)(int device, backend_stream *stream);
    /* Passes a little time between two queries. */
    void (*pause)(int64_t waited_ns);

    /* Each is NULL where the platform has no use for it. */
    bool (*is_gone)(void);
    /* What mends a failure to open; NULL if the machine simply has no such device. */
    const char *(*cure)(platform_error refusal);
    /* Enters a device if anybody in the process uses it, and is PLATFORM_UNABLE otherwise. */
    platform_error (*join)(int device);
    platform_error (*can_reach)(int device, int owner, um_space space, bool *can);
    platform_error (*identify)(const void *address, foreign_memory *found);
    /* Queues the module's preparation in a stream of the platform's own. */
    platform_error (*prepare)(int device, const um_module *module, backend_stream **stream);
    /* A platform has one of these two: a copy by the caller, which waits for nothing; or else a
     * stream that waits for no other. */
    void (*copy_at_once)(char *to, const char *from, size_t size);
    platform_error (*find_own_stream)(int device, backend_stream **stream);
    /* What a kernel of SOURCES said as it failed an assertion, or "". */
    const char *(*last_words)(int device);
    void (*destroy_event)(int device, platform_event *event);
    bool (*has_work)(void); /* copies and kernels that run on threads of this process */
    platform_error (*prefetch)(int device, backend_stream *stream, const page_run *runs,
                               size_t count, um_destination destination);
    platform_error (*advise)(int device, const page_run *runs, size_t count, um_advice advice);
    /* These wait with no limit. They are what flushes a kernel's printf, and what gives managed
     * memory back to the host where it is exclusive. */
    platform_error (*finish_event)(int device, platform_event *event);
    platform_error (*finish_stream)(int device, backend_stream *stream);
    platform_error (*finish_device)(int device);
} platform_calls;

/* The one in use. Until the first backend_enter has chosen, it has only a name and refuses entry.
 */
extern const platform_calls *_Atomic platform;

/* Of all threads. Mostly there are none, which spares a look at thread-local storage. */
extern atomic_uint running_twins;

static inline bool is_in_twin(void) {
    return atomic_load_explicit(&running_twins, memory_order_relaxed) > 0 && backend_in_kernel();
}

#endif
