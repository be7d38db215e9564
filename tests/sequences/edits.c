#include "edits.h"

#include "births.h"
#include "deaths.h"
#include "draft.h"
#include "heap.h"
#include "mirror.h"

enum { MAX_WIDTH = 4 };

static const uintptr_t garbage = 0x5a5a5a5a5a40U;

static struct {
    size_t size, longest; /* the number of ranges to aim for, and the longest array of ints */
    unsigned sharing;     /* in percent */
} habits;

/* What the edit may change, and the graph as it was last pushed or pulled. */
static survey in_scope, agreed;

/* ---- Pieces of edits ---- */

typedef bool test(const value *v);

static const value *pick(test *suits) {
    const value *chosen = NULL;
    size_t seen = 0;
    EACH(v, &in_scope.values) {
        if (suits(v) && below(++seen) == 0) chosen = v;
    }
    return chosen;
}

static bool is_followed(const value *v) {
    return v->field->role == FOLLOWED;
}

static bool is_null(const value *v) {
    return is_followed(v) && !v->bits;
}

static bool is_array(const value *v) {
    return v->target && v->field->measure == BY_SIBLING;
}

static bool is_node_link(const value *v) {
    return is_followed(v) && v->field->target == NODES && v->field->measure == ONE;
}

static bool leads_to_node(const value *v) {
    return is_node_link(v) && v->bits;
}

static bool is_view(const value *v) {
    return v->field->role == VIEW;
}

static bool is_in_node(const value *v) {
    return in_scope.ranges.at[v->holder].kind == NODES;
}

static bool is_data(const value *v) {
    return v->field->role <= HOST_ONLY;
}

static void blank(uintptr_t owner, kind of) {
    for (const field *f = types[of].fields; f < types[of].fields + types[of].field_count; f++)
        if (!f->arm) put(owner, f->at, plain(f->role == DATA ? (uint32_t)random_bits() : 0));
    if (of == NODES) put(owner, (place){offsetof(Node, depth), sizeof(int)}, plain(below(4)));
}

/* Whether nothing that an unlinked element leads to has been deleted or has left the mirror. */
static bool is_intact(uintptr_t element, kind of) {
    static survey found;
    survey_take(&found, DEVICE, (range){.start = element, .kind = of, .count = 1, .room = 1});
    if (found.is_broken || of == LAYERS) return false;
    EACH(v, &found.values) {
        if (v->target && !live_at(&draft.whole.ranges, v->address) && !space_of(&found, v))
            return false;
    }
    return true;
}

static bool is_kept(uintptr_t element, kind of) {
    if (live_at(&draft.whole.ranges, element)) return true;
    if (draft.side == HOST) return false;
    if (is_young(element)) return chance(70) && is_intact(element, of);
    return live_at(&agreed.ranges, element) && (!has_births || is_intact(element, of));
}

/* Elements that come to life are set first. What a kernel has unlinked it may link again as it is,
 * until a pull. */
static void point(const value *pointer, bits to, size_t count, size_t room) {
    const field *f = pointer->field;
    const size_t size = types[f->target].size;
    for (size_t k = 0; k < count && f->target != INTS; k++) {
        if (!is_kept(to.seen + k * size, f->target)) blank(to.seen + k * size, f->target);
    }
    if (f->first_at.size && chance(50))
        put(pointer->owner, f->first_at, plain((uint32_t)(below(41) - 20)));
    put(pointer->owner, f->at, to.seen ? past(to, -lead_of(draft.side, pointer->owner, f)) : to);
    put(pointer->owner, f->length, plain(count));
    put(pointer->owner, f->room, plain(room));
    if (f->partner.size && chance(70))
        put(pointer->owner, f->partner,
            to.seen && chance(70) ? past(to, (chance(70) ? count : below(count + 1)) * size)
                                  : plain(0));
}

static bits element_of(const range *space, size_t index) {
    return past((bits){space->start, space->device}, index * types[space->kind].size);
}

/* Aims the pointer at some of the space's elements from `first` on. */
static void point_into(const value *pointer, const range *space, size_t first) {
    const size_t most = space->room - first;
    const size_t room = chance(50) ? most : below(most + 1);
    const bool has_room = pointer->field->room.size;
    if ((pointer->field->measure != BY_SIBLING && !most) || is_deleted(space)) return;
    point(pointer, element_of(space, first),
          pointer->field->measure != BY_SIBLING ? 1
          : has_room                            ? below(room + 1)
                                                : room,
          room);
}

static range take(kind of, size_t count) {
    return draft.side == HOST ? heap_take(of, count) : make_block(of, count);
}

