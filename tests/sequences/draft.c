#include "draft.h"

#include "deaths.h"
#include "heap.h"
#include "mirror.h"

enum { MAX_CHANGES = 16384 };

typedef struct change {
    uintptr_t address;
    size_t size;
    bits before, after;
} change;

draft_state draft;

static struct {
    size_t count;
    change at[MAX_CHANGES];
} changes;

bits get(uintptr_t address, size_t size) {
    return (bits){load(draft.side, address, size),
                  load(draft.side == HOST ? HOST : RAW, address, size)};
}

static void set(uintptr_t address, size_t size, bits to) {
    store(draft.side, address, size, to.seen);
    if (draft.side == DEVICE) store(RAW, address, size, to.raw);
}

void put(uintptr_t owner, place at, bits to) {
    if (!at.size) return;
    const uintptr_t address = owner + at.offset;
    REQUIRE(changes.count < MAX_CHANGES, "the model's edit is too large");
    changes.at[changes.count++] = (change){address, at.size, get(address, at.size), to};
    set(address, at.size, to);
}

bits plain(uint64_t number) {
    return (bits){number, number};
}

bits past(bits pointer, size_t bytes) {
    return (bits){pointer.seen + bytes, pointer.raw + bytes};
}

void commit(void) {
    EACH(c, &changes) {
        tell("%s %#zx (%zu bytes) = %#zx, was %#zx", draft.side == HOST ? "host" : "kernel",
             c->address, c->size, c->after.seen, c->before.seen);
        if (draft.side == HOST) side_read(HOST, c->address, (void *)c->address, c->size);
        if (draft.side == DEVICE) mirror_store(c->address, c->size, c->after.raw);
    }
    if (draft.side == DEVICE) mirror_launch();
    changes.count = 0;
}

void discard(void) {
    while (changes.count > 0) {
        const change *last = &changes.at[--changes.count];
        set(last->address, last->size, last->before);
    }
}

void overwrite(side of, uintptr_t address, size_t size, uint64_t number) {
    draft.side = of;
    put(address, (place){0, size}, plain(number));
    commit();
}

/* ---- Soundness ---- */

const ranges *spaces(void) {
    return draft.side == HOST ? &blocks : &mirror.held;
}

const range *space_of(const survey *graph, const value *pointer) {
    const range *best = NULL;
    if (!pointer->target) return NULL;
    const range *target = &graph->ranges.at[pointer->target];
    EACH(space, spaces()) {
        if (space->start > target->start || !fits_in(target, space)) continue;
        if (draft.side == DEVICE && (!leads_to(pointer, space) || is_deleted(space))) continue;
        /* An empty pointer at an end could as well be at the start of a neighbour. */
        if (draft.side == DEVICE && target->start == room_end(space)) continue;
        if (!best || space->room > best->room) best = space;
    }
    return best;
}

bool has_sound_ranges(void) {
    survey_take(&draft.whole, draft.side, mirror.root);
    if (draft.whole.is_broken) return false;
    EACH(v, &draft.whole.values) {
        const range *target = &draft.whole.ranges.at[v->target];
        if (!v->target || !target->room) continue;
        if (!space_of(&draft.whole, v)) return false;
        /* An array that grows around the root would have to move it. */
        if (rooms_overlap(target, &mirror.root) && !fits_in(target, &mirror.root)) return false;
    }
    return true;
}

static bool is_sound_view(const value *view) {
    if (view->field->role == VIEW_OF) {
        const value *base = view - 1;
        const range *target = &draft.whole.ranges.at[base->target];
        if (!base->target) return false;
        if (get(view->address, 8).raw - get(base->address, 8).raw != view->bits - base->bits)
            return false;
        if (draft.side == DEVICE && target->room) target = space_of(&draft.whole, base);
        return target->start <= view->bits && view->bits <= room_end(target);
    }
    EACH(r, draft.side == HOST ? &draft.whole.ranges : &mirror.held) {
        if (!r->room || view->bits < r->start || view->bits > room_end(r)) continue;
        if (draft.side == HOST ||
            (leads_to(view, r) && is_pointed_into(&draft.whole, r) && !is_deleted(r)))
            return true;
    }
    return false;
}

bool clear_stray_views(void) {
    bool were_sound = true;
    EACH(v, &draft.whole.values) {
        if (v->field->role < VIEW || !v->bits || is_sound_view(v)) continue;
        put(v->owner, v->field->at, plain(0));
        were_sound = false;
    }
    return were_sound;
}

bool is_sound(side of) {
    draft.side = of;
    const bool holds = has_sound_ranges() && (of == HOST || clear_stray_views());
    discard();
    return holds;
}

void settle_host_views(void) {
    draft.side = HOST;
    survey_take(&draft.whole, HOST, mirror.root);
    clear_stray_views();
    commit();
}
