#include "mirror/homecoming.h"

#include <assert.h>
#include <stdlib.h>

#include "base/settings.h"
#include "base/threads.h"
#include "objects/construct.h"
#include "objects/delete.h"

bool homecoming_has_deletions(const homecoming *home) {
    const mirror *of = home->mirror;
    if (home->is_trial) return home->real && home->real->idle_targets.count > 0;
    if (home->idle_targets.count > 0) return true;
    for (size_t i = 0; i < of->dooms.count; i++)
        if (!home->part || doom_is_in_part(of, &of->dooms.at[i], home->part)) return true;
    for (const nursery *each = of->keeper.newest; each && !home->part; each = each->older)
        if (each->has_abandoned) return true;
    return false;
}

/* ---- Listing ---- */

typedef struct listing {
    homecoming *home;
    nursery *in;
    size_t start;   /* of that, in the image */
    slicing slices; /* of its patches */
    size_t firsts[MAX_SLICES + 1];
} listing;

static size_t slice_offset(const listing *job, size_t slice) {
    return slice_start(job->slices, slice) * PATCH_GRAINS * UM_GRAIN_;
}

static um_status count_slice(void *shared, size_t slice) {
    listing *job = shared;
    const size_t end = slice_start(job->slices, slice + 1);
    size_t count = 0, offset = slice_offset(job, slice);
    for (young_block found; nursery_next_before(job->in, end, &offset, &found);) count++;
    job->firsts[slice + 1] = count;
    return UM_OK;
}

static um_status list_slice(void *shared, size_t slice) {
    const listing *job = shared;
    const kernel_site *site = NULL;
    const um_type *link = NULL;
    const size_t end = slice_start(job->slices, slice + 1);
    size_t next = job->firsts[slice], offset = slice_offset(job, slice);
    for (young_block found; nursery_next_before(job->in, end, &offset, &found); next++) {
        if (found.site != site) {
            site = found.site;
            if (!(link = um_impl_pointer_to(site->type, false))) return fail_no_memory();
            if (site->type->flags & (UM_HAS_FINI | UM_HAS_ALLOC) &&
                !job->home->mirror->has_made_endings)
                job->home->mirror->has_made_endings = true;
        }
        edge own = {.type = link,
                    .room = found.bytes.size,
                    .flags = EDGE_ADMITTED | EDGE_CLOSED,
                    .parent = NO_EDGE};
        edge_set_offset(&own, job->start + found.bytes.offset);
        job->home->rooms.at[next] = own;
        job->home->arrivals.at[next] =
            (arrival){site, 0, found.tag, (uint8_t)found.state, false, false};
        if (found.state == UM_BLOCK_ABANDONED_) job->home->has_abandoned = true;
    }
    return UM_OK;
}

static um_status list_nursery(homecoming *home, nursery *in, size_t start) {
    size_t end = in->patches.count;
    while (end > 0 && !(in->patches.at[end - 1] & PATCH_HAS_YOUNG)) end--;
    listing job = {home, in, start, {end, threads_slice(end * PATCH_GRAINS).count}, {0}};
    threads_run_slices(count_slice, &job, job.slices);
    job.firsts[0] = home->rooms.count;
    for (size_t i = 0; i < job.slices.count; i++) job.firsts[i + 1] += job.firsts[i];
    const size_t total = job.firsts[job.slices.count];
    TRY(VECTOR_RESERVE(home->rooms, total));
    TRY(VECTOR_RESERVE(home->arrivals, total));
    TRY(threads_run(list_slice, &job, job.slices.count, job.slices.count));
    home->rooms.count = home->arrivals.count = total;
    return UM_OK;
}

/* A task for each slice of the blocks. */
typedef struct block_pass {
    homecoming *home;
    slicing slices;
} block_pass;

static size_t bucket_of(const homecoming *home, size_t offset) {
    return (offset - edge_offset(home->rooms.at)) >> HOME_SHIFT;
}

/* Each block fills in the buckets after its own, up to that of the next. */
static um_status index_slice(void *shared, size_t slice) {
    const block_pass *job = shared;
    const homecoming *home = job->home;
    for (size_t i = slice_start(job->slices, slice), end = slice_start(job->slices, slice + 1);
         i < end; i++) {
        const edge *own = &home->rooms.at[i];
        const size_t last = i + 1 < home->rooms.count ? bucket_of(home, edge_offset(own + 1))
                                                      : home->index.count - 1;
        for (size_t bucket = bucket_of(home, edge_offset(own)) + 1; bucket <= last; bucket++)
            home->index.at[bucket] = (uint32_t)i + 1;
    }
    return UM_OK;
}

