/* Numbers have at most 63 bits and positions 39, so no sum of the two overflows. */
#include <string.h>

#include "base/error.h"
#include "pack/format.h"
#include "pack/table.h"
#include "type/functions.h"

enum { SHOWN_NAME = 200 };

/* Once the table is cut, what was read from it means nothing. */
static um_status refuse(bool is_cut, const char *cause) {
    return fail(UM_ERROR_FORMAT, "the image is malformed: %s",
                is_cut ? "its table ends too soon, or has a number that is too long" : cause);
}

/* Most take one or two bytes, in no order that a processor could predict. */
__attribute__((always_inline)) static inline size_t take_number(number_reader *in) {
    const unsigned char *bytes = (const unsigned char *)in->next;
    if (in->end - in->next >= 2 && !(bytes[0] & bytes[1] & 0x80)) {
        const size_t is_long = bytes[0] >> 7;
        in->next += 1 + is_long;
        return (bytes[0] & 0x7F) | ((size_t)bytes[1] << 7 & -is_long);
    }
    size_t number = 0;
    for (unsigned shift = 0; in->next < in->end && shift < 7 * MAX_NUMBER_SIZE; shift += 7) {
        const unsigned char byte = (unsigned char)*in->next++;
        number |= (size_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return number;
    }
    in->is_cut = true;
    return 0;
}

static inline ptrdiff_t difference_of(size_t number) {
    return number % 2 ? -(ptrdiff_t)(number / 2) - 1 : (ptrdiff_t)(number / 2);
}

/* Of records with two numbers each. */
static um_status take_count(number_reader *in, size_t *count) {
    *count = take_number(in);
    in->is_cut |= *count > (size_t)(in->end - in->next) / 2;
    return in->is_cut ? refuse(true, NULL) : UM_OK;
}

/* This and read_patches work on a copy of the reader, which can stay in registers. */
static um_status read_parts(number_reader *from, outline *shape) {
    size_t count = 0;
    shape->structured_count = take_number(from);
    TRY(take_count(from, &count));
    if (count == 0 || shape->structured_count > count)
        return refuse(false, "it has too few segments");
    TRY(VECTOR_RESERVE(shape->parts, count));
    number_reader in = *from;
    size_t position = 0;
    for (part *each = shape->parts.at, *end = each + count; each < end; each++) {
        const size_t size = take_number(&in);
        const size_t grid = take_number(&in);
        if (position + size >= MAX_POSITION)
            return refuse(in.is_cut, "its segments exceed 512 GiB");
        *each = (part){.position = position, .size = size, .grid = (uint32_t)grid};
        if (grid == 0 || grid >= 2 * MAX_ALIGN || part_align(each) > (size | 1))
            return refuse(in.is_cut, "a segment has an alignment of 0, or beyond its size");
        position += size + 1;
    }
    shape->parts.count = count;
    *from = in;
    return UM_OK;
}

static um_status read_spares(number_reader *in, outline *shape) {
    size_t count = 0;
    TRY(take_count(in, &count));
    TRY(VECTOR_RESERVE(shape->spares, count));
    for (size_t end = 0, index = 0; shape->spares.count < count;) {
        const size_t position = end + take_number(in);
        const size_t size = take_number(in);
        index = outline_find(shape, position, index);
        const size_t limit = part_end(&shape->parts.at[index]);
        if (position >= limit || size == 0 || size > limit - position)
            return refuse(in->is_cut, "some spare room is empty, or lies outside its segment");
        TRY(spares_add(&shape->spares, position, size));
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

static um_status read_functions(table_reader *table) {
    number_reader *in = &table->numbers;
    for (;;) {
        const char *name = in->next;
        const char *end = memchr(name, '\0', (size_t)(in->end - name));
        if (!end || !is_name(name)) return refuse(!end, "a function's name is no identifier");
        in->next = end + 1;
        if (end == name) return UM_OK;
        bool is_ambiguous = false;
        um_any_fn *function = function_named(name, &is_ambiguous);
        if (!function || is_ambiguous)
            return fail(UM_ERROR_FORMAT,
                        "the image holds the function %.*s, and this program has %s UM_FUNCTION of "
                        "that name; it needs just one",
                        SHOWN_NAME, name, function ? "more than one" : "no");
        VECTOR_PUSH(table->functions, function);
    }
}

um_status table_read(table_reader *in, size_t stored_size, outline *shape) {
    shape->count = take_number(&in->numbers);
    shape->root = take_number(&in->numbers);
    TRY(read_parts(&in->numbers, shape));
    if (shape->root > outline_end(shape))
        return refuse(false, "its root lies outside its segments");
    TRY(read_spares(&in->numbers, shape));
    if (outline_stored_size(shape) != stored_size)
        return refuse(false, "its segments do not add up to its size");
    return read_functions(in);
}

static um_status read_patches(table_reader *table, const outline *of, bool may_shift, tags *map) {
    size_t count = 0;
    TRY(take_count(&table->numbers, &count));
    if (may_shift) TRY(VECTOR_RESERVE(table->slots, count));
    number_reader in = table->numbers;
    const outline shape = *of;
    const tags marks = *map;
    const size_t slot_limit = outline_structured_end(of), target_limit = outline_end(of);
    for (stored_cursor slot = {0}, target = {0}; count > 0; count--) {
        const size_t step = take_number(&in);
        const size_t value = take_number(&in);
        slot.position += step / 2;
        slot.part = outline_find(of, slot.position, slot.part);
        if (in.is_cut || slot.position >= slot_limit ||
            slot.position + sizeof(void *) > part_end(&shape.parts.at[slot.part]))
            return refuse(in.is_cut, "a patch lies outside the segments that may hold pointers");
        uintptr_t pointer = 0;
        if (step % 2) {
            if (value >= table->functions.count) return refuse(false, "a patch names no function");
            pointer = (uintptr_t)table->functions.at[value];
        } else {
            target.position += (size_t)difference_of(value);
            if (target.position > target_limit)
                return refuse(false, "a patch points outside the segments");
            target.part = outline_find(of, target.position, target.part);
            pointer = (uintptr_t)outline_memory(&shape, target);
        }
        char *at = outline_memory(&shape, slot);
        if (scan_pointer(at)) return refuse(false, "the bytes under a patch are not zero");
        memcpy(at, &pointer, sizeof pointer);
        *tags_at(&marks, (size_t)(at - marks.bytes)) = TAG_PATCHED;
        if (may_shift) table->slots.at[table->slots.count++] = at;
        slot.position += sizeof(void *);
    }
    table->numbers = in;
    return UM_OK;
}

um_status table_patch(table_reader *in, const outline *shape, bool may_shift, tags *map) {
    TRY(read_patches(in, shape, may_shift, map));
    number_reader *shifts = &in->numbers;
    for (size_t patch = 0; shifts->next < shifts->end; patch++) {
        if (!may_shift) return refuse(false, "its table goes on after the last patch");
        patch += take_number(shifts);
        const size_t value = take_number(shifts);
        if (shifts->is_cut || patch >= in->slots.count || value == 0 || value > 2 * MAX_LEAD)
            return refuse(shifts->is_cut, "a shift is of no patch, or is 0 or too far");
        char *slot = in->slots.at[patch];
        const char *pointer = shift_pointer(scan_pointer(slot), difference_of(value));
        memcpy(slot, &pointer, sizeof pointer);
        *tags_of_shift(map, (size_t)(slot - map->bytes)) = TAG_PATCHED;
    }
    return UM_OK;
}
