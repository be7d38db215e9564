/* um_new, um_new_array and um_strdup. */
#include "objects/new.h"

#include "backend/host_access.h"
#include "base/settings.h"
#include "nursery/twin.h"
#include "objects/device.h"
#include "objects/draft.h"
#include "objects/undo.h"
#include "walk/request.h"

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

static inline bool has_tail(const um_type *type) {
    return type->flags & UM_HAS_LINKS && type_has_tail(type);
}

/* New memory can be closed to the host only if it is managed. But the user's code may touch any. */
static bool needs_host_access(um_space space, const um_type *type) {
    if (space == UM_SPACE_DEFAULT) space = settings_get()->space;
    return space == UM_SPACE_MANAGED ||
           type->flags & (UM_HAS_INIT | UM_HAS_FINI | UM_REACHES_INDIRECT);
}

static um_status begin_access(um_space space, const um_type *type) {
    return needs_host_access(space, type) ? backend_begin_host_access(WAIT_FOR_NOTHING)
                                          : backend_refuse_fault();
}

static inline void end_access(um_space space, const um_type *type) {
    if (backend_is_exclusive && needs_host_access(space, type)) backend_end_host_access();
}

/* Objects for the device space are built in pinned memory. */
static destination on_host(destination to) {
    return (destination){to.space == UM_SPACE_DEVICE ? UM_SPACE_PINNED : to.space, to.device};
}

static um_status allocate_one(destination to, const um_type *type, size_t advance, char **object) {
    block_request request = objects_request(on_host(to), type, element_size(type));
    request.is_lone = type_is_lone(type);
    if (advance > 0) {
        request.role = ROLE_EXTENDED;
        request.size = type->size + advance;
    }
    block made;
    TRY(block_allocate(&request, &made));
    memset(made.start, 0, made.size);
    if (type_has_defaults(type)) construct_set_defaults(type, made.start, 1);
    if (advance > 0) construct_advance_defaults(type, made.start, made.size);
    *object = made.start;
    return UM_OK;
}

typedef struct creation {
    request asked;
    um_space space;
    size_t count;
    const char *designators; /* as for um_impl_new_begin_indexed */
} creation;

static char *create(const char *name, um_site site, um_status (*work)(request *), creation job) {
    return request_call(name, site, work, &job.asked) == UM_OK ? job.asked.made : NULL;
}

static bool is_for_nursery(um_space space) {
    return space == UM_SPACE_DEFAULT && is_in_twin() && backend_guest();
}

static um_status make_room(destination to, const um_type *type, const char *designators,
                           char **object) {
    if (!has_tail(type)) return allocate_one(to, type, 0, object);
    if (designators && draft_is_needed(type, designators)) return draft_begin(type, object);
    /* Without an index, only an arrow can reach an element. */
    size_t offset = 0;
    const um_type *tail = designators ? NULL : type_fixed_tail(type, &offset);
    return allocate_one(to, type, tail ? element_size(tail->element) : TAIL_ADVANCE, object);
}

/* The host access stays open over the caller's assignments, until um_impl_new_finish. */
static um_status begin_one(request *asked) {
    const creation *job = (const creation *)asked;
    const um_type *type = asked->type;
    if (!type) return fail_no_memory();
    destination to = {0};
    TRY(choose_destination(job->space, type, &to));
    TRY(begin_access(job->space, type));
    const um_status status = make_room(to, type, job->designators, &asked->made);
    if (status != UM_OK) end_access(job->space, type);
    return status;
}

/* Objects with zero and defaults, if that needs no wait, no new memory and no way to fail; or else
 * NULL. Most are made here, and setting up a call would cost as much again. */
__attribute__((always_inline)) static inline char *
begin_quickly(um_site site, um_space space, const um_type *type, size_t count, bool is_lone) {
    if ((unsigned)space >= UM_SPACE_DEVICE) return NULL;
    const int device = backend_enter_quickly(WAIT_FOR_NOTHING);
    if (device < 0) return NULL;
    if (space == UM_SPACE_DEFAULT) space = settings_get()->space;
    char *objects = block_allocate_quickly(site, type, count * type->size, space, device, is_lone);
    if (objects) construct_begin(type, objects, count);
    return objects;
}

__attribute__((noinline)) static void *begin_slowly(um_site site, um_space space,
                                                    const um_type *type, const char *designators) {
    if (is_for_nursery(space))
        return twin_make(site, type, designators ? designators : "", UM_BEGIN_, NULL, 1);
    return create("um_new", site, begin_one, (creation){{.type = type}, space, 1, designators});
}

