/* Tells UM_EXPLAIN's signal handler what a crashing address belongs to. */
#include "walk/roles.h"

static bool describe(const void *address, crash_text *out) {
    slot_run *in = run_at(address);
    if (!in || run_is_lost(in)) return false;
    const bool is_managed = in->space == UM_SPACE_MANAGED && backend_is_exclusive;
    if (!is_managed && in->space != UM_SPACE_DEVICE) return false;
    block found;
    const block_state state = run_block(in, run_slot_at(in, address), &found);
    if (state == BLOCK_VACANT) return false;

    const block_role role = block_role_of(&found);
    const bool is_mirror = role == ROLE_MIRROR || role == ROLE_EXTENT;
    const block_origin *known = record_origin(found.record);
    crash_text_add(out, is_managed  ? "the managed block of "
                        : is_mirror ? "the mirror of "
                                    : "the device block of ");
    crash_text_add(out, known->remains->name);
    crash_text_add(out, " made at ");
    crash_text_add_site(out, known->made_at);
    if (state == BLOCK_DELETED) {
        crash_text_add(out, " and deleted at ");
        crash_text_add_site(out, known->deleted_at);
    }
    crash_text_add(
        out, is_managed
                 ? ", which this GPU closes to the host while any kernel runs; call um_sync() first"
                 : ", which is device memory; only kernels can use it, so work on the host's own "
                   "data, and move that with um_push and um_pull");
    return true;
}

__attribute__((constructor(101))) static void offer_describer(void) {
    backend_set_describer(describe);
}