um_status homecoming_begin(homecoming *home) {
    const mirror *of = home->mirror;
    if (home->rooms.count > 0) return UM_OK;
    TRY(keeping_read_records(of));
    for (size_t i = 0; i < of->space.extents.count; i++) {
        const extent *each = &of->space.extents.at[i];
        if (each->is_nursery)
            TRY(list_nursery(home, keeping_find_nursery(of, each->offset, &(size_t){0}),
                             each->offset));
    }
    if (home->rooms.count == 0) return UM_OK;
    if (home->rooms.count >= NO_EDGE / 2)
        return fail(UM_ERROR_UNSUPPORTED, "kernels have made more than um's limit of 134 million "
                                          "blocks since the last pull");
    const edge *last = &home->rooms.at[home->rooms.count - 1];
    const size_t buckets = bucket_of(home, edge_offset(last) + last->room) + 1;
    TRY(VECTOR_RESERVE(home->index, buckets));
    home->index.count = buckets;
    home->index.at[0] = 0;
    block_pass job = {home, threads_slice(home->rooms.count)};
    threads_run_slices(index_slice, &job, job.slices);
    return UM_OK;
}

/* With the place just past it, where a pointer may lead. */
static span span_of(const edge *room) {
    return (span){edge_offset(room), room->room + 1};
}

um_status homecoming_widen(const homecoming *home, route *way) {
    if (home->rooms.count == 0) return UM_OK;
    span_list all = {0};
    TRY(VECTOR_RESERVE(all, way->parts.count + home->rooms.count));
    assert(all.at);
    for (size_t part = 0, young = 0; part < way->parts.count || young < home->rooms.count;) {
        const bool is_young = part == way->parts.count ||
                              (young < home->rooms.count &&
                               edge_offset(&home->rooms.at[young]) < way->parts.at[part].offset);
        const span next = is_young ? span_of(&home->rooms.at[young++]) : way->parts.at[part++];
        const span *last = all.count > 0 ? &all.at[all.count - 1] : NULL;
        if (!last || next.offset >= last->offset + last->size) all.at[all.count++] = next;
    }
    VECTOR_RELEASE(way->parts);
    way->parts = all;
    return UM_OK;
}

/* ---- Host memory ---- */

/* Larger blocks are too few to matter, and may be much memory for nothing. */
enum { LARGEST_AHEAD = 1024 };

/* A larger block of um's from .allocate is a pool, which a kernel's um_delete would free whole. */
enum { MOST_ROUNDING = 256 };

/* Without .release, a failed pull cannot give a block back, so the next one gets it. */
static void give_back(mirror *of, char *block, size_t size) {
    if (of->heap.release)
        of->heap.release(block);
    else
        of->spares.at[of->spares.count++] = (spare_block){block, size};
}

static char *take_spare(mirror *of, size_t size, size_t align) {
    for (size_t i = of->spares.count; i-- > 0 && of->spares.count - i <= 16;) {
        const spare_block found = of->spares.at[i];
        if (found.size < size || (uintptr_t)found.start & (align - 1)) continue;
        of->spares.at[i] = of->spares.at[--of->spares.count];
        return found.start;
    }
    return NULL;
}

static um_status refuse_block(const arrival *of, size_t size, um_status status, const char *what) {
    text cause = {0};
    text_add(&cause, "the mirror's .allocate gave %s for %zu bytes of %s from ", what, size,
             of->site->type->name);
    site_describe(of->site, &cause);
    return fail_with(status, &cause);
}

static um_status require_fit(const arrival *own, const char *given, size_t size) {
    const size_t align = own->site->type->align;
    place where;
    if (!given) return refuse_block(own, size, UM_ERROR_MEMORY, "NULL");
    if ((uintptr_t)given & (align - 1)) {
        char what[64];
        snprintf(what, sizeof what, "memory that is not aligned to %zu,", align);
        return refuse_block(own, size, UM_ERROR_ARGUMENT, what);
    }
    if (!place_in_um(given, &where) ||
        (place_is_handle(&where, given) && place_is_readable(&where) &&
         where.room - size <= MOST_ROUNDING))
        return UM_OK;
    return refuse_block(own, size, UM_ERROR_ARGUMENT,
                        "memory of um's that is no whole block of that size on the host,");
}

static um_status house_by_allocate(mirror *of, const arrival *own, edge *room) {
    char *given = take_spare(of, room->room, own->site->type->align);
    if (!given) {
        given = of->heap.allocate(room->room > 0 ? room->room : 1);
        const um_status status = require_fit(own, given, room->room);
        if (status != UM_OK && given && of->heap.release) of->heap.release(given);
        TRY(status);
    }
    room->target = given;
    if (block_find(given, &(block){0}) == BLOCK_LIVE) room->flags |= EDGE_IN_UM | EDGE_STARTS_BLOCK;
    return UM_OK;
}

/* A block that only its hooks will see must be freed again. */
static bool is_for_allocate(const mirror *of, const arrival *own) {
    return of->heap.allocate && (of->heap.release || !own->is_deleted);
}

static um_status house(mirror *of, const arrival *own, edge *room) {
    const kernel_site *site = own->site;
    if (is_for_allocate(of, own)) return house_by_allocate(of, own, room);
    block made;
    TRY(block_allocate(&(block_request){.site = site->place,
                                        .type = site->type,
                                        .space = settings_get()->space,
                                        .device = of->device,
                                        .size = room->room,
                                        .align = site->type->align,
                                        .role = site->is_extended ? ROLE_EXTENDED : ROLE_ARRAY},
                       &made));
    room->target = made.start;
    room->flags |= EDGE_IN_UM | EDGE_STARTS_BLOCK;
    return UM_OK;
}

