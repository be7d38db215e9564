#include "objects/corpses.h"

#include "objects/destroy.h"
#include "walk/scan.h"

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
        each->is_spared = (each->slot && scan_pointer(each->slot) != each->pointer) ||
                          (each->owner && all->at[each->owner - 1].is_spared);
        if (each->is_spared || (each->is_um && block_find(each->start, &own) != BLOCK_LIVE))
            continue;
        if (each->is_um) block_mark(&own, true);
        const size_t size =
            each->is_extended && each->size > 0 ? each->size : element_size(each->type);
        destroy_run_hooks(each->type, each->start, each->size / size, size, each->finished, given);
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
            if (release && !each->is_spared && !each->is_inside) release(each->start);
            continue;
        }
        if (!each->is_spared && block_find(each->start, &own) == BLOCK_LIVE)
            block_delete(&own, each->site);
        if (has_hooks) block_let_go(each->start);
    }
}
