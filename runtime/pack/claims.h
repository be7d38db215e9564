/* A walk that records what each byte of the structured parts is, and refuses a byte that is two
 * things. So no number can be written over a pointer, nor a pointer be read as another kind. */
#ifndef UM_PACK_CLAIMS_H
#define UM_PACK_CLAIMS_H

#include "graph/walk.h"
#include "pack/outline.h"

/* The bits of a byte's tag. */
enum {
    TAG_DATA = 1 << 0,
    TAG_POINTER = 1 << 1,  /* the first byte of a pointer into the graph */
    TAG_FUNCTION = 1 << 2, /* the first of a function pointer */
    TAG_REST = 1 << 3,     /* their other bytes */
    TAG_HOST = 1 << 4,     /* of a UM_HOST or UM_DEVICE field */
    TAG_PATCHED = 1 << 5,  /* the first byte that a patch wrote */
    /* Within one element, where links win over the data arms of unions. */
    TAG_OWN_DATA = 1 << 6,
    TAG_OWN_LINK = 1 << 7
};

/* The caller fills in the fields from tags to placed, and begins and ends the walk. */
typedef struct claims {
    walker walk;
    uint64_t *tags; /* a byte for each position, eight to a word */
    size_t size;    /* how many positions; both arrays are a word longer */
    /* With `placed`, an earlier walk of the same graph, the data is copied here. Otherwise the
     * graph lies here, and addresses are positions. */
    char *bytes;
    const graph *placed;

    scan_fn *take_link;
    size_t depth, owner; /* of structs within an element, and the edge that leads to it */
    size_t own_first, own_end;
} claims;

/* Zeroed tags; release them with free. */
um_status claims_allocate(claims *state, size_t size);

/* Makes the walk claim all that it scans. */
void claims_attach(claims *state);

static inline unsigned char *claims_tag(const claims *state, size_t position) {
    return (unsigned char *)state->tags + position;
}

/* After the walk, for each structured segment of a graph whose edges have their positions: claims
 * the live ranges that no scan looks into; and then spare room, where another range may meet it. */
um_status claims_add_plain(claims *state, const graph *in, const range_list *ranges,
                           const segment *of);
um_status claims_add_spare(claims *state, const graph *in, const range_list *ranges,
                           const segment *of);

/* Zeroes the copied bytes that a link has won. */
void claims_keep_data(claims *state);

/* The first position that is not zero and has no claim, or that is patched and is no pointer; or
 * SIZE_MAX. */
size_t claims_find_stray(const claims *state);

#endif
