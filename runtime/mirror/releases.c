#include "mirror/releases.h"

#include "mirror/deleted_links.h"
#include "mirror/empty_owners.h"
#include "mirror/made_rooms.h"
#include "mirror/remains.h"
#include "mirror/starts.h"
#include "mirror/whole_blocks.h"
#include "objects/links.h"

/* The graph may hold other parts of the block, as ranges of their own. */
static um_status refuse_neighbours(const translator *job, const claim *of, size_t size) {
    search around = {0};
    search_for(&around, &job->fresh->by_host, (uintptr_t)of->host, size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *other = table_edge(job->fresh, i);
        if (!edge_is_retired(other) &&
            edge_shared_room(other, (span){(uintptr_t)of->host, size}).size > 0)
            return deleted_link_refuse(job, i, of);
    }
    return UM_OK;
}

static bool is_held(const table *in, const block *asked, bool counts_retired) {
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)asked->start, asked->size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if (counts_retired || !edge_is_retired(table_edge(in, i))) return true;
    return false;
}

typedef struct stray_search {
    translator *job;
    const char *element;
    bool is_known; /* to the device, so kernels may have taken what it points to */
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
    if (!block_find_start(target, ROLE_EXTENDED, &own) || is_held(job->old, &own, hunt->is_known) ||
        is_held(job->fresh, &own, hunt->is_known))
        return false;
    job->failure = VECTOR_RESERVE(job->home->strays, job->home->strays.count + 1);
    if (job->failure == UM_OK) job->home->strays.at[job->home->strays.count++] = target;
    return job->failure != UM_OK;
}

/* The device has not got the host's spare elements. They have had their UM_ALLOC, and in a block
 * that is deleted by name they are elements like the rest. */
static um_status list_strays(translator *job, const claim *of, size_t live) {
    size_t head = 0;
    const um_type *tail = of->is_extended ? type_fixed_tail(of->type, &head) : NULL;
    if (of->is_extended && (!tail || tail->flags & UM_IS_EACH)) return UM_OK;
    const um_type *type = tail ? tail->element : of->type;
    const bool is_named = of->slot == 0 && !tail, has_alloc = type->flags & UM_HAS_ALLOC;
    if (!(has_alloc || (is_named && type->flags & UM_HAS_FOLLOWED)) || of->has_views ||
        !find_typed_block(of, &(block){0}))
        return UM_OK;
    for (size_t at = has_alloc ? head : live; at + type->size <= of->size; at += type->size)
        if (type_visit(type, (span){0, type->size}, add_stray,
                       &(stray_search){job, of->host + at, at < live, is_named && at >= live}))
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
    const size_t lead = young || find_typed_block(of, &(block){0}) ? 0 : origin->target - of->host;
    if (!young) {
        const size_t room = origin->room - room_in_doubt(origin);
        TRY(refuse_neighbours(job, of, lead + (of->size > room ? of->size : room)));
        const size_t lapsed = remains_find_lapsed(home->mirror, edge_offset(origin));
        TRY(list_strays(job, of, lapsed ? lapsed : find_live(job->old, edge_offset(origin))));
    }
    location slot = {0};
    const bool has_slot = job->has_hooks && of->slot && locate_on_host(job, of->slot, &slot);
    VECTOR_PUSH(
        home->corpses,
        (corpse){.start = (char *)(young ? origin->target : of->host),
                 .lead = lead,
                 .size = of->size,
                 .type = of->type,
                 .is_extended = of->is_extended,
                 .finished = young && young->state == UM_BLOCK_ABANDONED_ ? young->tag : UINT32_MAX,
                 .site = of->by->place,
                 .slot = has_slot ? host_address(&slot) : NULL,
                 .owner = of->owner ? job->claims.at[of->owner - 1].corpse : 0});
    of->corpse = home->corpses.count;
    return UM_OK;
}

/* One that has left the graph, and goes with no other deletion, may be what the kernel meant. */
static um_status refuse_rivals(const translator *job) {
    const mirror *of = job->home->mirror;
    for (const doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++) {
        const edge *was =
            each->rival && each->is_settled ? table_find_link(job->old, each->rival) : NULL;
        location where;
        if (was && !table_find_link(job->fresh, each->rival) && locate(job, each->rival, &where) &&
            !claim_on(job, where.index))
            return starts_refuse_rival(job->old, (size_t)(was - table_edge(job->old, 0)));
    }
    return UM_OK;
}

um_status releases_list(translator *job) {
    if (!job->home->is_trial) TRY(refuse_rivals(job));
    TRY(whole_blocks_refuse_guessed(job));
    TRY(empty_owners_refuse_unclear(job));
    for (size_t i = 0; i < job->claims.count; i++)
        if (job->claims.at[i].is_due) TRY(list_claim(job, &job->claims.at[i]));
    for (const claim *each = job->claims.at; each < VECTOR_END(job->claims); each++)
        if (each->container)
            job->home->corpses.at[each->corpse - 1].container =
                job->claims.at[each->container - 1].corpse;
    return UM_OK;
}
