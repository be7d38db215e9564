#include "deaths.h"

#include "births.h"
#include "calls.h"
#include "draft.h"
#include "graph.um.h"
#include "heap.h"
#include "mirror.h"

typedef struct death {
    range block;
    size_t owner, root; /* numbers in the list; both its own if it was deleted by name */
    bool is_over;
    bool is_freed; /* by the host, which knows nothing of the kernel's work */
} death;

static struct {
    size_t count;
    death at[MAX_RANGES];
} deaths;

/* In the order in which the next kernel deletes them. */
static ranges named;

static death *death_of(const range *r) {
    EACH(each, &deaths) {
        if (!each->is_over && rooms_overlap(&each->block, r)) return each;
    }
    return NULL;
}

bool is_deleted(const range *r) {
    return death_of(r);
}

void move_deleted(uintptr_t from, uintptr_t to) {
    EACH(each, &deaths) {
        if (each->block.start == from) each->block.start = to;
    }
}

/* ---- Deleting ---- */

/* Where two blocks touch, it may be the other's. */
static bool points_into(const value *pointer, const range *block) {
    if (!is_pointer(pointer) || pointer->bits < block->start || pointer->bits > room_end(block))
        return false;
    if (pointer->target && draft.whole.ranges.at[pointer->target].room)
        return pointer->bits < room_end(block);
    EACH(held, &mirror.held) {
        if (!rooms_overlap(held, block) && leads_to(pointer, held) && !is_deleted(held) &&
            overlapping(&draft.whole.ranges, held))
            return false;
    }
    return true;
}

/* The block that starts with a held range, if a kernel may delete it; otherwise NULL. */
static const range *find_unlinked(const range *held) {
    const range *block = is_young(held->start) ? held : room_for(&blocks, held);
    if (!block || block->start != held->start || heap_is_watched(block) || is_deleted(block) ||
        overlapping(&draft.whole.ranges, block))
        return NULL;
    EACH(v, &draft.whole.values) {
        if (points_into(v, block)) return NULL;
    }
    return block;
}

/* um can clear no pointer in room that the model does not know of. */
static bool can_be_named(const range *held, const range *block) {
    return block->kind == INTS || held->room == block->room;
}

static void condemn(const range *held, const range *block, size_t count, size_t owner);

/* Leaves the pointer either owning its target, or stale because that is deleted first. */
static bool keep_pointer(size_t number, uintptr_t owner, const field *f) {
    const bool is_named = deaths.at[number].owner == number;
    const kind holder = deaths.at[number].block.kind;
    const uint64_t lead = lead_of(DEVICE, owner, f);
    const value pointer = {f, owner, owner + f->at.offset,
                           load(DEVICE, owner + f->at.offset, 8) + lead, .lead = lead};
    const range target = target_of(DEVICE, &pointer, &(range){0});
    if (holder == LAYERS || !target.room || target.count > target.room || chance(15)) return false;
    EACH(held, &mirror.held) {
        if (held->start != target.start || !fits_in(&target, held) || !leads_to(&pointer, held))
            continue;
        const range *block = find_unlinked(held);
        /* A pointer with no word stands for a whole block, and UM_FIRST may hide a block's start.
         */
        if (!block || (is_named && holder == LINKS && block->room > 1) ||
            ((int64_t)lead > 0 && !heap_is_ums(block) && !is_young(block->start)))
            return false;
        const bool is_first = chance(30) && can_be_named(held, block);
        condemn(held, block, is_first ? held->room : target.count,
                is_first ? deaths.count : number);
        return true;
    }
    return false;
}

static void clear_element(size_t number, uintptr_t owner) {
    const type *of = &types[deaths.at[number].block.kind];
    const bool is_known = is_young(owner) || live_at(&whole[AGREED].ranges, owner);
    if (!is_known && of == &types[NODES])
        put(owner, (place){offsetof(Node, holds), sizeof(int)}, plain(0));
    for (const field *f = of->fields; f < of->fields + of->field_count; f++) {
        if (f->role != FOLLOWED || !is_live_field(DEVICE, owner, f) ||
            (is_known && keep_pointer(number, owner, f)))
            continue;
        put(owner, f->at, plain(0));
        put(owner, f->length, plain(0));
        put(owner, f->room, plain(0));
    }
}

/* Only the first `count` elements own anything, so the others keep their stale pointers. */
static void condemn(const range *held, const range *block, size_t count, size_t owner) {
    const size_t number = deaths.count++;
    REQUIRE(number < MAX_RANGES, "the model has deleted too much");
    deaths.at[number] =
        (death){*block, owner, owner == number ? number : deaths.at[owner].root, false, false};
    tell("a kernel deletes %zu %s at %#zx, with %#zx", block->room, types[block->kind].name,
         block->start, deaths.at[owner].block.start);
    for (size_t k = 0; k < count && block->kind != INTS; k++)
        clear_element(number, block->start + k * types[block->kind].size);
    if (owner == number) ranges_add(&named, *held);
    tally(owner == number ? DELETIONS : OWNED_DELETIONS);
}

