/* um_construct and um_destruct. */
#include "base/settings.h"
#include "objects/construct.h"
#include "objects/destroy.h"
#include "walk/request.h"

static um_status refuse_in_kernel(const um_type *type) {
    if (!(type->flags & (UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI))) return UM_OK;
    return fail(UM_ERROR_UNSUPPORTED,
                "%s has UM_ALLOC or hooks, which a kernel cannot run; do "
                "this on the host",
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

static um_status begin(const um_type *type, char *object) {
    if (!type) return fail_no_memory();
    TRY(backend_in_kernel() ? refuse_in_kernel(type) : open_object(type, object));
    construct_begin(type, object, 1);
    return UM_OK;
}

/* The host access stays open over the caller's assignments, until um_impl_construct_finish. */
um_status um_impl_construct_begin(um_site site, const um_type *type, void *object) {
    api_call call;
    call_begin(&call, "um_construct", site);
    begin(type, object);
    return call_end(&call);
}

um_status um_impl_construct_finish(um_site site, const um_type *type, void *object) {
    if (backend_in_kernel()) return UM_OK;
    api_call call;
    call_begin(&call, "um_construct", site);
    destination to = {.space = settings_get()->space};
    if (backend_enter(&to.device) == UM_OK) construct_in_place(to, type, object, 0, 1);
    backend_end_host_access();
    return call_end(&call);
}

static um_status destruct(const um_type *type, char *object) {
    if (!type) return fail_no_memory();
    if (backend_in_kernel()) return refuse_in_kernel(type);
    if (!object || backend_is_gone()) return UM_OK;
    TRY(open_object(type, object));
    const um_status status = destroy_in_place(type, object, 0, 1);
    backend_end_host_access();
    return status;
}

um_status um_impl_destruct(um_site site, const um_type *type, void *object) {
    api_call call;
    call_begin(&call, "um_destruct", site);
    destruct(type, object);
    return call_end(&call);
}
