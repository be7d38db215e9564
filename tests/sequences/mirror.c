#include "mirror.h"

#include <string.h>

#include "births.h"
#include "graph.um.h"

enum { OUT_SIZE = 32 << 20, MAX_WRITES = 1 << 14 };

mirror_model mirror;

static struct {
    Read *reads;
    Write *writes;
    size_t write_count;
    char *out;
} pinned;

void mirror_open(void) {
    pinned.reads = um_new_array_in(UM_SPACE_PINNED, Read, MAX_RANGES);
    pinned.writes = um_new_array_in(UM_SPACE_PINNED, Write, MAX_WRITES);
    pinned.out = um_new_array_in(UM_SPACE_PINNED, char, OUT_SIZE);
    REQUIRE(pinned.reads && pinned.writes && pinned.out, "%s", um_last_error());
}

void mirror_close(void) {
    REQUIRE(!um_delete(pinned.reads) && !um_delete(pinned.writes) && !um_delete(pinned.out), "%s",
            um_last_error());
}

static uintptr_t shift_of(const range *r) {
    return r->device - r->start;
}

uintptr_t device_address(uintptr_t host) {
    EACH(held, &mirror.held) {
        if (held->start <= host && host < room_end(held)) return host + shift_of(held);
    }
    return 0;
}

bool leads_to(const value *pointer, const range *held) {
    return held->start <= pointer->bits && pointer->bits <= room_end(held) &&
           load(RAW, pointer->address, 8) + pointer->lead == pointer->bits + shift_of(held);
}

bool is_pointed_into(const survey *graph, const range *r) {
    const uintptr_t end = room_end(r);
    EACH(target, &graph->ranges) {
        if (r->start <= target->start && target->start < end && target->kind == r->kind &&
            (target->room || leads_to(&graph->values.at[target->from], r)))
            return true;
    }
    return false;
}

void mirror_store(uintptr_t host, size_t size, uint64_t bits) {
    const uintptr_t address = device_address(host);
    REQUIRE(address && pinned.write_count < MAX_WRITES, "the model cannot store to %#zx", host);
    pinned.writes[pinned.write_count++] = (Write){address, bits, size};
}

void mirror_launch(void) {
    REQUIRE(!um_launch(write_all, 1, pinned.writes, pinned.write_count) && !um_sync(), "%s",
            um_last_error());
    pinned.write_count = 0;
}

uintptr_t mirror_make(kind of, size_t count) {
    REQUIRE(!um_launch(make_one, 1, mirror.device, of, count, pinned.writes), "%s",
            um_last_error());
    const um_status status = um_sync();
    REQUIRE(status == (pinned.writes->address ? UM_OK : UM_ERROR_MEMORY), "um_new gave %#zx: %s",
            pinned.writes->address, status ? um_last_error() : "UM_OK");
    return pinned.writes->address;
}

um_status mirror_delete(const ranges *held) {
    EACH(r, held) pinned.writes[r - held->at] = (Write){r->device, r->kind, 0};
    REQUIRE(!um_launch(delete_all, 1, mirror.device, pinned.writes, held->count), "%s",
            um_last_error());
    return um_sync();
}

void mirror_let_go(const range *block) {
    size_t kept = 0;
    EACH(held, &mirror.held) {
        if (!rooms_overlap(held, block)) mirror.held.at[kept++] = *held;
    }
    mirror.held.count = kept;
}

static char *copy_of(const survey *graph, const range *r) {
    return pinned.out + pinned.reads[r - graph->ranges.at].to;
}

static char *copy_of_value(const survey *graph, const value *v) {
    const range *holder = &graph->ranges.at[v->holder];
    return copy_of(graph, holder) + (v->address - holder->start);
}

static uint64_t bits_on_device(const survey *graph, const value *v) {
    uint64_t bits = 0;
    memcpy(&bits, copy_of_value(graph, v), v->field->at.size);
    return bits;
}

static void fetch(const survey *graph) {
    size_t used = sizeof(uintptr_t);
    memcpy(pinned.out, &graph->ranges.at[0].device, used);
    for (size_t k = 0; k < graph->ranges.count; k++) {
        const range *r = &graph->ranges.at[k];
        const size_t size = room_end(r) - r->start;
        const char *pointer = k ? copy_of_value(graph, &graph->values.at[r->from]) : pinned.out;
        REQUIRE(used + size <= OUT_SIZE, "the model's graph is too large");
        pinned.reads[k] = (Read){(uint32_t)(pointer - pinned.out), (uint32_t)used, (uint32_t)size,
                                 k ? (int32_t)graph->values.at[r->from].lead : 0};
        used += size;
    }
    REQUIRE(!um_launch(read_all, 1, pinned.reads, graph->ranges.count, pinned.out) && !um_sync(),
            "%s", um_last_error());
}

static const char *name_of(const survey *graph, const range *r) {
    return r == graph->ranges.at ? "the start" : graph->values.at[r->from].field->name;
}

static void compare(const survey *graph) {
    EACH(v, &graph->values) {
        const uint64_t expected = load(RAW, v->address, v->field->at.size);
        REQUIRE(bits_on_device(graph, v) == expected, "the device's %s at %#zx is %#zx, not %#zx",
                v->field->name, v->address, bits_on_device(graph, v), expected);
    }
    EACH(r, &graph->ranges) {
        if (r->kind != INTS) continue;
        const size_t size = room_end(r) - r->start;
        const size_t at = side_mismatch(RAW, r->start, copy_of(graph, r), size);
        REQUIRE(at == size, "the device has a wrong %s int at %#zx, in %s",
                r->start + at < live_end(r) ? "live" : "spare", r->start + at, name_of(graph, r));
    }
}

