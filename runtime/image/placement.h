/* What the steps of a layout share: its rules, and how much room a segment takes where. */
#ifndef UM_IMAGE_PLACEMENT_H
#define UM_IMAGE_PLACEMENT_H

#include "image/revision.h"

typedef struct layout_rules {
    /* A UM_IS_SINGLE struct needs no gap, since no view or pointer to an array can lie past it. */
    bool nodes_touch;
    bool is_dense;     /* small ranges lose the alignment that their type does not ask for */
    bool is_pinned;    /* the program holds addresses, so no range moves to join a neighbour */
    bool is_part;      /* and none can */
    bool joins_pinned; /* see pinned.h */
    /* For so many bytes that no walk reads: where they begin, if they are at least that many. */
    size_t (*bulk_align)(size_t size);
} layout_rules;

/* Ranges that move together, and have no place yet. */
typedef VECTOR(segment) group_list;

/* Places ranges one after another. Their offsets count from `origin`. */
typedef struct lineup {
    size_t origin, size, align;
} lineup;

/* The caller sets the first three, and zeroes the rest. */
typedef struct placement {
    revision *change;
    space *space;
    layout_rules rules;

    /* What finds no gap goes into a new extent. Unless that is the first, its offsets count
     * from MAX_IMAGE_SIZE until its size is known. */
    lineup overflow;
    extent added; /* of size 0 if there is none */
    bool has_swept;

    bool has_tool;
    range_list points; /* the added views and empty ranges, by address */
    range_list reused; /* spans that added ranges take over from the old table */
    span root;         /* which pushes other ranges aside in a new table */
    uintptr_t root_shift;
    group_list groups;
    search by_host, by_offset;
} placement;

/* Until a layout ends, this marks an edge that is anchored or in a group. */
enum { EDGE_TAKEN = EDGE_INSIDE };

/* Without a gap, a pointer just past one segment would be a pointer to the next. A memory tool
 * needs room for an overrun by one element. */
static inline size_t tool_gap(size_t item_size) {
    return 32 + (item_size < 4096 ? item_size : 4096);
}

static inline size_t placement_gap(const placement *state, bool is_single, size_t item_size) {
    return state->has_tool ? tool_gap(item_size) : !(is_single && state->rules.nodes_touch);
}

static inline size_t placement_size(const placement *state, const segment *of) {
    const size_t last = state->has_tool ? state->change->ranges.at[of->end - 1].edge : 0;
    const size_t item_size =
        state->has_tool ? table_edge(state->change->next, last)->type->element->size : 0;
    return of->reach + placement_gap(state, of->is_single, item_size);
}

/* A range may be more aligned than its type says, for vector loads or for views into it. So it
 * keeps the low bits of its address: the more of them, the larger an array is. */
static inline size_t placement_modulus(const placement *state, const segment *of) {
    size_t modulus = of->is_node || of->size < 64 ? 16 : of->size < 4096 ? 64 : 256;
    if (of->is_node && state->rules.is_dense) modulus = 1;
    return modulus > of->align ? modulus : of->align;
}

/* Whether a gap that was found earlier is still free. */
bool placement_is_free(placement *state, size_t offset, size_t size);

/* Rows that all start at multiples of 16 bytes meet in the same cache banks, which costs a kernel
 * with a thread for each row a third of its time. So in a dense image, a row keeps only the
 * alignment that its size is a multiple of, and one that vector loads cannot cover starts as far
 * off such a multiple as it is long. */
__attribute__((always_inline)) static inline size_t placement_take(placement *state, lineup *after,
                                                                   const segment *of, size_t size) {
    size_t modulus = placement_modulus(state, of);
    size_t remainder = of->start - of->skew;
    if (state->rules.is_dense && !of->is_node && !of->has_root && of->size < 4096 &&
        of->size == of->reach && of->end - of->first == 1) {
        const size_t divisor = of->size & -of->size;
        if (divisor < 16) remainder = of->size;
        if (divisor < modulus) modulus = divisor < 16 ? 16 : divisor;
    }
    for (size_t offset = 0;
         state->space->filled_bins && space_take(state->space, size, modulus, remainder, &offset);)
        if (state->has_swept || placement_is_free(state, offset, size)) return offset;
    if (modulus > after->align) after->align = modulus;
    const size_t offset = after->size + ((remainder - after->size) & (modulus - 1));
    after->size = offset + size < MAX_IMAGE_SIZE ? offset + size : MAX_IMAGE_SIZE;
    return after->origin + offset % MAX_IMAGE_SIZE;
}

/* Gives the members of a segment their offsets, and EDGE_TAKEN. */
void placement_settle(const placement *state, const segment *of, size_t offset);

/* Leaves a segment to be placed afresh. */
um_status placement_defer(placement *state, const segment *of);

void placement_release(placement *done);

#endif
