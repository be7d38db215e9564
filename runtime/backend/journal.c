#include "backend/journal.h"

#include <stdlib.h>
#include <string.h>

#include "base/exit.h"

enum { SITE_BUCKETS = 256, SHEET_SLOTS = 64 };

/* Pinning is slow, so the logs of a device share a page. */
typedef struct sheet {
    progress *next_slot;
    size_t slots_left;
    unsigned epoch;
} sheet;

_Alignas(64) atomic_uint journal_pending_logs[WAIT_FOR_LAUNCHES + 1];

static _Alignas(64) pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(stream_log *) logs;
static _Atomic uint64_t last_serial;
static launch_site *sites[SITE_BUCKETS];
static sheet sheets[MAX_DEVICES];

void journal_lock(void) {
    pthread_mutex_lock(&lock);
}

void journal_unlock(void) {
    pthread_mutex_unlock(&lock);
}

stream_log *journal_logs(void) {
    return atomic_load(&logs);
}

/* ---- With the lock held ---- */

static void count_pending(host_wait wait, bool was_pending, bool is_pending) {
    if (is_pending && !was_pending) atomic_fetch_add(&journal_pending_logs[wait], 1);
    if (was_pending && !is_pending) atomic_fetch_sub(&journal_pending_logs[wait], 1);
}

static void set_tickets(stream_log *log, uint64_t issued, uint64_t writer, uint64_t done) {
    count_pending(WAIT_FOR_LAUNCHES, log->issued > log->done, issued > done);
    count_pending(WAIT_FOR_HOST_WRITERS, log->writer > log->done, writer > done);
    log->issued = issued;
    log->writer = writer;
    log->done = done;
}

/* A kernel can finish before its launch has returned, and so before its ticket counts as issued. */
static void note_done(stream_log *log, uint64_t ticket) {
    if (ticket > log->issued) ticket = log->issued;
    if (ticket > log->done) set_tickets(log, log->issued, log->writer, ticket);
}

static bool is_lost(const stream_log *log) {
    return log->epoch != backend_epoch(log->device);
}

static bool has_reached(stream_log *log, uint64_t ticket) {
    if (log->done >= ticket) return true;
    if (is_lost(log) || backend_is_gone()) {
        note_done(log, log->issued);
        return true;
    }
    const uint64_t started = __atomic_load_n(&log->progress->started, __ATOMIC_ACQUIRE);
    const uint64_t finished = __atomic_load_n(&log->progress->finished, __ATOMIC_ACQUIRE);
    note_done(log, started > finished ? started - 1 : finished);
    return log->done >= ticket;
}

/* Gives a new log, or one that a reset has emptied, what it needs of the device. */
static platform_error equip(stream_log *log) {
    sheet *sheet = &sheets[log->device];
    const unsigned epoch = backend_epoch(log->device);
    if (sheet->slots_left == 0 || sheet->epoch != epoch) {
        char *page = NULL;
        const platform_error error =
            platform->allocate(log->device, UM_SPACE_PINNED, SHEET_SLOTS * sizeof(progress), &page);
        if (error) return error;
        *sheet = (struct sheet){(progress *)page, SHEET_SLOTS, epoch};
    }
    const platform_error error = platform->create_event(log->device, &log->event);
    if (error) return error;
    sheet->slots_left--;
    log->progress = sheet->next_slot++;
    *log->progress = (progress){0};
    log->recorded = log->issued;
    log->epoch = epoch;
    return PLATFORM_OK;
}

static platform_error add_log(int device, stream_log **added) {
    stream_log *made = calloc(1, sizeof *made);
    if (!made) return PLATFORM_NO_MEMORY;
    made->device = device;
    const platform_error error = equip(made);
    if (error) {
        free(made);
        return error;
    }
    watch_for_exit(); /* which, unlike a dlclose, waits for no launch */
    pthread_mutex_init(&made->order, NULL);
    made->next = journal_logs();
    atomic_store(&logs, made);
    *added = made;
    return PLATFORM_OK;
}

static bool is_idle(stream_log *log) {
    if (log->users > 0) return false;
    if (!has_reached(log, log->issued) && log->recorded == log->issued &&
        platform->query_event(log->device, &log->event) == PLATFORM_OK)
        note_done(log, log->issued);
    return log->done == log->issued;
}

static stream_log *find_log(int device, uint64_t stream_id) {
    for (stream_log *each = journal_logs(); each; each = each->next)
        if (each->device == device && each->stream_id == stream_id) return each;
    for (stream_log *each = journal_logs(); each; each = each->next)
        if (each->device == device && is_idle(each)) return each;
    return NULL;
}

static launch_site *find_site(const char *kernel, um_site site) {
    launch_site **bucket = &sites[(unsigned)site.line % SITE_BUCKETS];
    for (launch_site *each = *bucket; each; each = each->next)
        if (each->kernel_key == kernel && each->file_key == site.file &&
            each->place.line == site.line)
            return each;
    launch_site *made = malloc(sizeof *made + strlen(kernel) + strlen(site.file) + 2);
    if (!made) return NULL;
    char *name = (char *)(made + 1), *file = stpcpy(name, kernel) + 1;
    stpcpy(file, site.file);
    *made = (launch_site){name, {file, site.line}, kernel, site.file, .next = *bucket};
    *bucket = made;
    return made;
}

/* The driver would block on a full stream, where no timeout reaches. */
static platform_error write_note(stream_log *log, const launch_request *request) {
    const unsigned entries = 1 + !request->kernel->run + !request->is_release + !!log->stream_id;
    const uint64_t depth = platform->queue_depth / entries;
    const uint64_t room = depth < LOG_NOTES ? depth : LOG_NOTES - 1;
    const uint64_t ticket = log->issued + 1;
    if (ticket > room && !has_reached(log, ticket - room)) return PLATFORM_BUSY;
    launch_site *from = find_site(request->kernel->name, request->site);
    if (!from) return PLATFORM_NO_MEMORY;
    log->notes[ticket % LOG_NOTES] = (launch_note){.site = from, .count = ++from->launches};
    return PLATFORM_OK;
}

