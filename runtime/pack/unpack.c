/* um_unpack: reads an image into a new clone, patches its pointers, and has it inspected. */
#include <stdlib.h>

#include "base/error.h"
#include "image/placement.h"
#include "pack/inspect.h"
#include "pack/pack.h"
#include "pack/stream.h"
#include "pack/table.h"
#include "walk/request.h"

enum { BUFFER_SIZE = 128 << 10, SPARE_PER_BYTE = 4, BYTES_PER_RECORD = 64 };
static const size_t usual_spare = (size_t)256 << 20;

typedef struct unpacking {
    arrival image;
    size_t max_spare;
    inlet in;
    table_bytes table;
    table_reader reader;
    VECTOR(char *) patched; /* the slots, where UM_FIRST may shift some */
    block made;             /* its start is NULL until then */
    rooms rooms;
} unpacking;

static um_status read_table(unpacking *job, const image_head *head) {
    if (head->fingerprint != job->image.request.type->fingerprint)
        return fail(UM_ERROR_FORMAT,
                    "the image is not of this program's %s: its fingerprint is that of another "
                    "type, or of other fields or words",
                    job->image.request.type->name);
    if (head->table_size == 0 || head->table_size > head->size - FRAME_SIZE)
        return fail(UM_ERROR_FORMAT, "the image is malformed: its table is empty, or too long");
    TRY(VECTOR_RESERVE(job->table, head->table_size));
    TRY(inlet_take(&job->in, job->table.at, head->table_size));
    job->reader = (table_reader){.next = job->table.at, .end = job->table.at + head->table_size};
    TRY(table_read(&job->reader, head->size - FRAME_SIZE - head->table_size, &job->image.shape));
    job->image.request.count = job->image.shape.count;

    if (job->max_spare == UM_NO_COUNT_) job->max_spare = usual_spare + SPARE_PER_BYTE * head->size;
    if (job->image.shape.spare_size <= job->max_spare) return UM_OK;
    return fail(UM_ERROR_FORMAT,
                "the image asks for %zu bytes of spare capacity, and the limit is %zu; raise "
                ".max_spare if you trust it",
                job->image.shape.spare_size, job->max_spare);
}

/* Goes through the places of the parts in the block. */
typedef struct placer {
    const outline *shape;
    bool has_tool;
    size_t cursor, align;
} placer;

static inline size_t place_part(placer *state, size_t index) {
    const outline *shape = state->shape;
    const part *next = &shape->parts.at[index];
    const size_t bulk = index == shape->structured_count ? outline_end(shape) - next->position : 0;
    if (bulk >= CLONE_PAGE_SIZE) state->cursor += -state->cursor % clone_page_size(bulk);
    const size_t align = part_align(next) > sizeof(void *) ? part_align(next) : sizeof(void *);
    const size_t offset = state->cursor + ((part_phase(next) - state->cursor) & (align - 1));
    state->cursor = offset + next->size + (state->has_tool ? tool_gap(next->size) : 1);
    if (align > state->align) state->align = align;
    return offset;
}

static um_status allocate_clone(unpacking *job) {
    const placer start = {.shape = &job->image.shape, .has_tool = memory_has_tool()};
    placer state = start;
    for (size_t i = 0; i < job->image.shape.parts.count; i++) place_part(&state, i);
    const size_t size = state.cursor + -state.cursor % sizeof(void *);
    block made;
    TRY(clone_allocate(&job->image.request, size, state.align, &made));
    job->made = made;
    state = start;
    for (size_t i = 0; i < job->image.shape.parts.count; i++)
        job->image.shape.parts.at[i].memory = made.start + place_part(&state, i);
    return UM_OK;
}

static um_status fill_clone(unpacking *job) {
    TRACE_PHASE(PHASE_COPYING);
    char *filled = job->made.start;
    for (stretch_cursor at = {0}; outline_next(&job->image.shape, &at);) {
        memset(filled, 0, (size_t)(at.memory - filled));
        TRY(inlet_take(&job->in, at.memory, at.stored_size));
        filled = at.memory + at.stored_size;
    }
    memset(filled, 0, (size_t)(job->made.start + job->made.size - filled));
    return UM_OK;
}

static um_status receive(unpacking *job, const image_head *head) {
    TRY(read_table(job, head));
    TRY(allocate_clone(job));
    return fill_clone(job);
}

static um_status shift_pointers(unpacking *job) {
    while (job->reader.next < job->reader.end) {
        size_t patch = 0;
        ptrdiff_t lead = 0;
        TRY(table_read_lead(&job->reader, job->patched.count, &patch, &lead));
        char *slot = job->patched.at[patch];
        const char *pointer = shift_pointer(scan_pointer(slot), lead);
        memcpy(slot, &pointer, sizeof pointer);
        *tags_of_shift(&job->image.map, (size_t)(slot - job->made.start)) = TAG_PATCHED;
    }
    return UM_OK;
}

static um_status patch_pointers(unpacking *job) {
    const outline *shape = &job->image.shape;
    tags *map = &job->image.map;
    map->bytes = job->made.start;
    const part *last = &shape->parts.at[shape->structured_count - (shape->structured_count > 0)];
    if (shape->structured_count) map->size = (size_t)(last->memory - map->bytes) + last->size;
    TRY(tags_allocate(map));
    const bool has_shifts = job->image.request.type->flags & UM_REACHES_SHIFTED;
    while (job->reader.patches_left > 0) {
        pointer_patch next;
        TRY(table_read_patch(&job->reader, shape, &next));
        if (scan_pointer(next.slot))
            return fail(UM_ERROR_FORMAT, "the image is malformed: the bytes under a patch are not "
                                         "zero");
        memcpy(next.slot, &next.value, sizeof next.value);
        *tags_at(map, (size_t)(next.slot - map->bytes)) = TAG_PATCHED;
        if (has_shifts) VECTOR_PUSH(job->patched, next.slot);
    }
    return has_shifts ? shift_pointers(job) : table_read_end(&job->reader);
}

