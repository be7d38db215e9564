#include "pack/inspect.h"

#include "base/error.h"
#include "base/settings.h"
#include "pack/tagger.h"
#include "pack/type_tags.h"

typedef enum walk_kind {
    WALK_QUICK, /* checks each link as an edge, which is soon enough if nothing reads through one */
    WALK_DIRECT, /* skips the annotations that read through pointers or call functions */
    WALK_WHOLE,
    WALK_TAGGING,
    WALK_READS /* once all else is checked, and the rooms are known */
} walk_kind;

typedef struct inspection {
    tagger tagger;
    arrival *image;
    bool lacks_context;
    visited aligned; /* the pointers that are so for their types, if annotations read through any */
    graph found;
    range_list ranges;
    spare_list spares;
    type_tags type_tags;
    const rooms *rooms; /* NULL until they are known */

    /* um_pack orders the parts as a walk finds them. These follow the last that were found. */
    size_t next_structured, next_plain, next_read;
    size_t whole_count; /* of the edges that admit_whole_parts has taken */
} inspection;

static size_t offset_of(const inspection *state, const char *address) {
    return (uintptr_t)address - (uintptr_t)state->image->map.bytes;
}

static bool part_has(const part *around, const char *address) {
    return (uintptr_t)address - (uintptr_t)around->memory <= around->size;
}

static bool is_structured(const inspection *state, const part *asked) {
    return asked < state->image->shape.parts.at + state->image->shape.structured_count;
}

/* The part that the address lies in or just past; or NULL. It is usually at *next, or the one
 * before; and *next is set to follow it. */
static const part *part_around(const outline *shape, const char *address, size_t *next) {
    const part *parts = shape->parts.at;
    size_t index = *next - (*next > 0);
    if (!part_has(&parts[index], address) &&
        (++index == shape->parts.count || !part_has(&parts[index], address))) {
        index = 0;
        for (size_t count = shape->parts.count; count > 1; count -= count / 2)
            if ((uintptr_t)parts[index + count / 2].memory <= (uintptr_t)address)
                index += count / 2;
        if (!part_has(&parts[index], address)) return NULL;
    }
    *next = index + 1;
    return &parts[index];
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
    const part *around = part_around(&state->image->shape, base, &state->next_read);
    if (!around || !is_aligned_base(state, base, size)) return false;
    scan->read_start = around->memory;
    scan->read_end = around->memory + around->size;
    if (!state->rooms) return true;
    const span *room = rooms_find(state->rooms, offset_of(state, base));
    scan->read_end = room ? state->image->map.bytes + room->offset + room->size : base;
    return true;
}

