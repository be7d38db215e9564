/* What a construction has made so far, so that a failure can undo that and nothing else. */
#ifndef UM_MEMORY_BIRTHS_H
#define UM_MEMORY_BIRTHS_H

#include "base/error.h"
#include "base/vector.h"

typedef enum birth_kind {
    BIRTH_FINISHED, /* a struct whose UM_FINI is due */
    BIRTH_ALLOC,    /* a block, for UM_ALLOC */
    BIRTH_BY_HOOK   /* a block, made by a call inside a hook */
} birth_kind;

typedef struct birth {
    char *at;
    union {
        const um_type *type; /* of a BIRTH_FINISHED */
        char *slot;          /* that points to a BIRTH_ALLOC */
    };
    birth_kind kind;
} birth;

typedef VECTOR(birth) birth_list;

/* Those of the construction whose hook this thread is in, if any. */
extern _Thread_local birth_list *current_births;

/* Every call that makes a block tells of it here. */
static inline um_status births_note(char *start) {
    if (current_births) VECTOR_PUSH(*current_births, (birth){.at = start, .kind = BIRTH_BY_HOOK});
    return UM_OK;
}

#endif
