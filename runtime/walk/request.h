/* The options and the root of a call that walks. */
#ifndef UM_WALK_REQUEST_H
#define UM_WALK_REQUEST_H

#include "backend/backend.h"
#include "walk/walk.h"

enum {
    TAKES_COUNT = 1 << 0,
    TAKES_CONTEXT = 1 << 1,
    TAKES_STREAM = 1 << 2,
    TAKES_PART = 1 << 3,
    TAKES_TIMEOUT = 1 << 4,
    TAKES_MAX_SPARE = 1 << 5,
    TAKES_DENSE = 1 << 6,
    TAKES_ALLOCATE = 1 << 7,
    TAKES_RELEASE = 1 << 8,
    TAKES_BLOCK_SIZE = 1 << 9
};

/* A program that was built before an option existed passes a shorter struct. */
static inline unsigned options_given(const um_options *options) {
    const bool has_dense = options->size > offsetof(um_options, dense);
    const bool has_hooks = options->size > offsetof(um_options, release);
    const bool has_block_size = options->size > offsetof(um_options, block_size);
    return (options->count != UM_NO_COUNT_) * TAKES_COUNT |
           ((uintptr_t)options->context != UM_NO_ADDRESS_) * TAKES_CONTEXT |
           ((uintptr_t)options->stream != UM_NO_ADDRESS_) * TAKES_STREAM |
           ((uintptr_t)options->part != UM_NO_ADDRESS_) * TAKES_PART |
           (options->timeout_ms != UM_NO_NUMBER_) * TAKES_TIMEOUT |
           (options->max_spare != UM_NO_COUNT_) * TAKES_MAX_SPARE |
           (has_dense && options->dense != UM_NO_NUMBER_) * TAKES_DENSE |
           (has_hooks && options->allocate) * TAKES_ALLOCATE |
           (has_hooks && options->release) * TAKES_RELEASE |
           (has_block_size && options->block_size) * TAKES_BLOCK_SIZE;
}

extern const um_options no_options;

static inline const um_options *options_or_none(const um_options *options) {
    return options ? options : &no_options;
}

um_status options_refuse(unsigned unwanted);

/* Starts a call's work: refuses options that it does not take, and gives the current device. */
static inline um_status request_enter(const um_options *options, unsigned taken, int *device) {
    const unsigned unwanted = options_given(options) & ~taken;
    return unwanted ? options_refuse(unwanted) : backend_enter(device);
}

/* The arguments of a call on a root. A verb that has more keeps them in a struct that starts so. */
typedef struct request {
    const um_type *type;
    const void *root;
    const um_options *options;
    char *made; /* what it gives back */
} request;

/* Does a verb's work where there is stack enough for a walk; the second as a public call of its
 * own. */
um_status request_run(um_status (*work)(request *asked), request *asked);
um_status request_call(const char *name, um_site site, um_status (*work)(request *asked),
                       request *asked);

/* The program may have waited for a kernel by itself, and hold the address of a block that um has
 * yet to hear of. If so, this waits too. */
um_status request_catch_up(const void *address);

/* The id of the root's type, if this thread's last um_mirror has refused its graph and no launch
 * has passed since; otherwise 0. */
extern _Thread_local uint64_t refused_mirror_id;

/* NULL without the option. */
static inline backend_stream *options_stream(const um_options *options) {
    return options_given(options) & TAKES_STREAM ? options->stream : NULL;
}

/* The call's .count; or else the root's whole um block; or else 1. */
size_t request_count(const um_options *options, const um_type *type, const void *root);

/* The call's .context; or else that which a clone remembers; or else the thread's. */
context request_context(const um_options *options, const void *root);

/* Fails for a NULL root, and for a NULL type, which is how um_impl_pointer_to fails. */
um_status request_require_root(const um_type *type, const void *root);

/* Finds the live block whose handle the user gave: its start, or the root of a clone or mirror.
 * Otherwise says what the address is. */
um_status request_find_handle(const void *address, place *found);
um_status request_refuse_handle(const void *address, const place *found);

/* For calls that act on a whole block: fails for a .count that is not the block's. */
um_status request_require_whole(const um_options *options, const place *where, const void *handle);

/* Opens a host access to memory that the user gave, and fails if the host cannot use it. It waits
 * only if a kernel could. `what` names it in a message. */
um_status request_open(const void *address, const char *what, place *found);

/* A mirror whose pull is running this hook. */
um_status request_refuse_own_hook(const place *where);

#endif
