/* What the hand-written baselines need of a GPU. On the host back end, plain memory stands in for
 * it, so that the same cases run anywhere. Calls are complete when they return, unless they say
 * otherwise. */
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include <stddef.h>

enum { DEVICE_MARKS = 16 };

typedef struct device_calls {
    const char *(*name)(void);
    void (*start)(void);
    void *(*allocate)(size_t size);
    void (*release)(void *memory);
    void *(*allocate_pinned)(size_t size);
    void (*release_pinned)(void *memory);
    void (*clear)(void *memory, size_t size);
    void (*upload)(void *to, const void *from, size_t size);
    void (*download)(void *to, const void *from, size_t size);
    /* As plain cudaMemcpy: from pageable memory, the bytes may still be on their way. */
    void (*begin_upload)(void *to, const void *from, size_t size);
    /* These leave a copy of pinned memory in the queue, and a download a mark after it. */
    void (*queue_upload)(void *to, const void *from, size_t size);
    void (*queue_download)(void *to, const void *from, size_t size, size_t mark);
    void (*await_mark)(size_t mark);
    void (*wait)(void);
} device_calls;

/* Those of um's back end. */
const device_calls *device(void);

const char *device_name(void);

/* The process's resident memory, and all that is in use on the GPU. */
double device_used_bytes(void);

#endif
