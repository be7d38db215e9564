/* um_construct and um_destruct. */
#include "base/settings.h"
#include "objects/construct.h"
#include "objects/destroy.h"
#include "walk/request.h"

static um_status refuse_in_kernel(const um_type *type) {
    if (!(type->flags & (UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI))) return UM_OK;
    return fail(UM_ERROR_UNSUPPORTED,
                "%s has UM_ALLOC or hooks, so a kernel cannot make it in place; use "
                "um_new and um_delete",
                type->name);
}

/* Opens a host access to one object. */
static um_status open_object(const um_type *type, const char *object) {
    int device = 0;
    TRY(backend_enter(&device));
    place where;
    TRY(request_open(object, type->name, &where));
    if (where.room >= type->size) return UM_OK;
    backend_end_host_access();
    return fail(UM_ERROR_LENGTH, "%s needs %zu bytes, but the pointer has room for only %zu",
                type->name, type->size, where.room);
}

static um_status begin(request *asked) {
    const um_type *type = asked->type;
    if (!type) return fail_no_memory();
    TRY(backend_in_kernel() ? refuse_in_kernel(type) : open_object(type, asked->made));
    construct_begin(type, asked->made, 1);
    return UM_OK;
}

/* The host access stays open over the caller's assignments, until um_impl_construct_finish. */
um_status um_impl_construct_begin(um_site site, const um_type *type, void *object) {
    return request_call("um_construct", site, begin, &(request){.type = type, .made = object});
}

static um_status finish(request *asked) {
    destination to = {.space = settings_get()->space};
    um_status status = backend_enter(&to.device);
    if (status == UM_OK) status = construct_in_place(to, asked->type, asked->made, 0, 1);
    backend_end_host_access();
    return status;
}

um_status um_impl_construct_finish(um_site site, const um_type *type, void *object) {
    if (backend_in_kernel()) return UM_OK;
    return request_call("um_construct", site, finish, &(request){.type = type, .made = object});
}

static um_status destruct(request *asked) {
    const um_type *type = asked->type;
    if (!type) return fail_no_memory();
    if (backend_in_kernel()) return refuse_in_kernel(type);
    if (!asked->made || backend_is_gone()) return UM_OK;
    TRY(open_object(type, asked->made));
    const um_status status = destroy_in_place(type, asked->made, 0, 1);
    backend_end_host_access();
    return status;
}

um_status um_impl_destruct(um_site site, const um_type *type, void *object) {
    return request_call("um_destruct", site, destruct, &(request){.type = type, .made = object});
}
