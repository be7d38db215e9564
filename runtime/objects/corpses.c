#include "objects/corpses.h"

#include "objects/destroy.h"
#include "walk/scan.h"

/* A hook may have freed an owner that is spared, so its slot is not read. */
static bool is_taken(const corpse_list *all, const corpse *asked) {
    return (asked->owner && all->at[asked->owner - 1].is_spared) ||
           (asked->slot && scan_pointer(asked->slot) != asked->pointer);
}

/* The container may come later, but its owner must have had its turn. */
static bool has_lost_container(const corpse_list *all, const corpse *asked) {
    const corpse *around = asked->container ? &all->at[asked->container - 1] : NULL;
    return around && all->at + around->owner <= asked && is_taken(all, around);
}

/* A hook may delete any of um's blocks among them. The hold shows if it has; and once a block has
 * had its own hooks, the mark makes such a delete leave it. */
static void run_hooks(const corpse_list *all, context given) {
    corpse *const end = all->at + all->count;
    block own;
    for (corpse *each = all->at; each < end; each++) {
        if (each->slot) each->pointer = scan_pointer(each->slot);
        if (each->is_um && block_find(each->start, &own) == BLOCK_LIVE) block_hold(&own);
    }
    for (corpse *each = all->at; each < end; each++) {
        each->is_spared = has_lost_container(all, each) || is_taken(all, each);
        if (each->is_spared || (each->is_um && block_find(each->start, &own) != BLOCK_LIVE))
            continue;
        if (each->is_um) block_mark(&own, true);
        const size_t size =
            each->is_extended && each->size > 0 ? each->size : element_size(each->type);
        destroy_run_hooks(each->type, each->start + each->lead, each->size / size, size,
                          each->finished, given);
    }
}

void corpses_bury(const corpse_list *all, void (*release)(void *), context given) {
    corpse *const end = all->at + all->count;
    bool has_hooks = false;
    block own;
    for (corpse *each = all->at; each < end; each++) {
        each->is_um = block_find(each->start, &own) != BLOCK_FOREIGN;
        has_hooks |= (each->type->flags & UM_HAS_FINI) != 0;
    }
    if (has_hooks) run_hooks(all, given);
    for (corpse *each = all->at; each < end; each++) {
        if (!each->is_um) {
            if (release && !each->is_spared && !each->container) release(each->start);
            continue;
        }
        if (!each->is_spared && block_find(each->start, &own) == BLOCK_LIVE)
            block_delete(&own, each->site);
        if (has_hooks) block_let_go(each->start);
    }
}
