/* What um keeps about a mirror, and the frame around every call on one. */
#ifndef UM_MIRROR_MIRROR_H
#define UM_MIRROR_MIRROR_H

#include <stdatomic.h>

#include "base/error.h"
#include "mirror/transfer.h"
#include "walk/place.h"

typedef struct mirror {
    copy_record record;
    const um_type *type;
    const char *host_root;
    int device;
    plan *plan; /* the host's graph as of the last push or pull, and where the device has it */
    /* The home block, which holds the root and so never moves; then annexes for what has outgrown
     * it. */
    image_map map;
    _Atomic(rooms *) rooms; /* of the plan; NULL until they are asked for */
    bool is_torn; /* a push of a new shape failed part way, so the plan is not the device's */
} mirror;

typedef struct session {
    mirror *mirror;
    context context;
    const char *part;
    bool has_part;
    route route;
    span few_parts[4];
    void *job; /* the caller's */
} session;

typedef um_status session_fn(session *call);

/* Runs a public call on the mirror with this handle: refuses bad options, waits as they say, and
 * holds a host access meanwhile. */
um_status mirror_call(const char *name, um_site site, const void *handle, const um_options *options,
                      session_fn *work, void *job);

/* The same within the current call, for a new mirror that has no plan until `fill` gives it one. */
um_status mirror_create(const um_type *type, const void *root, const um_options *options,
                        session_fn *fill, char **made);

/* A copy_record's find_room, and what must follow each change of the plan. */
um_status mirror_find_room(const copy_record *record, const char *address, size_t *room);
void mirror_forget_rooms(mirror *of);

/* Fails if the mirror is torn. */
um_status mirror_require_whole(const mirror *of);

/* Sets the route's parts: the whole image, or the call's .part and all that it leads to. */
um_status session_select(session *call, const plan *in);

/* Walks the host's graph anew. *changed is left NULL if it has the shape of the mirror's plan, and
 * is otherwise a plan with only its graph, for the caller to keep or destroy. */
um_status session_survey(session *call, plan **changed);

/* A block for `size` bytes of the image, from `offset` on. */
um_status mirror_allocate(mirror *of, size_t offset, size_t size, size_t align, extent *made);

/* Uploads by a new plan and map, and makes them the mirror's. Both are consumed even on failure,
 * and blocks that are then in neither map are deleted. */
um_status session_adopt(session *call, plan *fresh, image_map *map);

/* A push of .part, when the host's graph has changed shape. Consumes the plan. */
um_status session_graft(session *call, plan *fresh);

#endif
