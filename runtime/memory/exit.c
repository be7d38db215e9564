/* A last look at the blocks, while they can still be read. */
#include <pthread.h>
#include <stdlib.h>

#include "memory/memory.h"

static void (*exit_handler)(void);

void memory_before_exit(void (*last_look)(void)) {
    exit_handler = last_look;
}

/* The back end has its own exit handlers by now, so this one runs before them. */
static void watch_exit(void) {
    if (exit_handler) atexit(exit_handler);
}

void memory_watch_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_exit);
}
