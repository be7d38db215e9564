#include "mirror/deleted_links.h"

#include "base/threads.h"
#include "mirror/made_rooms.h"
#include "mirror/whole_blocks.h"
#include "walk/path.h"

static bool is_past_known_end(const translator *job, const edge *link, const claim *of) {
    const edge *known = origin_of(job, of->room);
    return job->has_guessed && of->host && !find_um_block(of, &(block){0}) &&
           edge_offset(link) - edge_offset(known) >= known->room + (link->room == 0);
}

um_status deleted_link_refuse(const translator *job, size_t index, const claim *of) {
    const bool is_guess = is_past_known_end(job, table_edge(job->fresh, index), of);
    text who = {0};
    site_describe(of->by, &who);
    const um_status status = graph_fail(
        &job->fresh->graph, index, UM_ERROR_DANGLING,
        "%s a block that %s has deleted%s; %slet kernels clear such pointers, or push to undo "
        "their work%s",
        is_guess ? "may point into the rest of" : "points to", text_chars(&who),
        of->slot ? " with its owner" : "", is_guess ? GIVE_BLOCK_SIZE : "",
        job->home->part ? ". If the pointer lies outside the part, pull all" : "");
    text_release(&who);
    return status;
}

/* NULL unless the edge leads to what is deleted. */
static const claim *claim_under(const translator *job, const edge *link) {
    location where;
    if (!type_is(link->type, KINDS_RELOCATED) || link->flags & EDGE_UNPLACED ||
        !locate(job, offset_of(job, link->target), &where))
        return NULL;
    const bool is_point = !edge_has_range(link) || link->room == 0;
    if (is_point && is_between_blocks(job, &where) && !claim_on(job, where.index - 1)) return NULL;
    if (is_point && is_in_doubtful_room(where.origin, where.offset)) return NULL;
    /* Outside a part, the shadow has the host's links, which are older than the deletion. */
    const claim *of = claim_on(job, where.index);
    return of && (of->is_due || is_young(job, &where)) ? of : NULL;
}

typedef struct link_search {
    const translator *job;
    slicing slices;
    size_t found[MAX_SLICES]; /* the first such edge of each; or 0 */
} link_search;

static um_status search_links(void *shared, size_t slice) {
    link_search *all = shared;
    for (size_t i = slice_start(all->slices, slice), end = slice_start(all->slices, slice + 1);
         i < end && !all->found[slice]; i++)
        if (claim_under(all->job, table_edge(all->job->fresh, i))) all->found[slice] = i;
    return UM_OK;
}

um_status deleted_links_refuse(const translator *job) {
    link_search all = {job, threads_slice(job->fresh->graph.edges.count), {0}};
    threads_run_slices(search_links, &all, all.slices);
    for (const size_t *each = all.found; each < all.found + all.slices.count; each++)
        if (*each)
            return deleted_link_refuse(job, *each, claim_under(job, table_edge(job->fresh, *each)));
    return UM_OK;
}
