/* What lies at an address. */
#ifndef UM_WALK_PLACE_H
#define UM_WALK_PLACE_H

#include "base/text.h"
#include "walk/context.h"
#include "walk/heap.h"
#include "walk/roles.h"
#include "walk/rooms.h"
#include "walk/visited.h"

/* Host memory seldom has a known end. A long range is at least held to ending in mapped memory. */
enum { LONG_RANGE = 1 << 16 };

#define ROOM_OF_KERNELS (SIZE_MAX - 1)

/* The head of a clone's or mirror's attachment. */
typedef struct copy_record {
    attachment head;
    char *root; /* what the user holds; ranges that it touches may lie before it */
    context context;
    rooms rooms;           /* of a clone */
    struct keeper *keeper; /* of what kernels make and delete in a mirror */
    /* The &current_call of the thread that is destroying what its kernels have deleted. */
    _Atomic(const void *) settler;
    bool reaches_host; /* a mirror has UM_DEVICE pointers, which may lead out of device memory */
    /* Of a mirror: the bytes from a device address to the end of its range; or
     * ROOM_OF_KERNELS where kernels make blocks, and the host knows of none. */
    size_t (*find_room)(const struct copy_record *record, const char *address);
} copy_record;

typedef enum place_kind {
    PLACE_UM,      /* a live block */
    PLACE_DEAD,    /* um's memory or known heap, but no live block */
    PLACE_CUDA,    /* the user's own CUDA memory */
    PLACE_HOST,    /* other memory that is mapped */
    PLACE_UNMAPPED /* nothing at all */
} place_kind;

typedef struct place {
    place_kind kind;
    size_t room; /* from the address to the end of its block or range; SIZE_MAX if unknown */
    block block; /* for PLACE_CUDA, only space and device */
    block_state state;
    const copy_record *copy; /* if the live block is a clone or mirror */
    heap_block heap;         /* unless it is PLACE_UM */
} place;

/* Completes a place whose block has an attachment. */
void place_in_copy(const char *address, place *found);

/* False for memory that is not um's, which is then taken to be PLACE_HOST. */
static inline bool place_in_um(const char *address, place *found) {
    found->state = block_find(address, &found->block);
    found->copy = NULL;
    if (found->state != BLOCK_LIVE) {
        const bool is_foreign = found->state == BLOCK_FOREIGN;
        found->kind = is_foreign ? PLACE_HOST : PLACE_DEAD;
        found->room = is_foreign ? SIZE_MAX : 0;
        found->heap.state = HEAP_UNKNOWN;
        return !is_foreign;
    }
    const size_t offset = (size_t)(address - found->block.start);
    found->kind = PLACE_UM;
    found->room = offset < found->block.size ? found->block.size - offset : 0;
    if (block_role_of(&found->block) > ROLE_EXTENDED) place_in_copy(address, found);
    return true;
}

/* Asks the driver, and a tool that knows the heap, about memory that is not um's, after
 * place_in_um. */
um_status place_identify(const char *address, place *found);

/* Asks only that tool, for a PLACE_HOST. */
void place_in_heap(const char *address, place *found);

/* As place_identify, and asks the system whether host memory is mapped. That is slow, so with
 * `known`, one address of host memory vouches for the 2 MiB around it. */
um_status place_ask(visited *known, const char *address, place *found);

/* What place_ask takes for host memory unasked: the C library's main heap; and what `known` vouches
 * for around an address, which may be nothing. */
span place_heap(void);
span place_vouched(const visited *known, const char *address);

bool place_is_in_main_heap(const char *address);

static inline um_status place_of(visited *known, const char *address, place *found) {
    return place_in_um(address, found) ? UM_OK : place_ask(known, address, found);
}

static inline bool place_is_closed_to_host(const place *where) {
    return (where->kind == PLACE_UM || where->kind == PLACE_CUDA) &&
           where->block.space == UM_SPACE_DEVICE;
}

/* Whether it is mapped, and neither um's nor CUDA's. */
static inline bool place_is_plain(const place *where) {
    return where->kind == PLACE_HOST ||
           (where->kind == PLACE_DEAD && where->state == BLOCK_FOREIGN);
}

static inline bool place_is_readable(const place *where) {
    return where->kind != PLACE_DEAD && where->kind != PLACE_UNMAPPED &&
           !place_is_closed_to_host(where);
}

/* Whether address is what the user was given for a live block: its start, or a copy's root. */
static inline bool place_is_handle(const place *where, const char *address) {
    return where->kind == PLACE_UM &&
           address == (where->copy ? where->copy->root : where->block.start);
}

/* How many objects of this type a root at the place stands for, without .count. */
size_t place_count(const place *where, const char *address, const um_type *type);

/* "a block of 8 float, allocated at main.c:10 and deleted at main.c:14", "host memory". */
void place_describe(const place *where, text *out);

#endif
