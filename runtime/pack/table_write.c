#include <string.h>

#include "base/error.h"
#include "graph/functions.h"
#include "pack/format.h"
#include "pack/table.h"

typedef VECTOR(const char *) function_list;

static um_status make_room(table_bytes *out, size_t numbers) {
    return VECTOR_RESERVE(*out, out->count + numbers * MAX_NUMBER_SIZE);
}

static inline void put_number(table_bytes *out, size_t number) {
    char *next = out->at + out->count;
    for (; number >= 0x80; number >>= 7) *next++ = (char)(number | 0x80);
    *next++ = (char)number;
    out->count = (size_t)(next - out->at);
}

static um_status put_outline(const outline *shape, table_bytes *out) {
    TRY(make_room(out, 5 + 2 * (shape->parts.count + shape->spares.count)));
    put_number(out, shape->count);
    put_number(out, shape->root);
    put_number(out, shape->structured_count);
    put_number(out, shape->parts.count);
    for (const part *each = shape->parts.at; each < shape->parts.at + shape->parts.count; each++) {
        put_number(out, each->size);
        put_number(out, each->grid);
    }
    put_number(out, shape->spares.count);
    size_t end = 0;
    for (size_t i = 0; i < shape->spares.count; i++) {
        const span spare = shape->spares.at[i];
        put_number(out, spare.offset - end);
        put_number(out, spare.size);
        end = spare.offset + spare.size;
    }
    return UM_OK;
}

/* Keeps one edge for each slot that holds a pointer, which a walk may have come to in several ways.
 */
static void keep_patches(const graph *found, range_list *links) {
    size_t count = 0;
    for (size_t i = 0; i < links->count; i++) {
        const range link = links->at[i];
        if (found->edges.at[link.edge].type->kind == UM_KIND_TAIL) continue;
        if (count == 0 || links->at[count - 1].key != link.key) links->at[count++] = link;
    }
    links->count = count;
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
    VECTOR_PUSH(*out, '\0');
    return UM_OK;
}

static um_status put_patches(const graph *found, const range_list *links,
                             const function_list *functions, table_bytes *out) {
    TRY(make_room(out, 1 + 2 * links->count));
    put_number(out, links->count);
    size_t end = 0;
    size_t last = 0;
    for (size_t i = 0; i < links->count; i++) {
        const edge *link = &found->edges.at[links->at[i].edge];
        const bool is_function = link->type->kind == UM_KIND_FUNCTION;
        put_number(out, 2 * (links->at[i].key - end) + is_function);
        end = links->at[i].key + sizeof(void *);
        if (is_function) {
            put_number(out, index_of(functions, link->target));
        } else {
            const size_t target = edge_offset(link);
            put_number(out, target >= last ? 2 * (target - last) : 2 * (last - target) - 1);
            last = target;
        }
    }
    return UM_OK;
}

um_status table_write(const outline *shape, const graph *found, table_bytes *out) {
    TRY(put_outline(shape, out));
    range_list links = {0};
    function_list functions = {0};
    um_status status = ranges_of(found, LINKS_BY_SLOT, &links);
    if (status == UM_OK) {
        keep_patches(found, &links);
        status = put_names(found, &links, &functions, out);
    }
    if (status == UM_OK) status = put_patches(found, &links, &functions, out);
    VECTOR_RELEASE(functions);
    VECTOR_RELEASE(links);
    return status;
}