bool homecoming_may_house_ahead(const homecoming *home) {
    const mirror *of = home->mirror;
    return of->heap.allocate == malloc && of->heap.release == free && !heap_is_known &&
           !home->is_trial && !home->part && of->dooms.count == 0 && !home->has_abandoned &&
           threads_slice(home->rooms.count).count > 1;
}

void homecoming_house_ahead(homecoming *home) {
    size_t housed = 0;
    for (edge *room = home->rooms.at, *end = room + home->rooms.count; room < end; room++) {
        edge_fetch_ahead(room);
        if (room->room > LARGEST_AHEAD || room->type->element->align > _Alignof(max_align_t))
            continue;
        room->target = malloc(room->room > 0 ? room->room : 1);
        housed += room->target != NULL;
    }
    home->housed_ahead = housed;
}

um_status homecoming_house(homecoming *home) {
    mirror *of = home->mirror;
    if (home->part && of->dooms.count > 0)
        TRY(VECTOR_RESERVE(of->spared, of->spared.count + home->wanted_count));
    if (of->heap.allocate && !of->heap.release)
        TRY(VECTOR_RESERVE(of->spares, of->spares.count + home->wanted_count));
    if (home->housed_ahead == home->rooms.count && home->wanted_count == home->rooms.count)
        return UM_OK;
    for (size_t i = 0; i < home->rooms.count; i++) {
        edge *room = &home->rooms.at[i];
        if (!home->arrivals.at[i].is_wanted) {
            free((char *)room->target);
            room->target = NULL;
        }
        if (!home->arrivals.at[i].is_wanted || room->target) continue;
        if (home->is_trial)
            room->target = space_address(&of->space, edge_offset(room));
        else
            TRY(house(of, &home->arrivals.at[i], room));
    }
    return UM_OK;
}

/* ---- Ending ---- */

static um_status forget_young(void *shared, size_t slice) {
    const block_pass *job = shared;
    const homecoming *home = job->home;
    mirror *of = home->mirror;
    nursery *in = NULL;
    size_t start = 0;
    for (size_t i = slice_start(job->slices, slice), end = slice_start(job->slices, slice + 1);
         i < end; i++) {
        const edge *room = &home->rooms.at[i];
        size_t within = edge_offset(room) - start;
        if (!room->target && !home->arrivals.at[i].is_deleted) continue;
        if (!in || within >= in->size) in = keeping_find_nursery(of, edge_offset(room), &within);
        start = edge_offset(room) - within;
        nursery_forget(in, (span){within, room->room});
        if (home->part && room->target)
            keeping_spare_young(of, edge_offset(room), home->arrivals.at[i].tag);
    }
    return UM_OK;
}

void homecoming_commit(homecoming *home, context given) {
    mirror *of = home->mirror;
    VECTOR_RELEASE(of->lapsed);
    of->lapsed = home->lapsed;
    home->lapsed = (range_list){0};
    if (!of->keeper.is_used) return;
    block_pass job = {home, threads_slice(home->rooms.count)};
    if (home->part) job.slices.count = 1;
    threads_run_slices(forget_young, &job, job.slices);
    for (nursery *each = of->keeper.newest; each && !home->part; each = each->older)
        each->has_abandoned = false;
    of->freed_in_nursery += home->freed;
    keeping_sift_dooms(of);
    for (const corpse *each = home->corpses.at; each < VECTOR_END(home->corpses); each++)
        visited_remove(&of->made_arrays, (uintptr_t)of, (uintptr_t)each->start);
    of->record.settler = &current_call;
    if (home->corpses.count > 0) corpses_bury(&home->corpses, of->heap.release, given);
    for (size_t i = 0; i < home->strays.count; i++)
        if (block_find(home->strays.at[i], &(block){0}) == BLOCK_LIVE &&
            delete_as(NULL, home->strays.at[i]) != UM_OK)
            fail_retract();
    of->record.settler = NULL;
}

void homecoming_end(homecoming *done, bool is_committed) {
    mirror *of = done->mirror;
    for (size_t i = done->rooms.count; !is_committed && !done->is_trial && i-- > 0;) {
        const edge *room = &done->rooms.at[i];
        block own;
        if (!room->target) continue;
        if (is_for_allocate(of, &done->arrivals.at[i]))
            give_back(of, (char *)room->target, room->room);
        else if (block_find(room->target, &own) == BLOCK_LIVE)
            block_delete(&own, current_call->site);
    }
    for (size_t i = 0; !is_committed && !done->is_trial && i < of->dooms.count; i++)
        of->dooms.at[i].is_settled = false;
    VECTOR_RELEASE(done->rooms);
    VECTOR_RELEASE(done->arrivals);
    VECTOR_RELEASE(done->index);
    VECTOR_RELEASE(done->corpses);
    VECTOR_RELEASE(done->remains);
    VECTOR_RELEASE(done->lapsed);
    VECTOR_RELEASE(done->idle_targets);
    VECTOR_RELEASE(done->strays);
}
