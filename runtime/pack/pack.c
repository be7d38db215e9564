/* um_pack: finds the graph, arranges it, and then writes it out in one pass. */
#include "pack/pack.h"

#include <stdlib.h>

#include "base/error.h"
#include "nursery/keeper.h"
#include "pack/arrange.h"
#include "pack/stream.h"
#include "pack/table.h"
#include "pack/tagger.h"
#include "pack/type_tags.h"
#include "walk/admit.h"
#include "walk/request.h"
#include "walk/shortfall.h"

enum { PREFETCH_DISTANCE = 8 };

typedef struct packing {
    const um_type *type;
    const void *root;
    context given;
    graph found;
    range_list ranges;
    outline shape;
    VECTOR(char) structured; /* those parts, by position, with zeros for all that is not data */
    tags map;
    type_tags type_tags;
    table_bytes table;
    stream out;
} packing;

static const unsigned edge_kinds = KIND_BIT(VIEW) | KIND_BIT(FUNCTION);

static um_status find_graph(packing *job) {
    const walk_rules rules = {.admit = admit_readable,
                              .passes_host = true,
                              .kinds = edge_kinds,
                              .walker_size = sizeof(walker)};
    TRY(walk_graph(&rules, &job->found, job->given, job->type, job->root, job->shape.count));
    shortfalls_note(&job->found);
    return ranges_of(&job->found, 0, RANGES_BY_ADDRESS, &job->ranges);
}

/* The second walk makes the same edges, so those of the first give their positions. */
static um_status admit_again(walker *walk, size_t index, size_t *room) {
    const graph *placed = ((tagger *)walk)->placed;
    const edge *again = walk_edge(walk, index);
    if (index >= placed->edges.count || again->target != placed->edges.at[index].target)
        return tagger_refuse_change();
    const bool is_read = edge_has_range(again) && again->type->element->flags & UM_HAS_HOLES;
    return is_read ? admit_readable(walk, index, room) : UM_OK;
}

static bool have_same_edges(const graph *first, const graph *second) {
    bool is_same = first->edges.count == second->edges.count;
    for (size_t i = 0; is_same && i < first->edges.count; i++) {
        const edge *a = &first->edges.at[i], *b = &second->edges.at[i];
        is_same = a->target == b->target && a->live == b->live && a->room == b->room;
    }
    return is_same;
}

static um_status copy_by_walk(packing *job) {
    const walk_rules rules = tagger_rules((walk_rules){.admit = admit_again, .kinds = edge_kinds});
    if (!job->map.words.at) TRY(tags_allocate(&job->map));
    tagger state = {.map = &job->map, .placed = &job->found};
    graph again;
    graph_begin(&again);
    walk_begin(&state.walk, &rules, &again, job->given);
    um_status status = walk_from(&state.walk, job->type, job->root, job->shape.count);
    if (status == UM_OK && !have_same_edges(&job->found, &again)) status = tagger_refuse_change();
    walk_end(&state.walk);
    graph_end(&again);
    tags_keep_data(&job->map);
    return status;
}

static um_status copy_structured(packing *job) {
    const size_t size = outline_structured_end(&job->shape);
    TRY(VECTOR_ZEROS(job->structured, size + TAGS_PER_WORD));
    job->map = (tags){.size = size, .bytes = job->structured.at, .is_copy = true};
    const bool may_overlap = job->shape.parts.count < job->ranges.count;
    if (may_overlap) TRY(tags_allocate(&job->map));
    bool needs_walk = false;
    TRY(type_tags_add_live(&job->type_tags, &job->map, &job->found, &needs_walk));
    if (needs_walk) TRY(copy_by_walk(job));
    for (size_t i = 0; i < job->shape.structured_count; i++) {
        part *each = &job->shape.parts.at[i];
        const segment whole = segment_at(&job->found, &job->ranges, each->first);
        TRY(tags_add_plain(&job->map, &job->found, &job->ranges, &whole));
        TRY(type_tags_add_spare(&job->type_tags, &job->map, &job->found, &job->ranges, &whole));
        each->memory = job->structured.at + each->position;
    }
    return UM_OK;
}

