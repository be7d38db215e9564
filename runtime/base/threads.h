/* The pool of worker threads. */
#ifndef UM_BASE_THREADS_H
#define UM_BASE_THREADS_H

#include <um/um.h>

typedef um_status task_fn(void *job, size_t task);

/* Runs tasks 0 to count - 1, started in order, on at most `width` threads of which the caller's is
 * one. So it finishes even if no worker can start or all are busy, and one task wakes nobody. The
 * first failure stops further tasks, and becomes that of the caller's current call. */
um_status threads_run(task_fn *task, void *job, size_t count, size_t width);

/* Starts a detached thread that leaves the program's signals to its own threads, except those of a
 * fault. Returns an errno value. */
int threads_start(void *(*run)(void *));

#endif
