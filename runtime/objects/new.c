/* um_new, um_new_array and um_strdup. */
#include "objects/new.h"

#include "base/settings.h"
#include "graph/request.h"
#include "memory/births.h"
#include "objects/device.h"

/* Designators run before a trailing array is measured, so its first elements get room in advance.
 */
enum { TAIL_ADVANCE = 4096 };

static um_status refuse_space(um_space space, const um_type *type) {
    if (space == UM_SPACE_MANAGED)
        return fail(UM_ERROR_UNSUPPORTED, "this um was built with UM_MANAGED=OFF, and has no "
                                          "managed memory; use UM_SPACE_PINNED, or a mirror");
    if (space != UM_SPACE_DEVICE)
        return fail(UM_ERROR_ARGUMENT, "%d is not a um_space", (int)space);
    return fail(UM_ERROR_ARGUMENT,
                "%s has followed pointers or hooks, which need the host, and UM_SPACE_DEVICE is "
                "closed to it; use um_mirror",
                type->name);
}

static inline um_status choose_destination(um_space space, const um_type *type, destination *to) {
    TRY(backend_enter(&to->device));
    to->space = space == UM_SPACE_DEFAULT ? settings_get()->space : space;
    if (to->space == UM_SPACE_PINNED || (to->space == UM_SPACE_MANAGED && UM_MANAGED)) return UM_OK;
    if (to->space == UM_SPACE_DEVICE &&
        !(type->flags & (UM_HAS_FOLLOWED | UM_HAS_INIT | UM_HAS_FINI)))
        return UM_OK;
    return refuse_space(to->space, type);
}

static um_status allocate_one(destination to, const um_type *type, block *made) {
    if (to.space == UM_SPACE_DEVICE) to.space = UM_SPACE_PINNED;
    const bool has_tail = type->flags & UM_HAS_LINKS && type_has_tail(type);
    TRY(has_tail ? objects_allocate_extended(to, type, type->size + TAIL_ADVANCE, made)
                 : objects_allocate(to, type, 1, made));
    construct_begin(type, made->start, 1);
    if (has_tail) construct_begin_advance(type, made);
    return UM_OK;
}

/* The host access stays open over the caller's assignments, until um_impl_new_finish. */
static um_status begin_one(um_space space, const um_type *type, char **object) {
    if (!type) return fail_no_memory();
    destination to = {0};
    TRY(choose_destination(space, type, &to));
    TRY(backend_begin_host_access(WAIT_FOR_NOTHING));
    block made;
    const um_status status = allocate_one(to, type, &made);
    if (status != UM_OK) {
        backend_end_host_access();
        return status;
    }
    *object = made.start;
    return UM_OK;
}

/* Objects with zero and defaults, if that needs no wait, no new memory and no way to fail; or else
 * NULL. Most are made here, and setting up a call would cost as much again. */
__attribute__((always_inline)) static inline char *
begin_quickly(um_site site, um_space space, const um_type *type, size_t count) {
    if ((unsigned)space >= UM_SPACE_DEVICE) return NULL;
    const int device = backend_enter_quickly(WAIT_FOR_NOTHING);
    if (device < 0) return NULL;
    if (space == UM_SPACE_DEFAULT) space = settings_get()->space;
    char *objects = block_allocate_quickly(site, type, count * type->size, space, device);
    if (objects) construct_begin(type, objects, count);
    return objects;
}

__attribute__((noinline)) static void *begin_slowly(um_site site, um_space space,
                                                    const um_type *type) {
    api_call call;
    call_begin(&call, "um_new", site);
    char *object = NULL;
    begin_one(space, type, &object);
    call_end(&call);
    return object;
}

void *um_impl_new_begin(um_site site, um_space space, const um_type *type) {
    const bool has_fixed_size = type && !(type->flags & UM_HAS_LINKS && type_has_tail(type));
    char *object = has_fixed_size ? begin_quickly(site, space, type, 1) : NULL;
    return object ? object : begin_slowly(site, space, type);
}

__attribute__((noinline)) static void *finish_one(um_site site, um_space space, const um_type *type,
                                                  void *object) {
    api_call call;
    call_begin(&call, "um_new", site);
    block made = {0};
    block_find(object, &made);
    um_status status = construct_block((destination){made.space, made.device}, type, &made, 1);
    if (status == UM_OK && space == UM_SPACE_DEVICE) status = device_take_over(type, &made);
    backend_end_host_access();
    call_end(&call);
    return status == UM_OK ? made.start : NULL;
}

void *um_impl_new_finish(um_site site, um_space space, const um_type *type, void *object) {
    if (construct_has_more(type) || space == UM_SPACE_DEVICE || current_births)
        return finish_one(site, space, type, object);
    backend_end_host_access();
    return object;
}

static um_status fill_array(destination to, const um_type *type, size_t count, block *made) {
    TRY(objects_allocate(to, type, count, made));
    if (to.space != UM_SPACE_DEVICE) {
        construct_begin(type, made->start, count);
        return construct_block(to, type, made, count);
    }
    um_status status = device_construct(to.device, type, made->start, count);
    if (status == UM_OK) status = births_note(made->start);
    if (status != UM_OK) block_delete(made, current_call->site);
    return status;
}

um_status new_array(um_space space, const um_type *type, size_t count, char **made) {
    if (!type) return fail_no_memory();
    destination to = {0};
    TRY(choose_destination(space, type, &to));
    TRY(backend_begin_host_access(WAIT_FOR_NOTHING));
    block array;
    const um_status status = fill_array(to, type, count, &array);
    backend_end_host_access();
    if (status == UM_OK) *made = array.start;
    return status;
}

void *um_impl_new_array(um_site site, um_space space, const um_type *type, size_t count) {
    size_t size = 0;
    const bool is_simple = type && !construct_has_more(type) && !current_births &&
                           !__builtin_mul_overflow(count, type->size, &size);
    char *array = is_simple ? begin_quickly(site, space, type, count) : NULL;
    if (array) return array;
    api_call call;
    call_begin(&call, "um_new_array", site);
    new_array(space, type, count, &array);
    call_end(&call);
    return array;
}

static um_status copy_string(const char *string, const place *where, char **copy) {
    const size_t length = strnlen(string, where->room < PTRDIFF_MAX ? where->room : PTRDIFF_MAX);
    if (length == where->room)
        return fail(UM_ERROR_LENGTH, "the string does not end within its room of %zu bytes",
                    length);
    TRY(new_array(UM_SPACE_DEFAULT, UM_ROOT_TYPE_(*copy), length + 1, copy));
    memcpy(*copy, string, length);
    return UM_OK;
}

static um_status duplicate(const char *string, char **copy) {
    int device = 0;
    TRY(backend_enter(&device));
    place where;
    TRY(request_open(string, "string", &where));
    const um_status status = copy_string(string, &where, copy);
    backend_end_host_access();
    return status;
}

char *um_impl_strdup(um_site site, const char *text) {
    api_call call;
    call_begin(&call, "um_strdup", site);
    char *copy = NULL;
    duplicate(text, &copy);
    call_end(&call);
    return copy;
}
