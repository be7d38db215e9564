#include "mirror/keeping.h"

#include <stdlib.h>

#include "mirror/starts.h"
#include "objects/adoption.h"

static mirror *mirror_of(keeper *inside) {
    return (mirror *)((char *)inside - offsetof(mirror, keeper));
}

size_t keeping_offset_of(const mirror *of, const nursery *in) {
    size_t offset = 0;
    space_offset(&of->space, (uintptr_t)in->start, &offset);
    return offset;
}

nursery *keeping_find_nursery(const mirror *of, size_t offset, size_t *within) {
    const uintptr_t address = (uintptr_t)space_address(&of->space, offset);
    nursery *found = of->keeper.newest;
    while (found && (*within = address - (uintptr_t)found->start) >= found->size)
        found = found->older;
    return found;
}

um_status keeping_read_records(const mirror *of) {
    return of->keeper.newest ? nursery_read_records(of->keeper.newest) : UM_OK;
}

bool keeping_has_young_hooks(const mirror *of) {
    for (nursery *each = of->keeper.newest; each; each = each->older) {
        size_t offset = 0;
        for (young_block found; nursery_next(each, &offset, &found);)
            if (found.site->type->flags & UM_HAS_FINI) return true;
    }
    return false;
}

/* ---- Memory ---- */

static um_status provide(keeper *self, size_t size, char **start) {
    mirror *of = mirror_of(self);
    extent added = space_plan_extent(&of->space, size);
    added.size = size;
    added.is_nursery = added.has_been_nursery = true;
    TRY(mirror_extend(of, &added, size, 1));
    *start = added.memory;
    return UM_OK;
}

/* An older nursery without young blocks is an extent like any other. */
static void tidy(keeper *self) {
    mirror *of = mirror_of(self);
    bool has_ended = false;
    for (nursery **link = self->newest ? &self->newest->older : &self->newest, *each;
         (each = *link);) {
        if (nursery_next(each, &(size_t){0}, &(young_block){0})) {
            link = &each->older;
            continue;
        }
        ((extent *)space_extent(&of->space, keeping_offset_of(of, each)))->is_nursery = false;
        memory_tool_show(each->start, each->size); /* which its sweeps have hidden */
        *link = each->older;
        nursery_destroy(each);
        has_ended = true;
    }
    if (has_ended && !of->space.has_orphans) mirror_drop_unused_extents(of, false);
}

static size_t count_freed(keeper *self) {
    return mirror_of(self)->freed_in_nursery;
}

/* No block may be made there, or a kernel's deletion could mean either. */
static bool starts_in_nursery(const mirror *of, const graph *in, size_t index, size_t *within) {
    *within = starts_of_shifted(of, in, index) - (uintptr_t)of->keeper.newest->start;
    return *within < of->keeper.newest->size;
}

static um_status list_kept(keeper *self, range_list *kept) {
    mirror *of = mirror_of(self);
    const size_t start = keeping_offset_of(of, self->newest), size = self->newest->size;
    search within = {0};
    search_for(&within, &of->table->by_offset, start, size - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&within)) != NO_EDGE;) {
        const edge *own = table_edge(of->table, i);
        if (edge_offset(own) >= start)
            VECTOR_PUSH(*kept, (range){.key = edge_offset(own) - start, .length = edge_reach(own)});
    }
    for (size_t i = 0, at = 0; i < of->table->graph.leads.count; i++)
        if (starts_in_nursery(of, &of->table->graph, i, &at))
            VECTOR_PUSH(*kept, (range){.key = at});
    for (size_t i = 0; i < of->orphans_in_nursery.count; i++) {
        const range orphan = of->orphans_in_nursery.at[i];
        if (orphan.key - start < size)
            VECTOR_PUSH(*kept, (range){.key = orphan.key - start, .length = orphan.length});
    }
    of->freed_in_nursery = 0;
    return UM_OK;
}

/* ---- Deletions ---- */

