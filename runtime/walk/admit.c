#include "walk/admit.h"

#include "backend/backend.h"
#include "base/error.h"
#include "type/functions.h"

static um_status refuse_closed(walker *walk, size_t index, const place *where) {
    text what = {0};
    place_describe(where, &what);
    const um_status status = walk_refuse(
        walk, index, UM_ERROR_ARGUMENT,
        "points to device memory, which the host cannot read: %s; %s", text_chars(&what),
        index ? "mark the field UM_DEVICE" : "give the host's graph");
    text_release(&what);
    return status;
}

static um_status check_far_end(walker *walk, size_t index) {
    const edge *found = walk_edge(walk, index);
    place end;
    TRY(place_of(&walk->scan.known, found->target + found->room - 1, &end));
    if (end.kind == PLACE_HOST) return UM_OK;
    return walk_refuse(walk, index, UM_ERROR_LENGTH,
                       "has the length %zu, which runs past the end of its memory; correct the "
                       "length",
                       (size_t)found->room / found->type->element->size);
}

/* The live block that a range ends in, but does not start in. */
static bool finds_block_ahead(const edge *range, const place *where, heap_block *ahead) {
    if (where->heap.state == HEAP_LIVE || range->room == 0 ||
        (where->heap.state == HEAP_FREED && where->heap.start == range->target))
        return false;
    *ahead = heap_find(range->target + range->room - 1);
    return ahead->state == HEAP_LIVE;
}

/* A root of no objects is the one empty range that is admitted. */
static bool is_empty_root(const edge *range) {
    return range->type->kind == UM_KIND_ROOT && range->room == 0;
}

bool admits_from_heap(visited *known, const edge *range, const place *where) {
    heap_block ahead;
    place end;
    if (is_empty_root(range)) return true;
    if (where->heap.state != HEAP_UNKNOWN) return where->room > 0 && range->room <= where->room;
    return !finds_block_ahead(range, where, &ahead) &&
           (range->room < LONG_RANGE ||
            (place_of(known, range->target + range->room - 1, &end) == UM_OK &&
             end.kind == PLACE_HOST));
}

static um_status admit_from_heap(walker *walk, size_t index, const place *where, size_t *room) {
    const edge *found = walk_edge(walk, index);
    heap_block ahead;
    if (is_empty_root(found)) return UM_OK;
    if (finds_block_ahead(found, where, &ahead)) return walk_refuse_early(walk, index, &ahead);
    if (where->kind == PLACE_DEAD) return walk_refuse_dangling(walk, index, where);
    *room = where->room;
    return where->heap.state == HEAP_LIVE || found->room < LONG_RANGE ? UM_OK
                                                                      : check_far_end(walk, index);
}

um_status admit_readable(walker *walk, size_t index, size_t *room) {
    const edge *found = walk_edge(walk, index);
    if (!edge_has_range(found)) return UM_OK;
    place where;
    TRY(place_of(&walk->scan.known, found->target, &where));
    if (heap_is_known && place_is_plain(&where)) return admit_from_heap(walk, index, &where, room);
    if (where.kind == PLACE_HOST)
        return found->room < LONG_RANGE ? UM_OK : check_far_end(walk, index);
    if (place_is_closed_to_host(&where)) return refuse_closed(walk, index, &where);
    if (!place_is_readable(&where)) return walk_refuse_dangling(walk, index, &where);
    return walk_accept(walk, index, &where, room);
}

void gpu_walk_begin(gpu_walker *gpu, const walk_rules *rules, graph *found, context given,
                    int device) {
    walk_begin(&gpu->walk, rules, found, given);
    gpu->device = device;
    gpu->module = NULL;
    gpu->known_function = NULL;
    gpu->usable = (span){0};
    gpu->touches_host = gpu->has_depth = false;
}

void gpu_walk_merge(walker *into, const walker *from) {
    ((gpu_walker *)into)->touches_host |= ((const gpu_walker *)from)->touches_host;
}