static range fresh_block_for(const field *f) {
    if (f->measure == ONE) return take(f->target, f->target == NODES && chance(10) ? 2 : 1);
    if (f->measure != BY_SIBLING) return take(INTS, MAX_WIDTH);
    if (f->target != INTS) return take(f->target, 1 + below(f->target == NODES ? 3 : 6));
    return take(INTS, 1 + below(chance(85) ? 12 : habits.longest));
}

/* ---- Edits ---- */

static void attach(void) {
    const value *pointer = pick(chance(80) ? is_null : is_followed);
    if (!pointer) return;
    const range block = fresh_block_for(pointer->field);
    point_into(pointer, &block, 0);
}

static void share(void) {
    const value *pointer = pick(is_followed);
    const range *chosen = NULL;
    size_t seen = 0;
    if (!pointer) return;
    const bool may_share = chance(habits.sharing);
    EACH(space, spaces()) {
        if (space->kind == pointer->field->target &&
            (may_share || !overlapping(&draft.whole.ranges, space)) && below(++seen) == 0)
            chosen = space;
    }
    if (chosen) point_into(pointer, chosen, chance(50) ? 0 : below(chosen->room + 1));
}

static void cut(void) {
    const value *pointer = pick(is_followed);
    if (!pointer) return;
    bits to = plain(0);
    if (pointer->field->measure == BY_SIBLING && draft.side == HOST && chance(70)) {
        const range *any = &blocks.at[below(blocks.count)];
        const uintptr_t places[] = {garbage, any->start, room_end(any), room_end(any) + 8};
        const uintptr_t address = places[below(COUNT_OF(places))];
        to = plain(address - address % types[pointer->field->target].align);
    }
    point(pointer, to, 0, 0);
}

static bool is_link(const value *v) {
    return v->target;
}

static void drop(void) {
    const value *pointer = pick(is_link);
    if (pointer) point(pointer, plain(0), 0, 0);
}

/* Shrinks, grows, advances or rewinds an array within its block or room. */
static void slide(void) {
    const value *pointer = pick(is_array);
    const range *space = pointer ? space_of(&in_scope, pointer) : NULL;
    if (!space) return;
    const size_t first = (pointer->bits - space->start) / types[space->kind].size;
    point_into(pointer, space, chance(60) ? first : below(space->room + 1));
}

static void reallocate(void) {
    const value *pointer = pick(is_array);
    if (!pointer) return;
    const range *old = &in_scope.ranges.at[pointer->target];
    if (old->kind == NODES || old->count > 32) return;
    const range block = take(old->kind, old->count + 1 + below(3));
    point(pointer, element_of(&block, 0), block.count, block.room);
    for (size_t offset = 0; offset < live_end(old) - old->start; offset += sizeof(int))
        put(block.start, (place){offset, sizeof(int)}, get(old->start + offset, sizeof(int)));
}

static void swap(void) {
    const value *one = pick(chance(50) ? is_array : is_followed);
    const value *other = NULL;
    size_t seen = 0;
    EACH(v, &in_scope.values) {
        if (one && v != one && v->field == one->field && below(++seen) == 0) other = v;
    }
    if (!other) return;
    const field *f = one->field;
    const place places[] = {f->at, f->length, f->room, f->first_at, f->partner};
    for (const place *at = places; at < places + COUNT_OF(places); at++) {
        if (!at->size) continue;
        const bits first = get(one->owner + at->offset, at->size);
        put(one->owner, *at, get(other->owner + at->offset, at->size));
        put(other->owner, *at, first);
    }
}

static const place next_place = {offsetof(Node, next), sizeof(Node *)};

static void insert_node(void) {
    const value *link = pick(is_node_link);
    if (!link) return;
    const range node = take(NODES, 1);
    const bits next = get(link->address, 8);
    point(link, element_of(&node, 0), 1, 1);
    put(node.start, next_place, next);
}

/* Takes a node out of its list, and mostly puts it into another. */
static void move_node(void) {
    const value *from = pick(leads_to_node);
    const value *to = pick(is_node_link);
    if (!from || !to) return;
    const bits node = get(from->address, 8);
    put(from->owner, from->field->at, get(node.seen + next_place.offset, 8));
    if (chance(30)) return;
    put(node.seen, next_place, get(to->address, 8));
    put(to->owner, to->field->at, node);
}