void delete_unlinked(void) {
    draft.side = DEVICE;
    survey_take(&draft.whole, DEVICE, mirror.root);
    survey_take(&whole[AGREED], AGREED, mirror.root);
    named.count = 0;
    const size_t first = below(mirror.held.count), most = 1 + below(4);
    for (size_t k = 0; k < mirror.held.count && named.count < most; k++) {
        const range *held = &mirror.held.at[(first + k) % mirror.held.count];
        const range *block = find_unlinked(held);
        if (block && can_be_named(held, block) && chance(70))
            condemn(held, block, held->room, deaths.count);
    }
    commit();
    REQUIRE(named.count == 0 || mirror_delete(&named) == UM_OK, "%s", um_last_error());
}

const range *pick_deleted(kind of) {
    EACH(held, &mirror.held) {
        const death *own = death_of(held);
        if (own && !own->is_freed && held->kind == of && held->start == own->block.start &&
            !is_young(held->start) && chance(50))
            return held;
    }
    return NULL;
}

bool is_deleted_by_name(const range *r) {
    const death *own = death_of(r);
    return &deaths.at[own->owner] == own;
}

/* ---- The host's side ---- */

bool may_host_free(const range *block) {
    death *own = death_of(block);
    if (own && !overlapping(&whole[AGREED].ranges, block)) return false;
    if (own) own->is_freed = true;
    return true;
}

/* In a um block, the spare elements own what they point to as well. */
static void clear_spare_elements(const range *block) {
    for (uintptr_t at = block->start; at < room_end(block); at += sizeof(int)) {
        if (live_at(&whole[AGREED].ranges, at) || live_at(&whole[HOST].ranges, at)) continue;
        *(int *)at = 0;
        heap_adopt(at, sizeof(int));
    }
}

bool prepare_to_settle(void) {
    EACH(each, &deaths) {
        if (each->is_over) continue;
        if (each->is_freed) return false;
        if (each->block.kind != INTS && heap_is_ums(&each->block))
            clear_spare_elements(&each->block);
    }
    return true;
}

/* A part settles a deletion if it holds all of the host's blocks that go with it. */
static bool is_due(size_t root, const ranges *part) {
    bool has_hosts = false, is_released = false, is_within = true;
    EACH(each, &deaths) {
        if (each->root != root || each->is_over || is_young(each->block.start)) continue;
        has_hosts = true;
        is_released |= heap_has_released(&each->block);
        is_within &= !part || overlapping(part, &each->block);
    }
    return !part || is_released || (has_hosts && is_within);
}

static bool has_empty_pointer_into(const ranges *list, const range *block) {
    EACH(r, list) {
        if (!r->room && block->start <= r->start && r->start < room_end(block)) return true;
    }
    return false;
}

static bool holds_all_room(const ranges *part, const range *block) {
    EACH(r, part) {
        if (r->start <= block->start && room_end(r) >= room_end(block)) return true;
    }
    return false;
}

bool splits_a_deletion(const ranges *part) {
    EACH(inside, &deaths) {
        if (inside->is_over ||
            !(overlapping(part, &inside->block) || has_empty_pointer_into(part, &inside->block)))
            continue;
        /* Its pointers may lie in room that the part does not hold. */
        if (inside->block.kind != INTS && !holds_all_room(part, &inside->block)) return true;
        EACH(other, &deaths) {
            if (other->root == inside->root && !other->is_over && !is_young(other->block.start) &&
                !overlapping(part, &other->block))
                return true;
        }
    }
    return false;
}

void settle_deletions(const ranges *part) {
    for (size_t root = 0; root < deaths.count; root++) {
        if (deaths.at[root].root != root || !is_due(root, part)) continue;
        EACH(each, &deaths) {
            if (each->root != root || each->is_over) continue;
            REQUIRE(heap_has_released(&each->block) || !heap_can_release(&each->block),
                    "the deleted block %#zx has not been released", each->block.start);
            if (heap_has_released(&each->block)) tally(part ? PART_RELEASES : RELEASES);
            mirror_let_go(&each->block);
            each->is_over = true;
        }
    }
    if (!part) forget_deletions();
}

void forget_deletions(void) {
    deaths.count = 0;
}

/* The push then restores a link to a block that stays deleted, as no correct program does. */
static bool has_only_later_ranges(const ranges *pushed, const range *block) {
    EACH(held, &mirror.held) {
        if (held->start == block->start && overlapping(pushed, held)) return false;
    }
    return overlapping(pushed, block);
}

/* An empty pointer at the end of that range then leads to nothing but the deleted block. */
static bool loses_range_before(const ranges *replaced, const range *block) {
    EACH(r, replaced) {
        if (r->room && room_end(r) == block->start)
            return has_empty_pointer_into(&whole[AGREED].ranges, block);
    }
    return false;
}

/* A block stays deleted if the part starts in it, with all that the push links from it. */
bool undo_deletions(const ranges *pushed, const ranges *replaced) {
    EACH(each, &deaths) {
        if (each->is_over) continue;
        if (has_only_later_ranges(pushed, &each->block) ||
            rooms_overlap(pushed->at, &each->block) || loses_range_before(replaced, &each->block))
            return false;
        const bool is_dropped = overlapping(replaced, &each->block);
        each->is_over = overlapping(pushed, &each->block) || deaths.at[each->owner].is_over;
        if (!each->is_over && ((is_dropped && overlapping(&whole[AGREED].ranges, &each->block)) ||
                               has_empty_pointer_into(pushed, &each->block) ||
                               has_empty_pointer_into(replaced, &each->block)))
            return false;
        each->is_over |= is_dropped;
        if (each->is_over) tally(UNDONE_DELETIONS);
    }
    return true;
}
