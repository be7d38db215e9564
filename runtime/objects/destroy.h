/* Finds what objects own, runs UM_FINI, and frees. The caller holds a host access. */
#ifndef UM_OBJECTS_DESTROY_H
#define UM_OBJECTS_DESTROY_H

#include "objects/undo.h"
#include "walk/place.h"

/* How many destructions on this thread are running their hooks. A marked block that a hook's own
 * call meets is one that a destruction around it has claimed, and will free. */
extern _Thread_local unsigned hook_depth;

static inline bool type_needs_destroying(const um_type *type) {
    return type->flags & (UM_HAS_FOLLOWED | UM_HAS_FINI);
}

/* Frees one block and its attachment, and reads nothing. */
static inline void destroy_block_alone(const block *doomed) {
    attachment *attached = block_role_of(doomed) > ROLE_EXTENDED ? block_attachment(doomed) : NULL;
    block_delete(doomed, current_call->site);
    if (attached) attached->release(attached, current_call->site);
}

static inline um_status destroy_refuse_lost(const um_type *remains) {
    return fail(UM_ERROR_UNSUPPORTED,
                "the library that described %s has been unloaded; delete it before the dlclose or, "
                "if it has no UM_FINI, through a pointer of the same type",
                remains->name);
}

/* Runs UM_FINI on objects of `size` bytes each. Unless `finished` is UINT32_MAX, their construction
 * has failed after so many structs with that hook. */
void destroy_run_hooks(const um_type *type, const char *objects, size_t count, size_t size,
                       uint32_t finished, context given);

/* Destroys the block with this handle, and all that it owns. A failure frees nothing. Without
 * is_counted, the count is a guess about a block of bytes. */
um_status destroy_block(const um_type *type, const char *handle, size_t count, bool is_counted,
                        context given);

/* Destroys objects first to end - 1 in place, and what they own unless those before them do too. */
um_status destroy_in_place(const um_type *type, char *objects, size_t first, size_t end);

/* Undoes a construction that failed. Reorders the list. */
void destroy_unfinished(const um_type *type, const char *objects, size_t count, undo_list *undo);

#endif
