/* The public call that a thread is in, and how it fails. */
#ifndef UM_BASE_ERROR_H
#define UM_BASE_ERROR_H

#include <um/um.h>

#include "base/text.h"

/* Lives on the stack of each entry point. Calls nest, since hooks and handlers may call um. */
typedef struct api_call {
    um_site site;        /* its file is NULL for a call that is no macro */
    const char *name;    /* "um_push", or a kernel's name */
    const char *outcome; /* "failed", or "not launched" */
    um_status status;
    char *cause; /* NULL if memory ran out even for that */
    struct api_call *outer;
} api_call;

extern _Thread_local api_call *current_call;

static inline void call_begin(api_call *call, const char *name, um_site site) {
    *call = (api_call){.site = site, .name = name, .outcome = "failed", .outer = current_call};
    current_call = call;
}

/* Makes the call's failure the thread's last error, and prints it or hands it to the handler. */
void call_report(api_call *call);

/* Ends the call, with no lock held, and returns its status. */
static inline um_status call_end(api_call *call) {
    current_call = call->outer;
    if (call->status != UM_OK) call_report(call);
    return call->status;
}

/* Ends the call and drops its failure: for work whose failure is handled or does not matter. */
void call_discard(api_call *call);

/* Ends a call on any thread and makes its failure that of `to`. The caller keeps `to` to itself. */
void call_forward(api_call *call, api_call *to);

/* Records why the current call fails, and returns status. The first cause wins, and outside a call
 * it is dropped. The text gives the cause and then the cure; the place and the call's name are put
 * before it. */
__attribute__((format(printf, 2, 3), cold)) um_status fail(um_status status, const char *format,
                                                           ...);

/* The same, for a cause that was built piece by piece; releases it. */
um_status fail_with(um_status status, text *cause);

/* For um's own bookkeeping on the host heap. */
um_status fail_no_memory(void);

/* Why the current call has failed. */
const char *fail_cause(void);

/* Takes back the current call's failure, when a second attempt is about to be made. */
void fail_retract(void);

/* A site's file without its folders, as messages give it. */
const char *site_file(um_site site);

#define TRY(expression)                                                                            \
    do {                                                                                           \
        const um_status tried = (expression);                                                      \
        if (tried != UM_OK) return tried;                                                          \
    } while (0)

#endif
