/* What a range leads to on one side, by the meaning of graph.h's words. It uses nothing of um. */
#ifndef SEQUENCES_SURVEY_H
#define SEQUENCES_SURVEY_H

#include "graph.h"
#include "sides.h"
#include "trial.h"

typedef enum role { DATA, HOST_ONLY, CONTROL, FOLLOWED, VIEW, VIEW_OF } role;
typedef enum measure { ONE, BY_SIBLING, BY_UP, BY_CONTEXT } measure;

typedef struct place {
    size_t offset, size; /* in the struct; a size of 0 for none */
} place;

typedef struct field {
    const char *name;
    place at;
    role role;
    int arm; /* live only where Node.holds is this; 0 for always */
    kind target;
    measure measure;
    place length, room;
    int first; /* the index of the first element, unless it is the field at first_at */
    place first_at;
    place partner; /* joins a pointer and the UM_VIEW_OF it, both ways */
} field;

typedef struct type {
    const char *name;
    size_t size, align;
    const field *fields;
    size_t field_count;
} type;

extern const type types[];

/* Elements in a row: `count` are live, out of `room`. */
typedef struct range {
    uintptr_t start;
    kind kind;
    size_t count, room;
    size_t depth;     /* what UM_UP gives to a Layer in it */
    size_t from;      /* in a survey, the value that leads to it */
    uintptr_t device; /* once it is known */
    bool is_array;    /* its pointer has a length */
    bool was_asked;   /* for its device address */
    bool is_optional; /* a pull need not write it */
} range;

/* A live field of the element at `owner`. */
typedef struct value {
    const field *field;
    uintptr_t owner, address;
    uint64_t bits;         /* of a pointer: where its first element is */
    uint64_t lead;         /* from the pointer to that, in bytes */
    size_t holder, target; /* ranges; no target is 0 */
} value;

enum { MAX_RANGES = 4096, MAX_VALUES = 32768 };

typedef struct ranges {
    size_t count;
    range at[MAX_RANGES];
} ranges;

#define EACH(item, list)                                                                           \
    for (__typeof__(*(list)->at) *(item) = (list)->at; (item) < (list)->at + (list)->count;        \
         (item)++)

typedef struct survey {
    ranges ranges; /* the start, then one for each followed pointer that is not NULL */
    struct {
        size_t count;
        value at[MAX_VALUES];
    } values;
    bool is_broken; /* by a wild length, or by two depths for one Layer */
} survey;

/* The context that measures each side. */
extern Settings settings[SIDE_COUNT];

void survey_take(survey *found, side of, range start);

/* The lead of a pointer that is not NULL. */
uint64_t lead_of(side of, uintptr_t owner, const field *member);

/* What a followed pointer leads to, from an element of `holder`. */
range target_of(side of, const value *pointer, const range *holder);

bool is_live_field(side of, uintptr_t owner, const field *member);
bool is_pointer(const value *v);

/* Whether both surveys have the same pointers, with the same lengths. */
bool same_shape(const survey *one, const survey *other);

/* Whether the survey has this pointer of `own`, with the same lengths. */
bool has_link(const survey *in, const survey *own, const value *link);

uintptr_t live_end(const range *r);
uintptr_t room_end(const range *r);
bool rooms_overlap(const range *one, const range *other);

/* Whether `inner`, with its room, is a run of the elements that `outer` has room for. */
bool fits_in(const range *inner, const range *outer);

/* The first range that is live at the address, that r fits in, or whose room overlaps r's. */
const range *live_at(const ranges *list, uintptr_t address);
const range *room_for(const ranges *list, const range *r);
const range *overlapping(const ranges *list, const range *r);

/* Whether all of r's live elements are live in the list. */
bool covers(const ranges *list, const range *r);

void ranges_add(ranges *list, range r);

#endif
