/* What UM_CONTEXT gives to annotations. */
#ifndef UM_WALK_CONTEXT_H
#define UM_WALK_CONTEXT_H

#include <um/um.h>

typedef struct context {
    const void *address; /* NULL for none */
    uint64_t id;         /* of its type; 0 if that is not known */
    bool is_given;       /* with the call, so that it overrides what a clone remembers */
} context;

/* From um_set_context. */
extern _Thread_local context thread_context;

/* The call's own .context if it has one, and otherwise `usual`. options may be NULL. */
static inline context context_of(const um_options *options, context usual) {
    if (!options || (uintptr_t)options->context == UM_NO_ADDRESS_) return usual;
    return (context){.address = options->context, .is_given = true};
}

/* A fault if the context is known to be deleted, or of another type than the one with this id. */
um_fault context_fault(const context *given, uint64_t id);

#endif
