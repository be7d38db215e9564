#include "pulled.h"

#include <string.h>

#include "births.h"
#include "deaths.h"
#include "heap.h"
#include "mirror.h"

typedef enum fate {
    LIVE,
    UNLINKED, /* its whole range is: it is written as the kernel left it */
    DROPPED   /* from a range that stays: each value is the host's or the kernel's */
} fate;

static uint64_t real_bits(uintptr_t address, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, (const void *)address, size);
    return bits;
}

static void verify_value(const char *name, uintptr_t address, size_t size, fate of) {
    static const char *const fates[] = {"live", "unlinked", "dropped"};
    const uint64_t found = real_bits(address, size);
    REQUIRE(found == load(DEVICE, address, size) ||
                (of == DROPPED && found == load(HOST, address, size)),
            "the %s %s at %#zx was pulled as %#zx, not %#zx; the host had %#zx, the device %#zx",
            fates[of], name, address, found, load(DEVICE, address, size), load(HOST, address, size),
            load(RAW, address, size));
}

/* In what a kernel has unlinked, a pointer may lead to a range that has left the mirror since. */
static bool has_host_form(uintptr_t owner, const field *f) {
    const uintptr_t address = owner + f->at.offset;
    const uint64_t bits = load(DEVICE, address, 8);
    const uint64_t lead = lead_of(DEVICE, owner, f);
    if (bits == load(AGREED, address, 8) || !bits) return true;
    /* A deleted object brings nothing home, also where nothing releases it. */
    const range slot = {.start = address, .kind = INTS, .count = 1, .room = 1};
    if (is_young(bits) && (is_deleted(&slot) || !overlapping(&mirror.held, &slot))) return false;
    const value pointer = {.address = address, .bits = bits + lead, .lead = lead};
    EACH(held, &mirror.held) {
        if (leads_to(&pointer, held) && !is_deleted(held)) return true;
    }
    return false;
}

static void verify_element(kind of, uintptr_t owner, fate its) {
    if (of == INTS) verify_value("int", owner, sizeof(int), its);
    for (size_t k = 0; k < types[of].field_count; k++) {
        const field *f = &types[of].fields[k];
        const uintptr_t address = owner + f->at.offset;
        if (f->role == HOST_ONLY) {
            REQUIRE(real_bits(address, f->at.size) == load(HOST, address, f->at.size),
                    "the UM_HOST field %s at %#zx was changed", f->name, address);
        } else if (is_live_field(DEVICE, owner, f) && !(f->arm && its == DROPPED) &&
                   (its == LIVE || f->role < FOLLOWED || has_host_form(owner, f))) {
            verify_value(f->name, address, f->at.size, its);
        }
    }
}

static bool stays(const survey *now, const range *r) {
    EACH(held, &mirror.held) {
        if (!rooms_overlap(held, r)) continue;
        EACH(v, &now->values) {
            if (is_pointer(v) && held->start <= v->bits && v->bits <= room_end(held)) return true;
        }
    }
    return overlapping(&now->ranges, r);
}

static void adopt(const ranges *written) {
    EACH(r, written) {
        if (heap_has_released(r)) continue;
        heap_adopt(r->start, live_end(r) - r->start);
        side_copy(AGREED, HOST, r->start, live_end(r) - r->start);
    }
}

void add_grown(survey *before) {
    EACH(r, &before->ranges) {
        if (r->kind == INTS || is_deleted(r)) continue;
        for (uintptr_t owner = r->start; owner < live_end(r); owner += types[r->kind].size) {
            for (size_t k = 0; k < types[r->kind].field_count; k++) {
                const field *f = &types[r->kind].fields[k];
                const uint64_t bits = load(DEVICE, owner + f->at.offset, 8);
                if (f->role != FOLLOWED || !is_live_field(DEVICE, owner, f) || !bits) continue;
                const value pointer = {f, owner, .bits = bits + lead_of(DEVICE, owner, f)};
                range grown = target_of(DEVICE, &pointer, r);
                if (grown.count > grown.room) continue;
                grown.room = grown.count;
                const range *held = room_for(&mirror.held, &grown);
                if (!held || is_young(held->start) || is_deleted(held) ||
                    covers(&before->ranges, &grown))
                    continue;
                const range *own = room_for(&before->ranges, &grown);
                grown.is_optional =
                    r->is_optional || !own || own->is_optional || f->measure == BY_UP;
                ranges_add(&before->ranges, grown);
            }
        }
    }
}

void verify_pulled(const survey *before, const survey *now) {
    EACH(r, &now->ranges) {
        const size_t size = live_end(r) - r->start;
        if (r->kind == INTS &&
            side_mismatch(DEVICE, r->start, (const void *)r->start, size) == size)
            continue;
        for (uintptr_t owner = r->start; owner < live_end(r); owner += types[r->kind].size)
            verify_element(r->kind, owner, LIVE);
    }
    EACH(r, &before->ranges) {
        if (covers(&now->ranges, r) || heap_has_released(r)) continue;
        const fate its = r->is_optional || stays(now, r) ? DROPPED : UNLINKED;
        for (uintptr_t owner = r->start; owner < live_end(r); owner += types[r->kind].size)
            verify_element(r->kind, owner, its);
    }
    adopt(&before->ranges);
    adopt(&now->ranges);
    heap_verify();
}
