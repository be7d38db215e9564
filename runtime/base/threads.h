/* The pool of worker threads. */
#ifndef UM_BASE_THREADS_H
#define UM_BASE_THREADS_H

#include <um/um.h>

typedef um_status task_fn(void *job, size_t task);

/* Runs tasks 0 to count - 1, started in order, on at most `width` threads of which the caller's is
 * one. So it finishes even if no worker can start or all are busy, and one task wakes nobody. The
 * first failure stops further tasks, and becomes that of the caller's current call. */
um_status threads_run(task_fn *task, void *job, size_t count, size_t width);

/* Runs one task on a worker while the caller does `own`; or after that, if none has come. */
um_status threads_run_beside(task_fn *task, void *job, void (*own)(void *job));

enum { MAX_SLICES = 32 };

/* Items of a few nanoseconds each, cut into as many slices as are worth a thread. */
typedef struct slicing {
    size_t items, count;
} slicing;

slicing threads_slice(size_t count);

/* The first item of a slice, which is also the end of the one before. */
static inline size_t slice_start(slicing of, size_t slice) {
    return of.items * slice / of.count;
}

/* Runs a task that cannot fail for each slice. */
static inline void threads_run_slices(task_fn *task, void *job, slicing over) {
    threads_run(task, job, over.count, over.count);
}

/* Starts a detached thread that leaves the program's signals to its own threads, except those of a
 * fault. Returns an errno value. */
int threads_start(void *(*run)(void *));

#endif