static um_status add_doom(mirror *of, deletion asked, const range_list *shifted) {
    doom made = {.by = asked.by, .position = asked.position, .number = of->doom_count++};
    size_t within = 0;
    young_block young;
    const nursery *in = space_offset(&of->space, (uintptr_t)asked.address, &made.offset)
                            ? keeping_find_nursery(of, made.offset, &within)
                            : NULL;
    if (in) TRY(keeping_read_records(of));
    const bool is_young = in && nursery_block_at(in, within, &young);
    bool is_new = !is_young || young.state <= UM_BLOCK_DOOMED_;
    if (!is_young) TRY(starts_identify(of, asked, shifted, &made));
    TRY(VECTOR_RESERVE(of->dooms, of->dooms.count + 1));
    if (is_new) TRY(visited_add(&of->doomed, (uintptr_t)of, made.offset, &is_new));
    if (!is_new) return fail(UM_ERROR_DANGLING, "that block was deleted already");
    of->dooms.at[of->dooms.count++] = made;
    return UM_OK;
}

static um_status take_deletions(mirror *of, range_list *shifted) {
    keeper *self = &of->keeper;
    if (self->deletions.count > 0 && !of->is_torn) TRY(starts_list_shifted(of, shifted));
    for (size_t i = 0; i < self->deletions.count; i++) {
        const deletion asked = self->deletions.at[i];
        if (!asked.address) continue;
        if (!ranges_have(shifted, (uintptr_t)asked.address) &&
            !space_offset(&of->space, (uintptr_t)asked.address, &(size_t){0})) {
            of->record.settler = &current_call;
            const um_status status = adoption_delete(self, asked);
            of->record.settler = NULL;
            TRY(status);
        } else if (!of->is_torn) {
            const um_status status = add_doom(of, asked, shifted);
            if (is_passing_failure(status)) return status;
            if (status != UM_OK) keeper_complain(self, asked.by, status);
        }
        self->deletions.at[i].address = NULL;
    }
    return UM_OK;
}

static um_status take_news(keeper *self) {
    range_list shifted = {0};
    const um_status status = take_deletions(mirror_of(self), &shifted);
    VECTOR_RELEASE(shifted);
    return status;
}

const keeper_calls mirror_keeping = {true, provide, tidy, count_freed, list_kept, take_news};

/* ---- Pushes and pulls ---- */

/* An empty pointer may be the end of a neighbour, so it counts only if the block has no other. */
bool block_is_in_part(const table *in, size_t offset, const char *host, const route *part) {
    bool has_empty = false, has_filled = false;
    search around = {0};
    search_for(&around, &in->by_offset, offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (edge_offset(own) != offset) continue;
        const bool has_pointer =
            !edge_is_retired(own) && route_touches(part, graph_slot_offset(&in->graph, own), 1);
        if (own->room > 0 && (has_pointer || route_touches(part, offset, own->room))) return true;
        has_empty |= has_pointer;
        has_filled |= own->room > 0 && !edge_is_retired(own);
    }
    if (has_filled) return false;
    if (has_empty) return true;
    const size_t last = starts_find_empty(in, host, offset);
    return last != NO_EDGE &&
           route_touches(part, graph_slot_offset(&in->graph, table_edge(in, last)), 1);
}

bool doom_spares(const mirror *of, const doom *asked, size_t offset) {
    const size_t at = ranges_find(&of->spared, offset);
    return at < of->spared.count && of->spared.at[at].key == offset &&
           asked->number < of->spared.at[at].length;
}

void keeping_spare_young(mirror *of, size_t offset, uint32_t tag) {
    size_t before = 0;
    for (size_t end = of->dooms.count; before < end;) {
        const size_t middle = before + (end - before) / 2;
        if (was_born_by(tag, of->dooms.at[middle].position))
            end = middle;
        else
            before = middle + 1;
    }
    if (before > 0)
        of->spared.at[of->spared.count++] =
            (range){.key = offset, .length = of->dooms.at[before - 1].number + 1};
}

