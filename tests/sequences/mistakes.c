#include "mistakes.h"

#include "births.h"
#include "calls.h"
#include "deaths.h"
#include "draft.h"
#include "graph.um.h"
#include "heap.h"
#include "mirror.h"

static void require_refusal(um_status status, um_status expected, um_status or_else) {
    tell("%s", status ? um_last_error() : "UM_OK");
    REQUIRE(status == expected || status == or_else, "the call gave %s, not %s: %s",
            um_status_name(status), um_status_name(expected), status ? um_last_error() : "");
    heap_verify();
    tally(MISTAKES);
}

static void name_unknown_part(void) {
    static int outsider;
    require_refusal(um_push_part(mirror.device, &outsider, 1), UM_ERROR_ARGUMENT,
                    UM_ERROR_ARGUMENT);
    require_refusal(um_pull_part(mirror.device, &outsider, 1), UM_ERROR_ARGUMENT,
                    UM_ERROR_ARGUMENT);
    REQUIRE(!um_device_address(mirror.device, &outsider), "an outsider has a device address");
}

static void spoil_length(side of, const value *pointer, uint64_t length) {
    const uintptr_t address = pointer->owner + pointer->field->length.offset;
    const uint64_t before = load(of, address, sizeof(int));
    overwrite(of, address, sizeof(int), (uint32_t)length);
    if (of == HOST) require_refusal(um_push(mirror.device), UM_ERROR_LENGTH, UM_ERROR_LENGTH);
    require_refusal(um_pull(mirror.device), UM_ERROR_LENGTH,
                    of == HOST ? UM_ERROR_STALE : UM_ERROR_LENGTH);
    overwrite(of, address, sizeof(int), before);
}

static void spoil_pointer(const value *pointer) {
    static _Alignas(Node) char outsider[sizeof(Node)];
    const uint64_t raw = load(RAW, pointer->address, 8);
    const bool is_one = pointer->field->measure == ONE;
    const range *deleted = is_one ? pick_deleted(pointer->field->target) : NULL;
    overwrite(DEVICE, pointer->address, 8, deleted ? deleted->device : (uintptr_t)outsider);
    require_refusal(um_pull(mirror.device), UM_ERROR_DANGLING, UM_ERROR_DANGLING);
    overwrite(DEVICE, pointer->address, 8, raw);
    store(DEVICE, pointer->address, 8, pointer->bits - pointer->lead);
}

static void delete_again(void) {
    static ranges one = {.count = 1};
    const range *deleted = pick_deleted((kind)below(NODES + 1));
    if (!deleted || !is_deleted_by_name(deleted)) return;
    one.at[0] = *deleted;
    require_refusal(mirror_delete(&one), UM_ERROR_DANGLING, UM_ERROR_DANGLING);
}

void make_mistake(void) {
    if (has_births) delete_again();
    const side of = chance(30) ? HOST : DEVICE;
    if (of == HOST) settle_host_views();
    if (is_host_reshaped() || !has_same_width() || !host_has_room_for(&whole[DEVICE])) return;
    range target = whole[of].ranges.at[below(whole[of].ranges.count)];
    const value *pointer = &whole[of].values.at[target.from];
    if (!pointer->target || !target.count) {
        name_unknown_part();
    } else if (pointer->field->length.size != sizeof(int)) {
        if (of == DEVICE) spoil_pointer(pointer);
    } else if (of == HOST || chance(30)) {
        spoil_length(of, pointer, (uint64_t)-3);
    } else {
        const range *block = room_for(is_young(target.start) ? &mirror.held : &blocks, &target);
        target.room = (room_end(block) - target.start) / types[target.kind].size + 1;
        if (!room_for(&mirror.held, &target)) spoil_length(of, pointer, target.room);
    }
    verify_unchanged();
}
