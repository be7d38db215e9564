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

/* The checksum is taken of this much at a time, before it leaves the cache. */
enum { BUFFER_SIZE = 128 << 10, PREFETCH_DISTANCE = 8 };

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
    outlet out;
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

static um_status copy_by_walk(packing *job) {
    const walk_rules rules = tagger_rules((walk_rules){.admit = admit_again, .kinds = edge_kinds});
    if (!job->map.words.at) TRY(tags_allocate(&job->map));
    tagger state = {.map = &job->map, .placed = &job->found};
    graph again;
    graph_begin(&again);
    walk_begin(&state.walk, &rules, &again, job->given);
    const um_status status = walk_from(&state.walk, job->type, job->root, job->shape.count);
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

static um_status write_image(packing *job) {
    const outline *shape = &job->shape;
    const size_t stored_size = outline_stored_size(shape);
    TRACE_PHASE(PHASE_COPYING);
    trace_amount(FRAME_SIZE + job->table.count + stored_size, "into an image");
    TRY(outlet_open(&job->out, &(image_head){.magic = IMAGE_MAGIC,
                                             .version = IMAGE_VERSION,
                                             .size = FRAME_SIZE + job->table.count + stored_size,
                                             .fingerprint = job->type->fingerprint,
                                             .table_size = job->table.count}));
    TRY(outlet_put(&job->out, job->table.at, job->table.count));
    for (stretch_cursor at = {0}; outline_next(shape, &at);) {
        if (at.part + PREFETCH_DISTANCE < shape->parts.count)
            __builtin_prefetch(shape->parts.at[at.part + PREFETCH_DISTANCE].memory);
        TRY(outlet_put(&job->out, at.memory, at.stored_size));
    }
    return outlet_close(&job->out);
}

static um_status pack_graph(packing *job) {
    TRY(find_graph(job));
    TRY(arrange_graph(&job->found, &job->ranges, &job->shape));
    TRY(copy_structured(job));
    TRY(table_write(&job->shape, &job->found, &job->table));
    TRY(checksum_create(&job->out.sum));
    return write_image(job);
}

typedef struct pack_request {
    request asked;
    image_sink *sink;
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
                   .out.sink = ((pack_request *)asked)->sink};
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
                  image_sink *sink) {
    return request_run(pack_root, &(pack_request){{type, root, options, NULL}, sink}.asked);
}

typedef struct memory_sink {
    image_sink sink;
    char *bytes;
    size_t size;
} memory_sink;

static um_status turn_in_memory(image_sink *sink, size_t left) {
    memory_sink *memory = (memory_sink *)sink;
    if (!memory->bytes) {
        memory->bytes = malloc(left);
        memory->size = left;
        if (!memory->bytes)
            return fail(UM_ERROR_MEMORY, "out of host memory for an image of %zu bytes", left);
    }
    sink->buffer = memory->bytes + (memory->size - left);
    sink->size = left < BUFFER_SIZE ? left : BUFFER_SIZE;
    return UM_OK;
}

um_status pack_bytes(const um_type *type, const void *root, const um_options *options, char **bytes,
                     size_t *size) {
    if (!size) return fail(UM_ERROR_ARGUMENT, "the size's address is NULL; give that of a size_t");
    memory_sink memory = {.sink.turn = turn_in_memory};
    TRY(pack_to(type, root, options, &memory.sink));
    *bytes = memory.bytes;
    *size = memory.size;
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