um_status keeping_sort_spared(mirror *of) {
    range_list *all = &of->spared;
    TRY(ranges_sort(all));
    size_t kept = 0;
    for (const range *each = all->at; each < VECTOR_END(*all); each++) {
        if (kept == 0 || all->at[kept - 1].key != each->key) all->at[kept++] = *each;
        if (each->length > all->at[kept - 1].length) all->at[kept - 1] = *each;
    }
    all->count = kept;
    return UM_OK;
}

/* An empty pointer at the start of a range may be the end of the one before, and spares neither. */
static um_status spare(mirror *of, const edge *own) {
    if (edge_has_range(own) && (own->room > 0 || !table_starts_range(of->table, edge_offset(own))))
        VECTOR_PUSH(of->spared, (range){.key = edge_offset(own), .length = of->doom_count});
    return UM_OK;
}

void keeping_sift_dooms(mirror *of) {
    size_t kept = 0;
    for (const doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++) {
        if (each->is_settled)
            visited_remove(&of->doomed, (uintptr_t)of, each->offset);
        else
            of->dooms.at[kept++] = *each;
    }
    of->dooms.count = kept;
    if (kept == 0) visited_clear(&of->doomed);
    if (kept == 0) of->spared.count = 0;
}

void keeping_tidy(mirror *of) {
    tidy(&of->keeper);
}

/* Not if it is only placed anew outside the part, or is retired room whose block stays linked. */
static bool has_left(const table *in, size_t index) {
    const edge *own = table_edge(in, index);
    return in->fates.at[index] != FATE_HELD &&
           !(edge_is_retired(own) && table_find_link(in, edge_offset(own)));
}

um_status keeping_note_revision(mirror *of, const revision *change, bool is_part) {
    for (size_t i = 0; is_part && of->dooms.count > 0 && i < change->gone.count; i++)
        if (has_left(change->old, change->gone.at[i]))
            TRY(spare(of, table_edge(change->old, change->gone.at[i])));
    if (!of->keeper.newest) return UM_OK;
    const graph *next = &change->next->graph;
    bool needs_sweep = change->next != change->old;
    for (size_t i = change->first; !needs_sweep && i < next->edges.count; i++)
        needs_sweep = starts_in_nursery(of, next, i, &(size_t){0});
    if (needs_sweep) of->freed_in_nursery = of->keeper.newest->size;
    for (size_t i = 0; i < change->gone.count; i++) {
        const edge *gone = table_edge(change->old, change->gone.at[i]);
        if (!edge_has_range(gone) || !space_extent(&of->space, edge_offset(gone))->is_nursery)
            continue;
        of->freed_in_nursery += um_impl_grains_for(gone->room) * UM_GRAIN_;
        if (is_part)
            VECTOR_PUSH(of->orphans_in_nursery,
                        (range){.key = edge_offset(gone), .length = gone->room});
    }
    return UM_OK;
}

static bool descends_from(const table *in, const edge *link, const edge *holder) {
    while (link != holder && link != table_edge(in, 0)) link = table_edge(in, link->parent);
    return link == holder;
}

/* Whether it leads back into a deleted block that lies on its way from the root. The device has no
 * pointer to that any more, so it would be lost if it were spared. */
static bool leads_back(const mirror *of, const edge *link) {
    search around = {0};
    search_for(&around, &of->table->by_offset, edge_offset(link), 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(of->table, i);
        if (own != link && own->flags & EDGE_SCANNED &&
            edge_offset(link) - edge_offset(own) < own->room &&
            visited_has(&of->doomed, (uintptr_t)of, edge_offset(own)) &&
            descends_from(of->table, link, own))
            return true;
    }
    return false;
}

/* Spares the block that a pushed pointer leads to, and each room that overlaps it. */
static um_status spare_target(mirror *of, const edge *link) {
    if (!type_is(link->type, KINDS_FOLLOWED) || leads_back(of, link)) return UM_OK;
    if (link->room == 0) return spare(of, link);
    search around = {0};
    search_for(&around, &of->table->by_offset, edge_offset(link), link->room - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(of->table, i);
        if (edge_offset(own) + own->room > edge_offset(link)) TRY(spare(of, own));
    }
    return UM_OK;
}