void mirror_verify(void) {
    static survey graph;
    survey_take(&graph, DEVICE, mirror.root);
    fetch(&graph);
    compare(&graph);
}

static void verify_placement(const survey *pushed, const range *r) {
    const size_t on_host = r->start & -r->start;
    /* A block that has come home stays in place, however .allocate has aligned it. */
    const size_t align = mirror.is_dense || has_births ? types[r->kind].align
                         : on_host < 16                ? on_host
                                                       : 16;
    REQUIRE(r->device != r->start, "%s leads to the host's %#zx", name_of(pushed, r), r->start);
    REQUIRE(r->device % align == 0, "%s has lost its alignment: %#zx is at %#zx",
            name_of(pushed, r), r->start, r->device);
    const size_t size = room_end(r) - r->start;
    for (const range *other = pushed->ranges.at; other < r; other++) {
        if (!other->room || shift_of(r) == shift_of(other)) continue;
        REQUIRE(!rooms_overlap(r, other), "%#zx and %#zx overlap on the host only", r->start,
                other->start);
        REQUIRE(r->device + size <= other->device || room_end(other) + shift_of(other) <= r->device,
                "%#zx and %#zx overlap on the device only", r->start, other->start);
    }
}

void mirror_learn(survey *pushed) {
    fetch(pushed);
    EACH(v, &pushed->values) {
        if (!is_pointer(v) || !v->bits) continue;
        const uint64_t bits = bits_on_device(pushed, v);
        REQUIRE(bits, "the device's %s at %#zx is NULL", v->field->name, v->address);
        store(RAW, v->address, 8, bits);
        if (v->target) pushed->ranges.at[v->target].device = bits + v->lead;
    }
    EACH(r, &pushed->ranges) {
        tell("pushed %zu of %zu %s at %#zx to %#zx, by %s", r->count, r->room, types[r->kind].name,
             r->start, r->device, name_of(pushed, r));
    }
    EACH(r, &pushed->ranges) {
        if (r->room) verify_placement(pushed, r);
    }
    compare(pushed);
}

/* Where one range ends and another starts, the pointer may belong to either. An empty pointer just
 * past a node need not belong to it, since that node may be no array. */
static void verify_relocated(const value *v) {
    const range *around = NULL;
    EACH(held, &mirror.held) {
        if (leads_to(v, held)) return;
        const uintptr_t last = room_end(held) - (held->kind == NODES);
        if (held->kind == v->field->target && held->start <= v->bits && v->bits <= last)
            around = held;
    }
    REQUIRE(v->field->role != VIEW, "the device's view at %#zx, to %#zx, is %#zx", v->address,
            v->bits, load(RAW, v->address, 8));
    REQUIRE(!around, "the device's empty %s at %#zx, to %#zx, is %#zx: not in %#zx to %#zx",
            v->field->name, v->address, v->bits, load(RAW, v->address, 8), around->start,
            room_end(around));
}

void mirror_verify_views(const survey *pushed, bool is_whole) {
    EACH(v, &pushed->values) {
        if (!v->bits) continue;
        if (v->field->role == VIEW || (is_whole && v->target && !pushed->ranges.at[v->target].room))
            verify_relocated(v);
        if (v->field->role != VIEW_OF) continue;
        const uintptr_t base = v->owner + v->field->partner.offset;
        REQUIRE(load(RAW, v->address, 8) - load(RAW, base, 8) == v->bits - load(DEVICE, base, 8),
                "the device's %s at %#zx has lost its offset", v->field->name, v->address);
    }
}

static bool are_bound(const range *one, const range *other, bool by_touch) {
    return rooms_overlap(one, other) ||
           (by_touch && other->room && one->kind == other->kind &&
            (one->start == room_end(other) || other->start == room_end(one)));
}

/* An array needs a gap after it, which a single node may lack. */
static bool becomes_array(const range *r) {
    EACH(held, &mirror.held) {
        if (held->is_array && fits_in(r, held)) return false;
    }
    return r->is_array;
}

/* Ranges that overlap keep their offsets, and so do arrays of a type that touch, unless one's
 * address was asked for. So a range may have to follow one that was not there before. */
static bool may_be_dragged(const ranges *pushed, const range *r, const range *held) {
    static const range *bound[MAX_RANGES];
    bool is_bound[MAX_RANGES] = {false};
    size_t count = 1;
    bound[0] = r;
    for (size_t k = 0; k < count; k++) {
        const range *before = room_for(&mirror.held, bound[k]);
        if (!before || shift_of(before) != shift_of(held) || becomes_array(bound[k])) return true;
        EACH(other, pushed) {
            if (is_bound[other - pushed->at] || other == r ||
                !are_bound(bound[k], other, !held->was_asked))
                continue;
            is_bound[other - pushed->at] = true;
            bound[count++] = other;
        }
    }
    return false;
}

void mirror_verify_kept_addresses(const ranges *pushed) {
    EACH(r, pushed) {
        EACH(held, &mirror.held) {
            if (held->start != r->start || !r->room || !fits_in(r, held)) continue;
            REQUIRE(r->device == held->device || may_be_dragged(pushed, r, held),
                    "the %s range at %#zx fits its room, but moved from %#zx to %#zx",
                    types[r->kind].name, r->start, held->device, r->device);
            if (r->device == held->device) tally(KEPT_ADDRESSES);
        }
    }
}
