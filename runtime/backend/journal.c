#include "backend/journal.h"

#include <stdlib.h>

enum { ORIGIN_BUCKETS = 256, SHEET_SLOTS = 64 };

/* Pinning is slow, so the lanes of a device share a page. */
typedef struct sheet {
    progress *next_slot;
    size_t slots_left;
    unsigned epoch;
} sheet;

_Alignas(64) atomic_uint journal_pending_lanes[WAIT_FOR_LAUNCHES + 1];

static _Alignas(64) pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(lane *) lanes;
static _Atomic uint64_t last_serial;
static origin *origins[ORIGIN_BUCKETS];
static sheet sheets[MAX_DEVICES];

void journal_lock(void) {
    pthread_mutex_lock(&lock);
}

void journal_unlock(void) {
    pthread_mutex_unlock(&lock);
}

lane *journal_lanes(void) {
    return atomic_load(&lanes);
}

static void forget_other_threads(void) {
    for (lane *each = journal_lanes(); each; each = each->next)
        pthread_mutex_init(&each->order, NULL);
    journal_unlock();
}

__attribute__((constructor(101))) static void prepare_journal(void) {
    pthread_atfork(journal_lock, journal_unlock, forget_other_threads);
}

/* ---- With the lock held ---- */

static void count_pending(host_wait wait, bool was_pending, bool is_pending) {
    if (is_pending && !was_pending) atomic_fetch_add(&journal_pending_lanes[wait], 1);
    if (was_pending && !is_pending) atomic_fetch_sub(&journal_pending_lanes[wait], 1);
}

static void set_tickets(lane *lane, uint64_t issued, uint64_t writer, uint64_t done) {
    count_pending(WAIT_FOR_LAUNCHES, lane->issued > lane->done, issued > done);
    count_pending(WAIT_FOR_HOST_WRITERS, lane->writer > lane->done, writer > done);
    lane->issued = issued;
    lane->writer = writer;
    lane->done = done;
}

/* A kernel can finish before its launch has returned, and so before its ticket counts as issued. */
static void note_done(lane *lane, uint64_t ticket) {
    if (ticket > lane->issued) ticket = lane->issued;
    if (ticket > lane->done) set_tickets(lane, lane->issued, lane->writer, ticket);
}

static bool is_lost(const lane *lane) {
    return lane->epoch != backend_epoch(lane->device);
}

static bool has_reached(lane *lane, uint64_t ticket) {
    if (lane->done >= ticket) return true;
    if (is_lost(lane) || platform->is_gone()) {
        note_done(lane, lane->issued);
        return true;
    }
    const uint64_t started = __atomic_load_n(&lane->progress->started, __ATOMIC_ACQUIRE);
    const uint64_t finished = __atomic_load_n(&lane->progress->finished, __ATOMIC_ACQUIRE);
    note_done(lane, started > finished ? started - 1 : finished);
    return lane->done >= ticket;
}

/* Gives a new lane, or one that a reset has emptied, what it needs of the device. */
static platform_error equip(lane *lane) {
    sheet *sheet = &sheets[lane->device];
    const unsigned epoch = backend_epoch(lane->device);
    if (sheet->slots_left == 0 || sheet->epoch != epoch) {
        char *page = NULL;
        const platform_error error = platform->allocate(lane->device, UM_SPACE_PINNED,
                                                        SHEET_SLOTS * sizeof(progress), &page);
        if (error) return error;
        *sheet = (struct sheet){(progress *)page, SHEET_SLOTS, epoch};
    }
    const platform_error error = platform->create_event(lane->device, &lane->event);
    if (error) return error;
    sheet->slots_left--;
    lane->progress = sheet->next_slot++;
    *lane->progress = (progress){0};
    lane->recorded = lane->issued;
    lane->epoch = epoch;
    return PLATFORM_OK;
}

static platform_error add_lane(int device, lane **added) {
    lane *made = calloc(1, sizeof *made);
    if (!made) return PLATFORM_NO_MEMORY;
    made->device = device;
    const platform_error error = equip(made);
    if (error) {
        free(made);
        return error;
    }
    pthread_mutex_init(&made->order, NULL);
    made->next = journal_lanes();
    atomic_store(&lanes, made);
    *added = made;
    return PLATFORM_OK;
}

static bool is_idle(lane *lane) {
    if (lane->users > 0) return false;
    if (!has_reached(lane, lane->issued) && lane->recorded == lane->issued &&
        platform->query_event(lane->device, &lane->event) == PLATFORM_OK)
        note_done(lane, lane->issued);
    return lane->done == lane->issued;
}

static lane *find_lane(int device, uint64_t stream_id) {
    for (lane *each = journal_lanes(); each; each = each->next)
        if (each->device == device && each->stream_id == stream_id) return each;
    for (lane *each = journal_lanes(); each; each = each->next)
        if (each->device == device && is_idle(each)) return each;
    return NULL;
}

static origin *find_origin(const char *kernel, um_site site) {
    origin **bucket = &origins[(unsigned)site.line % ORIGIN_BUCKETS];
    for (origin *each = *bucket; each; each = each->next)
        if (each->kernel == kernel && each->site.file == site.file && each->site.line == site.line)
            return each;
    origin *made = malloc(sizeof *made);
    if (!made) return NULL;
    *made = (origin){.kernel = kernel, .site = site, .next = *bucket};
    *bucket = made;
    return made;
}

