/* A back end for testing the allocator alone. Its memory is closed to the host, so any touch
 * crashes, and each test says when the device is busy, short of memory, capturing or reset. */
#ifndef UM_MEMORY_SCRIPTED_BACKEND_H
#define UM_MEMORY_SCRIPTED_BACKEND_H

#include "memory/memory.h"

typedef struct script {
    size_t capacity;    /* the most bytes that may be allocated at once; 0 for no limit */
    bool is_capturing;  /* fences and frees are refused */
    bool is_old;        /* a fence passes only with a wait */
    bool is_broken;     /* allocations and waits fail with UM_ERROR_DEVICE */
    bool is_gone;       /* any call of the driver aborts */
    bool is_in_kernel;  /* so waits return at once */
    bool has_tool;      /* for GPU memory */
    bool knows_foreign; /* backend_identify finds device memory everywhere */
    int mallocs_left;   /* the allocator's nth malloc or calloc from now fails; 0 for none */
    bool keeps_failing; /* and all after it */

    _Atomic bool is_busy; /* no fence passes until a wait */
    _Atomic size_t bytes, allocations, frees, fences, waits, events;
    _Atomic size_t tool_heaps, tool_regions, tool_bytes;
} script;

extern script card;

/* Frees all memory behind the allocator's back. The next allocations get the same addresses. */
void card_reset(void);

/* What the allocation that holds the address starts with; NULL if there is none. */
const char *card_allocation_of(const void *address);

#endif
