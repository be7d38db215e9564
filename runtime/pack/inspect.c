#include "pack/inspect.h"

#include "base/error.h"
#include "pack/tagger.h"
#include "pack/type_tags.h"

typedef enum walk_kind {
    WALK_DIRECT, /* skips the annotations that read through pointers or call functions */
    WALK_WHOLE,
    WALK_TAGGING
} walk_kind;

typedef struct inspection {
    tagger tagger;
    arrival *image;
    size_t part; /* that was found last */
    bool lacks_context;
    visited
        aligned; /* the pointers that are so for their types, where annotations read through any */
    graph found;
    range_list ranges;
    span_list spares;
    type_tags type_tags;
} inspection;

static size_t position_of(const inspection *state, const char *address) {
    return (uintptr_t)address - (uintptr_t)state->image->map.bytes;
}

/* The part that the address lies in or just past; or NULL. */
static const part *part_around(inspection *state, const char *address) {
    const size_t position = position_of(state, address);
    state->part = outline_find(&state->image->shape, position, state->part);
    const part *around = &state->image->shape.parts.at[state->part];
    return position - around->position <= around->size ? around : NULL;
}

static uint64_t *aligned_word(inspection *state, const char *address) {
    return visited_word(&state->aligned, (uintptr_t)state->image->request.type, (uintptr_t)address);
}

static um_status note_alignment(inspection *state, const um_type *type, const char *slot) {
    if (!type_is(type, KINDS_RELOCATED) || !type->element) return UM_OK;
    const char *target = scan_pointer(slot);
    if ((uintptr_t)target & (type->element->align - 1)) return UM_OK;
    uint64_t *word = aligned_word(state, target);
    if (!word) return UM_ERROR_MEMORY;
    *word |= visited_bit((uintptr_t)target);
    return UM_OK;
}

/* The base may be a dead or empty pointer, or one that the walk has yet to come to. If it is not
 * aligned for the value that is read, that must be because its struct is packed. */
static bool is_aligned_base(inspection *state, const char *base, size_t size) {
    scanner *scan = &state->tagger.walk.scan;
    const size_t natural = size % sizeof(void *) ? size & -size : sizeof(void *);
    if ((uintptr_t)base % natural == 0 || base == scan->scope.self || base == scan->scope.item)
        return true;
    const uint64_t *word = aligned_word(state, base);
    if (!word) scan->flaw.failure = UM_ERROR_MEMORY;
    return word && *word & visited_bit((uintptr_t)base);
}

static bool confine_read(scanner *scan, const char *base, size_t size) {
    inspection *state = (inspection *)scan;
    const part *around = part_around(state, base);
    if (!around || !is_aligned_base(state, base, size)) return false;
    scan->read_start = around->memory;
    scan->read_end = around->memory + around->size;
    return true;
}