static bool is_callable(gpu_walker *gpu, const char *address) {
    if (address != gpu->known_function && !function_name(gpu->module, (uintptr_t)address))
        return false;
    gpu->known_function = address;
    return true;
}

static um_status admit_function(gpu_walker *gpu, size_t index) {
    const char *address = walk_edge(&gpu->walk, index)->target;
    if (is_callable(gpu, address)) return UM_OK;
    const char *elsewhere = function_name(NULL, (uintptr_t)address);
    if (elsewhere)
        return walk_refuse(&gpu->walk, index, UM_ERROR_HOST_POINTER,
                           "holds the function %s of another um_generate, which this kernel cannot "
                           "call; list its file among this one's SOURCES or KERNELS",
                           elsewhere);
    return walk_refuse(
        &gpu->walk, index, UM_ERROR_HOST_POINTER,
        "holds a host-only function, which the GPU cannot call; define it in SOURCES with nothing "
        "that the GPU lacks, or make it a non-static UM_FUNCTION, or mark the field UM_HOST. If it "
        "calls um_new or um_delete, the SOURCES must take its address, as in a table");
}

static const char *cure_for_host(const graph *in, size_t index) {
    const edge *found = &in->edges.at[index];
    if (index == 0)
        return "allocate it with um_new or um_new_array, or use its um_mirror or um_clone";
    if (in->is_arguments && found->parent == 0) {
        const um_type *parameters = in->root_link.element;
        for (size_t i = 0; i < parameters->active_count; i++)
            if (parameters->fields[i].offset == found->slot &&
                parameters->fields[i].type->kind != UM_KIND_STRUCT)
                return "pass its um_mirror, or allocate it with um_new_array";
        return "pass um_by_value of a um_mirror, allocate it with um_new_array, or mark the field "
               "UM_HOST";
    }
    if (found->type->kind == UM_KIND_STR)
        return "copy it with um_strdup, or mark the field UM_HOST";
    if (found->type->kind == UM_KIND_ONE)
        return "allocate it with um_new, or mark the field UM_HOST";
    return "allocate it with um_new_array, or mark the field UM_HOST";
}

static um_status refuse_host(walker *walk, size_t index, const place *where) {
    text origin = {0};
    if (where->heap.state == HEAP_LIVE) {
        text_add(&origin, "; it comes from ");
        heap_add_history(&where->heap, &origin);
    }
    const char *cure = cure_for_host(walk->graph, index);
    const um_status status = walk_refuse(walk, index, UM_ERROR_HOST_POINTER,
                                         "points to host memory, which the GPU cannot read; %s%s",
                                         cure, text_chars(&origin));
    text_release(&origin);
    return status;
}

static um_status refuse_unusable(const gpu_walker *gpu, walker *walk, size_t index,
                                 const place *where) {
    if (place_is_plain(where) && where->heap.state != HEAP_FREED)
        return refuse_host(walk, index, where);
    if (where->kind == PLACE_UNMAPPED)
        return walk_refuse(walk, index, UM_ERROR_HOST_POINTER,
                           "points to an address where nothing is mapped; it is uninitialised, or "
                           "its memory was freed");
    if (where->kind == PLACE_DEAD) return walk_refuse_dangling(walk, index, where);
    return walk_refuse(walk, index, UM_ERROR_DEVICE,
                       "points to memory of device %d, which device %d cannot reach; make it while "
                       "device %d is current, or enable peer access",
                       where->block.device, gpu->device, gpu->device);
}

static inline um_status find_place(const gpu_walker *gpu, const char *address, place *where,
                                   bool *is_usable) {
    TRY(place_of(NULL, address, where));
    *is_usable = where->kind == PLACE_UM || where->kind == PLACE_CUDA;
    if (!*is_usable || where->block.device == gpu->device) return UM_OK;
    return backend_can_reach(gpu->device, where->block.device, where->block.space, is_usable);
}

