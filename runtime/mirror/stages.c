#include "mirror/stages.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "base/error.h"
#include "memory/memory.h"

/* Idle stages come first, the warmest at the head; then pending ones, oldest first. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stage *pool;
static size_t total, counts[MAX_DEVICES]; /* taken ones too */

static void lock_pool(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_pool(void) {
    pthread_mutex_unlock(&lock);
}

/* The threads that had taken stages are not in the child. */
static void recount_in_child(void) {
    total = 0;
    for (int device = 0; device < MAX_DEVICES; device++) counts[device] = 0;
    for (const stage *each = pool; each; each = each->next, total++) counts[each->device]++;
    unlock_pool();
}

static void give_back(stage *taken) {
    lock_pool();
    stage **link = &pool;
    while (taken->is_pending && *link) link = &(*link)->next;
    taken->next = *link;
    *link = taken;
    unlock_pool();
}

static void uncount(int device) {
    lock_pool();
    total--;
    counts[device]--;
    unlock_pool();
}

static bool is_lost(const stage *of) {
    return of->epoch != backend_epoch(of->device);
}

static bool is_idle(stage *of) {
    of->is_pending = of->is_pending && !backend_event_is_done(of->event);
    return !of->is_pending;
}

/* Gives the stage back instead if it cannot be freed now. */
static bool discard(stage *unwanted) {
    const int device = unwanted->device;
    if (!is_lost(unwanted) && !(is_idle(unwanted) && backend_free(device, UM_SPACE_PINNED,
                                                                  unwanted->bytes, STAGE_SIZE))) {
        give_back(unwanted);
        return false;
    }
    backend_event_destroy(unwanted->event);
    free(unwanted);
    uncount(device);
    return true;
}

static size_t trim(void) {
    lock_pool();
    stage *next = pool;
    pool = NULL;
    unlock_pool();
    size_t freed = 0;
    while (next) {
        stage *each = next;
        next = each->next;
        const size_t size = is_lost(each) ? 0 : STAGE_SIZE;
        if (discard(each)) freed += size;
    }
    return freed;
}

__attribute__((constructor)) static void prepare_stages(void) {
    pthread_atfork(lock_pool, unlock_pool, recount_in_child);
}

static um_status create(int device, stage **made) {
    memory_on_trim(trim);
    stage *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return fail_no_memory();
    fresh->device = device;
    fresh->epoch = backend_epoch(device);
    um_status status = backend_event_create(device, &fresh->event);
    if (status == UM_OK) {
        status = backend_allocate(device, UM_SPACE_PINNED, STAGE_SIZE, &fresh->bytes);
        if (status != UM_OK) backend_event_destroy(fresh->event);
    }
    if (status == UM_OK)
        *made = fresh;
    else
        free(fresh);
    return status;
}

static stage *take_first(int device) {
    lock_pool();
    stage **link = &pool;
    while (*link && (*link)->device != device) link = &(*link)->next;
    stage *first = *link;
    if (first) *link = first->next;
    unlock_pool();
    return first;
}

/* Each device may have one stage whatever the others hold. */
static bool count_another(int device) {
    lock_pool();
    const bool may = counts[device] == 0 || total < MAX_STAGES;
    counts[device] += may;
    total += may;
    unlock_pool();
    return may;
}

static bool has_any(int device) {
    lock_pool();
    const bool has = counts[device] > 0;
    unlock_pool();
    return has;
}

/* An idle stage or a new one; or with may_wait, one that becomes idle. May leave *taken NULL. */
static um_status try_to_take(int device, bool may_wait, stage **taken) {
    stage *first = take_first(device);
    for (; first && is_lost(first); first = take_first(device)) discard(first);
    *taken = first && is_idle(first) ? first : NULL;
    um_status status = UM_OK;
    if (!*taken && count_another(device)) {
        status = create(device, taken);
        if (status != UM_OK) uncount(device);
    }
    /* Memory is short, but the stages that there are will do. */
    if (status == UM_ERROR_MEMORY && has_any(device)) {
        fail_retract();
        status = UM_OK;
    }
    if (first && !*taken && may_wait && status == UM_OK) {
        status = stage_wait(first);
        if (status == UM_OK) *taken = first;
    }
    if (first && first != *taken) give_back(first);
    return status;
}

um_status stages_take(int device, stage **taken, size_t *count) {
    const size_t wanted = *count;
    for (*count = 0; *count < wanted;) {
        const um_status status = try_to_take(device, *count == 0, &taken[*count]);
        if (status != UM_OK) {
            stages_give_back(taken, *count);
            return status;
        }
        if (taken[*count])
            ++*count;
        else if (*count > 0)
            break;
        else
            sched_yield();
    }
    return UM_OK;
}

void stages_give_back(stage *const *taken, size_t count) {
    while (count > 0) give_back(taken[--count]);
}

um_status stage_mark(stage *used, backend_stream *stream) {
    const um_status status = backend_event_record(used->event, stream);
    used->is_pending = status == UM_OK;
    if (status != UM_OK) backend_wait_stream(used->device, stream, UM_NO_NUMBER_);
    return status;
}

um_status stage_wait(stage *used) {
    if (used->is_pending) TRY(backend_event_wait(used->event));
    used->is_pending = false;
    return UM_OK;
}
