/* Memory as nvcc_addresses.c sees it: which places may hold the addresses of which, and the
 * warnings for an address of the GPU's own that meets the host's memory. */
#ifndef UMGEN_READ_NVCC_PLACES_H
#define UMGEN_READ_NVCC_PLACES_H

#include "read/nvcc_traps.h"

enum { ANYWHERE = -1 }; /* as an offset */

typedef struct place place;

/* Where a pointer may lead; or, for a struct, where it may lie. */
typedef LIST(place *) place_list;

typedef struct object {
    const char *name;     /* NULL unless it is the GPU's own */
    CXCursor declaration; /* of a function, or a variable that lasts */
    long long size;
    bool is_private; /* a static of a KERNELS file, whose address the host cannot come by */
    bool is_handed_out;
    place_list places;
} object;

struct place {
    object *in;
    long long offset;
    place_list held;
    size_t mark;
};

typedef struct analysis {
    const source *from;
    table *definitions; /* by name */
    table *objects, *frames, *called, *warned;
    const table *handed_out; /* the names of the objects; NULL while they are being sought */
    place_list outside;      /* the start of each object that is_handed_out */
    place_list shared;       /* one place, for all that a launch is given */
    reference_list references;
    table *referred;
    size_t frame_count, mark, pass;
    bool has_changed, is_settled;
} analysis;

/* One call of a function; or the initial value of a variable that lasts. */
typedef struct frame {
    analysis *all;
    CXCursor function, call;
    const struct frame *caller;
    size_t pass;
    place_list result;
} frame;

/* libclang gives a parameter the type that it was declared with, as an array or a function. */
static inline bool is_pointer(CXType type) {
    return type_category(type) >= CATEGORY_POINTER && type_category(type) <= CATEGORY_ARRAY;
}

static inline bool is_integer(CXType type, long long size) {
    return type_category(type) == CATEGORY_INTEGER && clang_Type_getSizeOf(type) == size;
}

static inline long long offset_of(CXCursor field) {
    return clang_Cursor_getOffsetOfField(field) / 8;
}

place_list place_in(object *in, long long offset);

/* Tells whether any was new. */
bool places_add(analysis *all, place_list *to, place_list more);

place_list places_of_either(analysis *all, place_list a, place_list b);
place_list places_moved(analysis *all, place_list from, long long bytes);
bool places_have_shared(const analysis *all, place_list places);
const object *places_first_own(place_list places);
void frame_warn(const frame *in, CXCursor at, const char *message);
void frame_warn_of_address(const frame *in, CXCursor at, const char *deed, const object *own);

/* Where both may lead into one object, it may stand in for the graph's: an order exists only within
 * an object, and `at != end` walks an array. */
void places_compare(const frame *in, CXCursor at, place_list one, place_list other, bool is_order);

/* Notes that the host may come by these objects. */
void places_hand_out(analysis *all, place_list places);

place_list places_held_by(analysis *all, const object *in);

/* A number of any type may hold an address. Unless it is an integer of that width, it counts only
 * where the two surely overlap; a byte, also where a cast has made bytes of something else. */
place_list places_load(analysis *all, place_list from, CXType type);

/* `at` is null for an initial value. */
void places_store(frame *in, CXCursor at, place_list to, place_list value);

/* For bytes of any type: all that `from` holds may end anywhere in `to`. */
void places_copy_all(frame *in, CXCursor at, place_list to, place_list from);

void places_copy(frame *in, CXCursor at, place_list to, place_list from, CXType type);
void places_assign(frame *in, CXCursor at, place_list to, place_list value, CXType type);

#endif
