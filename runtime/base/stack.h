/* A spare stack for threads with a small one. The CUDA driver needs up to 30 KiB, and in a program
 * that nvcc built, thread-local storage takes up to 26 KiB of every thread's stack. */
#ifndef UM_BASE_STACK_H
#define UM_BASE_STACK_H

#include <stdbool.h>

/* Whether it lies in the frame of one of the thread's callers. */
bool is_on_own_stack(const void *address);

/* Makes the call on this thread; on a spare stack, if its own is short and one can be had. */
int with_ample_stack(int (*call)(void *arguments), void *arguments);

#endif
