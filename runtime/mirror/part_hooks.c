#include "mirror/part_hooks.h"

#include "mirror/keeping.h"

/* A pointer may show only the first member of a block, or its bytes. */
static const um_type *type_of_block(const edge *own) {
    block whole;
    const bool is_typed = own->flags & EDGE_IN_UM &&
                          block_find(own->target, &whole) == BLOCK_LIVE &&
                          block_role_of(&whole) <= ROLE_EXTENDED;
    return is_typed ? block_type(&whole) : own->type->element;
}

/* The type of a range, or else that of its block, if it has that flag; or NULL. */
static const um_type *find_flagged(const edge *own, unsigned flag) {
    if (!own->type || !edge_has_range(own)) return NULL;
    if (own->type->element->flags & flag) return own->type->element;
    const um_type *type = type_of_block(own);
    return type->flags & flag ? type : NULL;
}

static const um_type *find_in_entry(const table *in, const entry *of) {
    const edge *own = table_edge(in, of->index);
    const um_type *type = type_of_block(own);
    if (type != own->type->element && type->flags & UM_HAS_FINI) return type;
    const char *items = own->target + table_head(in, own);
    return type_find_hooked(own->type->element,
                            (span){(size_t)(of->start - items), (size_t)(of->end - of->start)});
}

/* One that the part has, or had before this push; or NULL. */
static const um_type *find_hooked(const part *state) {
    const survey *all = &state->survey;
    const table *in = survey_table(all);
    const um_type *found = NULL;
    for (size_t i = 0; !found && i < state->entries.count; i++)
        found = find_in_entry(in, &state->entries.at[i]);
    for (size_t i = 0; !found && i < all->met.count; i++)
        found = find_flagged(table_edge(in, all->met.at[i]), UM_HAS_FINI);
    for (size_t i = 0; !found && i < all->change.gone.count; i++)
        found = find_flagged(table_edge(in, all->change.gone.at[i]), UM_HAS_FINI);
    return found;
}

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
        if (edge_offset(own) == asked->offset && find_flagged(own, flag)) return true;
    }
    return false;
}

static const doom *find_doom(const mirror *of, unsigned flag) {
    for (const doom *each = of->dooms.at; each < VECTOR_END(of->dooms); each++)
        if (doom_has(of, each, flag)) return each;
    return NULL;
}

/* The root, which no kernel can delete, does not count. */
static bool has_hooked_block(const survey *all, const mirror *of) {
    for (size_t i = 1; i < all->change.first; i++) {
        const edge *own = table_edge(of->table, i);
        if (!(own->flags & EDGE_INLINE) && edge_offset(own) != table_root_offset(of->table) &&
            find_flagged(own, UM_HAS_FINI))
            return true;
    }
    for (nursery *each = of->keeper.newest; each; each = each->older) {
        size_t offset = 0;
        for (young_block found; nursery_next(each, &offset, &found);)
            if (found.site->type->flags & UM_HAS_FINI) return true;
    }
    return false;
}

um_status part_refuse_hooks(const part *state, const mirror *of) {
    const um_type *hooked = of->dooms.count > 0 ? find_hooked(state) : NULL;
    if (!hooked) return UM_OK;
    TRY(keeping_read_records(of));
    const doom *asked = find_doom(of, UM_REACHES_FINI);
    /* Any owner may lead to a block whose hook its pointer does not show. */
    if (!asked && (asked = find_doom(of, UM_HAS_FOLLOWED)) && !has_hooked_block(&state->survey, of))
        asked = NULL;
    if (!asked) return UM_OK;
    text cause = {0};
    site_describe(asked->by, &cause);
    text_add(&cause,
             " has deleted a block, and the part's %s may have been moved there or from there; "
             "pull or push all, so that each UM_FINI runs once",
             hooked->name);
    return fail_with(UM_ERROR_STALE, &cause);
}
