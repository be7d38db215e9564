/* All that the runtime needs from a platform. Every function is thread-safe, reports a failure
 * through fail(), and leaves the caller's current device and last CUDA error as it found them. */
#ifndef UM_BACKEND_BACKEND_H
#define UM_BACKEND_BACKEND_H

#include <stdatomic.h>
#include <um/um.h>

#include "base/crash_text.h"
#include "base/trace.h"

enum { MAX_DEVICES = 32 };

typedef struct CUstream_st backend_stream; /* NULL is the legacy default stream */

/* An idle device passes an event well within this. */
enum { MOMENT_NS = 200 * 1000 };

/* ---- Devices ---- */

/* Starts each public call: picks the back end on first use, and gives the thread's current device.
 * It takes a few nanoseconds after that. It fails for a bad setting, for a back end that is not
 * there, and once backend_is_gone. */
um_status backend_enter(int *device);

/* Rises whenever all memory, streams and events of the device have been lost to a reset.
 * backend_enter brings it up to date, for every device that um has used. */
extern atomic_uint backend_epochs[MAX_DEVICES];
static inline unsigned backend_epoch(int device) {
    return atomic_load_explicit(&backend_epochs[device], memory_order_acquire);
}

/* True once the process is so far into its exit that the device's memory may be gone, and in a
 * forked child that cannot use its parent's device. */
bool backend_is_gone(void);

/* True on a thread that is running a kernel's CPU twin. There, waits return at once. */
bool backend_in_kernel(void);

/* Runs indices first to end - 1 of a kernel's CPU twin on this thread. */
void backend_run_twin(const um_kernel *kernel, um_guest guest, const void *arguments, size_t first,
                      size_t end);

/* This thread's, in a twin that makes or deletes blocks; otherwise NULL. */
um_guest *backend_guest(void);

/* Whether a kernel on `device` can use memory of that space that belongs to `owner`. */
um_status backend_can_reach(int device, int owner, um_space space, bool *can);

/* ---- Memory ---- */

/* For messages. UM_SPACE_DEFAULT stands for the host's ordinary memory. */
static inline const char *space_name(um_space space) {
    static const char *const names[] = {[UM_SPACE_DEFAULT] = "host",
                                        [UM_SPACE_MANAGED] = "managed",
                                        [UM_SPACE_PINNED] = "pinned",
                                        [UM_SPACE_DEVICE] = "device"};
    return names[space];
}

/* The memory may be dirty, and is aligned to 256 bytes. A lack of it is UM_ERROR_MEMORY. */
um_status backend_allocate(int device, um_space space, size_t size, char **memory);
/* The device has finished with it. False if it cannot be freed just now: during a capture, or
 * while a launch is pending, for which the driver would wait. */
bool backend_free(int device, um_space space, char *memory, size_t size);
/* Whether a free would wait just now, also for the program's own kernels. */
bool backend_free_would_wait(int device);

/* Memory that um did not allocate. */
typedef struct foreign_memory {
    um_space space; /* UM_SPACE_DEFAULT for host memory that CUDA does not know */
    int device;
    const char *start; /* of the allocation; NULL where the driver does not tell */
    size_t size;
} foreign_memory;

/* Any thread may call this, also one that has not entered. */
um_status backend_identify(const void *address, foreign_memory *found);

/* ---- The host's turn ---- */

typedef enum host_wait {
    WAIT_FOR_NOTHING,      /* the memory is new */
    WAIT_FOR_HOST_WRITERS, /* um's pending launches with touches_host */
    WAIT_FOR_LAUNCHES      /* all of um's pending launches */
} host_wait;

/* Brackets the host's use of memory that kernels may use too. Without concurrent managed access, it
 * also waits for every kernel and holds back other threads' launches. Brackets nest, and a thread
 * may launch inside its own, which then waits; its workers open none. One that fails to begin is
 * not ended. Cheap when there is nothing to wait for. */
um_status backend_begin_host_access(host_wait wait);
void backend_end_host_access(void);

/* For what launches leave for the host to do. While backend_has_news is set, each host access that
 * waits for anything calls `settle` before it begins. */
typedef struct backend_settler {
    um_status (*settle)(host_wait wait);
    void (*forget)(const um_module *module); /* which is being unloaded */
} backend_settler;
extern const backend_settler *_Atomic backend_news_taker;
extern atomic_bool backend_has_news;

/* Whether a launch of um's, or on the host back end a copy, may be unfinished. It never waits. */
bool backend_has_pending_work(void);

/* Whether work in the legacy stream would start at once. False if in doubt. */
bool backend_is_ready(int device);

/* Whether the host must keep off managed memory while any kernel runs. */
extern bool backend_is_exclusive;

/* Fails on a device that has faulted. New memory that is not managed needs no other bracket. */
um_status backend_refuse_fault(void);