/* Stores no more than the new arm needs, so the rest of an old pointer stays. */
static void switch_arm(void) {
    const value *in_node = pick(is_in_node);
    if (!in_node) return;
    const uintptr_t node = in_node->owner;
    const int arm = HOLDS_NOTHING + (int)below(HOLDS_ROWS);
    put(node, (place){offsetof(Node, holds), sizeof(int)}, plain((uint64_t)arm));
    const type *nodes = &types[NODES];
    for (const field *f = nodes->fields; f < nodes->fields + nodes->field_count; f++) {
        const value member = {.field = f, .owner = node};
        if (f->arm != arm || f->role == CONTROL) continue;
        /* This number looks like a pointer of its side. */
        if (f->role == DATA) put(node, f->at, plain(get(node + next_place.offset, 8).raw));
        if (f->role == DATA) continue;
        point(&member, plain(0), 0, 0);
        const range space =
            draft.side == HOST ? fresh_block_for(f) : mirror.held.at[below(mirror.held.count)];
        if (space.kind == f->target) point_into(&member, &space, 0);
    }
}

static void move_view(void) {
    const value *view = pick(is_view);
    const range *r = &draft.whole.ranges.at[below(draft.whole.ranges.count)];
    if (!view || !r->room) return;
    const size_t size = room_end(r) - r->start;
    const bits start = {r->start, draft.side == HOST ? r->start : device_address(r->start)};
    put(view->owner, view->field->at, past(start, chance(40) ? size : below(size)));
}

static void change_depth(void) {
    const value *in_node = pick(is_in_node);
    if (in_node)
        put(in_node->owner, (place){offsetof(Node, depth), sizeof(int)},
            plain(below(MAX_WIDTH + 1)));
}

static void change_width(void) {
    if (chance(30)) settings[HOST].width = (int)below(MAX_WIDTH + 1);
}

static void begin(side of, range scope) {
    draft.side = of;
    survey_take(&draft.whole, of, mirror.root);
    survey_take(&in_scope, of, scope);
    if (of == DEVICE) survey_take(&agreed, AGREED, mirror.root);
}

void edit_shape(side of, range scope) {
    static void (*const edits[])(void) = {
        share,      cut,          slide,      slide,      swap,       swap,
        move_node,  move_node,    switch_arm, switch_arm, move_view,  change_depth,
        reallocate, change_width, attach,     attach,     insert_node};
    enum { IN_KERNELS = 12, GROWING = 3 };
    begin(of, scope);
    size_t first = 0;
    size_t end = of == HOST ? COUNT_OF(edits) : IN_KERNELS;
    if (of == HOST && draft.whole.ranges.count > 2 * habits.size) end -= GROWING;
    if (of == HOST && draft.whole.ranges.count < habits.size && chance(60)) first = end - GROWING;
    const Settings before = settings[HOST];
    const bool makes = of == DEVICE && has_births && chance(60);
    if (makes && chance(20))
        drop();
    else if (makes && (chance(35) || draft.whole.ranges.count > 2 * habits.size))
        reallocate();
    else if (makes)
        edits[COUNT_OF(edits) - 1 - below(GROWING)]();
    else
        edits[first + below(end - first)]();
    if (!has_sound_ranges()) {
        settings[HOST] = before;
        discard();
        return;
    }
    clear_stray_views();
    commit();
    if (of == HOST && chance(70)) heap_collect(&draft.whole.ranges);
    if (of == DEVICE && has_births && chance(70)) delete_unlinked();
    tally(of == HOST ? HOST_EDITS : KERNEL_EDITS);
}

void edit_data(side of, range scope) {
    begin(of, scope);
    for (size_t n = 1 + below(12); n > 0; n--) {
        const range *r = &in_scope.ranges.at[below(in_scope.ranges.count)];
        const value *v = r->kind == INTS ? NULL : pick(is_data);
        const bits number = plain((uint32_t)random_bits());
        if (v) put(v->owner, v->field->at, number);
        if (r->kind == INTS && r->count)
            put(r->start, (place){below(r->count) * sizeof(int), sizeof(int)}, number);
    }
    commit();
}

void edits_begin(void) {
    static const unsigned sharings[] = {0, 20, 100};
    habits.size = chance(6) ? 300 : chance(50) ? 40 : 10;
    habits.longest = chance(15) ? 60000 : 80;
    habits.sharing = sharings[below(COUNT_OF(sharings))];
    settings[HOST].width = (int)below(MAX_WIDTH + 1);
    draft.side = HOST;
    for (size_t k = 0; k < mirror.root.count; k++)
        blank(mirror.root.start + k * sizeof(Node), NODES);
    commit();
    for (size_t k = 0; k < 2 * habits.size; k++) edit_shape(HOST, mirror.root);
}