/* The driver would block on a full stream, where no timeout reaches. */
static platform_error write_note(lane *lane, const launch_request *request) {
    const unsigned entries = 1 + !request->kernel->run + !request->is_release + !!lane->stream_id;
    const uint64_t depth = platform->queue_depth / entries;
    const uint64_t room = depth < LANE_NOTES ? depth : LANE_NOTES - 1;
    const uint64_t ticket = lane->issued + 1;
    if (ticket > room && !has_reached(lane, ticket - room)) return PLATFORM_BUSY;
    origin *from = find_origin(request->kernel->name, request->site);
    if (!from) return PLATFORM_NO_MEMORY;
    lane->notes[ticket % LANE_NOTES] = (launch_note){.origin = from, .count = ++from->launches};
    return PLATFORM_OK;
}

/* ---- Taking the lock ---- */

platform_error lane_join(int device, uint64_t stream_id, lane **joined) {
    platform_error error = PLATFORM_OK;
    journal_lock();
    lane *found = find_lane(device, stream_id);
    if (!found) {
        error = add_lane(device, &found);
    } else if (is_lost(found)) {
        note_done(found, found->issued);
        error = equip(found);
    }
    if (!error) {
        found->stream_id = stream_id;
        found->users++;
        *joined = found;
    }
    journal_unlock();
    return error;
}

void lane_leave(lane *lane) {
    journal_lock();
    lane->users--;
    journal_unlock();
}

static platform_error launch_in_order(lane *lane, const launch_request *request) {
    journal_lock();
    platform_error error = write_note(lane, request);
    const uint64_t ticket = lane->issued + 1;
    const bool is_legacy = lane->stream_id == 0;
    journal_unlock();
    if (error) return error;

    platform_launch launch = {.kernel = request->kernel,
                              .grid = request->grid,
                              .arguments = request->arguments,
                              .progress = lane->progress,
                              .marks_end = !request->is_release};
    launch.grid.started = &lane->progress->started;
    launch.grid.ticket = ticket;
    error = platform->launch(lane->device, &launch);

    /* Any stream but the legacy one may be destroyed before somebody waits. */
    const bool is_recorded =
        !error && !is_legacy &&
        platform->record(lane->device, &lane->event, request->grid.stream) == PLATFORM_OK;

    journal_lock();
    launch_note *note = &lane->notes[ticket % LANE_NOTES];
    if (error) {
        note->origin->launches--;
    } else {
        note->marks_start = launch.marks_start;
        note->marks_end = launch.marks_end;
        set_tickets(lane, ticket, request->touches_host ? ticket : lane->writer, lane->done);
        lane->serial = atomic_fetch_add(&last_serial, 1) + 1;
        if (is_recorded) lane->recorded = ticket;
    }
    journal_unlock();
    return error;
}

platform_error lane_launch(lane *lane, const launch_request *request) {
    pthread_mutex_lock(&lane->order);
    platform_error error = launch_in_order(lane, request);
    pthread_mutex_unlock(&lane->order);
    if (error != PLATFORM_BUSY) return error;
    /* Only the device can tell of a fault, or of the end of launches that leave no marks. */
    journal_lock();
    const uint64_t oldest = lane->done + (lane->done < lane->issued);
    journal_unlock();
    error = lane_poll(lane, oldest);
    return error ? error : PLATFORM_BUSY;
}

uint64_t lane_target(lane *lane, host_wait wait) {
    journal_lock();
    const uint64_t ticket = wait == WAIT_FOR_LAUNCHES ? lane->issued : lane->writer;
    journal_unlock();
    return ticket;
}

/* Puts the lane's event behind its last launch. Only the legacy stream is sure to be there still,
 * so another whose own record failed is followed through all of the device's work. */
static platform_error record_late(lane *lane) {
    journal_lock();
    const uint64_t issued = lane->issued;
    const bool is_legacy = lane->stream_id == 0;
    journal_unlock();
    stream_facts facts;
    platform_error error = platform->inspect(lane->device, NULL, &facts);
    if (error) return error;
    error = is_legacy ? platform->record(lane->device, &lane->event, NULL)
                      : platform->record_all(lane->device, &lane->event);
    if (error == PLATFORM_UNABLE) error = platform->finish_device(lane->device);
    if (error) return error;
    journal_lock();
    lane->recorded = issued;
    journal_unlock();
    return PLATFORM_OK;
}

platform_error lane_poll(lane *lane, uint64_t ticket) {
    journal_lock();
    const bool is_done = has_reached(lane, ticket);
    const uint64_t recorded = lane->recorded;
    journal_unlock();
    if (is_done) return PLATFORM_OK;

    if (recorded < ticket) {
        if (pthread_mutex_trylock(&lane->order) != 0) return PLATFORM_BUSY;
        const platform_error error = record_late(lane);
        pthread_mutex_unlock(&lane->order);
        if (error) return error;
    }
    const platform_error error = platform->query_event(lane->device, &lane->event);
    if (error) return error;
    journal_lock();
    note_done(lane, recorded < ticket ? ticket : recorded);
    journal_unlock();
    return PLATFORM_OK;
}

uint64_t journal_now(void) {
    return atomic_load(&last_serial);
}

bool journal_settle(int device, const stream_facts *stream, uint64_t moment) {
    if (!journal_may_be_pending(WAIT_FOR_LAUNCHES)) return false;
    bool is_news = false;
    journal_lock();
    for (lane *each = journal_lanes(); each; each = each->next) {
        if (each->device != device || each->serial > moment) continue;
        if (stream && stream->id != each->stream_id) continue;
        is_news |= each->done < each->issued;
        note_done(each, each->issued);
    }
    journal_unlock();
    return is_news;
}

bool journal_is_busy(void) {
    if (!journal_may_be_pending(WAIT_FOR_LAUNCHES)) return false;
    for (lane *each = journal_lanes(); each; each = each->next)
        if (lane_poll(each, lane_target(each, WAIT_FOR_LAUNCHES)) != PLATFORM_OK) return true;
    return false;
}
