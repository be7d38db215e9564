#include "backend/blame.h"

#include <inttypes.h>

#include "backend/journal.h"

enum { ANY_DEVICE = -1, MOST_NAMES = 5 };

/* How far a log has come, from the weakest evidence against it to the strongest. */
typedef enum standing {
    IDLE,
    NOT_STARTED,  /* its next launch waits for other work */
    LAST_STARTED, /* its launch leaves no mark at the end, and may be over */
    RUNNING
} standing;

/* One launch, or several in a row that left no marks to tell them apart. */
typedef struct suspect {
    standing standing;
    uint64_t first, last;
} suspect;

static const launch_note *note_of(const stream_log *log, uint64_t ticket) {
    return &log->notes[ticket % LOG_NOTES];
}

static suspect examine(const stream_log *log, int device) {
    const bool is_in_question =
        (device == ANY_DEVICE || device == log->device) && log->epoch == backend_epoch(log->device);
    if (!is_in_question) return (suspect){.standing = IDLE};
    const uint64_t finished = __atomic_load_n(&log->progress->finished, __ATOMIC_ACQUIRE);
    const uint64_t started = __atomic_load_n(&log->progress->started, __ATOMIC_ACQUIRE);
    const uint64_t over = finished > log->done ? finished : log->done;
    const uint64_t ticket = started > over ? started : over + 1;
    if (ticket > log->issued) return (suspect){.standing = IDLE};
    const launch_note *note = note_of(log, ticket);
    if (started != ticket && note->marks_start) return (suspect){NOT_STARTED, ticket, ticket};
    if (started == ticket && note->marks_end) return (suspect){RUNNING, ticket, ticket};
    uint64_t last = ticket;
    while (last < log->issued && !note_of(log, last + 1)->marks_start) last++;
    return (suspect){LAST_STARTED, ticket, last};
}

static void add_launch(crash_text *out, const launch_note *note) {
    crash_text_add(out, "kernel ");
    crash_text_add(out, note->site->kernel);
    crash_text_add(out, " (launch ");
    crash_text_add_number(out, note->count);
    crash_text_add(out, " at ");
    crash_text_add_site(out, note->site->place);
    crash_text_add(out, ")");
}

static void add_suspect(text *out, const stream_log *log, suspect found) {
    for (uint64_t ticket = found.first; ticket <= found.last; ticket++) {
        if (ticket == found.first + MOST_NAMES) {
            text_add(out, " or one of the next %" PRIu64, found.last - ticket + 1);
            return;
        }
        crash_text name = {0};
        add_launch(&name, note_of(log, ticket));
        text_add(out, "%s%s", ticket > found.first ? " or " : "", name.chars);
    }
}

typedef struct verdict {
    standing standing;
    size_t count;
    uint64_t followers;
    text names;
} verdict;

/* Names every launch of the worst standing that any has. */
static verdict judge(int device, const char *conjunction) {
    verdict worst = {.standing = IDLE};
    journal_lock();
    for (const stream_log *each = journal_logs(); each; each = each->next) {
        const suspect found = examine(each, device);
        if (found.standing == IDLE || found.standing < worst.standing) continue;
        if (found.standing > worst.standing) {
            text_release(&worst.names);
            worst = (verdict){.standing = found.standing};
        }
        if (worst.count++ > 0) text_add(&worst.names, "%s", conjunction);
        add_suspect(&worst.names, each, found);
        worst.followers += each->issued - found.last;
    }
    journal_unlock();
    return worst;
}

static const char other_work[] = "a copy, or CUDA work that um did not launch";

void blame_delay(text *out) {
    verdict found = judge(ANY_DEVICE, " and ");
    const char *names = text_chars(&found.names);
    const char *verb = found.count > 1 ? "are" : "is";
    if (found.standing == IDLE)
        text_add(out, "no kernel of um's is running; the device is busy with %s", other_work);
    else if (found.standing == NOT_STARTED)
        text_add(out, "%s %s yet to start, behind %s", names, verb, other_work);
    else
        text_add(out, "%s %s still running", names, verb);
    if (found.standing == LAST_STARTED)
        text_add(out, " (or else later work that um did not launch)");
    if (found.followers > 0)
        text_add(out, ", with %" PRIu64 " more %s queued", found.followers,
                 found.followers > 1 ? "launches" : "launch");
    text_release(&found.names);
}

void blame_fault(text *out, int device) {
    verdict found = judge(device, " or ");
    const char *names = text_chars(&found.names);
    if (found.standing >= LAST_STARTED)
        text_add(out, "%s faulted", names);
    else
        text_add(out, "CUDA work that um did not launch faulted");
    if (found.standing == LAST_STARTED)
        text_add(out, " (or else later work that um did not launch)");
    if (found.standing == NOT_STARTED) text_add(out, " before %s started", names);
    text_release(&found.names);
}

/* CPU twins run one launch at a time, and its note is complete before it starts. */
void blame_crash(crash_text *out) {
    const stream_log *only = journal_logs();
    const uint64_t started = __atomic_load_n(&only->progress->started, __ATOMIC_ACQUIRE);
    add_launch(out, note_of(only, started));
}
