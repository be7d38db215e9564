/* What a construction has made so far, so that a failure can undo that and nothing else. */
#ifndef UM_OBJECTS_UNDO_H
#define UM_OBJECTS_UNDO_H

#include "base/error.h"
#include "base/vector.h"

typedef enum undo_kind {
    UNDO_FINI,      /* a struct whose UM_FINI is due */
    UNDO_ALLOC,     /* a block for UM_ALLOC, whose slot is held until the construction ends */
    UNDO_HOOK_BLOCK /* a block, made by a call inside a hook */
} undo_kind;

typedef struct undo_step {
    char *at;
    union {
        const um_type *type; /* of a UNDO_FINI */
        char *slot;          /* that points to a UNDO_ALLOC */
    };
    undo_kind kind;
} undo_step;

typedef VECTOR(undo_step) undo_list;

/* That of the construction whose hook this thread is in, if any. */
extern _Thread_local undo_list *current_undo;

/* Every call that makes a block tells of it here. */
static inline um_status undo_note_block(char *start) {
    if (current_undo) VECTOR_PUSH(*current_undo, (undo_step){.at = start, .kind = UNDO_HOOK_BLOCK});
    return UM_OK;
}

#endif
