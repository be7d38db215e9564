#include "objects/device.h"

#include "backend/backend.h"
#include "base/error.h"
#include "objects/undo.h"

enum { PATTERN_SIZE = 1 << 20, LEAST_TO_CLEAR = 8 << 20 };

static um_status repeat(const block *pattern, char *to, size_t size) {
    TRY(backend_refuse_capture(pattern->device, NULL));
    for (size_t done = 0; done < size; done += pattern->size)
        TRY(backend_copy(pattern->device, NULL, COPY_TO_DEVICE, to + done, pattern->start,
                         size - done < pattern->size ? size - done : pattern->size));
    return backend_wait_stream(pattern->device, NULL, UM_NO_NUMBER_);
}

um_status device_construct(int device, const um_type *type, char *objects, size_t count) {
    if (count * type->size == 0) return UM_OK;
    if (!type_has_defaults(type)) {
        TRY(backend_refuse_capture(device, NULL));
        TRY(backend_zero(device, NULL, objects, count * type->size));
        return backend_wait_stream(device, NULL, UM_NO_NUMBER_);
    }
    const destination pinned = {UM_SPACE_PINNED, device};
    const size_t most = PATTERN_SIZE / type->size + 1;
    const size_t pattern_count = count < most ? count : most;
    block pattern;
    TRY(objects_allocate(pinned, type, pattern_count, &pattern));
    construct_begin(type, pattern.start, pattern_count);
    um_status status = construct_in_place(pinned, type, pattern.start, 0, 1);
    if (status == UM_OK) status = repeat(&pattern, objects, count * type->size);
    block_delete(&pattern, current_call->site);
    return status;
}

bool device_should_clear(const um_type *type, const block *array) {
    return array->space == UM_SPACE_MANAGED && array->size >= LEAST_TO_CLEAR &&
           !(type->flags & (UM_HAS_LINKS | UM_HAS_INIT)) && !type_has_defaults(type) &&
           backend_is_ready(array->device);
}

um_status device_take_over(const um_type *type, block *moved) {
    const destination to = {UM_SPACE_DEVICE, moved->device};
    const block pinned = *moved;
    um_status status = block_role_of(&pinned) == ROLE_EXTENDED
                           ? objects_allocate_extended(to, type, pinned.size, moved)
                           : objects_allocate(to, type, 1, moved);
    if (status == UM_OK) {
        status = repeat(&pinned, moved->start, pinned.size);
        if (status == UM_OK) status = undo_note_block(moved->start);
        if (status != UM_OK) block_delete(moved, current_call->site);
    }
    block_delete(&pinned, current_call->site);
    return status;
}

um_status device_copy(int device, char *to, const char *from, size_t size) {
    if (size == 0) return UM_OK;
    TRY(backend_refuse_capture(device, NULL));
    TRY(backend_wait_device(device, UM_NO_NUMBER_));
    TRY(backend_copy(device, NULL, COPY_ON_DEVICE, to, from, size));
    return backend_wait_stream(device, NULL, UM_NO_NUMBER_);
}