static void gather_stored(void *job, char *bytes, span of) {
    const outline shape = *(const outline *)job;
    const char *const end = bytes + of.size;
    for (stored_cursor at = outline_seek(job, of.offset); bytes < end;) {
        if (at.part + PREFETCH_DISTANCE < shape.parts.count)
            prefetch_array(shape.parts.at[at.part + PREFETCH_DISTANCE].memory);
        const char *from = outline_memory(&shape, at);
        const size_t size = outline_advance(&shape, &at), left = (size_t)(end - bytes);
        bytes = mempcpy(bytes, from, size < left ? size : left);
    }
}

static um_status write_image(packing *job) {
    const size_t stored_size = outline_stored_size(&job->shape);
    const image_head head = {.magic = IMAGE_MAGIC,
                             .version = IMAGE_VERSION,
                             .size = FRAME_SIZE + job->table.count + stored_size,
                             .fingerprint = job->type->fingerprint,
                             .table_size = job->table.count};
    TRACE_PHASE(PHASE_COPYING);
    trace_amount(head.size, "into an image");
    TRY(stream_put_head(&job->out, &head));
    TRY(stream_put(&job->out, job->table.at, job->table.count));
    TRY(stream_pass(&job->out, stored_size,
                    (pass_work){.move = gather_stored, .job = &job->shape}));
    return stream_put_checksum(&job->out);
}

static um_status pack_graph(packing *job) {
    TRY(find_graph(job));
    TRY(arrange_graph(&job->found, &job->ranges, &job->shape));
    TRY(copy_structured(job));
    TRY(table_write(&job->shape, &job->found, &job->table));
    return write_image(job);
}

typedef struct pack_request {
    request asked;
    image_port *sink;
} pack_request;

static um_status pack_root(request *asked) {
    const um_type *type = asked->type;
    const void *root = asked->root;
    const um_options *options = asked->options;
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT, &device));
    TRY(request_require_root(type, root));
    TRACE_CALL(NULL);
    TRY(keepers_begin_reading());
    backend_trace_begin(current_call->name);
    packing job = {.type = type,
                   .root = root,
                   .given = request_context(options, root),
                   .shape.count = request_count(options, type, root),
                   .out.port = ((pack_request *)asked)->sink};
    const um_status status = pack_graph(&job);
    free(job.out.sum);
    VECTOR_RELEASE(job.table);
    type_tags_release(&job.type_tags);
    VECTOR_RELEASE(job.map.words);
    VECTOR_RELEASE(job.structured);
    outline_release(&job.shape);
    VECTOR_RELEASE(job.ranges);
    graph_end(&job.found);
    backend_trace_end();
    backend_end_host_access();
    return status;
}

um_status pack_to(const um_type *type, const void *root, const um_options *options,
                  image_port *sink) {
    return request_run(pack_root, &(pack_request){{type, root, options, NULL}, sink}.asked);
}

typedef struct memory_sink {
    image_port port;
    char *bytes;
} memory_sink;

static um_status open_in_memory(image_port *port, size_t offset, image_buffer *next) {
    memory_sink *memory = (memory_sink *)port;
    if (offset == 0) memory->bytes = malloc(port->total);
    if (!memory->bytes)
        return fail(UM_ERROR_MEMORY, "out of host memory for an image of %zu bytes", port->total);
    *next = (image_buffer){memory->bytes + offset, stream_step(port, offset)};
    return UM_OK;
}

um_status pack_bytes(const um_type *type, const void *root, const um_options *options, char **bytes,
                     size_t *size) {
    if (!size) return fail(UM_ERROR_ARGUMENT, "the size's address is NULL; give that of a size_t");
    memory_sink memory = {.port.open = open_in_memory};
    TRY(pack_to(type, root, options, &memory.port));
    *bytes = memory.bytes;
    *size = memory.port.total;
    return UM_OK;
}

void *um_impl_pack(um_site site, const um_type *type, const void *root, size_t *size,
                   const um_options *options) {
    api_call call;
    call_begin(&call, "um_pack", site);
    char *bytes = NULL;
    pack_bytes(type, root, options, &bytes, size);
    call_end(&call);
    return bytes;
}