/* Spares the targets of a holder's pointers that lie in these bytes. */
static um_status spare_links(mirror *of, size_t holder, span bytes) {
    const table *in = of->table;
    const size_t start = edge_offset(table_edge(in, holder));
    order_cursor at = {0};
    order_seek_link(&in->by_parent, holder, bytes.offset > start ? bytes.offset - start : 0, &at);
    for (size_t i; (i = order_edge(&in->by_parent, at)) != NO_EDGE;
         order_step(&in->by_parent, &at)) {
        const edge *link = table_edge(in, i);
        if (link->parent != holder || start + link->slot >= bytes.offset + bytes.size) break;
        TRY(spare_target(of, link));
    }
    return UM_OK;
}

/* Only a pointer that is pushed brings a block back into the device's graph. */
static um_status spare_pushed(mirror *of, const route *part) {
    for (const span *each = part->parts.at; each < VECTOR_END(part->parts); each++) {
        search within = {0};
        search_for(&within, &of->table->by_offset, each->offset, each->size - 1, FIND_RANGES);
        for (size_t i; (i = search_next(&within)) != NO_EDGE;) {
            const edge *own = table_edge(of->table, i);
            if (edge_is_holder(own))
                TRY(spare_links(of, own->type->kind == UM_KIND_TAIL ? own->parent : i, *each));
        }
    }
    return keeping_sort_spared(of);
}

um_status keeping_undo(mirror *of, const route *part) {
    if (!of->keeper.is_used) return UM_OK;
    if (part && of->dooms.count > 0) TRY(spare_pushed(of, part));
    for (doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++)
        each->is_settled = !part || (each->host && doom_spares(of, each, each->offset));
    for (nursery *each = of->keeper.newest; each && !part; each = each->older)
        nursery_forget_all(each);
    if (!part) mirror_forget_orphans(of);
    keeping_sift_dooms(of);
    keeping_tidy(of);
    return UM_OK;
}

um_status keeping_refuse_young_targets(mirror *of, const graph *pushed) {
    if (!nursery_may_have_young(of->keeper.newest)) return UM_OK;
    TRY(outsiders_refuse(&of->keeper.outsiders, of->keeper.newest, false));
    for (size_t i = 0; i < pushed->edges.count; i++) {
        const edge *link = &pushed->edges.at[i];
        size_t offset = 0;
        if (!link->type || link->type->kind != UM_KIND_DEVICE ||
            !space_offset(&of->space, (uintptr_t)link->target, &offset) ||
            !space_extent(&of->space, offset)->is_nursery)
            continue;
        search around = {0};
        search_for(&around, &of->table->by_offset, offset, 0, FIND_RANGES);
        if (search_next(&around) == NO_EDGE)
            return graph_fail(pushed, i, UM_ERROR_DANGLING,
                              "points to a block that a kernel has made in this mirror, which a "
                              "whole push would undo; clear it, push parts, or give it a word "
                              "such as UM_LEN in place of UM_DEVICE");
    }
    return UM_OK;
}

/* ---- um_reserve ---- */

typedef struct reservation {
    request asked;
    size_t bytes;
} reservation;

static um_status reserve(request *asked) {
    int device = 0;
    TRY(backend_enter(&device));
    if (backend_in_kernel())
        return fail(UM_ERROR_UNSUPPORTED, "a kernel cannot reserve room; do that on the host");
    mirror *of = NULL;
    const um_status status = asked->root ? mirror_find(asked->root, &of) : UM_OK;
    if (status != UM_OK) return status;
    return keeper_reserve(of ? &of->keeper : default_keeper(device), ((reservation *)asked)->bytes);
}

um_status um_impl_reserve(um_site site, const void *handle, size_t bytes) {
    return request_call("um_reserve", site, reserve, &(reservation){{.root = handle}, bytes}.asked);
}