/* ---- Waits. Each obeys UM_TIMEOUT_MS, names a faulted or running kernel, and is refused rather
 * than break a stream capture. ---- */

/* For the device, and um's launches on others. timeout_ms may be UM_NO_NUMBER_. */
um_status backend_wait_device(int device, int64_t timeout_ms);
/* The same, but quicker, since it leaves what kernels have printed unflushed. */
um_status backend_follow_device(int device);
um_status backend_wait_stream(int device, backend_stream *stream, int64_t timeout_ms);

/* A point in one stream, or in all work. */
typedef struct backend_event backend_event;

um_status backend_event_create(int device, backend_event **event);
void backend_event_destroy(backend_event *event); /* also one from before a reset */
um_status backend_event_record(backend_event *event, backend_stream *stream);
/* After all work queued so far, by anyone and in any stream, and on every device, since each can
 * use another's memory. It does not wait; where the driver cannot mark such a point, the event may
 * stay pending until a wait for it or the device. */
um_status backend_event_record_all(backend_event *event);
bool backend_event_is_done(backend_event *event);          /* true if never recorded */
bool backend_event_needs_wait(const backend_event *event); /* it cannot get done by itself */
um_status backend_event_wait(backend_event *event);

/* ---- Work, in the order of a stream ---- */

/* Fails if work cannot run in the stream now: it is capturing, or would join one that is. */
um_status backend_refuse_capture(int device, backend_stream *stream);

typedef enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE } copy_direction;

/* Of all the copies that um has made in this process. */
extern traffic backend_traffic;

/* The host side is pinned memory from backend_allocate. Any thread may call these. */
um_status backend_copy(int device, backend_stream *stream, copy_direction direction, char *to,
                       const char *from, size_t size);
um_status backend_zero(int device, backend_stream *stream, char *to, size_t size);

/* The same for any host memory, complete when it returns. A NULL `from` gives zeros. It is in no
 * order with other work. After a failure, an upload may still arrive. */
um_status backend_copy_now(int device, copy_direction direction, char *to, const char *from,
                           size_t size);

/* A launch, and all before it in its stream. A NULL queue stands for none. */
typedef struct launch_mark {
    struct stream_log *queue;
    uint64_t ticket;
} launch_mark;

bool backend_has_finished(launch_mark mark);
um_status backend_wait_launch(launch_mark mark, int64_t timeout_ms);

/* Goes with the launch of a kernel that makes blocks. If `before` succeeds, `after` follows; its
 * mark has no queue if the launch has failed. */
typedef struct launch_escort {
    um_status (*before)(struct launch_escort *self, const struct stream_log *queue,
                        um_guest *guest);
    void (*after)(struct launch_escort *self, um_guest guest, launch_mark mark);
} launch_escort;

typedef struct launch_request {
    const um_kernel *kernel;
    um_site site;
    um_grid grid;          /* the back end fills in started and ticket */
    const void *arguments; /* copied before the call returns */
    bool touches_host;     /* it may reach memory that the host can */
    bool is_release;       /* checked at less than `deep`, so every microsecond counts */
    launch_escort *escort; /* may be NULL */
} launch_request;

um_status backend_launch(int device, launch_request *request);

/* Whether kernels read the host's globals themselves, and not copies of them. */
bool backend_shares_globals(void);

/* Gives a copy of the global as it is now, in device memory, for one launch in the stream. If it
 * has changed, this waits for the launches that may read the last copy. */
um_status backend_copy_global(int device, backend_stream *stream, um_global *global, char **copy);

/* The module is being unloaded, and another may come to have its address. Waits for um's launches,
 * which may be running its code. */
void backend_forget_module(const um_module *module);

/* ---- Hints ---- */

/* Whole pages of managed memory within one backend_allocate, or one allocation of the user's. */
typedef struct page_run {
    char *start;
    size_t size;
} page_run;

um_status backend_prefetch(int device, backend_stream *stream, const page_run *runs, size_t count,
                           um_destination destination);
um_status backend_advise(int device, const page_run *runs, size_t count, um_advice advice);

/* ---- GPU tools. These do nothing, at no cost, unless one is attached. ---- */

bool backend_has_memory_tool(void);
/* Between these two, the tool lets kernels and copies use only the regions that have been added. */
void backend_tool_add_heap(char *start, size_t size);
void backend_tool_remove_heap(char *start);
void backend_tool_add_region(char *heap_start, char *start, size_t size);
void backend_tool_remove_region(char *start);

/* A named range of this thread's time, for profilers. */
void backend_trace_begin(const char *name);
void backend_trace_end(void);

/* ---- UM_EXPLAIN ---- */

/* If it knows why the host may not touch address, completes "the host touched ..." and returns
 * true. It runs in a signal handler, so it takes no lock. */
typedef bool backend_describer(const void *address, crash_text *out);
void backend_set_describer(backend_describer *describer);

#endif
