#include "calls.h"

#include <string.h>

#include "births.h"
#include "deaths.h"
#include "draft.h"
#include "graph.um.h"
#include "heap.h"
#include "mirror.h"
#include "pulled.h"

survey whole[DEVICE + 1];

void survey_sides(survey *each, range start) {
    for (side of = HOST; of <= DEVICE; of++) survey_take(&each[of], of, start);
}

bool is_host_reshaped(void) {
    survey_sides(whole, mirror.root);
    return !same_shape(&whole[HOST], &whole[AGREED]);
}

bool has_same_width(void) {
    return settings[HOST].width == settings[AGREED].width;
}

void verify_unchanged(void) {
    heap_verify();
    mirror_verify();
}

bool judge(um_status status, outlook expected, const char *why) {
    tell("%s", status ? um_last_error() : "UM_OK");
    if (status == UM_OK) {
        REQUIRE(expected != MUST_BE_REFUSED, "the call succeeded, although %s", why);
        return true;
    }
    /* A host that has changed may also have deleted a um block. */
    REQUIRE(expected != MUST_SUCCEED && (status == UM_ERROR_STALE || status == UM_ERROR_DANGLING),
            "the call failed with %s: %s", um_status_name(status), um_last_error());
    verify_unchanged();
    return false;
}

static void hold(range r) {
    EACH(held, &mirror.held) {
        if (held->start != r.start || held->kind != r.kind || held->room != r.room) continue;
        held->is_array |= r.is_array;
        return;
    }
    if (r.room) ranges_add(&mirror.held, r);
}

/* A push measures an empty pointer anew, so room that nothing else fills may go. */
static bool is_let_go(const ranges *pushed, const range *held) {
    if (overlapping(&whole[AGREED].ranges, held)) return false;
    EACH(r, pushed) {
        if (held->start <= r->start && r->start < room_end(held)) return true;
    }
    return false;
}

bool update_held(const ranges *pushed, const ranges *replaced) {
    static ranges before;
    const survey *agreed = &whole[AGREED];
    survey_take(&whole[AGREED], AGREED, mirror.root);
    before.count = 0;
    EACH(held, &mirror.held) ranges_add(&before, *held);
    mirror.held.count = 0;
    EACH(held, &before) {
        if (is_young(held->start)) hold(*held);
        if (pushed && (overlapping(pushed, held) || overlapping(replaced, held) ||
                       is_let_go(pushed, held) || is_let_go(replaced, held)))
            continue;
        if (is_pointed_into(agreed, held)) hold(*held);
    }
    EACH(r, &agreed->ranges) {
        const range *known = pushed ? room_for(pushed, r) : NULL;
        if (!known) known = room_for(&before, r);
        if (!r->room) continue;
        if (!known) return false;
        range placed = *r;
        placed.is_array = known->is_array;
        placed.device = known->device + (r->start - known->start);
        hold(placed);
    }
    return !agreed->is_broken;
}

void copy_to_device(const ranges *pushed) {
    EACH(r, pushed) {
        for (side to = AGREED; to <= RAW; to++)
            side_copy(to, HOST, r->start, live_end(r) - r->start);
    }
}

static void note_whole_push(void) {
    survey *pushed = &whole[HOST];
    survey_take(pushed, HOST, mirror.root);
    settings[AGREED] = settings[DEVICE] = settings[HOST];
    EACH(r, &pushed->ranges) {
        for (side to = DEVICE; to <= RAW; to++)
            side_clear(to, live_end(r), room_end(r) - live_end(r));
    }
    copy_to_device(&pushed->ranges);
    heap_verify();
    mirror_learn(pushed);
    mirror_verify_kept_addresses(&pushed->ranges);
    mirror.held.count = 0;
    forget_deletions();
    EACH(r, &pushed->ranges) hold(*r);
    /* A block may have come home to where an empty pointer happened to lead. */
    mirror_verify_views(pushed, !has_births);
}

void make_mirror(void) {
    settle_host_views();
    mirror.is_dense = chance(20);
    mirror.held.count = 0;
    const heap_hooks hooks = has_births ? heap_pick_hooks() : (heap_hooks){0};
    mirror.device =
        um_mirror((Node *)mirror.root.start, .count = mirror.root.count, .context = &settings[HOST],
                  .dense = mirror.is_dense, .allocate = hooks.allocate, .release = hooks.release,
                  .block_size = hooks.block_size);
    REQUIRE(mirror.device, "um_mirror failed: %s", um_last_error());
    mirror.root.device = (uintptr_t)mirror.device;
    if (has_births) reserve_room();
    note_whole_push();
}

void delete_mirror(void) {
    REQUIRE(um_delete(mirror.device) == UM_OK, "%s", um_last_error());
}

void push_whole(void) {
    settle_host_views();
    judge(um_push(mirror.device), MUST_SUCCEED, NULL);
    note_whole_push();
    tally(PUSHES);
}

bool host_has_room_for(const survey *pulled) {
    EACH(r, &pulled->ranges) {
        if (r != pulled->ranges.at && r->room && !is_young(r->start) && !room_for(&blocks, r))
            return false;
    }
    return true;
}

um_status try_pull(um_status (*call)(const struct part *), const struct part *p) {
    if (!has_births) return call(p);
    for (bool may_fail = true;; may_fail = false) {
        heap_begin_pull(may_fail);
        const um_status status = call(p);
        const bool has_failed = heap_end_pull();
        if (status != UM_OK) heap_verify_count();
        if (!has_failed) return status;
        REQUIRE(status == UM_ERROR_MEMORY, ".allocate has failed, but the pull gave %s",
                um_status_name(status));
        verify_unchanged();
        tally(FAILED_ALLOCATIONS);
    }
}

static um_status pull_all(const struct part *none) {
    (void)none;
    return um_pull(mirror.device);
}

bool is_unclear_deletion(um_status status) {
    if (status != UM_ERROR_UNSUPPORTED || !strstr(um_last_error(), "not clear which")) return false;
    verify_unchanged();
    push_whole();
    return true;
}

void pull_whole(void) {
    if (is_host_reshaped()) {
        judge(um_pull(mirror.device), MUST_BE_REFUSED, "the host's graph was reshaped");
        tally(STALE_PULLS);
        return;
    }
    if (!has_same_width() || !host_has_room_for(&whole[DEVICE]) || !prepare_to_settle()) return;
    if (!same_shape(&whole[DEVICE], &whole[AGREED])) tally(RELINKED_PULLS);
    const um_status status = try_pull(pull_all, NULL);
    if (is_unclear_deletion(status)) return;
    judge(status, MUST_SUCCEED, NULL);
    add_grown(&whole[AGREED]);
    if (has_births) welcome_young(&whole[AGREED], &whole[DEVICE]);
    settle_deletions(NULL);
    verify_pulled(&whole[AGREED], &whole[DEVICE]);
    REQUIRE(update_held(NULL, NULL), "the model has lost a range");
    mirror_verify();
    tally(PULLS);
}

void ask_for_address(void) {
    const ranges *agreed = &whole[AGREED].ranges;
    survey_take(&whole[AGREED], AGREED, mirror.root);
    const range *r = &agreed->at[below(agreed->count)];
    if (!r->count) return;
    const uintptr_t host = r->start + below(r->count) * types[r->kind].size;
    const uintptr_t found = (uintptr_t)um_device_address(mirror.device, (char *)host);
    REQUIRE(found == device_address(host), "um_device_address gave %#zx for %#zx, not %#zx: %s",
            found, host, device_address(host), found ? "" : um_last_error());
    EACH(held, &mirror.held) held->was_asked |= held->start == r->start && held->room == r->room;
}
