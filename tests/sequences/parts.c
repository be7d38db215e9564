#include "parts.h"

#include "births.h"
#include "calls.h"
#include "deaths.h"
#include "draft.h"
#include "graph.um.h"
#include "heap.h"
#include "mirror.h"
#include "pulled.h"

/* What the part in question leads to on each side. */
static survey in_part[DEVICE + 1];

/* Whether .part can only mean this range, when it is given its start. */
static bool is_sole_start(const range *r) {
    EACH(other, &whole[AGREED].ranges) {
        if (other->start == r->start && (other->room != r->room || other->count != r->count))
            return false;
    }
    return true;
}

part pick_part(void) {
    const ranges *agreed = &whole[AGREED].ranges;
    survey_take(&whole[AGREED], AGREED, mirror.root);
    const range *in = &agreed->at[below(agreed->count)];
    while (!in->count) in--;
    part p = {*in, in->kind, true};
    if (!chance(35) || !is_sole_start(in)) {
        const size_t first = chance(50) ? 0 : below(in->count);
        p.is_option = false;
        p.range.start += first * types[in->kind].size;
        p.range.count = chance(50) ? in->count - first : 1 + below(in->count - first);
        if (in->kind == NODES && chance(30)) {
            p.range.kind = chance(50) ? ROWS : INTS;
            p.range.start += p.range.kind == ROWS ? offsetof(Node, row) : offsetof(Node, value);
            p.range.count = 1;
        }
        p.range.room = p.range.count;
    }
    p.range.device = device_address(p.range.start);
    tell("the part is %zu %s at %#zx%s", p.range.count, types[p.range.kind].name, p.range.start,
         p.is_option ? ", by .part" : "");
    return p;
}

bool has_part(side of, const part *p) {
    survey_take(&whole[of], of, mirror.root);
    const size_t size = types[p->holder].size;
    const size_t offset = p->holder == p->range.kind ? 0
                          : p->range.kind == ROWS    ? offsetof(Node, row)
                                                     : offsetof(Node, value);
    for (size_t k = 0; k < p->range.count; k++) {
        const uintptr_t element = p->range.start - offset + k * size;
        const range *in = live_at(&whole[of].ranges, element);
        if (!in || in->kind != p->holder || (element - in->start) % size) return false;
        if (in->depth != p->range.depth) return false;
    }
    return true;
}

