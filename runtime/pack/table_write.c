#include <string.h>

#include "graph/functions.h"
#include "pack/format.h"
#include "pack/table.h"

typedef VECTOR(const char *) function_list;

static um_status make_room(table_bytes *out, size_t numbers) {
    return VECTOR_RESERVE(*out, out->count + numbers * MAX_NUMBER_SIZE);
}

/* Most take one or two bytes, in no order that a processor could predict. */
static inline char *put_number(char *next, size_t number) {
    for (; number >= 1 << 14; number >>= 7) *next++ = (char)(number | 0x80);
    const size_t is_long = number >= 0x80;
    next[0] = (char)(number | is_long << 7);
    next[1] = (char)(number >> 7);
    return next + 1 + is_long;
}

static um_status put_outline(const outline *shape, table_bytes *out) {
    TRY(make_room(out, 5 + 2 * (shape->parts.count + shape->spares.count)));
    char *next = put_number(out->at, shape->count);
    next = put_number(next, shape->root);
    next = put_number(next, shape->structured_count);
    next = put_number(next, shape->parts.count);
    const part *last = shape->parts.at + shape->parts.count - 1;
    for (const part *each = shape->parts.at; each <= last; each++)
        next = put_number(put_number(next, each->size), each->grid);
    next = put_number(next, shape->spares.count);
    size_t end = 0;
    for (size_t i = 0; i < shape->spares.count; i++) {
        const span spare = shape->spares.at[i];
        next = put_number(put_number(next, spare.offset - end), spare.size);
        end = spare.offset + spare.size;
    }
    out->count = (size_t)(next - out->at);
    return UM_OK;
}

/* One edge for each slot that holds a pointer, which a walk may have come to in several ways. It
 * mostly comes to them in order. */
static um_status list_links(const graph *found, range_list *links, bool *has_functions) {
    TRY(VECTOR_RESERVE(*links, found->edges.count));
    size_t count = 0;
    bool is_rising = true;
    uintptr_t end = 0;
    for (size_t i = 1; i < found->edges.count; i++) {
        const edge *each = &found->edges.at[i];
        if (each->type->kind == UM_KIND_TAIL) continue;
        const uintptr_t slot = graph_slot_offset(found, each);
        links->at[count++] = (range){.key = slot, .edge = i};
        *has_functions |= each->type->kind == UM_KIND_FUNCTION;
        is_rising &= slot >= end;
        end = slot + 1;
    }
    links->count = count;
    if (is_rising) return UM_OK;
    TRY(ranges_sort(links));
    links->count = 1;
    for (size_t i = 1; i < count; i++)
        if (links->at[i].key != links->at[i - 1].key) links->at[links->count++] = links->at[i];
    return UM_OK;
}

static size_t index_of(const function_list *functions, const char *address) {
    size_t index = 0;
    while (index < functions->count && functions->at[index] != address) index++;
    return index;
}

static um_status put_name(const graph *found, size_t index, table_bytes *out) {
    const char *name = function_name(NULL, (uintptr_t)found->edges.at[index].target);
    if (!name)
        return graph_fail(found, index, UM_ERROR_HOST_POINTER,
                          "holds a function that um has no name for; make it a non-static "
                          "UM_FUNCTION, or mark the field UM_HOST");
    const size_t size = strlen(name) + 1;
    TRY(VECTOR_RESERVE(*out, out->count + size));
    memcpy(out->at + out->count, name, size);
    out->count += size;
    return UM_OK;
}

static um_status put_names(const graph *found, const range_list *links, function_list *functions,
                           table_bytes *out) {
    for (size_t i = 0; i < links->count; i++) {
        const edge *link = &found->edges.at[links->at[i].edge];
        if (link->type->kind != UM_KIND_FUNCTION) continue;
        if (index_of(functions, link->target) < functions->count) continue;
        TRY(put_name(found, links->at[i].edge, out));
        VECTOR_PUSH(*functions, link->target);
    }
    return UM_OK;
}

static um_status put_links(const graph *found, range_list *links, function_list *functions,
                           table_bytes *out) {
    bool has_functions = false;
    TRY(list_links(found, links, &has_functions));
    if (has_functions) TRY(put_names(found, links, functions, out));
    VECTOR_PUSH(*out, '\0');

    TRY(make_room(out, 1 + 2 * links->count));
    char *next = put_number(out->at + out->count, links->count);
    const edge *edges = found->edges.at;
    size_t end = 0;
    size_t last = 0;
    for (const range *each = links->at, *stop = each + links->count; each < stop; each++) {
        const edge *link = &edges[each->edge];
        const bool is_function = link->type->kind == UM_KIND_FUNCTION;
        const size_t target = edge_offset(link);
        next = put_number(next, 2 * (each->key - end) + is_function);
        end = each->key + sizeof(void *);
        if (is_function) {
            next = put_number(next, index_of(functions, link->target));
        } else {
            next = put_number(next, target >= last ? 2 * (target - last) : 2 * (last - target) - 1);
            last = target;
        }
    }
    out->count = (size_t)(next - out->at);
    return UM_OK;
}

um_status table_write(const outline *shape, const graph *found, table_bytes *out) {
    TRY(put_outline(shape, out));
    range_list links = {0};
    function_list functions = {0};
    const um_status status = put_links(found, &links, &functions, out);
    VECTOR_RELEASE(functions);
    VECTOR_RELEASE(links);
    return status;
}
