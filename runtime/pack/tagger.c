#include "pack/tagger.h"

#include "base/error.h"

um_status tagger_refuse_change(void) {
    return fail(UM_ERROR_STALE, "the graph changed while um was reading it; keep other threads "
                                "from it, and side effects out of its annotations");
}

/* Gives the position of a value, and whether it lies in the element that is open. */
static inline um_status locate(tagger *state, const char *at, size_t size, size_t *first,
                               bool *is_own) {
    const walker *walk = &state->walk;
    *first = state->placed
                 ? edge_offset(&state->placed->edges.at[walk->holder]) + (size_t)(at - walk->items)
                 : (size_t)(at - state->map->bytes);
    if (*first + size > state->map->size) return tagger_refuse_change();
    *is_own = state->depth > 0 && walk->holder == state->owner;
    if (!*is_own) return UM_OK;
    if (*first < state->own_first) state->own_first = *first;
    if (*first + size > state->own_end) state->own_end = *first + size;
    return UM_OK;
}

static um_status tag_data(scanner *scan, const char *at, size_t size, const um_field *bits) {
    tagger *state = (tagger *)scan;
    tags *map = state->map;
    if (bits) size = bits_size(bits);
    size_t first = 0;
    bool is_own = false;
    TRY(locate(state, at, size, &first, &is_own));
    char *copy = map->bytes + first;
    if (map->is_copy && !bits) memcpy(copy, at, size);
    for (size_t i = 0; map->is_copy && bits && i < size; i++)
        copy[i] = (char)(copy[i] | (at[i] & bits_mask(bits, i)));
    if (tags_add(map, first, first + size, is_own ? TAG_OWN_DATA : TAG_DATA)) return UM_OK;
    return tags_refuse(state->walk.graph, state->walk.holder);
}

um_status tagger_take_link(scanner *scan, const um_type *type, const char *slot) {
    tagger *state = (tagger *)scan;
    if (type->kind != UM_KIND_TAIL) {
        size_t first = 0;
        bool is_own = false;
        TRY(locate(state, slot, type->size, &first, &is_own));
        if (!tags_add_link(state->map, first, type, is_own ? TAG_OWN_LINK : 0))
            return tags_refuse(state->walk.graph, state->walk.holder);
    }
    return walk_take_link(scan, type, slot);
}

static um_status enter_struct(scanner *scan, const um_type *type, const char *at) {
    (void)type;
    (void)at;
    tagger *state = (tagger *)scan;
    if (state->depth++ > 0) return UM_OK;
    state->owner = state->walk.holder;
    state->own_first = SIZE_MAX;
    state->own_end = 0;
    return UM_OK;
}

static um_status leave_struct(scanner *scan, const um_type *type, const char *at) {
    (void)type;
    (void)at;
    tagger *state = (tagger *)scan;
    if (--state->depth > 0 || tags_settle(state->map, state->own_first, state->own_end))
        return UM_OK;
    return tags_refuse(state->walk.graph, state->owner);
}

walk_rules tagger_rules(walk_rules rules) {
    if (!rules.link) rules.link = tagger_take_link;
    rules.data = tag_data;
    rules.enter = enter_struct;
    rules.leave = leave_struct;
    return rules;
}
