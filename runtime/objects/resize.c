/* um_resize. Whatever can fail comes before whatever cannot be undone. */
#include "objects/destroy.h"
#include "objects/device.h"
#include "objects/new.h"
#include "walk/request.h"

typedef struct resizing {
    const um_type *type;
    size_t old_count, count;
    block old, resized; /* the same block, unless it moves */
    bool moves;
} resizing;

static um_status keep_elements(const resizing *job) {
    const size_t size =
        (job->count < job->old_count ? job->count : job->old_count) * job->type->size;
    if (job->old.space == UM_SPACE_DEVICE)
        return device_copy(job->old.device, job->resized.start, job->old.start, size);
    memcpy(job->resized.start, job->old.start, size);
    return UM_OK;
}

static um_status grow(resizing *job) {
    const um_type *type = job->type;
    if (job->moves)
        TRY(keep_elements(job));
    else
        block_resize(&job->resized, job->count * element_size(type));
    char *added = job->resized.start + job->old_count * type->size;
    const size_t count = job->count - job->old_count;
    um_status status = UM_OK;
    if (job->old.space == UM_SPACE_DEVICE) {
        status = device_construct(job->old.device, type, added, count);
    } else {
        construct_begin(type, added, count);
        status = construct_in_place((destination){job->old.space, job->old.device}, type,
                                    job->resized.start, job->old_count, job->count);
    }
    if (status != UM_OK && !job->moves) block_resize(&job->resized, job->old.size);
    return status;
}

static um_status shrink(resizing *job) {
    TRY(destroy_in_place(job->type, job->old.start, job->count, job->old_count));
    if (job->moves) return keep_elements(job);
    block_resize(&job->resized, job->count * element_size(job->type));
    return UM_OK;
}

/* An array that grows by little gets room for half as much again, so that each element is moved a
 * constant number of times on average. */
static um_status find_new_home(resizing *job, size_t size) {
    block_request request =
        objects_request((destination){job->old.space, job->old.device}, job->type, size);
    const size_t ample = job->old.size + job->old.size / 2;
    if (job->old.size < size && size < ample) {
        request.spare = ample - size;
        const um_status status = block_allocate(&request, &job->resized);
        if (status != UM_ERROR_MEMORY) return status;
        fail_retract();
        request.spare = 0;
    }
    return block_allocate(&request, &job->resized);
}

static um_status change(resizing *job) {
    size_t size = 0;
    TRY(objects_size(job->type, job->count, &size));
    job->resized = job->old;
    job->moves = !block_can_resize(&job->old, size);
    if (job->moves) TRY(find_new_home(job, size));
    um_status status = job->moves ? undo_note_block(job->resized.start) : UM_OK;
    if (status == UM_OK) status = job->count > job->old_count ? grow(job) : shrink(job);
    if (job->moves) block_delete(status == UM_OK ? &job->old : &job->resized, current_call->site);
    return status;
}

static um_status refuse_block(const place *where, const um_type *type) {
    text cause = {0};
    text_add(&cause, "the pointer leads to ");
    place_describe(where, &cause);
    text_add(&cause, "; only an array of %s from um_new_array can be resized through it",
             type->name);
    return fail_with(UM_ERROR_ARGUMENT, &cause);
}

typedef struct resize_request {
    request asked;
    size_t count;
} resize_request;

static um_status resize(request *asked) {
    const um_type *type = asked->type;
    const char *array = asked->root;
    const size_t count = ((const resize_request *)asked)->count;
    if (!array || !type) return new_array(UM_SPACE_DEFAULT, type, count, &asked->made);
    int device = 0;
    TRY(backend_enter(&device));
    place where;
    TRY(request_find_handle(array, &where));
    if (block_role_of(&where.block) != ROLE_ARRAY || block_type(&where.block)->id != type->id)
        return refuse_block(&where, type);

    resizing job = {type, place_count(&where, array, type), count, where.block, where.block, false};
    if (count != job.old_count) {
        TRY(backend_begin_host_access(WAIT_FOR_LAUNCHES));
        /* The wait may have settled a kernel's deletion of it. */
        um_status status = request_find_handle(array, &where);
        if (status == UM_OK) status = change(&job);
        backend_end_host_access();
        TRY(status);
    }
    asked->made = job.resized.start;
    return UM_OK;
}

void *um_impl_resize(um_site site, const um_type *type, const void *array, size_t count) {
    resize_request job = {{.type = type, .root = array}, count};
    request_call("um_resize", site, resize, &job.asked);
    return job.asked.made;
}
