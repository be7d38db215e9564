/* um_unpack: reads an image into a new clone, patches its pointers, and has it inspected. */
#include <stdlib.h>

#include "base/error.h"
#include "image/placement.h"
#include "pack/inspect.h"
#include "pack/pack.h"
#include "pack/stream.h"
#include "pack/table.h"
#include "walk/request.h"

enum { SPARE_PER_BYTE = 4, BYTES_PER_RECORD = 64, SHORT_GAP = 64, PREFETCH_BYTES = 2048 };
static const size_t usual_spare = (size_t)256 << 20;

typedef struct unpacking {
    arrival image;
    size_t max_spare;
    stream in;
    table_bytes table;
    table_reader reader;
    block made;         /* its start is NULL until then */
    size_t filled_size; /* of the stored bytes, by earlier passes */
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
    TRY(stream_take(&job->in, job->table.at, head->table_size));
    job->reader.numbers =
        (number_reader){.next = job->table.at, .end = job->table.at + head->table_size};
    TRY(table_read(&job->reader, head->size - FRAME_SIZE - head->table_size, &job->image.shape));
    job->image.request.count = job->image.shape.count;

    if (job->max_spare == UM_NO_COUNT_) job->max_spare = usual_spare + SPARE_PER_BYTE * head->size;
    const size_t spare_size = outline_spare_size(&job->image.shape);
    if (spare_size <= job->max_spare) return UM_OK;
    return fail(UM_ERROR_FORMAT,
                "the image asks for %zu bytes of spare capacity, and the limit is %zu; raise "
                ".max_spare if you trust it",
                spare_size, job->max_spare);
}

static um_status allocate_clone(unpacking *job) {
    const outline shape = job->image.shape;
    const bool has_tool = memory_has_tool();
    size_t size = 0, most_align = sizeof(void *);
    for (size_t i = 0; i < shape.parts.count; i++) {
        part *next = &shape.parts.at[i];
        const size_t bulk = i == shape.structured_count ? outline_end(&shape) - next->position : 0;
        if (bulk >= CLONE_PAGE_SIZE) size += -size % clone_page_size(bulk);
        const size_t align = part_align(next) > sizeof(void *) ? part_align(next) : sizeof(void *);
        if (align > most_align) most_align = align;
        next->offset = size + ((part_phase(next) - size) & (align - 1));
        size = next->offset + next->size + (has_tool ? tool_gap(next->size) : 1);
    }
    block made;
    TRY(clone_allocate(&job->image.request, size + -size % sizeof(void *), most_align, &made));
    job->made = made;
    for (part *each = shape.parts.at; each < shape.parts.at + shape.parts.count; each++)
        each->memory = made.start + each->offset;
    return UM_OK;
}

/* Where the stored byte with that number goes; after the last, the end of the block. */
static char *stored_address(const unpacking *job, size_t offset) {
    const outline *shape = &job->image.shape;
    return offset < outline_stored_size(shape) ? outline_memory(shape, outline_seek(shape, offset))
                                               : job->made.start + job->made.size;
}

/* Also zeroes all that lies between these bytes and the next.
 * NOLINTNEXTLINE(readability-non-const-parameter): it is a move_fn. */
static void scatter_stored(void *shared, char *bytes, span of) {
    const unpacking *job = shared;
    const outline shape = job->image.shape;
    const char *const end = bytes + of.size;
    of.offset += job->filled_size;
    const char *const limit = stored_address(job, of.offset + of.size);
    stored_cursor at = outline_seek(&job->image.shape, of.offset);
    char *filled = outline_memory(&shape, at);
    while (bytes < end) {
        char *to = outline_memory(&shape, at);
        prefetch_array(shift_pointer(to, PREFETCH_BYTES));
        /* A constant size needs no call, and no branch on sizes that cannot be foretold. */
        if (to - filled <= SHORT_GAP && limit - filled >= SHORT_GAP)
            memset(filled, 0, SHORT_GAP);
        else
            memset(filled, 0, (size_t)(to - filled));
        size_t size = outline_advance(&shape, &at);
        if (size > (size_t)(end - bytes)) size = (size_t)(end - bytes);
        filled = mempcpy(to, bytes, size);
        bytes += size;
    }
    memset(filled, 0, (size_t)(limit - filled));
}

static um_status patch_pointers(void *shared) {
    unpacking *job = shared;
    const outline *shape = &job->image.shape;
    tags *map = &job->image.map;
    map->bytes = job->made.start;
    if (shape->structured_count > 0) {
        const part *last = &shape->parts.at[shape->structured_count - 1];
        map->size = (size_t)(last->memory - map->bytes) + last->size;
    }
    TRY(tags_allocate(map));
    return table_patch(&job->reader, shape, job->image.request.type->flags & UM_REACHES_SHIFTED,
                       map);
}

/* Pointers are patched while the plain numbers arrive. No annotation runs until the checksum is
 * known to be right. */
static um_status fill_clone(unpacking *job) {
    TRACE_PHASE(PHASE_COPYING);
    const outline *shape = &job->image.shape;
    const size_t structured_size = outline_stored_before(shape, shape->structured_count);
    memset(job->made.start, 0, (size_t)(stored_address(job, 0) - job->made.start));
    TRY(stream_pass(&job->in, structured_size, (pass_work){scatter_stored, NULL, job}));
    job->filled_size = structured_size;
    return stream_pass(&job->in, outline_stored_size(shape) - structured_size,
                       (pass_work){scatter_stored, patch_pointers, job});
}

static um_status unpack_graph(unpacking *job, char **root) {
    image_head head;
    TRY(stream_take_head(&job->in, &head));
    um_status status = read_table(job, &head);
    if (status == UM_OK) status = allocate_clone(job);
    if (status == UM_OK) status = fill_clone(job);
    TRY(stream_take_checksum(&job->in));
    TRY(status);

    const outline *shape = &job->image.shape;
    job->image.root =
        outline_memory(shape, (stored_cursor){.part = outline_search(shape, shape->root),
                                              .position = shape->root});
    job->image.max_records = head.size + job->max_spare / BYTES_PER_RECORD;
    TRY(inspect_graph(&job->image, &job->rooms));
    return clone_complete(&job->made, (size_t)(job->image.root - job->made.start), &job->rooms,
                          root);
}

typedef struct unpack_request {
    request asked;
    image_port *source;
} unpack_request;

static um_status unpack_root(request *asked) {
    const um_type *type = asked->type;
    const um_options *options = asked->options;
    unpacking job = {.image.request = {.type = type, .given = context_of(options, thread_context)},
                     .max_spare = options->max_spare,
                     .in.port = ((unpack_request *)asked)->source};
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
    VECTOR_RELEASE(job.reader.slots);
    free(job.in.sum);
    backend_trace_end();
    backend_end_host_access();
    return status;
}

um_status unpack_from(const um_type *type, image_port *source, const um_options *options,
                      char **root) {
    unpack_request whole = {{.type = type, .options = options}, source};
    TRY(request_run(unpack_root, &whole.asked));
    *root = whole.asked.made;
    return UM_OK;
}

typedef struct memory_source {
    image_port port;
    const char *bytes;
} memory_source;

static um_status open_in_memory(image_port *port, size_t offset, image_buffer *next) {
    *next =
        (image_buffer){(char *)((memory_source *)port)->bytes + offset, stream_step(port, offset)};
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
    memory_source memory = {{.open = open_in_memory, .total = size}, bytes};
    return unpack_from(type, &memory.port, options, root);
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
