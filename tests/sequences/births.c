#include "births.h"

#include <string.h>

#include "deaths.h"
#include "graph.um.h"
#include "heap.h"
#include "mirror.h"

/* Each young block lies in the middle of a plot, which any lead of a pointer stays within. */
enum { PLOT = 1 << 20, LARGE_ROOM = 1 << 19 };
static const uintptr_t first_plot = (uintptr_t)1 << 60;

bool has_births;

bool is_young(uintptr_t address) {
    return address / first_plot == 1;
}

static void reserve(size_t bytes) {
    tell("a room of %zu bytes", bytes);
    REQUIRE(um_reserve(mirror.device, bytes) == UM_OK, "%s", um_last_error());
}

void reserve_room(void) {
    reserve((size_t)2048 << below(6));
}

static void verify_apart(const range *made) {
    const uintptr_t end = made->device + (room_end(made) - made->start);
    EACH(held, &mirror.held) {
        if (is_young(held->start) && is_deleted(held)) continue;
        REQUIRE(end <= held->device ||
                    held->device + (room_end(held) - held->start) <= made->device,
                "a kernel has been given the room of %#zx, at %#zx", held->start, made->device);
    }
}

range make_block(kind of, size_t count) {
    static size_t plots;
    range made = {first_plot + plots++ * PLOT + PLOT / 2, of, count, count,
                  .device = mirror_make(of, count)};
    if (!made.device) {
        reserve(LARGE_ROOM + plots % 4096);
        made.device = mirror_make(of, count);
        REQUIRE(made.device, "a new room is full: %s", um_last_error());
    }
    tell("a kernel has made %zu %s as %#zx, at %#zx", count, types[of].name, made.start,
         made.device);
    verify_apart(&made);
    ranges_add(&mirror.held, made);
    tally(BIRTHS);
    return made;
}

/* ---- Coming home ---- */

/* What a pull has written. A range's `device` is where the host has it. */
static ranges written;

static bool is_written(uintptr_t start) {
    EACH(r, &written) {
        if (r->start == start) return true;
    }
    return false;
}

/* Another block may have the place of one that is deleted. */
static const range *young_around(uintptr_t device) {
    EACH(r, &mirror.held) {
        if (is_young(r->start) && device - r->device <= room_end(r) - r->start && !is_deleted(r))
            return r;
    }
    return NULL;
}

static void follow(const range *in, uintptr_t owner, const field *f) {
    const uintptr_t raw = load(RAW, owner + f->at.offset, 8);
    const range *young = raw ? young_around(raw + lead_of(DEVICE, owner, f)) : NULL;
    if (!young || is_written(young->start)) return;
    range home = *young;
    memcpy(&home.start, (const char *)(in->device + (owner - in->start) + f->at.offset), 8);
    home.start -= raw - young->device;
    if (!heap_welcome(home)) return;
    tell("%#zx has come home to %#zx", young->start, home.start);
    ranges_add(&written,
               (range){young->start, home.kind, home.room, home.room, .device = home.start});
}

static void list_written(const survey *graph) {
    EACH(r, &graph->ranges) {
        if (r->kind != INTS && !is_young(r->start) && !heap_has_released(r))
            ranges_add(&written, (range){r->start, r->kind, r->count, .device = r->start});
    }
}

#define EACH_POINTER(f, owner, r, end)                                                             \
    for (uintptr_t owner = (r)->start; (r)->kind != INTS && (owner) < (end);                       \
         (owner) += types[(r)->kind].size)                                                         \
        for (const field *(f) = types[(r)->kind].fields;                                           \
             (f) < types[(r)->kind].fields + types[(r)->kind].field_count; (f)++)                  \
            if ((f)->role >= FOLLOWED && is_live_field(DEVICE, owner, f))

static void redirect_pointers(const range *arrived) {
    EACH(held, &mirror.held) {
        EACH_POINTER(f, owner, held, room_end(held)) {
            const uintptr_t bits = load(DEVICE, owner + f->at.offset, 8);
            if (bits / PLOT == arrived->start / PLOT)
                store(DEVICE, owner + f->at.offset, 8, bits - arrived->start + arrived->device);
        }
    }
}

/* The host may have freed a block that is held, and got its memory back for this one. */
static void move_home(const range *arrived) {
    const range home = {.start = arrived->device, .kind = arrived->kind, .room = arrived->room};
    mirror_let_go(&home);
    for (size_t at = 0; at < room_end(&home) - home.start; at += sizeof(int)) {
        for (side of = HOST; of <= RAW; of++)
            store(of, home.start + at, sizeof(int),
                  load(of == RAW ? RAW : DEVICE, arrived->start + at, sizeof(int)));
    }
    EACH(held, &mirror.held) {
        if (held->start == arrived->start) held->start = home.start;
    }
    move_deleted(arrived->start, home.start);
    tally(HOMECOMINGS);
}

/* All of it comes, live or not. A pointer that is out of use may be lost, but is no device address.
 */
static void verify_home(const range *home) {
    EACH_POINTER(f, owner, home, room_end(home)) {
        const uintptr_t address = owner + f->at.offset;
        uintptr_t found = 0;
        memcpy(&found, (const void *)address, sizeof found);
        REQUIRE(found != load(RAW, address, 8) || found == load(DEVICE, address, 8) || f->arm,
                "the %s at %#zx has come home as %#zx", f->name, address, found);
        heap_adopt(address, sizeof found);
    }
#if HAS_VIEWS
    for (uintptr_t node = home->start; home->kind == NODES && node < room_end(home);
         node += sizeof(Node))
        heap_adopt(node + offsetof(Node, number), sizeof(Node) - offsetof(Node, number));
#endif
}

void welcome_young(const survey *before, survey *now) {
    written.count = 0;
    list_written(now);
    list_written(before);
    const range *const first = written.at + written.count;
    EACH(r, &written) {
        EACH_POINTER(f, owner, r, live_end(r)) follow(r, owner, f);
    }
    heap_verify_count();
    const range *const end = written.at + written.count;
    for (const range *r = first; r < end; r++) redirect_pointers(r);
    for (const range *r = first; r < end; r++) move_home(r);
    for (const range *r = first; r < end; r++)
        verify_home(&(range){.start = r->device, .kind = r->kind, .room = r->room});
    survey_take(now, DEVICE, now->ranges.at[0]);
    EACH(v, &now->values) {
        REQUIRE(!is_pointer(v) || !is_young(v->bits), "%s at %#zx leads to %#zx, which is not home",
                v->field->name, v->address, v->bits);
    }
}
