/* What um-watch or AddressSanitizer knows about the program's own heap. */
#ifndef UM_WALK_HEAP_H
#define UM_WALK_HEAP_H

#include "base/text.h"
#include "watch/watch.h"

/* Whether either is there. The rest is only for then. */
extern __attribute__((visibility("hidden"))) bool heap_is_known;

heap_block heap_find(const char *address);

/* Blocks that are made after this call have a later birth than it gives. */
uint32_t heap_tick(void);

/* Adds "calloc at load.c:52", and for a freed block ", then free at main.c:9". */
void heap_add_history(const heap_block *of, text *out);

enum {
    MADE_ALIGNED = 1 << 0,   /* by aligned_alloc or its kin */
    MADE_IN_LIBRARY = 1 << 1 /* a shared one, with no debug information */
};

/* Those flags for a live block. */
unsigned heap_making(const heap_block *of);

#endif
