/* Numbers have at most 63 bits and positions 39, so no sum of the two overflows. */
#include <string.h>

#include "base/error.h"
#include "pack/format.h"
#include "pack/table.h"
#include "type/functions.h"

enum { SHOWN_NAME = 200 };

/* Once the table is cut, what was read from it means nothing. */
static um_status refuse(const table_reader *in, const char *cause) {
    return fail(UM_ERROR_FORMAT, "the image is malformed: %s",
                in->is_cut ? "its table ends too soon, or has a number that is too long" : cause);
}

static inline size_t take_number(table_reader *in) {
    size_t number = 0;
    for (unsigned shift = 0; in->next < in->end && shift < 7 * MAX_NUMBER_SIZE; shift += 7) {
        const unsigned char byte = (unsigned char)*in->next++;
        number |= (size_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return number;
    }
    in->is_cut = true;
    return 0;
}

/* Of records with two numbers each. */
static um_status take_count(table_reader *in, size_t *count) {
    *count = take_number(in);
    in->is_cut |= *count > (size_t)(in->end - in->next) / 2;
    return in->is_cut ? refuse(in, NULL) : UM_OK;
}

static um_status read_parts(table_reader *in, outline *shape) {
    size_t count = 0;
    shape->structured_count = take_number(in);
    TRY(take_count(in, &count));
    if (count == 0 || shape->structured_count > count) return refuse(in, "it has too few segments");
    TRY(VECTOR_RESERVE(shape->parts, count));
    for (size_t position = 0; shape->parts.count < count;) {
        const size_t size = take_number(in);
        const size_t grid = take_number(in);
        if (position + size >= MAX_POSITION) return refuse(in, "its segments exceed 512 GiB");
        const part next = {.position = position, .size = size, .grid = (uint32_t)grid};
        if (grid == 0 || grid >= 2 * MAX_ALIGN || part_align(&next) > (size | 1))
            return refuse(in, "a segment has an alignment of 0, or beyond its size");
        shape->parts.at[shape->parts.count++] = next;
        position += size + 1;
    }
    return UM_OK;
}

static um_status read_spares(table_reader *in, outline *shape) {
    size_t count = 0;
    TRY(take_count(in, &count));
    TRY(VECTOR_RESERVE(shape->spares, count));
    for (size_t end = 0, index = 0; shape->spares.count < count;) {
        const size_t position = end + take_number(in);
        const size_t size = take_number(in);
        index = outline_find(shape, position, index);
        const size_t limit = part_end(&shape->parts.at[index]);
        if (position >= limit || size == 0 || size > limit - position)
            return refuse(in, "some spare room is empty, or lies outside its segment");
        shape->spares.at[shape->spares.count++] = (span){position, size};
        shape->spare_size += size;
        end = position + size;
    }
    return UM_OK;
}

/* So that it is safe to print. Bytes beyond ASCII pass, as C allows them in names. */
static bool is_name(const char *name) {
    for (; *name; name++)
        if ((unsigned char)*name <= ' ' || *name == 0x7F) return false;
    return true;
}

static um_status read_functions(table_reader *in) {
    for (;;) {
        const char *name = in->next;
        const char *end = memchr(name, '\0', (size_t)(in->end - name));
        in->is_cut |= !end;
        if (!end || !is_name(name)) return refuse(in, "a function's name is no identifier");
        in->next = end + 1;
        if (end == name) return UM_OK;
        bool is_ambiguous = false;
        um_any_fn *function = function_named(name, &is_ambiguous);
        if (!function || is_ambiguous)
            return fail(UM_ERROR_FORMAT,
                        "the image holds the function %.*s, and this program has %s UM_FUNCTION of "
                        "that name; it needs just one",
                        SHOWN_NAME, name, function ? "more than one" : "no");
        VECTOR_PUSH(in->functions, function);
    }
}

um_status table_read(table_reader *in, size_t stored_size, outline *shape) {
    shape->count = take_number(in);
    shape->root = take_number(in);
    TRY(read_parts(in, shape));
    if (shape->root > outline_end(shape)) return refuse(in, "its root lies outside its segments");
    TRY(read_spares(in, shape));
    if (outline_stored_size(shape) != stored_size)
        return refuse(in, "its segments do not add up to its size");
    TRY(read_functions(in));
    return take_count(in, &in->patches_left);
}

um_status table_read_patch(table_reader *in, const outline *shape, pointer_patch *patch) {
    in->patches_left--;
    const size_t step = take_number(in);
    const size_t value = take_number(in);
    const size_t slot = in->slot_end + step / 2;
    in->slot_end = slot + sizeof(void *);
    in->slot_part = outline_find(shape, slot, in->slot_part);
    const part *holder = &shape->parts.at[in->slot_part];
    if (in->is_cut || in->slot_part >= shape->structured_count || in->slot_end > part_end(holder))
        return refuse(in, "a patch lies outside the segments that may hold pointers");
    patch->slot = holder->memory + (slot - holder->position);

    if (step % 2) {
        if (value >= in->functions.count) return refuse(in, "a patch names no function");
        patch->value = (uintptr_t)in->functions.at[value];
        return UM_OK;
    }
    in->target = value % 2 ? in->target - value / 2 - 1 : in->target + value / 2;
    if (in->target > outline_end(shape)) return refuse(in, "a patch points outside the segments");
    in->target_part = outline_find(shape, in->target, in->target_part);
    const part *around = &shape->parts.at[in->target_part];
    patch->value = (uintptr_t)around->memory + (in->target - around->position);
    return UM_OK;
}

um_status table_read_lead(table_reader *in, size_t patch_count, size_t *patch, ptrdiff_t *lead) {
    *patch = in->led_end + take_number(in);
    const size_t value = take_number(in);
    if (in->is_cut || *patch >= patch_count || value == 0 || value > 2 * MAX_LEAD)
        return refuse(in, "a shift is of no patch, or is 0 or too far");
    in->led_end = *patch + 1;
    *lead = value % 2 ? -(ptrdiff_t)(value / 2) - 1 : (ptrdiff_t)(value / 2);
    return UM_OK;
}

um_status table_read_end(const table_reader *in) {
    return in->next == in->end ? UM_OK : refuse(in, "its table goes on after the last patch");
}
