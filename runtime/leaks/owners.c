/* Finds which live block owns which, with the walker. */
#include "base/error.h"
#include "leaks/inventory.h"
#include "walk/walk.h"

typedef struct owner_walker {
    walker walk;
    inventory *all;
    leak *from;
} owner_walker;

static um_status admit_owned(walker *walk, size_t index, size_t *room) {
    owner_walker *self = (owner_walker *)walk;
    edge *found = walk_edge(walk, index);
    const char *start = walk_owned_start(walk, index);
    place where;
    place_in_um(start, &where);
    if (where.kind != PLACE_UM || place_is_closed_to_host(&where)) found->flags |= EDGE_CLOSED;
    if (where.kind != PLACE_UM) return UM_OK;
    *room = where.room - (size_t)(found->target - start);
    leak *owned =
        place_is_handle(&where, start) ? inventory_find(self->all, where.block.start) : NULL;
    if (!owned || owned->owner) return UM_OK;
    leak *root = leak_root(self->from);
    if (owned != root) owned->owner = root;
    return UM_OK;
}

/* No context is given: the one that was set may be long gone. */
static const walk_rules owner_rules = {
    .admit = admit_owned, .flaws = FLAWS_IGNORE, .admits_empty = true, .seeks_owned = true};

/* An array of pointers is walked last, and only if it has no owner, whose words know it better. */
static um_status walk_block(owner_walker *self, leak *from, bool takes_pointers) {
    place where;
    place_in_um(from->start, &where);
    if (where.state != BLOCK_LIVE || place_is_closed_to_host(&where)) return UM_OK;
    const um_type *type = block_type(&where.block);
    if (!(type->flags & UM_HAS_FOLLOWED)) return UM_OK;
    if (type->kind == UM_KIND_STRUCT ? takes_pointers : !takes_pointers || from->owner)
        return UM_OK;
    const char *root = where.copy ? where.copy->root : from->start;
    self->from = from;
    return walk_from(&self->walk, type, root, place_count(&where, root, type));
}

static um_status walk_blocks(owner_walker *self) {
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < self->all->count; i++)
            TRY(walk_block(self, &self->all->at[i], pass == 1));
    return UM_OK;
}

void inventory_find_owners(inventory *all) {
    api_call quiet;
    call_begin(&quiet, "um_report_leaks", (um_site){0});
    if (!backend_is_gone() && backend_begin_host_access(WAIT_FOR_HOST_WRITERS) == UM_OK) {
        graph found;
        owner_walker self = {.all = all};
        graph_begin(&found);
        walk_begin(&self.walk, &owner_rules, &found, (context){0});
        memory_tool_hush(true);
        walk_blocks(&self);
        memory_tool_hush(false);
        walk_end(&self.walk);
        graph_end(&found);
        backend_end_host_access();
    }
    call_discard(&quiet);
}