/* A child has no launch to wait for. It skips a ticket, which another thread's kernel may have
 * marked as finished while its launch had yet to return. */
static void forget_other_threads(void) {
    for (stream_log *each = journal_logs(); each; each = each->next) {
        pthread_mutex_init(&each->order, NULL);
        set_tickets(each, each->issued + 1, each->writer, each->issued + 1);
    }
    journal_unlock();
}

__attribute__((constructor(101))) static void prepare_journal(void) {
    pthread_atfork(journal_lock, journal_unlock, forget_other_threads);
}

/* ---- Taking the lock ---- */

platform_error log_join(int device, uint64_t stream_id, stream_log **joined) {
    platform_error error = PLATFORM_OK;
    journal_lock();
    stream_log *found = find_log(device, stream_id);
    if (!found) {
        error = add_log(device, &found);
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

void log_leave(stream_log *log) {
    journal_lock();
    log->users--;
    journal_unlock();
}

static platform_error launch_in_order(stream_log *log, const launch_request *request) {
    journal_lock();
    platform_error error = write_note(log, request);
    const uint64_t ticket = log->issued + 1;
    const bool is_legacy = log->stream_id == 0;
    journal_unlock();
    if (error) return error;

    platform_launch launch = {.kernel = request->kernel,
                              .grid = request->grid,
                              .arguments = request->arguments,
                              .progress = log->progress,
                              .marks_end = !request->is_release};
    launch.grid.started = &log->progress->started;
    launch.grid.ticket = ticket;
    error = platform->launch(log->device, &launch);

    /* Any stream but the legacy one may be destroyed before somebody waits. */
    const bool is_recorded =
        !error && !is_legacy &&
        platform->record(log->device, &log->event, request->grid.stream) == PLATFORM_OK;

    journal_lock();
    launch_note *note = &log->notes[ticket % LOG_NOTES];
    if (error) {
        note->site->launches--;
    } else {
        note->marks_start = launch.marks_start;
        note->marks_end = launch.marks_end;
        set_tickets(log, ticket, request->touches_host ? ticket : log->writer, log->done);
        log->serial = atomic_fetch_add(&last_serial, 1) + 1;
        if (is_recorded) log->recorded = ticket;
    }
    journal_unlock();
    return error;
}

platform_error log_launch(stream_log *log, const launch_request *request) {
    pthread_mutex_lock(&log->order);
    platform_error error = launch_in_order(log, request);
    pthread_mutex_unlock(&log->order);
    if (error != PLATFORM_BUSY) return error;
    /* Only the device can tell of a fault, or of the end of launches that leave no marks. */
    journal_lock();
    const uint64_t oldest = log->done + (log->done < log->issued);
    journal_unlock();
    error = log_poll(log, oldest);
    return error ? error : PLATFORM_BUSY;
}

uint64_t log_target(stream_log *log, host_wait wait) {
    journal_lock();
    const uint64_t ticket = wait == WAIT_FOR_LAUNCHES ? log->issued : log->writer;
    journal_unlock();
    return ticket;
}

/* Puts the log's event behind its last launch. Only the legacy stream is sure to be there still,
 * so another whose own record failed is followed through all of the device's work. */
static platform_error record_late(stream_log *log) {
    journal_lock();
    const uint64_t issued = log->issued;
    const bool is_legacy = log->stream_id == 0;
    journal_unlock();
    stream_facts facts;
    platform_error error = platform->inspect(log->device, NULL, &facts);
    if (error) return error;
    error = is_legacy ? platform->record(log->device, &log->event, NULL)
                      : platform->record_all(log->device, &log->event);
    if (error == PLATFORM_UNABLE) error = platform->finish_device(log->device);
    if (error) return error;
    journal_lock();
    log->recorded = issued;
    journal_unlock();
    return PLATFORM_OK;
}

platform_error log_poll(stream_log *log, uint64_t ticket) {
    journal_lock();
    const bool is_done = has_reached(log, ticket);
    const uint64_t recorded = log->recorded;
    journal_unlock();
    if (is_done) return PLATFORM_OK;

    if (recorded < ticket) {
        if (pthread_mutex_trylock(&log->order) != 0) return PLATFORM_BUSY;
        const platform_error error = record_late(log);
        pthread_mutex_unlock(&log->order);
        if (error) return error;
    }
    const platform_error error = platform->query_event(log->device, &log->event);
    if (error) return error;
    journal_lock();
    note_done(log, recorded < ticket ? ticket : recorded);
    journal_unlock();
    return PLATFORM_OK;
}

void journal_forget_sites(void) {
    journal_lock();
    for (size_t bucket = 0; bucket < SITE_BUCKETS; bucket++)
        for (launch_site *each = sites[bucket]; each; each = each->next) each->kernel_key = NULL;
    journal_unlock();
}

uint64_t journal_now(void) {
    return atomic_load(&last_serial);
}

bool journal_settle(int device, const stream_facts *stream, uint64_t moment) {
    if (!journal_may_be_pending(WAIT_FOR_LAUNCHES)) return false;
    bool is_news = false;
    journal_lock();
    for (stream_log *each = journal_logs(); each; each = each->next) {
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
    for (stream_log *each = journal_logs(); each; each = each->next)
        if (log_poll(each, log_target(each, WAIT_FOR_LAUNCHES)) != PLATFORM_OK) return true;
    return false;
}