#define CALL_ON_PART(verb, m, p)                                                                   \
    ((p)->is_option            ? um_##verb(m, .part = (void *)(p)->range.start)                    \
     : (p)->range.kind == INTS ? um_##verb##_part(m, (int *)(p)->range.start, (p)->range.count)    \
     : (p)->range.kind == ROWS ? um_##verb##_part(m, (Row *)(p)->range.start, (p)->range.count)    \
     : (p)->range.kind == LAYERS                                                                   \
         ? um_##verb##_part(m, (Layer *)(p)->range.start, (p)->range.count)                        \
     : (p)->range.kind == LINKS ? um_##verb##_part(m, (Node **)(p)->range.start, (p)->range.count) \
                                : um_##verb##_part(m, (Node *)(p)->range.start, (p)->range.count))

/* Whether the pointer leads into the room that r lies in, or, with no length, to its end. */
static bool meets(const survey *graph, const value *pointer, const range *r) {
    const range *target = &graph->ranges.at[pointer->target];
    if (pointer->target && target->room) return rooms_overlap(target, r);
    return r->start <= pointer->bits && pointer->bits <= room_end(r);
}

static bool meets_room_of(const survey *graph, const value *pointer, const range *r) {
    if (meets(graph, pointer, r)) return true;
    EACH(held, &mirror.held) {
        if (meets(graph, pointer, held) && held->start <= room_end(r) &&
            r->start <= room_end(held) && (!r->room || rooms_overlap(held, r)))
            return true;
    }
    return false;
}

/* Whether a pointer of the side, outside the part, leads to what the part does on either end.
 * A kernel's link outlasts the push if its struct has left the part. */
static bool is_shared(side of, bool only_by_kernels) {
    EACH(v, &whole[of].values) {
        if (!is_pointer(v) || !v->bits ||
            live_at(&in_part[only_by_kernels ? HOST : AGREED].ranges, v->address))
            continue;
        if (only_by_kernels && has_link(&whole[AGREED], &whole[of], v)) continue;
        for (side end = HOST; end <= AGREED; end++) {
            for (size_t k = 1; k < in_part[end].ranges.count; k++)
                if (meets_room_of(&whole[of], v, &in_part[end].ranges.at[k])) return true;
        }
    }
    return false;
}

/* A push measures the part again, and may drop room that only such a pointer leads into. */
static bool rest_has_empty_pointer_into_part(void) {
    EACH(r, &whole[AGREED].ranges) {
        const value *pointer = &whole[AGREED].values.at[r->from];
        if (r->room || live_at(&in_part[AGREED].ranges, pointer->address)) continue;
        EACH(own, &in_part[AGREED].ranges) {
            if (meets_room_of(&whole[AGREED], pointer, own)) return true;
        }
    }
    return false;
}

/* An empty range of the part joins one that has come to lie at its address, and so moves. */
static bool rest_views_empty_range_of_part(void) {
    EACH(own, &in_part[AGREED].ranges) {
        if (own->room || !live_at(&whole[AGREED].ranges, own->start)) continue;
        EACH(v, &whole[AGREED].values) {
            if (is_pointer(v) && !v->target && v->bits == own->start &&
                !live_at(&in_part[AGREED].ranges, v->address))
                return true;
        }
    }
    return false;
}

static bool leads_to_root(side of) {
    for (size_t k = 1; k < in_part[of].ranges.count; k++)
        if (rooms_overlap(&in_part[of].ranges.at[k], &mirror.root)) return true;
    return false;
}

static bool has_links_outside_part(side of, side in) {
    EACH(v, &whole[of].values) {
        if (is_pointer(v) && v->bits && !live_at(&in_part[of].ranges, v->address) &&
            !has_link(&whole[in], &whole[of], v))
            return false;
    }
    return true;
}

/* Whether the host has put another type where the mirror still holds an old one. */
static bool has_clash(const ranges *list) {
    EACH(one, list) {
        for (const range *other = list->at; other < one; other++) {
            const size_t size = types[one->kind].size;
            if (rooms_overlap(one, other) &&
                (one->kind != other->kind || one->start % size != other->start % size))
                return true;
        }
    }
    return false;
}

/* A part can leave a kernel's links in the rest leading nowhere, which um cannot see at the cost of
 * a part. A program must then push the whole. */
static void start_over(void) {
    tell("the rest of the mirror is no longer sound");
    mirror.held.count = 0;
    push_whole();
}

/* It is open whether a part includes what lives in its spare room. */
static bool has_guests(side of) {
    EACH(r, &in_part[of].ranges) {
        if (r->count == r->room) continue;
        for (size_t k = 0; k < 2; k++) {
            EACH(other, &whole[k ? of : AGREED].ranges) {
                if (other->start < room_end(r) && live_end(r) < live_end(other) && other->count &&
                    !covers(&in_part[of].ranges, other))
                    return true;
            }
        }
    }
    return false;
}

static bool has_range(side of, const range *r) {
    survey_take(&whole[of], of, mirror.root);
    EACH(other, &whole[of].ranges) {
        if (other->start == r->start && other->count == r->count && other->room == r->room)
            return true;
    }
    return false;
}

/* Then either side can change, inside the part, the way by which the rest leads to it. */
static bool leads_to_itself(void) {
    const ranges *all = &in_part[AGREED].ranges;
    for (size_t k = 1; k < all->count; k++)
        if (rooms_overlap(&all->at[k], all->at)) return true;
    return false;
}

/* Returns false if there is nothing more to do with the part. */
static bool prepare_part(part *p, um_status (*call)(const part *)) {
    if (!has_same_width()) return false;
    if (!has_part(HOST, p)) {
        survey_take(&in_part[AGREED], AGREED, p->range);
        if (!covers(&whole[HOST].ranges, &p->range) && !leads_to_itself())
            judge(call(p), MUST_BE_REFUSED, "the part has left the host's graph");
        return false;
    }
    /* What .part means is open once either side has measured its range anew. */
    if (!has_range(HOST, &p->range) || !has_range(DEVICE, &p->range)) {
        p->is_option = false;
        p->range.room = p->range.count;
    }
    survey_sides(in_part, p->range);
    return p->range.kind != LAYERS || has_part(DEVICE, p);
}

static um_status call_push(const part *p) {
    return CALL_ON_PART(push, mirror.device, p);
}

static um_status call_pull(const part *p) {
    return CALL_ON_PART(pull, mirror.device, p);
}

static void clear_spare_room(const ranges *pushed) {
    EACH(r, pushed) {
        for (uintptr_t at = live_end(r); at < room_end(r); at += sizeof(int)) {
            if (live_at(&whole[AGREED].ranges, at)) continue;
            store(DEVICE, at, sizeof(int), 0);
            store(RAW, at, sizeof(int), 0);
        }
    }
}

/* Only a walk of the whole graph can tell who scans such structs, and that their parents agree. */
static bool shares_structs(side of) {
    EACH(r, &in_part[of].ranges) {
        if (r->kind != INTS && r->room && overlapping(&in_part[of].ranges, r) != r) return true;
    }
    return false;
}

/* A Node in arrays of different lengths may be scanned for each, and so shares its new Layer. */
static bool has_layer_of_shared_node(void) {
    const range *start = in_part[HOST].ranges.at;
    size_t holders = 0;
    EACH(r, &whole[AGREED].ranges) {
        holders += r->kind == NODES && rooms_overlap(r, start);
    }
    EACH(r, &in_part[HOST].ranges) {
        if (holders > 1 && r->kind == LAYERS && !covers(&in_part[AGREED].ranges, r)) return true;
    }
    return false;
}

/* Takes the pushed ranges as agreed. Gives what the part led to, and what has left the graph with
 * the old links of a struct that the part has only now come to share with the rest. */
static const ranges *replace_agreed(const ranges *pushed) {
    static ranges before, replaced;
    before.count = replaced.count = 0;
    EACH(r, &whole[AGREED].ranges) ranges_add(&before, *r);
    EACH(r, &in_part[AGREED].ranges) ranges_add(&replaced, *r);
    copy_to_device(pushed);
    survey_take(&whole[AGREED], AGREED, mirror.root);
    EACH(r, &before) {
        if (r->room && !overlapping(&whole[AGREED].ranges, r) && !overlapping(&replaced, r))
            ranges_add(&replaced, *r);
    }
    return &replaced;
}

void push_part(part *p) {
    settle_host_views();
    if (!prepare_part(p, call_push)) return;
    survey *pushed = &in_part[HOST];
    const bool is_reshaped = is_host_reshaped();
    const bool is_new_shape = !same_shape(pushed, &in_part[AGREED]);
    const bool is_rest_same =
        has_links_outside_part(HOST, AGREED) && has_links_outside_part(AGREED, HOST);
    const bool is_private =
        !is_shared(AGREED, false) && !leads_to_root(HOST) && !leads_to_root(AGREED);
    const bool is_open = has_guests(HOST);
    const bool is_safe = !is_open && !is_shared(DEVICE, true);
    const outlook expected =
        (!is_reshaped && !rest_has_empty_pointer_into_part() &&
         !rest_views_empty_range_of_part()) ||
                (is_rest_same && is_private && !is_open && !shares_structs(HOST) &&
                 !shares_structs(AGREED) && !has_layer_of_shared_node())
            ? MUST_SUCCEED
            : MAY_BE_REFUSED;
    if (!judge(call_push(p), expected, NULL)) {
        tally(REFUSED_PART_PUSHES);
        return;
    }
    heap_verify();
    const ranges *replaced = replace_agreed(&pushed->ranges);
    if (!is_safe || whole[AGREED].is_broken || has_clash(&whole[AGREED].ranges) ||
        !undo_deletions(&pushed->ranges, replaced)) {
        start_over();
        return;
    }
    clear_spare_room(&pushed->ranges);
    mirror_learn(pushed);
    mirror_verify_kept_addresses(&pushed->ranges);
    if (!update_held(&pushed->ranges, replaced) || !is_sound(DEVICE)) {
        start_over();
        return;
    }
    mirror_verify_views(pushed, false);
    mirror_verify();
    tally(is_new_shape ? RESHAPED_PART_PUSHES : PART_PUSHES);
}

static bool touches_part(const range *r) {
    EACH(held, &mirror.held) {
        if (!rooms_overlap(held, r)) continue;
        if (is_pointed_into(&in_part[AGREED], held)) return true;
        EACH(own, &in_part[AGREED].ranges) {
            if (rooms_overlap(own, held) || own->start == held->start) return true;
        }
    }
    return false;
}

/* Whether a pointer outside the part leads into r. */
static bool rest_reaches(side of, const range *r, bool counts_any_pointer) {
    EACH(v, &whole[of].values) {
        if (!is_pointer(v) || !v->bits || live_at(&in_part[of].ranges, v->address)) continue;
        const range *target = &whole[of].ranges.at[v->target];
        if (counts_any_pointer ? meets_room_of(&whole[of], v, r)
                               : v->target && target->count && live_end(target) > r->start &&
                                     live_end(r) > target->start && r->count)
            return true;
    }
    return false;
}

static bool rest_holds_pointer(uintptr_t bits) {
    EACH(v, &whole[DEVICE].values) {
        if (is_pointer(v) && v->bits == bits && !live_at(&in_part[DEVICE].ranges, v->address))
            return true;
    }
    return false;
}

/* An empty pointer that a kernel has set may as well belong to a neighbour. */
static bool was_in_part(const range *r) {
    const value *pointer = &in_part[DEVICE].values.at[r->from];
    if (is_young(r->start)) return true;
    if (r->room) return room_for(&in_part[AGREED].ranges, r);
    return has_link(&in_part[AGREED], &in_part[DEVICE], pointer);
}

static outlook outlook_of_relinked_part(const char **why) {
    outlook expected = leads_to_itself() ? MAY_BE_REFUSED : MUST_SUCCEED;
    EACH(r, &in_part[DEVICE].ranges) {
        if (r == in_part[DEVICE].ranges.at || was_in_part(r)) continue;
        *why = "a kernel has linked the part to the rest";
        if (r->count && !touches_part(r)) return MUST_BE_REFUSED;
        expected = MAY_BE_REFUSED;
    }
    bool was_shared = false;
    bool has_moved = false;
    EACH(r, &in_part[AGREED].ranges) {
        if (!r->room && r != in_part[AGREED].ranges.at &&
            !has_link(&in_part[DEVICE], &in_part[AGREED], &in_part[AGREED].values.at[r->from]) &&
            rest_holds_pointer(r->start))
            expected = MAY_BE_REFUSED;
        if (covers(&in_part[DEVICE].ranges, r) &&
            (!r->room || overlapping(&in_part[DEVICE].ranges, r)))
            continue;
        was_shared |= rest_reaches(AGREED, r, true) || rooms_overlap(r, &mirror.root);
        has_moved |= !overlapping(&in_part[DEVICE].ranges, r) && rest_reaches(DEVICE, r, false);
        if (was_shared || rest_reaches(DEVICE, r, true)) expected = MAY_BE_REFUSED;
    }
    *why = "a kernel has moved something from the part to the rest";
    return has_moved && !was_shared ? MUST_BE_REFUSED : expected;
}

/* The halves of such a pull would give one Layer two depths. */
static bool splits_a_layer(void) {
    EACH(r, &in_part[DEVICE].ranges) {
        if (r->kind == LAYERS && r != in_part[DEVICE].ranges.at && rest_reaches(HOST, r, false))
            return true;
    }
    return false;
}

/* An object that has left the part, but not the graph, may have brought its spare room to life. */
static void adopt_revived_room(void) {
    EACH(r, &in_part[AGREED].ranges) {
        for (uintptr_t at = live_end(r); at < room_end(r); at += sizeof(int)) {
            if (live_at(&in_part[DEVICE].ranges, at) || live_at(&in_part[AGREED].ranges, at) ||
                !live_at(&whole[DEVICE].ranges, at))
                continue;
            heap_adopt(at, sizeof(int));
            side_copy(AGREED, HOST, at, sizeof(int));
        }
    }
}

/* um may not know that a range of the rest lies in a block that the part is about to release. And a
 * part that a kernel has unlinked may still lead to what has been deleted. */
static bool is_split_by_deletion(void) {
    EACH(block, &blocks) {
        if (is_deleted(block) && overlapping(&in_part[AGREED].ranges, block) &&
            (rest_reaches(HOST, block, true) || overlapping(&in_part[DEVICE].ranges, block)))
            return true;
    }
    return false;
}

void pull_part(part *p) {
    if (!prepare_part(p, call_pull)) return;
    const bool is_reshaped = is_host_reshaped();
    if (has_guests(AGREED) || has_guests(DEVICE)) return;
    if (has_births &&
        (!prepare_to_settle() || is_split_by_deletion() || !host_has_room_for(&whole[DEVICE])))
        return;
    const bool is_relinked = !same_shape(&in_part[DEVICE], &in_part[AGREED]);
    const char *why = "the host has reshaped the part";
    outlook expected = MUST_BE_REFUSED;
    if (same_shape(&in_part[HOST], &in_part[AGREED])) {
        if (in_part[DEVICE].is_broken || !host_has_room_for(&in_part[DEVICE])) return;
        /* Nothing keeps a part sound that a kernel has unlinked, or whose rest the host has left.
         */
        if (is_relinked && (is_reshaped || !has_part(DEVICE, p) || splits_a_layer())) return;
        expected = is_relinked ? outlook_of_relinked_part(&why) : MUST_SUCCEED;
        /* To see where something has gone from the part, um reads the rest too. */
        const bool is_rest_wild = is_relinked && !host_has_room_for(&whole[DEVICE]);
        if (expected == MUST_SUCCEED && (is_reshaped || !has_part(DEVICE, p) || is_rest_wild ||
                                         splits_a_deletion(&in_part[AGREED].ranges)))
            expected = MAY_BE_REFUSED;
    }
    const um_status status = try_pull(call_pull, p);
    if (is_unclear_deletion(status)) return;
    if (!judge(status, expected, why)) {
        tally(REFUSED_PART_PULLS);
        return;
    }
    add_grown(&in_part[AGREED]);
    if (has_births) {
        welcome_young(&in_part[AGREED], &in_part[DEVICE]);
        survey_take(&whole[DEVICE], DEVICE, mirror.root);
        settle_deletions(&in_part[AGREED].ranges);
    }
    if (is_relinked) adopt_revived_room();
    verify_pulled(&in_part[AGREED], &in_part[DEVICE]);
    REQUIRE(is_sound(HOST), "the host's graph is no longer sound");
    mirror_verify();
    if (!update_held(NULL, NULL) || !is_sound(DEVICE)) start_over();
    tally(is_relinked ? RELINKED_PART_PULLS : PART_PULLS);
}
