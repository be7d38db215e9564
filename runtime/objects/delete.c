/* um_delete and um_count. */
#include "objects/delete.h"

#include "backend/host_access.h"
#include "nursery/twin.h"
#include "objects/bytes.h"
#include "objects/destroy.h"
#include "walk/request.h"

static um_status delete_graph(const um_type *type, const char *handle, size_t count,
                              bool is_counted, const um_options *options) {
    const context given = request_context(options, handle);
    TRY(backend_begin_host_access(WAIT_FOR_LAUNCHES));
    /* The wait may have settled a kernel's deletion of it. */
    um_status status = request_find_handle(handle, &(place){0});
    if (status == UM_OK) status = destroy_block(type, handle, count, is_counted, given);
    backend_end_host_access();
    return status;
}

/* The caller's description can stand in for one that is gone, but not for its hooks. */
static um_status delete_orphan(const um_type *pointee, const place *where, const char *handle,
                               const um_options *options) {
    const um_type *made_as = block_type(&where->block);
    if (!pointee || pointee->id != made_as->id || pointee->fingerprint != made_as->fingerprint)
        return destroy_refuse_lost(made_as);
    return delete_graph(pointee, handle, place_count(where, handle, NULL), true, options);
}

static um_status delete_handle(const um_type *pointee, const char *handle,
                               const um_options *options) {
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT, &device));
    place where;
    if (!place_in_um(handle, &where) || !place_is_handle(&where, handle)) {
        const um_status status = request_refuse_handle(handle, &where);
        /* Its memory went with the reset, but um's records of it are still here. */
        if (where.state == BLOCK_LOST && block_is_users(&where.block))
            destroy_block_alone(&where.block);
        return status;
    }
    TRY(request_refuse_own_hook(&where));
    const block_role role = block_role_of(&where.block);
    const unsigned lost_flags = role <= ROLE_CLONE ? block_lost_flags(&where.block) : 0;
    if (lost_flags & UM_HAS_FINI && role != ROLE_CLONE)
        return destroy_refuse_lost(block_type(&where.block));
    if (lost_flags & UM_HAS_FOLLOWED) return delete_orphan(pointee, &where, handle, options);
    const bool is_counted = options->count != UM_NO_COUNT_;
    const bool holds_numbers = role == ROLE_ARRAY && block_type(&where.block)->kind == UM_KIND_DATA;
    if (holds_numbers && pointee && (is_counted || pointee->flags & UM_HAS_FOLLOWED)) {
        const size_t count = is_counted ? options->count : where.room >= type_span(pointee, 1);
        return delete_graph(pointee, handle, count, is_counted, options);
    }
    if (is_counted) TRY(request_require_whole(options, &where, handle));
    if (role <= ROLE_CLONE && type_needs_destroying(block_type(&where.block)))
        return delete_graph(block_type(&where.block), handle, place_count(&where, handle, NULL),
                            true, options);
    if (hook_depth == 0 || !block_mark(&where.block, true)) destroy_block_alone(&where.block);
    return UM_OK;
}

typedef struct delete_request {
    request asked;
    unsigned depth; /* of the pointers between the root and the request's type */
} delete_request;

static um_status delete_unless_gone(request *asked) {
    const unsigned depth = ((const delete_request *)asked)->depth;
    const um_type *pointee = asked->type;
    for (unsigned i = 0; i < depth; i++) {
        pointee = pointee ? um_impl_pointer_to(pointee, false) : UM_ROOT_TYPE_((void **)NULL);
        if (!pointee) return fail_no_memory();
    }
    const um_status status = delete_handle(pointee, asked->root, asked->options);
    if (status != UM_OK && backend_is_gone()) fail_retract();
    return status;
}

um_status delete_as(const um_type *pointee, const void *object) {
    return request_run(delete_unless_gone,
                       &(delete_request){{pointee, object, &no_options, NULL}, 0}.asked);
}

__attribute__((noinline)) static um_status delete_slowly(um_site site, const um_type *pointee,
                                                         unsigned depth, const void *object,
                                                         const um_options *options) {
    if (backend_guest()) return twin_delete(site, pointee, depth, object, options != &no_options);
    if (!object || backend_is_gone()) return UM_OK;
    delete_request job = {{pointee, object, options, NULL}, depth};
    return request_call("um_delete", site, delete_unless_gone, &job.asked);
}

/* Whether a look at one struct's own fields shows that it leads nowhere. */
static bool is_leaf(const um_type *type, const block *object) {
    if (type->kind != UM_KIND_STRUCT || object->size != type->size || type->flags & UM_HAS_FINI)
        return false;
    for (const um_field *field = type->fields; field < type->fields + type->active_count; field++) {
        if (!(field->type->flags & UM_HAS_FOLLOWED)) continue;
        if (!type_is(field->type, KINDS_FOLLOWED) || scan_pointer(object->start + field->offset))
            return false;
    }
    return true;
}

/* Deletes a block that owns nothing, if that needs no wait and no way to fail. */
static inline bool delete_quickly(um_site site, const um_type *pointee, unsigned depth,
                                  const char *object) {
    block doomed;
    if (!block_find_start(object, ROLE_EXTENDED, &doomed)) return false;
    const block_origin *known = record_origin(doomed.record);
    const um_type *type = known->type;
    if ((depth > 0 ? type->kind == UM_KIND_DATA : is_seen_as(pointee, type)) || known->lost_flags)
        return false;
    const bool is_read = type_needs_destroying(type);
    /* Entering may bring a reset to light. */
    if (backend_enter_quickly(is_read ? WAIT_FOR_LAUNCHES : WAIT_FOR_NOTHING) < 0 ||
        run_is_lost(doomed.run))
        return false;
    if (is_read && !is_leaf(type, &doomed)) return false;
    block_delete(&doomed, site);
    return true;
}

um_status um_impl_delete_as(um_site site, const um_type *pointee, unsigned depth,
                            const void *object, const um_options *options) {
    if (options) return delete_slowly(site, pointee, depth, object, options);
    return delete_quickly(site, pointee, depth, object)
               ? UM_OK
               : delete_slowly(site, pointee, depth, object, &no_options);
}

um_status um_impl_delete_by(const um_caller *by, const void *object, const um_options *options) {
    return um_impl_delete_as(by->site, by->type, by->depth, object, options);
}

um_status um_impl_delete(um_site site, const void *object, const um_options *options) {
    return um_impl_delete_as(site, NULL, 0, object, options_given(options) ? options : NULL);
}

size_t um_impl_count(um_site site, const void *array) {
    if (!array) return 0;
    api_call call;
    call_begin(&call, "um_count", site);
    int device = 0;
    place where;
    const bool is_found = backend_enter(&device) == UM_OK && request_catch_up(array) == UM_OK &&
                          request_find_handle(array, &where) == UM_OK;
    const size_t count = is_found ? place_count(&where, array, NULL) : 0;
    call_end(&call);
    return count;
}
