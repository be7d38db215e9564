/* um_report_leaks, and UM_LEAKS. */
#include "base/error.h"
#include "base/settings.h"
#include "leaks/inventory.h"

size_t um_report_leaks(FILE *stream) {
    /* Entering notices a reset. It is left out where it would start a back end for nothing. */
    api_call call;
    call_begin(&call, "um_report_leaks", (um_site){0});
    int device;
    if (inventory_count() > 0 && backend_enter(&device) != UM_OK) fail_retract();

    inventory all = {0};
    if (stream && inventory_take(&all) == UM_OK && all.count > 0) {
        inventory_find_owners(&all);
        inventory_print(&all, stream);
    }
    const size_t count = all.count ? all.count : inventory_count();
    VECTOR_RELEASE(all);
    call_end(&call);
    return count;
}

/* The report at exit comes after the program's own exit handlers and destructors, which may still
 * delete. CUDA's memory can be gone by then, so owners are found earlier. */
static inventory before_exit;

static void note_owners(void) {
    int device;
    if (!settings_get()->leaks) return;
    api_call quiet;
    call_begin(&quiet, "UM_LEAKS", (um_site){0});
    if (backend_enter(&device) == UM_OK && inventory_take(&before_exit) == UM_OK)
        inventory_find_owners(&before_exit);
    call_discard(&quiet);
}

__attribute__((constructor(101))) static void watch_exit(void) {
    memory_before_exit(note_owners);
}

static void recall_owners(inventory *all) {
    for (size_t i = 0; i < all->count; i++) {
        leak *earlier = inventory_find(&before_exit, all->at[i].start);
        if (earlier && earlier->owner)
            all->at[i].owner = inventory_find(all, leak_root(earlier)->start);
    }
}

__attribute__((destructor(101))) static void report_at_exit(void) {
    if (!settings_get()->leaks) return;
    api_call call;
    call_begin(&call, "UM_LEAKS", (um_site){0});
    inventory all = {0};
    if (inventory_take(&all) == UM_OK) {
        recall_owners(&all);
        inventory_print(&all, stderr);
    }
    VECTOR_RELEASE(all);
    VECTOR_RELEASE(before_exit);
    call_end(&call);
}
