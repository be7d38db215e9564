/* um_mirror and um_push. */
#include "mirror/mirror.h"

/* An annex has room to grow into, and is replaced once it is mostly waste. */
enum { HEADROOM_SHARE = 4, WASTE_FACTOR = 4 };

static um_status lay_out_first(mirror *of, plan *fresh, image_map *map) {
    TRY(plan_lay_out(fresh, &(layout_rules){.is_dense = true, .bulk_align = WINDOW_SIZE}));
    TRY(mirror_allocate(of, 0, fresh->size, fresh->align, map->at));
    map->count = 1;
    of->record.root = map->at->memory + plan_root_offset(fresh);
    return UM_OK;
}

static um_status lay_out_again(mirror *of, plan *fresh, image_map *map) {
    const extent home = of->map.at[0];
    const uintptr_t address = (uintptr_t)home.memory;
    TRY(plan_lay_out(fresh, &(layout_rules){.is_dense = true,
                                            .bulk_align = WINDOW_SIZE,
                                            .home_size = home.size,
                                            .home_align = address & -address,
                                            .root_offset = plan_root_offset(of->plan)}));
    map->at[map->count++] = home;
    const size_t offset = (home.size + WINDOW_SIZE - 1) / WINDOW_SIZE * WINDOW_SIZE;
    if (fresh->size <= offset) return UM_OK;

    const size_t size = fresh->size - offset;
    map->at[1] = of->map.at[of->map.count - 1];
    const extent *old = &map->at[1];
    if (old->offset != offset || old->size < size || old->size / WASTE_FACTOR > size ||
        (uintptr_t)old->memory % fresh->align != 0)
        TRY(mirror_allocate(of, offset, size + size / HEADROOM_SHARE, fresh->align, &map->at[1]));
    map->count = 2;
    return UM_OK;
}

static um_status push_new_shape(session *call, plan *fresh) {
    mirror *of = call->mirror;
    image_map map = {0};
    um_status status = VECTOR_RESERVE(map, 2);
    if (status == UM_OK) status = (of->plan ? lay_out_again : lay_out_first)(of, fresh, &map);
    if (status != UM_OK) {
        VECTOR_RELEASE(map);
        plan_destroy(fresh);
        return status;
    }
    session_select(call, fresh);
    return session_adopt(call, fresh, &map);
}

static um_status push(session *call) {
    mirror *of = call->mirror;
    if (call->has_part) TRY(mirror_require_whole(of));
    plan *fresh = NULL;
    TRY(session_survey(call, &fresh));
    if (fresh) {
        TRY((call->has_part ? session_graft : push_new_shape)(call, fresh));
    } else {
        TRY(session_select(call, of->plan));
        TRY(transfer_upload(&call->route, of->plan));
    }
    of->is_torn = false;
    return UM_OK;
}

um_status um_impl_push(um_site site, const void *handle, const um_options *options) {
    return mirror_call("um_push", site, handle, options, push, NULL);
}

void *um_impl_mirror(um_site site, const um_type *type, const void *root,
                     const um_options *options) {
    api_call call;
    call_begin(&call, "um_mirror", site);
    char *made = NULL;
    mirror_create(type, root, options, push, &made);
    call_end(&call);
    return made;
}
