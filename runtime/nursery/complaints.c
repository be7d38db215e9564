#include "nursery/complaints.h"

#include <inttypes.h>

#include "base/error.h"

/* Threads beyond these hear of a complaint only if they are the first to wait. */
enum { MOST_COMPLAINTS = 64, MOST_LISTENERS = 64 };

typedef struct complaint {
    um_status status; /* UM_OK in an unused one */
    text cause;
    bool is_heard;
    uint64_t number; /* rises with each */
    size_t listener_count;
    uint64_t listeners[MOST_LISTENERS];
} complaint;

atomic_bool has_complaints;
static complaint complaints[MOST_COMPLAINTS];

uint64_t complaints_thread(void) {
    static _Atomic uint64_t last;
    static _Thread_local uint64_t own;
    if (!own) own = ++last;
    return own;
}

static uint64_t *find_listener(complaint *of, uint64_t thread) {
    for (size_t i = 0; i < of->listener_count; i++)
        if (of->listeners[i] == thread) return &of->listeners[i];
    return NULL;
}

static bool is_awaited(uint64_t thread) {
    for (complaint *each = complaints; each < complaints + MOST_COMPLAINTS; each++)
        if (find_listener(each, thread)) return true;
    return false;
}

void complaints_add(um_status status, text *cause, const thread_list *launchers) {
    static uint64_t last;
    complaint made = {.status = status, .cause = *cause, .number = ++last};
    for (size_t i = 0; i < launchers->count && made.listener_count < MOST_LISTENERS; i++)
        if (!is_awaited(launchers->at[i])) made.listeners[made.listener_count++] = launchers->at[i];
    if (made.listener_count == 0 && launchers->count > 0) {
        text_release(cause);
        return;
    }
    complaint *oldest = complaints;
    for (complaint *each = complaints; each < complaints + MOST_COMPLAINTS; each++)
        if (each->number < oldest->number) oldest = each;
    text_release(&oldest->cause);
    *oldest = made;
    has_complaints = true;
}

um_status complaints_report(void) {
    complaint *due = NULL;
    for (complaint *each = complaints; each < complaints + MOST_COMPLAINTS; each++) {
        const bool is_due =
            each->status != UM_OK && (!each->is_heard || find_listener(each, complaints_thread()));
        if (is_due && (!due || each->number < due->number)) due = each;
    }
    if (!due) return UM_OK;
    const um_status status = fail(due->status, "%s", text_chars(&due->cause));
    uint64_t *listener = find_listener(due, complaints_thread());
    if (listener) *listener = due->listeners[--due->listener_count];
    due->is_heard = true;
    if (due->listener_count > 0) return status;
    text_release(&due->cause);
    *due = (complaint){0};
    bool has_more = false;
    for (size_t i = 0; i < MOST_COMPLAINTS; i++) has_more |= complaints[i].status != UM_OK;
    has_complaints = has_more;
    return status;
}

static const char *fault_words(um_fault fault) {
    switch (fault) {
    case UM_FAULT_OVERFLOW:
        return "overflows 64 bits";
    case UM_FAULT_DIVISION:
        return "divides by zero";
    case UM_FAULT_INDEX:
        return "has an index outside its array";
    case UM_FAULT_NO_UP:
        return "has a UM_UP for a struct that this um_new does not make";
    case UM_FAULT_NO_CONTEXT:
        return "has a UM_CONTEXT, which kernels lack";
    default:
        return "reads through NULL, or far outside an array";
    }
}

static um_status describe_making(const um_trouble *trouble, text *out) {
    switch (trouble->kind) {
    case UM_TROUBLE_COUNT_:
        text_add(out, "a count of %" PRId64 " is negative, or its size overflows", trouble->value);
        return UM_ERROR_LENGTH;
    case UM_TROUBLE_INIT_:
        text_add(out, "the UM_INIT of %s returned %" PRId64, trouble->subject, trouble->value);
        return UM_ERROR_INIT;
    case UM_TROUBLE_FAULT_:
        text_add(out, "an annotation of %s %s", trouble->subject,
                 fault_words((um_fault)trouble->value));
        return trouble->value == UM_FAULT_NO_CONTEXT ? UM_ERROR_ARGUMENT : UM_ERROR_LENGTH;
    case UM_TROUBLE_LENGTH_:
        text_add(out,
                 "an annotation of %s gives %" PRId64 ", which is negative, too large, or less "
                 "room than is live",
                 trouble->subject, trouble->value);
        return UM_ERROR_LENGTH;
    case UM_TROUBLE_TAIL_:
        text_add(out, "a trailing array needs room past the end of its struct; make each such "
                      "object with um_new");
        return UM_ERROR_LENGTH;
    case UM_TROUBLE_DEPTH_:
        text_add(out,
                 "UM_ALLOC nests more than %" PRId64
                 " deep at %s, which is past a kernel's limit; let some length be 0",
                 trouble->value, trouble->subject);
        return UM_ERROR_LENGTH;
    case UM_TROUBLE_INDEX_:
        text_add(out, "in a kernel, a designator of a struct with a trailing array takes only a "
                      "literal index below 4096; assign to the element after um_new");
        return UM_ERROR_UNSUPPORTED;
    default:
        text_add(out,
                 "a kernel makes only the types of its own um_generate; add the header of %s "
                 "to its HEADERS",
                 trouble->subject);
        return UM_ERROR_UNSUPPORTED;
    }
}

static um_status ask_for_room(size_t room, bool is_mirror, text *out) {
    text_add(out, ": the room of ");
    text_add_size(out, room);
    text_add(out, " for kernels in %s is used up; give more with um_reserve",
             is_mirror ? "the mirror" : "the default space");
    return UM_ERROR_MEMORY;
}

um_status trouble_describe(const um_trouble *trouble, const kernel_site *site, size_t room,
                           bool is_mirror, text *out) {
    const char *type = site->type ? site->type->name : "an object";
    site_describe(site, out);
    switch (trouble->kind) {
    case UM_TROUBLE_ROOM_:
        text_add(out, " could not allocate %" PRId64 " bytes of %s", trouble->value, type);
        return ask_for_room(room, is_mirror, out);
    case UM_TROUBLE_LOG_:
        text_add(out, " could not note one more deletion, so that block is still alive");
        return ask_for_room(room, is_mirror, out);
    case UM_TROUBLE_TWICE_:
        text_add(out, " deleted a block that was deleted already (0x%" PRIx64 ")", trouble->value);
        return UM_ERROR_DANGLING;
    case UM_TROUBLE_OPTIONS_:
        text_add(out, " gave um_delete an option, which it takes only on the host");
        return UM_ERROR_UNSUPPORTED;
    case UM_TROUBLE_SITES_:
        text_add(out, " is past um's limit of %d places in kernels that make or delete blocks",
                 1 << UM_SITE_BITS_);
        return UM_ERROR_UNSUPPORTED;
    default:
        text_add(out, " could not construct %s: ", type);
        return describe_making(trouble, out);
    }
}
