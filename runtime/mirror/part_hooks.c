#include "mirror/part_hooks.h"

#include "mirror/keeping.h"

/* A pointer may show only the first member of a block, or its bytes. */
static const um_type *type_of_block(const edge *own) {
    block whole;
    const bool is_typed =
        block_find(own->target, &whole) == BLOCK_LIVE && block_role_of(&whole) <= ROLE_EXTENDED;
    return is_typed ? block_type(&whole) : own->type->element;
}

static bool range_has(const edge *own, unsigned flags) {
    return own->type && edge_has_range(own) &&
           (own->type->element->flags & flags || type_of_block(own)->flags & flags);
}

/* ---- Deletions ---- */

/* Whether any type that the deleted block goes by has that flag. */
static bool doom_has(const mirror *of, const doom *asked, unsigned flag) {
    if (asked->by->type && asked->by->type->flags & flag) return true;
    if (!asked->host) {
        size_t within = 0;
        young_block young;
        nursery *in = keeping_find_nursery(of, asked->offset, &within);
        return nursery_block_at(in, within, &young) && young.site->type->flags & flag;
    }
    search around = {0};
    search_for(&around, &of->table->by_offset, asked->offset, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(of->table, i);
        if (edge_offset(own) == asked->offset && range_has(own, flag)) return true;
    }
    return false;
}

static const doom *find_doom(const mirror *of, unsigned flag) {
    for (const doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++)
        if (doom_has(of, each, flag)) return each;
    return NULL;
}

/* The root, which no kernel can delete, does not count. */
static bool has_hooked_block(const mirror *of) {
    const edge *root = table_edge(of->table, 0);
    for (const edge *own = root; own < VECTOR_END(of->table->graph.edges); own++)
        if ((uintptr_t)own->target - (uintptr_t)root->target >= root->room &&
            range_has(own, UM_HAS_FINI))
            return true;
    return keeping_has_young_hooks(of);
}

um_status part_find_hooked_doom(const mirror *of, const doom **found) {
    TRY(keeping_read_records(of));
    *found = find_doom(of, UM_REACHES_FINI);
    if (*found) return UM_OK;
    /* Any owner may lead to a block whose hook its pointer does not show. */
    const doom *owner = find_doom(of, UM_HAS_FOLLOWED);
    *found = owner && has_hooked_block(of) ? owner : NULL;
    return UM_OK;
}

/* ---- Parts ---- */

static bool is_plain_entry(const table *in, const entry *of) {
    const edge *own = table_edge(in, of->index);
    const um_type *type = type_of_block(own);
    const char *items = own->target + table_head(in, own);
    return (type == own->type->element || !(type->flags & UM_HAS_FINI)) &&
           type_is_plain(own->type->element,
                         (span){(size_t)(of->start - items), (size_t)(of->end - of->start)});
}

/* Without followed pointers, its only ranges besides its entries are trailing arrays. */
static bool is_plain(const part *state) {
    enum { ACTIVE = UM_HAS_FINI | UM_HAS_FOLLOWED };
    const survey *all = &state->survey;
    const table *in = survey_table(all);
    for (size_t i = 0; i < state->entries.count; i++)
        if (!is_plain_entry(in, &state->entries.at[i])) return false;
    for (size_t i = 0; i < all->met.count; i++)
        if (range_has(table_edge(in, all->met.at[i]), ACTIVE)) return false;
    for (size_t i = 0; i < all->change.gone.count; i++)
        if (range_has(table_edge(in, all->change.gone.at[i]), ACTIVE)) return false;
    return true;
}

um_status part_refuse_hooks(const part *state, const mirror *of) {
    const doom *asked = NULL;
    if (of->dooms.count > 0 && !is_plain(state)) TRY(part_find_hooked_doom(of, &asked));
    if (!asked) return UM_OK;
    text cause = {0};
    site_describe(asked->by, &cause);
    text_add(&cause, " has made a deletion that may run a UM_FINI, and the part has hooks or "
                     "pointers, which may have been moved there or from there; pull or push all");
    return fail_with(UM_ERROR_STALE, &cause);
}
