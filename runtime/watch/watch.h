/* What libum asks of the library that um-watch preloads. */
#ifndef UM_WATCH_WATCH_H
#define UM_WATCH_WATCH_H

#include <stddef.h>
#include <stdint.h>

typedef enum heap_state {
    HEAP_UNKNOWN, /* the stack, a static, a mapping, or heap that nothing is known about */
    HEAP_LIVE,
    HEAP_FREED,
    HEAP_VACANT /* certainly heap, but in no block */
} heap_state;

/* A block of the malloc family or of operator new. All but the state is set if it is live or freed.
 */
typedef struct heap_block {
    heap_state state;
    uint16_t made_by, freed_by; /* um-watch's numbers for the calls */
    uint32_t birth;             /* the time of its making; 0 under AddressSanitizer */
    const char *start;
    size_t size;
} heap_block;

typedef struct watch_calls {
    /* The block that the address lies in. A live one is held back for longer once it is freed. */
    heap_block (*find)(const char *address);
    /* Writes "calloc at load.c:52". It reads debug information, so it is slow. */
    void (*describe)(uint16_t call, char *out, size_t size);
    /* Where that call returns to; or NULL. */
    const char *(*caller)(uint16_t call);
    /* Gives the time, and moves it on: blocks that are made from now on have a later birth. */
    uint32_t (*tick)(void);
} watch_calls;

/* The number changes with this file. */
__attribute__((visibility("default"))) const watch_calls *um_impl_watch_2(void);

#endif
