#include "memory/quarantine.h"

#include "base/clock.h"
#include "base/error.h"

enum { RETRY_COUNT = 256 };

/* How much may pile up behind a pending fence before an allocation waits: behind one that a kernel
 * holds up, and behind one that passes only with a wait. */
enum { MAX_BACKLOG = 1 << 30, MAX_STUCK_BACKLOG = 2 * TURN_BYTES };

/* ---- Under the heap's lock ---- */

static void free_fenced(quarantine *held) {
    for (slot_run *at = held->fenced, *next; at; at = next) {
        next = at->next[SLOTS_FENCED];
        run_free_fenced(at);
    }
    held->fenced = NULL;
    held->fenced_bytes = 0;
}

/* Returns the version that a fence set from now on answers for. */
static unsigned fence_deleted(quarantine *held) {
    for (slot_run *at = held->deleted; at; at = at->next[SLOTS_DELETED]) {
        if (at->used_words[SLOTS_FENCED] == 0) {
            at->next[SLOTS_FENCED] = held->fenced;
            held->fenced = at;
        }
        run_move_slots(at, SLOTS_DELETED, SLOTS_FENCED);
    }
    held->fenced_bytes += held->deleted_bytes;
    held->deleted = NULL;
    held->deleted_count = held->deleted_bytes = held->next_try = 0;
    held->is_fence_set = false;
    return ++held->version;
}

void quarantine_forget(subheap *of) {
    quarantine *held = &of->quarantine;
    *held = (quarantine){
        .version = held->version + 1, .is_turning = held->is_turning, .fence = held->fence};
}

/* ---- Fences. Only the thread that has set is_turning uses a subheap's own. ---- */

static bool set_fence(int device, backend_event **fence) {
    api_call quiet;
    call_begin(&quiet, "fence", (um_site){0});
    const bool is_set = (*fence || backend_event_create(device, fence) == UM_OK) &&
                        backend_event_record_all(*fence) == UM_OK;
    call_discard(&quiet);
    return is_set;
}

static bool passes(backend_event *fence, bool is_patient) {
    const int64_t deadline = is_patient ? now_ns() + MOMENT_NS : 0;
    while (!backend_event_is_done(fence))
        if (!is_patient || now_ns() > deadline) return false;
    return true;
}

/* Entered and left with the heap's lock, which is let go for each call of the back end. Meanwhile a
 * drain may add slots that the fence does not answer for; the version tells. */
static void take_turn(subheap *of, bool is_patient) {
    quarantine *held = &of->quarantine;
    unsigned version = held->version;
    if (held->fenced && held->is_fence_set) {
        backend_event *fence = held->fence;
        heap_unlock(of->heap);
        const bool has_passed = passes(fence, is_patient);
        heap_lock(of->heap);
        if (!has_passed || version != held->version) return;
        free_fenced(held);
    }
    version = fence_deleted(held);
    if (!held->fenced) return;
    backend_event *fence = held->fence;
    heap_unlock(of->heap);
    const bool is_set = set_fence(of->device, &fence);
    const bool needs_wait = !is_set || backend_event_needs_wait(fence);
    heap_lock(of->heap);
    held->needs_wait = needs_wait;
    held->fence = fence;
    held->is_fence_set = is_set && version == held->version;
}

/* Returns whether slots still wait behind a new fence. */
static bool turn(subheap *of, bool is_patient) {
    if (backend_is_gone()) return false;
    quarantine *held = &of->quarantine;
    heap_lock(of->heap);
    const unsigned version = held->version;
    if (!held->is_turning) {
        held->is_turning = true;
        take_turn(of, is_patient);
        held->is_turning = false;
    }
    held->next_try = held->deleted_count ? held->deleted_count + RETRY_COUNT : 0;
    const bool has_new_fence = held->fenced && version != held->version;
    heap_unlock(of->heap);
    return has_new_fence;
}

void quarantine_turn(subheap *of) {
    turn(of, false);
}

void quarantine_hurry(subheap *of) {
    if (turn(of, true)) turn(of, true);
}

bool quarantine_wait(int device) {
    if (backend_in_kernel()) return false; /* where a wait returns at once */
    backend_event *fence = NULL;
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    const bool has_passed = set_fence(device, &fence) && backend_event_wait(fence) == UM_OK;
    call_discard(&quiet);
    backend_event_destroy(fence);
    return has_passed;
}

void quarantine_drain(subheap *of) {
    quarantine *held = &of->quarantine;
    heap_lock(of->heap);
    const unsigned version = fence_deleted(held);
    const bool is_empty = !held->fenced;
    heap_unlock(of->heap);
    if (is_empty || !quarantine_wait(of->device)) return;
    heap_lock(of->heap);
    if (version == held->version) free_fenced(held);
    heap_unlock(of->heap);
}

void quarantine_bound(subheap *of) {
    heap_lock(of->heap);
    const quarantine *held = &of->quarantine;
    const bool is_too_much =
        held->deleted_bytes > (held->needs_wait ? MAX_STUCK_BACKLOG : MAX_BACKLOG);
    heap_unlock(of->heap);
    if (is_too_much) quarantine_drain(of);
}