static const char *link_fault(const inspection *state, const um_type *type, const char *slot) {
    if (type->kind == UM_KIND_TAIL) return NULL;
    if (type->kind == UM_KIND_HOST || type->kind == UM_KIND_DEVICE)
        return is_zero(slot, type->size) ? NULL : "does not travel, and yet is not zero";
    const char *target = scan_pointer(slot);
    if (!target) return NULL;
    if (!(*tags_at(&state->image->map, offset_of(state, slot)) & TAG_PATCHED))
        return "holds an address that no patch made";
    unsigned char *shift = tags_of_shift(&state->image->map, offset_of(state, slot));
    if (type_is_shifted(type)) {
        *shift &= ~TAG_PATCHED;
        return NULL;
    }
    if (*shift & TAG_PATCHED) return "is shifted, but has no UM_FIRST";
    const part *last = &state->image->shape.parts.at[state->image->shape.parts.count - 1];
    const bool is_inside = offset_of(state, target) <= offset_of(state, last->memory) + last->size;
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

/* For a quick walk. */
static um_status check_slot(const inspection *state, size_t index) {
    const edge *found = &state->found.edges.at[index];
    const char *fault =
        index > 0 ? link_fault(state, found->type, graph_slot(&state->found, found)) : NULL;
    return fault ? graph_fail(&state->found, index, UM_ERROR_FORMAT, "%s", fault) : UM_OK;
}

static um_status admit_in_image(walker *walk, size_t index, size_t *room) {
    inspection *state = (inspection *)walk;
    if (walk->graph->edges.count + walk->scan.frame_count > state->image->max_records)
        return fail(UM_ERROR_FORMAT, "it shares its arrays of pointers so often that checking them "
                                     "takes more memory than .max_spare allows");
    const edge *found = walk_edge(walk, index);
    if (!edge_has_range(found)) return UM_OK;
    const um_type *item = found->type->element;
    const outline *shape = &state->image->shape;
    const bool is_early =
        shape->structured_count > 0 && offset_of(state, found->target) <= state->image->map.size;
    const part *around =
        part_around(shape, found->target, is_early ? &state->next_structured : &state->next_plain);
    if (!around) return walk_refuse(walk, index, UM_ERROR_FORMAT, "leads out of the segments");
    *room = (size_t)(around->memory + around->size - found->target);
    if (found->room > *room || found->live > outline_stored_size(shape)) {
        const written_word word = type_room_word(found->type);
        return walk_refuse(walk, index, UM_ERROR_FORMAT,
                           "needs %zu bytes%s%.*s, which the image does not have for it",
                           (size_t)found->room, word.length ? " by " : "", word.length, word.chars);
    }
    if (found->type->kind == UM_KIND_TAIL || found->flags & EDGE_CLOSED || *room == 0) return UM_OK;
    if ((uintptr_t)found->target & (item->align - 1))
        return walk_refuse(walk, index, UM_ERROR_FORMAT, "is not aligned for %s", item->name);
    if (item->flags & UM_HAS_HOLES && !is_structured(state, around))
        return walk_refuse(walk, index, UM_ERROR_FORMAT, "leads to a segment of plain numbers");
    return UM_OK;
}

/* Admits the edges from `first` on for as long as each is patched, and is just the next part of its
 * kind: all live, aligned, and of whole elements. Gives their offsets, and their parts' ranges. */
static size_t admit_whole_parts(inspection *state, size_t first) {
    const outline shape = state->image->shape;
    const tags map = state->image->map;
    const size_t stored_size = outline_stored_size(&shape), count = state->found.edges.count;
    edge *const edges = state->found.edges.at;
    range *const ranges = state->ranges.at;
    size_t structured = state->next_structured, plain = state->next_plain, i = first;
    for (; i < count && (i == first || !(edges[i].flags & EDGE_ADMITTED)); i++) {
        edge each = edges[i];
        edge_fetch_ahead(&edges[i]);
        if (!type_is(each.type, KINDS_FOLLOWED & ~KINDS_SENTINEL)) break;
        const um_type *item = each.type->element;
        const bool has_holes = item->flags & UM_HAS_HOLES;
        const size_t index = has_holes ? structured : plain, size = each.room;
        if (index >= (has_holes ? shape.structured_count : shape.parts.count)) break;
        const part *whole = &shape.parts.at[index];
        if (each.target != whole->memory || size != whole->size || each.live != size ||
            size > stored_size || size < item->size || size < item->align ||
            (uintptr_t)each.target & (item->align - 1) ||
            (i > 0 &&
             !(*tags_at(&map, (size_t)(edges[each.parent].target + each.slot - map.bytes)) &
               TAG_PATCHED)))
            break;
        structured += has_holes;
        plain += !has_holes;
        each.flags |= EDGE_ADMITTED;
        edge_set_offset(&each, (size_t)(each.target - map.bytes));
        edges[i] = each;
        ranges[index] = (range){.key = (uintptr_t)each.target,
                                .edge = i,
                                .size = size,
                                .flags = size < 1 << 24 ? RANGE_SIMPLE : 0};
    }
    state->next_structured = structured;
    state->next_plain = plain;
    state->whole_count += i - first;
    return i - first;
}

static um_status admit_quickly(walker *walk, size_t index, size_t *room) {
    inspection *state = (inspection *)walk;
    const bool may_grow =
        walk->graph->edges.count + walk->scan.frame_count <= state->image->max_records;
    if (may_grow && admit_whole_parts(state, index) > 0) return UM_OK;
    TRY(check_slot(state, index));
    return admit_in_image(walk, index, room);
}

static um_status walk_image(inspection *state, walk_kind kind) {
    walk_rules rules = {.admit = admit_in_image,
                        .kinds = KIND_BIT(VIEW),
                        .skips_indirect = kind == WALK_DIRECT,
                        .link = check_link,
                        .confine = confine_read};
    if (kind == WALK_TAGGING) rules = tagger_rules(rules);
    if (kind == WALK_READS) rules.link = NULL;
    if (kind == WALK_QUICK)
        rules =
            (walk_rules){.admit = admit_quickly, .kinds = KINDS_IN_SLOT, .confine = confine_read};
    const clone_request *request = &state->image->request;
    walker *walk = &state->tagger.walk;
    walk_begin(walk, &rules, &state->found, request->given);
    const um_status status = walk_from(walk, request->type, state->image->root, request->count);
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
    spare_list *spares = &state->spares;
    const outline *shape = &state->image->shape;
    size_t first = 0;
    for (size_t i = 0; i < shape->parts.count; i++) {
        const part *given = &shape->parts.at[i];
        if (first == ranges->count || ranges->at[first].key != (uintptr_t)given->memory)
            return fail(UM_ERROR_FORMAT, "no pointer leads to the start of its segment %zu", i);
        const segment whole = segment_at(found, ranges, first);
        if (segment_extent(&whole) != given->size ||
            is_structured(state, given) != segment_is_structured(found, ranges, &whole))
            return graph_fail(found, ranges->at[first].edge, UM_ERROR_FORMAT,
                              "does not fill its segment, or has one of the wrong kind");
        TRY(segment_add_spares(found, ranges, &whole, given->position, spares));
        if (is_structured(state, given))
            TRY(tags_add_plain(&state->image->map, found, ranges, &whole));
        first = whole.end;
    }
    if (first < ranges->count)
        return graph_fail(found, ranges->at[first].edge, UM_ERROR_FORMAT, "points into padding");
    if (spares->count == shape->spares.count &&
        (spares->count == 0 ||
         memcmp(spares->at, shape->spares.at, spares->count * sizeof(spare)) == 0))
        return UM_OK;
    return fail(UM_ERROR_FORMAT,
                "its lengths and capacities do not match the bytes that it stores");
}

static um_status check_bytes(const tags *map) {
    const size_t stray = tags_find_stray(map);
    if (stray == SIZE_MAX) return UM_OK;
    return fail(UM_ERROR_FORMAT, *tags_at(map, stray) & TAG_PATCHED
                                     ? "it has a patch where its type has no live pointer"
                                     : "it has padding or dead bytes that are not zero");
}

static um_status check_segments(inspection *state) {
    tags *map = &state->image->map;
    TRY(ranges_of(&state->found, 0, RANGES_BY_ADDRESS, &state->ranges));
    TRY(match_parts(state));
    TRY(segments_place_views(&state->found, &state->ranges));
    TRY(check_bytes(map));
    segment whole = {0};
    for (size_t i = 0; i < state->image->shape.structured_count; i++) {
        whole = segment_at(&state->found, &state->ranges, whole.end);
        TRY(type_tags_add_spare(&state->type_tags, map, &state->found, &state->ranges, &whole));
    }
    return UM_OK;
}

/* Whether each part is the range of one edge, and there is nothing else. */
static bool is_one_to_one(const inspection *state) {
    const outline *shape = &state->image->shape;
    return state->whole_count == state->found.edges.count &&
           state->whole_count == shape->parts.count && shape->spares.count == 0;
}

static um_status find_edges(inspection *state, walk_kind kind) {
    state->next_structured = state->whole_count = 0;
    state->next_plain = state->image->shape.structured_count;
    TRY(walk_image(state, kind));
    if (is_one_to_one(state)) return UM_OK;
    for (size_t i = 0; i < state->found.edges.count; i++) {
        edge *each = &state->found.edges.at[i];
        edge_fetch_ahead(each);
        edge_set_offset(each, offset_of(state, each->target));
        /* The walk has admitted empty ranges unseen. */
        if (kind == WALK_QUICK && each->room == 0) TRY(check_slot(state, i));
    }
    return UM_OK;
}

/* A read through a pointer must end with that one's room, as um_check will ask. That is less than
 * the segment where ranges touch, or are padded. */
static um_status check_reads(inspection *state, const rooms *table) {
    const outline *shape = &state->image->shape;
    bool are_whole = table->spans.count == shape->parts.count;
    for (size_t i = 0; are_whole && i < shape->parts.count; i++)
        are_whole = table->spans.at[i].size == shape->parts.at[i].size;
    state->rooms = table;
    return are_whole ? UM_OK : walk_image(state, WALK_READS);
}

static um_status check_graph(inspection *state, rooms *table) {
    arrival *image = state->image;
    const unsigned flags = image->request.type->flags;
    /* A function that an annotation calls reads unwatched, so pointers are first checked as far as
     * they can be reached without one. */
    if (flags & UM_REACHES_INDIRECT) TRY(walk_image(state, WALK_DIRECT));
    const bool is_quick =
        !(flags & (UM_REACHES_INDIRECT | UM_REACHES_SHIFTED)) && settings_get()->test != TEST_SLOW;
    TRY(VECTOR_RESERVE(state->ranges, image->shape.parts.count));
    TRY(find_edges(state, is_quick ? WALK_QUICK : WALK_WHOLE));
    bool needs_walk = false;
    TRY(type_tags_add_live(&state->type_tags, &image->map, &state->found, &needs_walk));
    if (needs_walk) TRY(find_edges(state, WALK_TAGGING));
    state->ranges.count = image->shape.parts.count;
    TRY(is_one_to_one(state) ? check_bytes(&image->map) : check_segments(state));
    TRY(rooms_of(&state->found, &state->ranges, (uintptr_t)image->map.bytes, table));
    return state->next_read > 0 ? check_reads(state, table) : UM_OK;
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
