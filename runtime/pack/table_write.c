#include <string.h>

#include "pack/format.h"
#include "pack/table.h"
#include "type/functions.h"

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

static void put_outline(const outline *shape, table_bytes *out) {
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
}

/* One edge for each slot that holds a pointer, which a walk may have come to in several ways. */
static um_status list_links(const graph *found, range_list *links) {
    TRY(ranges_of(found, 0, LINKS_BY_SLOT, links));
    size_t count = 0;
    for (size_t i = 0; i < links->count; i++) {
        const range link = links->at[i];
        if (count == 0 || links->at[count - 1].key != link.key) links->at[count++] = link;
    }
    links->count = count;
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

typedef struct patch_writer {
    char *next;
    size_t slot_end, target; /* of the last patch */
} patch_writer;

/* Ends the names, too. */
static um_status begin_patches(table_bytes *out, size_t count, patch_writer *writer) {
    TRY(make_room(out, 2 + 2 * count));
    *writer = (patch_writer){.next = put_number(put_number(out->at + out->count, 0), count)};
    return UM_OK;
}

static inline void put_patch(patch_writer *writer, size_t slot, bool is_function, size_t value) {
    writer->next = put_number(writer->next, 2 * (slot - writer->slot_end) + is_function);
    writer->next = put_number(writer->next, value);
    writer->slot_end = slot + sizeof(void *);
}

static inline void put_pointer(patch_writer *writer, size_t slot, size_t target) {
    const size_t last = writer->target;
    put_patch(writer, slot, false, target >= last ? 2 * (target - last) : 2 * (last - target) - 1);
    writer->target = target;
}

/* Many graphs have only pointers to data, and a walk comes to their slots in order. */
static bool put_in_walk_order(const graph *found, patch_writer writer, table_bytes *out) {
    const edge *edges = found->edges.at;
    for (const edge *each = edges + 1, *end = edges + found->edges.count; each < end; each++) {
        const size_t slot = edge_offset(&edges[each->parent]) + (size_t)each->slot;
        if (!edge_is_relocated(each) || type_is_shifted(each->type) || slot < writer.slot_end)
            return false;
        put_pointer(&writer, slot, edge_offset(each));
    }
    out->count = (size_t)(writer.next - out->at);
    return true;
}

/* One for each pointer that lies apart from its range. */
static um_status put_leads(const graph *found, const range_list *links, table_bytes *out) {
    for (size_t i = 0, next = 0; i < links->count; i++) {
        const ptrdiff_t lead = graph_lead(found, links->at[i].edge);
        if (lead == 0) continue;
        TRY(make_room(out, 2));
        char *end = put_number(out->at + out->count, i - next);
        end = put_number(end, lead > 0 ? 2 * (size_t)lead : 2 * (size_t)-lead - 1);
        out->count = (size_t)(end - out->at);
        next = i + 1;
    }
    return UM_OK;
}

static um_status put_links(const graph *found, range_list *links, function_list *functions,
                           table_bytes *out) {
    TRY(list_links(found, links));
    TRY(put_names(found, links, functions, out));
    patch_writer writer;
    TRY(begin_patches(out, links->count, &writer));
    for (size_t i = 0; i < links->count; i++) {
        const edge *link = &found->edges.at[links->at[i].edge];
        if (link->type->kind == UM_KIND_FUNCTION)
            put_patch(&writer, links->at[i].key, true, index_of(functions, link->target));
        else
            put_pointer(&writer, links->at[i].key, edge_offset(link));
    }
    out->count = (size_t)(writer.next - out->at);
    return put_leads(found, links, out);
}

um_status table_write(const outline *shape, const graph *found, table_bytes *out) {
    TRY(make_room(out, 5 + 2 * (shape->parts.count + shape->spares.count + found->edges.count)));
    put_outline(shape, out);
    patch_writer writer;
    TRY(begin_patches(out, found->edges.count - 1, &writer));
    if (put_in_walk_order(found, writer, out)) return UM_OK;
    range_list links = {0};
    function_list functions = {0};
    const um_status status = put_links(found, &links, &functions, out);
    VECTOR_RELEASE(functions);
    VECTOR_RELEASE(links);
    return status;
}