static bool is_zero(const char *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static const char *link_fault(const inspection *state, const um_type *type, const char *slot) {
    if (type->kind == UM_KIND_TAIL) return NULL;
    if (type->kind == UM_KIND_HOST || type->kind == UM_KIND_DEVICE)
        return is_zero(slot, type->size) ? NULL : "does not travel, and yet is not zero";
    const char *target = scan_pointer(slot);
    if (!target) return NULL;
    if (!(*tags_at(&state->image->map, position_of(state, slot)) & TAG_PATCHED))
        return "holds an address that no patch made";
    unsigned char *shift = tags_of_shift(&state->image->map, position_of(state, slot));
    if (type_is_shifted(type)) {
        *shift &= ~TAG_PATCHED;
        return NULL;
    }
    if (*shift & TAG_PATCHED) return "is shifted, but has no UM_FIRST";
    const bool is_inside = position_of(state, target) <= outline_end(&state->image->shape);
    if (is_inside != (type->kind == UM_KIND_FUNCTION)) return NULL;
    return is_inside ? "is a function pointer, but leads to data" : "leads to a function";
}

static um_status check_link(scanner *scan, const um_type *type, const char *slot) {
    inspection *state = (inspection *)scan;
    const char *fault = link_fault(state, type, slot);
    if (!fault) {
        if (state->image->request.type->flags & UM_REACHES_INDIRECT)
            TRY(note_alignment(state, type, slot));
        return (state->tagger.walk.rules->data ? tagger_take_link : walk_take_link)(scan, type,
                                                                                    slot);
    }
    const walker *walk = &state->tagger.walk;
    text cause = {0};
    graph_add_path(walk->graph, walk->holder, (size_t)(slot - walk->items), type, &cause);
    text_add(&cause, " %s", fault);
    return fail_with(UM_ERROR_FORMAT, &cause);
}

static um_status admit_in_image(walker *walk, size_t index, size_t *room) {
    inspection *state = (inspection *)walk;
    if (walk->graph->edges.count + walk->scan.frame_count > state->image->max_records)
        return fail(UM_ERROR_FORMAT, "it shares its arrays of pointers so often that checking them "
                                     "takes more memory than .max_spare allows");
    const edge *found = walk_edge(walk, index);
    if (!edge_has_range(found)) return UM_OK;
    const um_type *item = found->type->element;
    const part *around = part_around(state, found->target);
    if (!around) return walk_refuse(walk, index, UM_ERROR_FORMAT, "leads out of the segments");
    *room = part_end(around) - position_of(state, found->target);
    if (found->room > *room || found->live > state->image->stored_size)
        return walk_refuse(walk, index, UM_ERROR_FORMAT,
                           "needs %zu bytes%s%s, which the image does not have for it",
                           (size_t)found->room, found->type->words ? " by " : "",
                           found->type->words ? found->type->words : "");
    if (found->type->kind == UM_KIND_TAIL || found->flags & EDGE_CLOSED || *room == 0) return UM_OK;
    if ((uintptr_t)found->target & (item->align - 1))
        return walk_refuse(walk, index, UM_ERROR_FORMAT, "is not aligned for %s", item->name);
    if (item->flags & UM_HAS_HOLES && state->part >= state->image->shape.structured_count)
        return walk_refuse(walk, index, UM_ERROR_FORMAT, "leads to a segment of plain numbers");
    return UM_OK;
}

static um_status walk_image(inspection *state, walk_kind kind) {
    walk_rules rules = {.admit = admit_in_image,
                        .kinds = KIND_BIT(VIEW),
                        .skips_indirect = kind == WALK_DIRECT,
                        .link = check_link,
                        .confine = confine_read};
    if (kind == WALK_TAGGING) rules = tagger_rules(rules);
    const clone_request *request = &state->image->request;
    walker *walk = &state->tagger.walk;
    walk_begin(walk, &rules, &state->found, request->given);
    const um_status status = walk_from(
        walk, request->type, state->image->map.bytes + state->image->shape.root, request->count);
    const um_fault fault = walk->scan.scope.fault;
    state->lacks_context = fault == UM_FAULT_NO_CONTEXT || fault == UM_FAULT_WRONG_CONTEXT ||
                           fault == UM_FAULT_DEAD_CONTEXT;
    walk_end(walk);
    return status;
}

/* Each part must be just what the ranges in it make, so that nothing lies in the clone unseen. */
static um_status match_parts(inspection *state) {
    const graph *found = &state->found;
    const range_list *ranges = &state->ranges;
    span_list *spares = &state->spares;
    const outline *shape = &state->image->shape;
    size_t first = 0;
    for (size_t i = 0; i < shape->parts.count; i++) {
        const part *given = &shape->parts.at[i];
        if (first == ranges->count || ranges->at[first].key != (uintptr_t)given->memory)
            return fail(UM_ERROR_FORMAT, "no pointer leads to the start of its segment %zu", i);
        const segment whole = segment_at(found, ranges, first);
        const bool is_structured = i < shape->structured_count;
        if (segment_extent(&whole) != given->size ||
            is_structured != segment_is_structured(found, ranges, &whole))
            return graph_fail(found, ranges->at[first].edge, UM_ERROR_FORMAT,
                              "does not fill its segment, or has one of the wrong kind");
        TRY(segment_add_spares(found, ranges, &whole, given->position, spares));
        if (is_structured) TRY(tags_add_plain(&state->image->map, found, ranges, &whole));
        first = whole.end;
    }
    if (first < ranges->count)
        return graph_fail(found, ranges->at[first].edge, UM_ERROR_FORMAT, "points into padding");
    if (spares->count == shape->spares.count &&
        (spares->count == 0 ||
         memcmp(spares->at, shape->spares.at, spares->count * sizeof(span)) == 0))
        return UM_OK;
    return fail(UM_ERROR_FORMAT,
                "its lengths and capacities do not match the bytes that it stores");
}

static um_status check_bytes(inspection *state) {
    tags *map = &state->image->map;
    const size_t stray = tags_find_stray(map);
    if (stray != SIZE_MAX)
        return fail(UM_ERROR_FORMAT, *tags_at(map, stray) & TAG_PATCHED
                                         ? "it has a patch where its type has no live pointer"
                                         : "it has padding or dead bytes that are not zero");
    segment whole = {0};
    for (size_t i = 0; i < state->image->shape.structured_count; i++) {
        whole = segment_at(&state->found, &state->ranges, whole.end);
        TRY(type_tags_add_spare(&state->type_tags, map, &state->found, &state->ranges, &whole));
    }
    return UM_OK;
}

static um_status place_edges(inspection *state, walk_kind kind) {
    TRY(walk_image(state, kind));
    for (size_t i = 0; i < state->found.edges.count; i++) {
        edge *each = &state->found.edges.at[i];
        edge_set_offset(each, position_of(state, each->target));
    }
    return UM_OK;
}

static um_status check_graph(inspection *state, rooms *table) {
    /* A function that an annotation calls reads unwatched, so pointers are first checked as far as
     * they can be reached without one. */
    if (state->image->request.type->flags & UM_REACHES_INDIRECT)
        TRY(walk_image(state, WALK_DIRECT));
    TRY(place_edges(state, WALK_WHOLE));
    bool needs_walk = false;
    TRY(type_tags_add_live(&state->type_tags, &state->image->map, &state->found, &needs_walk));
    if (needs_walk) TRY(place_edges(state, WALK_TAGGING));
    TRY(ranges_of(&state->found, 0, RANGES_BY_ADDRESS, &state->ranges));
    TRY(match_parts(state));
    TRY(segments_place_views(&state->found, &state->ranges));
    TRY(check_bytes(state));
    return rooms_of(&state->found, &state->ranges, (uintptr_t)state->image->map.bytes, table);
}

um_status inspect_graph(arrival *image, rooms *table) {
    inspection state = {.tagger.map = &image->map, .image = image};
    visited_begin(&state.aligned);
    const um_status status = check_graph(&state, table);
    visited_end(&state.aligned);
    type_tags_release(&state.type_tags);
    VECTOR_RELEASE(state.spares);
    VECTOR_RELEASE(state.ranges);
    graph_end(&state.found);
    if (status == UM_OK || status == UM_ERROR_MEMORY || state.lacks_context) return status;

    /* What follows a semicolon is a cure for a graph's author, of no use to an image's reader. */
    text cause = {0};
    text_add(&cause, "the image is malformed: %.*s", (int)strcspn(fail_cause(), ";"), fail_cause());
    fail_retract();
    return fail_with(UM_ERROR_FORMAT, &cause);
}
