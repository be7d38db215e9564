#include <string.h>

#include "base/threads.h"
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

static um_status add_numbers(table_bytes *out, size_t first, size_t second) {
    TRY(make_room(out, 2));
    out->count = (size_t)(put_number(put_number(out->at + out->count, first), second) - out->at);
    return UM_OK;
}

/* Puts two numbers for each of some items, and returns their end; or NULL if it cannot. */
typedef char *pairs_fn(const void *from, elements which, char *next);

typedef struct pair_writing {
    pairs_fn *put;
    const void *from;
    slicing slices;
    char *start, *ends[MAX_SLICES];
} pair_writing;

static char *slice_room(const pair_writing *job, size_t slice) {
    return job->start + slice_start(job->slices, slice) * 2 * MAX_NUMBER_SIZE;
}

static um_status put_slice(void *shared, size_t slice) {
    pair_writing *job = shared;
    const elements own = {slice_start(job->slices, slice), slice_start(job->slices, slice + 1)};
    job->ends[slice] = job->put(job->from, own, slice_room(job, slice));
    return UM_OK;
}

/* Threads put a slice each, into room that the caller has made. False if any could not. */
static bool add_pairs(table_bytes *out, pairs_fn *put, const void *from, size_t count) {
    pair_writing job = {put, from, threads_slice(count), out->at + out->count, {NULL}};
    threads_run_slices(put_slice, &job, job.slices);
    for (size_t i = 0; i < job.slices.count; i++) {
        if (!job.ends[i]) return false;
        const char *start = slice_room(&job, i);
        VECTOR_CLOSE_UP(*out, (size_t)(start - out->at), (size_t)(job.ends[i] - start));
    }
    return true;
}

static char *put_parts(const void *parts, elements which, char *next) {
    for (const part *each = (const part *)parts + which.first; which.first++ < which.end; each++)
        next = put_number(put_number(next, each->size), each->grid);
    return next;
}

static um_status add_outline(const outline *shape, table_bytes *out) {
    TRY(add_numbers(out, shape->count, shape->root));
    TRY(add_numbers(out, shape->structured_count, shape->parts.count));
    add_pairs(out, put_parts, shape->parts.at, shape->parts.count);
    char *next = put_number(out->at + out->count, shape->spares.count);
    size_t end = 0;
    for (size_t i = 0; i < shape->spares.count; i++) {
        const spare *each = &shape->spares.at[i];
        next = put_number(put_number(next, each->position - end), each->size);
        end = each->position + each->size;
    }
    out->count = (size_t)(next - out->at);
    return UM_OK;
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
static um_status begin_patches(table_bytes *out, size_t count) {
    TRY(make_room(out, 2 + 2 * count));
    return add_numbers(out, 0, count);
}

static inline size_t number_for(ptrdiff_t difference) {
    return difference >= 0 ? 2 * (size_t)difference : 2 * (size_t)-difference - 1;
}

static inline void put_patch(patch_writer *writer, size_t slot, bool is_function, size_t value) {
    writer->next = put_number(writer->next, 2 * (slot - writer->slot_end) + is_function);
    writer->next = put_number(writer->next, value);
    writer->slot_end = slot + sizeof(void *);
}

static inline void put_pointer(patch_writer *writer, size_t slot, size_t target) {
    put_patch(writer, slot, false, number_for((ptrdiff_t)(target - writer->target)));
    writer->target = target;
}

/* Many graphs have only pointers to data, and a walk comes to their slots in order. */
static char *put_in_walk_order(const void *found, elements which, char *next) {
    const graph in = *(const graph *)found;
    const edge *last = &in.edges.at[which.first];
    patch_writer writer = {.next = next};
    if (which.first > 0)
        writer =
            (patch_writer){next, graph_slot_offset(&in, last) + sizeof(void *), edge_offset(last)};
    for (const edge *each = last + 1; each <= &in.edges.at[which.end]; each++) {
        edge_fetch_ahead(each);
        const size_t slot = graph_slot_offset(&in, each);
        if (!edge_is_relocated(each) || type_is_shifted(each->type) || slot < writer.slot_end)
            return NULL;
        put_pointer(&writer, slot, edge_offset(each));
    }
    return writer.next;
}

/* One for each pointer that lies apart from its range. */
static um_status put_leads(const graph *found, const range_list *links, table_bytes *out) {
    for (size_t i = 0, next = 0; i < links->count; i++) {
        const ptrdiff_t lead = graph_lead(found, links->at[i].edge);
        if (lead == 0) continue;
        TRY(add_numbers(out, i - next, number_for(lead)));
        next = i + 1;
    }
    return UM_OK;
}

static um_status put_links(const graph *found, range_list *links, function_list *functions,
                           table_bytes *out) {
    TRY(list_links(found, links));
    TRY(put_names(found, links, functions, out));
    TRY(begin_patches(out, links->count));
    patch_writer writer = {.next = out->at + out->count};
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
    TRY(add_outline(shape, out));
    const size_t outline_size = out->count;
    TRY(begin_patches(out, found->edges.count - 1));
    if (add_pairs(out, put_in_walk_order, found, found->edges.count - 1)) return UM_OK;
    out->count = outline_size;
    range_list links = {0};
    function_list functions = {0};
    const um_status status = put_links(found, &links, &functions, out);
    VECTOR_RELEASE(functions);
    VECTOR_RELEASE(links);
    return status;
}
