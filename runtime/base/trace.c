#include "base/trace.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

_Thread_local trace *current_trace;

void trace_open(trace *line, const traffic *watched) {
    *line = (trace){.is_open = true,
                    .phase = PHASE_WALKING,
                    .phase_start = now_ns(),
                    .watched = watched,
                    .to_device = watched ? atomic_load(&watched->to_device) : 0,
                    .to_host = watched ? atomic_load(&watched->to_host) : 0,
                    .outer = current_trace};
    current_trace = line;
}

trace_phase trace_switch(trace_phase next) {
    trace *line = current_trace;
    const trace_phase left = line->phase;
    const int64_t now = now_ns();
    line->spent[left] += now - line->phase_start;
    line->phase_start = now;
    line->phase = next;
    return left;
}

void trace_amount(size_t bytes, const char *what) {
    if (!current_trace) return;
    text *out = &current_trace->amounts;
    if (out->length > 0) text_add(out, ", ");
    text_add_size(out, bytes);
    text_add(out, " %s", what);
}

void trace_note(const char *format, ...) {
    if (!current_trace) return;
    text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&note, format, arguments);
    va_end(arguments);
    if (!strstr(text_chars(&current_trace->notes), text_chars(&note)))
        text_add(&current_trace->notes, "; %s", text_chars(&note));
    text_release(&note);
}

static void add_traffic(const trace *line) {
    const size_t to_device = atomic_load(&line->watched->to_device) - line->to_device;
    const size_t to_host = atomic_load(&line->watched->to_host) - line->to_host;
    if (to_device > 0) trace_amount(to_device, "to the device");
    if (to_host > 0) trace_amount(to_host, "to the host");
    if (to_device + to_host == 0) trace_amount(0, "moved");
}

static void add_times(const trace *line, text *out) {
    static const char *const names[PHASE_COUNT] = {"waiting", "walking", "allocating", "copying",
                                                   "queueing"};
    enum { LEAST_SHOWN_NS = 500 };
    int64_t total = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++) total += line->spent[phase];
    text_add(out, "%.3f ms", (double)total / 1e6);
    int shown = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        if (line->spent[phase] >= LEAST_SHOWN_NS)
            text_add(out, "%s%s %.3f", shown++ ? ", " : " (", names[phase],
                     (double)line->spent[phase] / 1e6);
    if (shown) text_add(out, ")");
}

void trace_close(trace *line) {
    const int saved_errno = errno;
    const api_call *call = current_call;
    trace_switch(PHASE_WALKING);
    if (line->watched) add_traffic(line);
    if (call->status != UM_OK) trace_note("%s", call->outcome);
    current_trace = line->outer;

    text out = {0};
    if (call->site.file) text_add(&out, "%s:%d: ", site_file(call->site), call->site.line);
    text_add(&out, "%s: %s%s", call->name, text_chars(&line->amounts),
             line->amounts.length > 0 ? " in " : "");
    add_times(line, &out);
    text_say("um: %s%s", text_chars(&out), text_chars(&line->notes));
    text_release(&out);
    text_release(&line->amounts);
    text_release(&line->notes);
    errno = saved_errno;
}