/* A view may lie just past its memory, where the next block, or none, begins. */
static um_status admit_view(gpu_walker *gpu, size_t index) {
    walker *walk = &gpu->walk;
    const char *target = walk_edge(walk, index)->target;
    place where;
    bool is_usable;
    TRY(find_place(gpu, target, &where, &is_usable));
    if (!is_usable) {
        place before;
        TRY(find_place(gpu, target - 1, &before, &is_usable));
        if (!is_usable || before.room != 1) return refuse_unusable(gpu, walk, index, &where);
        where = before;
    }
    gpu->touches_host |= !place_is_closed_to_host(&where);
    return UM_OK;
}

/* A parameter without a word stands for its whole block, or else for one object. */
static void measure_root(edge *parameter, const place *where) {
    const um_type *item = parameter->type->element;
    if (item)
        parameter->live = parameter->room =
            type_span(item, place_count(where, parameter->target, item));
}

static void note_depth(gpu_walker *gpu, edge *found, const place *where) {
    const um_type *item = edge_has_range(found) ? found->type->element : NULL;
    const bool has_links = item && item->flags & UM_HAS_LINKS;
    if (!place_is_closed_to_host(where)) {
        gpu->touches_host = true;
        gpu->has_depth |= has_links || type_is(found->type, KINDS_SENTINEL);
        return;
    }
    found->flags |= EDGE_CLOSED;
    gpu->touches_host |= where->copy ? where->copy->reaches_host : has_links;
}

um_status admit_usable(walker *walk, size_t index, size_t *room) {
    gpu_walker *gpu = (gpu_walker *)walk;
    edge *found = walk_edge(walk, index);
    const um_kind kind = found->type->kind;
    if (kind == UM_KIND_FUNCTION) return admit_function(gpu, index);
    if (kind == UM_KIND_VIEW) return admit_view(gpu, index);
    if (kind == UM_KIND_TAIL && found->parent == 0 && walk->graph->is_arguments) {
        *room = walk_edge(walk, 0)->room - (size_t)(found->target - walk_edge(walk, 0)->target);
        return UM_OK;
    }

    place where;
    bool is_usable;
    TRY(find_place(gpu, found->target, &where, &is_usable));
    if (!is_usable) return refuse_unusable(gpu, walk, index, &where);
    if (kind == UM_KIND_ROOT && index > 0) measure_root(found, &where);
    note_depth(gpu, found, &where);
    if (where.copy && place_is_closed_to_host(&where) && edge_has_range(found))
        where.room = where.copy->find_room(where.copy, found->target);
    if (where.room == ROOM_OF_KERNELS && found->room > 0)
        return walk_refuse(walk, index, UM_ERROR_DANGLING,
                           "points to a block that a kernel has made in a mirror, and that has not "
                           "come home; link it in that mirror and pull, or make it in a launch "
                           "that is given no mirror");

    const um_type *item = found->type->element;
    if (edge_has_range(found) && found->room > 0 && kind != UM_KIND_TAIL &&
        (uintptr_t)found->target & (item->align - 1))
        return walk_refuse(
            walk, index, UM_ERROR_HOST_POINTER,
            "is not aligned to the %zu bytes that %s needs on a GPU; give it a block "
            "of its own",
            item->align, item->name);
    return walk_accept(walk, index, &where, room);
}

bool admit_would_use(gpu_walker *gpu, const edge *outward) {
    if (outward->type->kind == UM_KIND_FUNCTION) return is_callable(gpu, outward->target);
    if ((uintptr_t)outward->target - gpu->usable.offset < gpu->usable.size) return true;
    place where;
    bool is_usable = false;
    if (find_place(gpu, outward->target, &where, &is_usable) != UM_OK) fail_retract();
    if (is_usable && where.room != SIZE_MAX)
        gpu->usable = (span){(uintptr_t)outward->target, where.room};
    return is_usable;
}
