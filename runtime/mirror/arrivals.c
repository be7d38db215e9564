#include "mirror/arrivals.h"

#include "base/threads.h"
#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "objects/links.h"

void arrivals_meet(const translator *job, const edge *link, const location *where) {
    arrival *own = arrival_at(job, where);
    __atomic_store_n(&own->is_wanted, true, __ATOMIC_RELAXED);
    const um_type *item = link->type->element;
    if (!type_is(link->type, KINDS_FOLLOWED) || where->offset != edge_offset(where->origin) ||
        link->live > where->room || !(item->flags & UM_HAS_LINKS) ||
        (item != own->site->type &&
         (item->kind == UM_KIND_STRUCT || !type_has_no_word(own->site->type))))
        return;
    size_t walked = __atomic_load_n(&own->walked, __ATOMIC_RELAXED);
    while (walked < link->live &&
           !__atomic_compare_exchange_n(&own->walked, &walked, link->live, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
}

/* ---- What the walk has not been through ---- */

/* Objects in a row, at offsets of the image. */
typedef struct row {
    const um_type *item;
    size_t offset, end;
} row;

/* The second row is a trailing array. */
static void find_unwalked(const translator *job, size_t number, row found[2]) {
    const edge *room = &job->home->rooms.at[number];
    const arrival *own = &job->home->arrivals.at[number];
    const um_type *type = own->site->type;
    const size_t start = edge_offset(room), end = start + room->room;
    found[0] = found[1] = (row){type, end, end};
    if (!(type->flags & UM_HAS_LINKS)) return;
    size_t head = 0;
    const um_type *tail = own->site->is_extended ? type_fixed_tail(type, &head) : NULL;
    if (tail && tail->element->flags & UM_HAS_LINKS)
        found[1] = (row){tail->element, start + head, end};
    if (own->site->has_conditions)
        found[0].offset = start;
    else if (own->walked < room->room)
        found[0].offset = start + type_count(type, own->walked) * type->size;
    if (own->site->is_extended) found[0].end = start + type->size;
}

static um_status open_unwalked(translator *job, size_t number) {
    row rows[2];
    find_unwalked(job, number, rows);
    for (row *each = rows; each < rows + 2; each++)
        for (; each->offset + each->item->size <= each->end && each->offset < each->end;
             each->offset += element_size(each->item)) {
            job->host = job->shadow->bytes + each->offset;
            TRY(open_value(job, each->item, each->offset, NULL));
        }
    job->host = NULL;
    return UM_OK;
}

/* A deleted object leads to nothing, unless hooks will look at it. */
static um_status follow(translator *job, size_t slot, size_t target) {
    location where, holder;
    if (!locate(job, target, &where) || !is_young(job, &where)) return UM_OK;
    arrival *own = arrival_at(job, &where);
    if (own->is_wanted || claim_on(job, where.index) ||
        (!job->has_hooks && locate(job, slot, &holder) && claim_on(job, holder.index)))
        return UM_OK;
    own->is_wanted = true;
    job->home->wanted_count++;
    return open_unwalked(job, where.index - job->origins.count);
}

typedef struct census {
    const translator *job;
    slicing slices;
    size_t wanted[MAX_SLICES];
    bool has_unwalked[MAX_SLICES];
} census;

static um_status count_wanted(void *shared, size_t slice) {
    census *all = shared;
    const translator *job = all->job;
    size_t wanted = 0;
    bool has_unwalked = false;
    for (size_t i = slice_start(all->slices, slice), end = slice_start(all->slices, slice + 1);
         i < end; i++) {
        arrival *own = &job->home->arrivals.at[i];
        if (own->is_deleted && job->has_hooks) own->is_wanted = true;
        wanted += own->is_wanted;
        if (!own->is_wanted || !(own->site->type->flags & UM_HAS_LINKS)) continue;
        row rows[2];
        find_unwalked(job, i, rows);
        has_unwalked |= rows[0].offset < rows[0].end || rows[1].offset < rows[1].end;
    }
    all->wanted[slice] = wanted;
    all->has_unwalked[slice] = has_unwalked;
    return UM_OK;
}

static um_status follow_unwalked(translator *job) {
    homecoming *home = job->home;
    census all = {.job = job, .slices = threads_slice(home->arrivals.count)};
    threads_run_slices(count_wanted, &all, all.slices);
    for (size_t slice = 0; slice < all.slices.count; slice++) {
        home->wanted_count += all.wanted[slice];
        for (size_t i = slice_start(all.slices, slice), end = slice_start(all.slices, slice + 1);
             all.has_unwalked[slice] && i < end; i++)
            if (home->arrivals.at[i].is_wanted) TRY(open_unwalked(job, i));
    }
    if (home->wanted_count < home->rooms.count) TRY(open_note_plain_slots(job));
    for (size_t plain = 0, shifted = 0; home->wanted_count < home->rooms.count;) {
        size_t target = 0;
        if (plain < job->slots.count) {
            const size_t slot = job->slots.at[plain++];
            if (read_relocated(job->shadow, slot, &target)) TRY(follow(job, slot, target));
        } else if (shifted < job->shifted.list.count) {
            const shifted_slot each = job->shifted.list.at[shifted++];
            if (each.is_relocated) TRY(follow(job, each.slot, each.offset));
        } else {
            break;
        }
    }
    return UM_OK;
}

/* The host may have freed the block of retired room, and its allocator have handed that out again.
 */
static void drop_retired_under(translator *job, const edge *housed) {
    search around = {0};
    search_for(&around, &job->old->by_host, (uintptr_t)housed->target, housed->room, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(job->old, i);
        location where;
        const span shared = edge_shared_room(own, (span){(uintptr_t)housed->target, housed->room});
        if (!edge_is_retired(own) || (shared.size == 0 && own->target != housed->target) ||
            !locate(job, edge_offset(own), &where) || (own->room == 0 && where.origin != own))
            continue;
        const bool is_cut = shared.size > 0 &&
                            shared.offset - edge_offset(own) >= own->room - room_in_doubt(own) &&
                            where.origin == own && job->uses.at[where.index] != ROOM_GONE;
        job->uses.at[where.index] = is_cut ? ROOM_CUT : ROOM_GONE;
    }
}

um_status arrivals_find(translator *job) {
    if (job->home->rooms.count == 0) return UM_OK;
    memory_tool_hush(true);
    const um_status status = follow_unwalked(job);
    memory_tool_hush(false);
    return status;
}

um_status arrivals_house(translator *job) {
    const homecoming *home = job->home;
    TRY(homecoming_house(job->home));
    for (size_t i = 0; job->old->retired_count > 0 && i < home->rooms.count; i++)
        if (home->rooms.at[i].target) drop_retired_under(job, &home->rooms.at[i]);
    return UM_OK;
}

/* ---- Filling ---- */

typedef struct filling {
    const translator *job;
    slicing slices;
} filling;

typedef struct clearing {
    const shadow *shadow;
    const um_type *item;
    size_t element;
    char *host; /* of that */
} clearing;

/* A pointer that is out of use may lead to what has not come home. */
static bool clear_unsettled(void *shared, leaf link) {
    const clearing *job = shared;
    const size_t slot = job->element + link.offset;
    size_t unused = 0;
    if (type_is(link.type, KINDS_RELOCATED) &&
        (read_relocated(job->shadow, slot, &unused) ||
         (shadow_is_hole(job->shadow, slot) && !type_is_ambiguous(job->item, link))))
        memset(job->host + link.offset, 0, WORD);
    return false;
}

static um_status fill_slice(void *shared, size_t slice) {
    const translator *job = ((const filling *)shared)->job;
    const slicing slices = ((const filling *)shared)->slices;
    for (size_t i = slice_start(slices, slice), end = slice_start(slices, slice + 1); i < end;
         i++) {
        const edge *room = &job->home->rooms.at[i];
        char *host = (char *)room->target;
        if (!host) continue;
        memcpy(host, job->shadow->bytes + edge_offset(room), room->room);
        if (!(room->type->element->flags & UM_HAS_LINKS)) continue;
        row rows[2];
        find_unwalked(job, i, rows);
        for (row *each = rows; each < rows + 2; each++)
            for (; each->offset + each->item->size <= each->end && each->offset < each->end;
                 each->offset += element_size(each->item))
                type_visit(each->item, (span){0, type_span(each->item, 1)}, clear_unsettled,
                           &(clearing){job->shadow, each->item, each->offset,
                                       host + (each->offset - edge_offset(room))});
    }
    return UM_OK;
}

void arrivals_fill(translator *job) {
    if (job->home->is_trial || job->home->wanted_count == 0) return;
    filling all = {job, threads_slice(job->home->rooms.count)};
    threads_run_slices(fill_slice, &all, all.slices);
}