/* From here on, positions are offsets in the block. */
static void move_outline(outline *shape, const char *start) {
    const part *root = &shape->parts.at[outline_find(shape, shape->root, 0)];
    shape->root += (size_t)(root->memory - start) - root->position;
    size_t spare = 0;
    for (part *each = shape->parts.at; each < shape->parts.at + shape->parts.count; each++) {
        const size_t shift = (size_t)(each->memory - start) - each->position;
        for (; spare < shape->spares.count && shape->spares.at[spare].offset < part_end(each);
             spare++)
            shape->spares.at[spare].offset += shift;
        each->position += shift;
    }
}

static um_status unpack_graph(unpacking *job, char **root) {
    TRY(checksum_create(&job->in.sum));
    image_head head;
    TRY(inlet_open(&job->in, &head));
    const um_status status = receive(job, &head);
    if (status != UM_OK && status != UM_ERROR_FORMAT && status != UM_ERROR_MEMORY) return status;
    TRY(inlet_close(&job->in));
    TRY(status);
    TRY(patch_pointers(job));

    job->image.stored_size = outline_stored_size(&job->image.shape);
    job->image.max_records = head.size + job->max_spare / BYTES_PER_RECORD;
    move_outline(&job->image.shape, job->made.start);
    TRY(inspect_graph(&job->image, &job->rooms));
    return clone_complete(&job->made, job->image.shape.root, &job->rooms, root);
}

typedef struct unpack_request {
    request asked;
    image_source *source;
} unpack_request;

static um_status unpack_root(request *asked) {
    const um_type *type = asked->type;
    const um_options *options = asked->options;
    unpacking job = {.image.request = {.type = type, .given = context_of(options, thread_context)},
                     .max_spare = options->max_spare,
                     .in.source = ((unpack_request *)asked)->source};
    TRY(request_enter(options, TAKES_CONTEXT | TAKES_MAX_SPARE, &job.image.request.device));
    if (!type) return fail_no_memory();
    TRACE_CALL(NULL);
    TRY(backend_begin_host_access(WAIT_FOR_LAUNCHES));
    backend_trace_begin(current_call->name);
    const um_status status = unpack_graph(&job, &asked->made);
    VECTOR_RELEASE(job.image.map.words);
    rooms_release(&job.rooms);
    if (status != UM_OK && job.made.start) clone_abandon(&job.made);
    outline_release(&job.image.shape);
    VECTOR_RELEASE(job.reader.functions);
    VECTOR_RELEASE(job.table);
    VECTOR_RELEASE(job.patched);
    free(job.in.sum);
    backend_trace_end();
    backend_end_host_access();
    return status;
}

um_status unpack_from(const um_type *type, image_source *source, const um_options *options,
                      char **root) {
    unpack_request whole = {{.type = type, .options = options}, source};
    TRY(request_run(unpack_root, &whole.asked));
    *root = whole.asked.made;
    return UM_OK;
}

typedef struct memory_source {
    image_source source;
    const char *end;
} memory_source;

static um_status turn_in_memory(image_source *source) {
    source->buffer += source->size;
    const size_t left = (size_t)(((memory_source *)source)->end - source->buffer);
    source->size = left < BUFFER_SIZE ? left : BUFFER_SIZE;
    return UM_OK;
}

static um_status check_heap(const char *bytes, size_t size, place *where) {
    place_in_heap(bytes, where);
    if (size <= where->room) return UM_OK;
    text cause = {0};
    text_add(&cause, "the bytes lie in ");
    place_describe(where, &cause);
    if (where->kind == PLACE_DEAD) return fail_with(UM_ERROR_DANGLING, &cause);
    text_add(&cause, ", which has only %zu of the %zu; give the size that um_pack gave",
             where->room, size);
    return fail_with(UM_ERROR_LENGTH, &cause);
}

um_status unpack_bytes(const um_type *type, const char *bytes, size_t size,
                       const um_options *options, char **root) {
    if (!bytes) return fail(UM_ERROR_ARGUMENT, "the bytes are NULL; give those of um_pack");
    if (size > PTRDIFF_MAX)
        return fail(UM_ERROR_ARGUMENT, "the size is negative, %td; give the size that um_pack gave",
                    (ptrdiff_t)size);
    place where;
    if (!place_in_um(bytes, &where) && heap_is_known && size > 0)
        TRY(check_heap(bytes, size, &where));
    if (!place_is_readable(&where) || size > where.room)
        return fail(UM_ERROR_ARGUMENT,
                    "the bytes lie in a block of um's that is deleted, closed to "
                    "the host, or shorter than %zu bytes",
                    size);
    memory_source memory = {{.turn = turn_in_memory, .buffer = bytes, .total = size}, bytes + size};
    turn_in_memory(&memory.source);
    return unpack_from(type, &memory.source, options, root);
}

void *um_impl_unpack(um_site site, const um_type *type, const void *bytes, size_t size,
                     const um_options *options) {
    api_call call;
    call_begin(&call, "um_unpack", site);
    char *root = NULL;
    unpack_bytes(type, bytes, size, options, &root);
    call_end(&call);
    return root;
}
