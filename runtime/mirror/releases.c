#include "mirror/releases.h"

#include "mirror/deletions.h"
#include "mirror/host_blocks.h"
#include "mirror/made_rooms.h"
#include "walk/path.h"

/* The graph may hold other parts of the block, as ranges of their own. */
static um_status refuse_neighbours(const translator *job, const claim *of, size_t size) {
    search around = {0};
    search_for(&around, &job->fresh->by_host, (uintptr_t)of->host, size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(job->fresh, i);
        if (!edge_is_retired(other) &&
            edge_shared_room(other, (span){(uintptr_t)of->host, size}).size > 0)
            return deletions_refuse_link(job, i, of);
    }
    return UM_OK;
}

static um_status refuse_inside(const translator *job, const claim *of) {
    text cause = {0};
    site_describe(of->by, &cause);
    text_add(&cause, " has deleted the owner of a pointer to %s ", of->type->name);
    if (!edge_is_retired(origin_of(job, of->room))) {
        text_add(&cause, "(");
        graph_add_edge_path(&job->old->graph, job->origins.at[of->room].edge, &cause);
        text_add(&cause, ") ");
    }
    text_add(&cause, "that starts no live block; mark that field UM_BORROWED, or push "
                     "to undo its work");
    return fail_with(UM_ERROR_ARGUMENT, &cause);
}

/* One block may hold several ranges, as it does the rows of a matrix. Only a pointer that .release
 * is about to get is asked for its size. */
static um_status measure_blocks(translator *job, range_list *by_address) {
    const mirror *of = job->home->mirror;
    for (size_t i = 0; i < job->claims.count; i++) {
        const claim *each = &job->claims.at[i];
        if (each->is_due && each->host && !find_um_block(each, &(block){0}))
            VECTOR_PUSH(*by_address, (range){.key = (uintptr_t)each->host, .edge = i});
    }
    TRY(ranges_sort(by_address));
    uintptr_t end = 0;
    for (size_t i = 0; i < by_address->count; i++) {
        claim *each = &job->claims.at[by_address->at[i].edge];
        each->is_inside = (uintptr_t)each->host < end;
        if (each->is_inside) continue;
        const size_t size =
            host_block_starts_at(of, each->host) ? of->heap.block_size((char *)each->host) : 0;
        if (size == 0) return refuse_inside(job, each);
        TRY(refuse_neighbours(job, each, size));
        end = (uintptr_t)each->host + size;
    }
    return UM_OK;
}

static bool is_held(const table *in, const block *asked) {
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)asked->start, asked->size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if (!edge_is_retired(table_edge(in, i))) return true;
    return false;
}

typedef struct stray_search {
    translator *job;
    const char *element;
    bool owns_all; /* and not only what UM_ALLOC has made */
} stray_search;

static bool add_stray(void *shared, leaf link) {
    const stray_search *hunt = shared;
    translator *job = hunt->job;
    if (!type_is(link.type, KINDS_FOLLOWED) || link.type->flags & UM_IS_BORROWED ||
        link.is_conditional || !(hunt->owns_all || link.type->flags & UM_IS_ALLOC))
        return false;
    char *target = (char *)scan_pointer(hunt->element + link.offset);
    block own;
    if (!block_find_start(target, ROLE_EXTENDED, &own) || is_held(job->old, &own) ||
        is_held(job->fresh, &own))
        return false;
    job->failure = VECTOR_RESERVE(job->home->strays, job->home->strays.count + 1);
    if (job->failure == UM_OK) job->home->strays.at[job->home->strays.count++] = target;
    return job->failure != UM_OK;
}

/* The device has not got the host's spare elements. They have had their UM_ALLOC, and in a block
 * that is deleted by name they are elements like the rest. */
static um_status list_strays(translator *job, const claim *of, size_t live) {
    const um_type *type = of->type;
    const bool is_named = of->slot == 0, has_alloc = type->flags & UM_HAS_ALLOC;
    if (!(has_alloc || (is_named && type->flags & UM_HAS_FOLLOWED)) || of->is_extended ||
        of->has_views || !find_um_block(of, &(block){0}))
        return UM_OK;
    for (size_t at = has_alloc ? 0 : live; at + type->size <= of->size; at += type->size)
        if (type_visit(type, (span){0, type->size}, add_stray,
                       &(stray_search){job, of->host + at, is_named && at >= live}))
            return job->failure;
    return UM_OK;
}

static um_status list_claim(translator *job, claim *of) {
    homecoming *home = job->home;
    const edge *origin = origin_of(job, of->room);
    const bool was_young = of->room >= job->origins.count;
    const arrival *young = was_young ? &home->arrivals.at[of->room - job->origins.count] : NULL;
    home->freed += um_impl_grains_for(origin->room) * UM_GRAIN_;
    if (young && !origin->target) return UM_OK;
    if (!young) {
        const size_t room = origin->room - room_in_doubt(origin);
        TRY(refuse_neighbours(job, of, of->size > room ? of->size : room));
        TRY(list_strays(job, of, find_live(job->old, edge_offset(origin))));
    }
    location slot = {0};
    const bool has_slot = job->has_hooks && of->slot && locate_on_host(job, of->slot, &slot);
    VECTOR_PUSH(
        home->corpses,
        (corpse){.start = (char *)(young ? origin->target : of->host),
                 .size = of->size,
                 .type = of->type,
                 .is_extended = of->is_extended,
                 .finished = young && young->state == UM_BLOCK_ABANDONED_ ? young->tag : UINT32_MAX,
                 .site = of->by->place,
                 .is_inside = of->is_inside,
                 .slot = has_slot ? host_address(&slot) : NULL,
                 .owner = of->owner ? job->claims.at[of->owner - 1].corpse : 0});
    of->corpse = home->corpses.count;
    return UM_OK;
}

um_status releases_list(translator *job) {
    range_list by_address = {0};
    const um_status status =
        job->home->mirror->heap.block_size ? measure_blocks(job, &by_address) : UM_OK;
    VECTOR_RELEASE(by_address);
    TRY(status);
    for (size_t i = 0; i < job->claims.count; i++)
        if (job->claims.at[i].is_due) TRY(list_claim(job, &job->claims.at[i]));
    return UM_OK;
}