void *um_impl_new_begin_indexed(um_site site, um_space space, const um_type *type,
                                const char *designators) {
    const bool has_fixed_size = type && !has_tail(type);
    char *object = has_fixed_size ? begin_quickly(site, space, type, 1, type_is_lone(type)) : NULL;
    return object ? object : begin_slowly(site, space, type, designators);
}

void *um_impl_new_begin_by(const um_caller *by, um_space space, const char *designators) {
    return um_impl_new_begin_indexed(by->site, space, type_of_caller(by), designators);
}

void *um_impl_new_begin(um_site site, um_space space, const um_type *type) {
    return um_impl_new_begin_indexed(site, space, type, "");
}

/* What the designators were stored in is a block, or else a draft. */
static um_status find_home(um_space space, const um_type *type, char *object, block *home) {
    if (block_find(object, home) != BLOCK_FOREIGN) return UM_OK;
    destination to = {0};
    const um_status status = choose_destination(space, type, &to);
    if (status == UM_OK) return draft_finish(on_host(to), type, object, home);
    draft_discard(object);
    return status;
}

static um_status finish_one(request *asked) {
    const um_space space = ((const creation *)asked)->space;
    const um_type *type = asked->type;
    block made = {0};
    um_status status = find_home(space, type, asked->made, &made);
    if (status == UM_OK)
        status = construct_block((destination){made.space, made.device}, type, &made, 1);
    if (status == UM_OK && space == UM_SPACE_DEVICE) status = device_take_over(type, &made);
    end_access(space, type);
    asked->made = made.start;
    return status;
}

__attribute__((noinline)) static void *finish_slowly(um_site site, um_space space,
                                                     const um_type *type, char *object) {
    return create("um_new", site, finish_one,
                  (creation){{.type = type, .made = object}, space, 1, NULL});
}

void *um_impl_new_finish(um_site site, um_space space, const um_type *type, void *object) {
    if (is_for_nursery(space)) return twin_make(site, type, "", UM_FINISH_, object, 1);
    if (construct_has_more(type) || space == UM_SPACE_DEVICE || current_undo)
        return finish_slowly(site, space, type, object);
    end_access(space, type);
    return object;
}

/* It takes the NULL of a failed beginning too, so static analysers see no such way in um_new. */
void *um_impl_new_finish_by(const um_caller *by, um_space space, void *object) {
    return object ? um_impl_new_finish(by->site, space, type_of_caller(by), object) : NULL;
}

static um_status fill_array(destination to, const um_type *type, size_t count, block *made) {
    TRY(objects_allocate(to, type, count, made));
    if (to.space != UM_SPACE_DEVICE && !device_should_clear(type, made)) {
        construct_begin(type, made->start, count);
        return construct_block(to, type, made, count);
    }
    um_status status = device_construct(to.device, type, made->start, count);
    if (status == UM_OK) status = undo_note_block(made->start);
    if (status != UM_OK) block_delete(made, current_call->site);
    return status;
}

um_status new_array(um_space space, const um_type *type, size_t count, char **made) {
    if (!type) return fail_no_memory();
    destination to = {0};
    TRY(choose_destination(space, type, &to));
    TRY(begin_access(space, type));
    block array;
    const um_status status = fill_array(to, type, count, &array);
    end_access(space, type);
    if (status == UM_OK) *made = array.start;
    return status;
}

static um_status make_array(request *asked) {
    const creation *job = (const creation *)asked;
    return new_array(job->space, asked->type, job->count, &asked->made);
}

void *um_impl_new_array(um_site site, um_space space, const um_type *type, size_t count) {
    size_t size = 0;
    const bool is_simple = type && !construct_has_more(type) && !current_undo &&
                           !__builtin_mul_overflow(count, type->size, &size);
    char *array = is_simple ? begin_quickly(site, space, type, count, false) : NULL;
    if (array) return array;
    if (is_for_nursery(space)) {
        array = twin_make(site, type, NULL, UM_BEGIN_, NULL, count);
        return array ? twin_make(site, type, NULL, UM_FINISH_, array, count) : NULL;
    }
    return create("um_new_array", site, make_array, (creation){{.type = type}, space, count, NULL});
}

void *um_impl_new_array_by(const um_caller *by, um_space space, size_t count) {
    return um_impl_new_array(by->site, space, type_of_caller(by), count);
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

static um_status duplicate(request *asked) {
    int device = 0;
    TRY(backend_enter(&device));
    place where;
    TRY(request_open(asked->root, "string", &where));
    const um_status status = copy_string(asked->root, &where, &asked->made);
    backend_end_host_access();
    return status;
}

char *um_impl_strdup(um_site site, const char *text) {
    return create("um_strdup", site, duplicate, (creation){.asked.root = text});
}
