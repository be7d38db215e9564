#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef void error_handler(um_status, const char *, void *);

/* A thread's last message stays in place where it fits, so that it needs no memory. */
enum { SHORT_MESSAGE = 160 };

_Thread_local api_call *current_call;
static _Thread_local um_status last_status;
static _Thread_local char short_message[SHORT_MESSAGE];

/* Holds a longer message. Its destructor is free. */
static pthread_key_t long_message;
static bool has_long_message;

static pthread_mutex_t handler_lock = PTHREAD_MUTEX_INITIALIZER;
static error_handler *handler;
static void *handler_user;

static void lock_handler(void) {
    pthread_mutex_lock(&handler_lock);
}

static void unlock_handler(void) {
    pthread_mutex_unlock(&handler_lock);
}

__attribute__((constructor(101))) static void prepare_errors(void) {
    has_long_message = pthread_key_create(&long_message, free) == 0;
    pthread_atfork(lock_handler, unlock_handler, unlock_handler);
}

#define STATUS_NAME(name, words) "UM_ERROR_" #name,
#define STATUS_TEXT(name, words) words,
static const char *const status_names[] = {"UM_OK", UM_ERRORS(STATUS_NAME)};
static const char *const status_texts[] = {"success", UM_ERRORS(STATUS_TEXT)};

static const char *look_up(const char *const *table, um_status status) {
    const size_t count = sizeof status_names / sizeof *status_names;
    return (size_t)status < count ? table[status] : "not a um_status";
}

const char *um_status_name(um_status status) {
    return look_up(status_names, status);
}

const char *um_status_text(um_status status) {
    return look_up(status_texts, status);
}

um_status um_last_status(void) {
    return last_status;
}

const char *um_last_error(void) {
    const char *message = has_long_message ? pthread_getspecific(long_message) : NULL;
    return message ? message : short_message;
}

void um_on_error(error_handler *new_handler, void *user) {
    lock_handler();
    handler = new_handler;
    handler_user = user;
    unlock_handler();
}

const char *site_file(um_site site) {
    const char *slash = strrchr(site.file, '/');
    return slash ? slash + 1 : site.file;
}

static const char *cause_of(const api_call *call) {
    return call->cause ? call->cause : um_status_text(call->status);
}

/* Returns the message's full length, as snprintf does. */
static size_t write_message(char *out, size_t size, const api_call *call) {
    const char *cause = cause_of(call);
    if (!call->site.file)
        return (size_t)snprintf(out, size, "um: %s %s: %s", call->name, call->outcome, cause);
    return (size_t)snprintf(out, size, "um: %s:%d: %s %s: %s", site_file(call->site),
                            call->site.line, call->name, call->outcome, cause);
}

static void remember(const api_call *call) {
    last_status = call->status;
    const size_t size = write_message(short_message, SHORT_MESSAGE, call) + 1;
    if (!has_long_message) return;
    char *message = size > SHORT_MESSAGE ? malloc(size) : NULL;
    if (message) write_message(message, size, call);
    free(pthread_getspecific(long_message));
    if (pthread_setspecific(long_message, message) != 0) free(message);
}

void call_report(api_call *call) {
    static _Thread_local bool is_handling;
    remember(call);
    lock_handler();
    error_handler *const chosen = handler;
    void *const user = handler_user;
    unlock_handler();

    /* A failure inside the handler is printed, since handing it back might never end. */
    if (!chosen || is_handling) {
        text_say("%s", um_last_error());
    } else {
        /* The handler's own calls may replace the last error, so it gets a copy. */
        char *copy = strdup(um_last_error());
        char fallback[SHORT_MESSAGE];
        memcpy(fallback, short_message, sizeof fallback);
        is_handling = true;
        chosen(call->status, copy ? copy : fallback, user);
        is_handling = false;
        free(copy);
        remember(call);
    }
    free(call->cause);
    call->cause = NULL;
}

void call_discard(api_call *call) {
    current_call = call->outer;
    free(call->cause);
    call->cause = NULL;
}

void call_forward(api_call *call, api_call *to) {
    if (call->status != UM_OK && to->status == UM_OK) {
        to->status = call->status;
        to->cause = call->cause;
        call->cause = NULL;
    }
    call_discard(call);
}

um_status fail_with(um_status status, text *cause) {
    api_call *call = current_call;
    if (call && call->status == UM_OK) {
        call->status = status;
        call->cause = cause->chars;
        cause->chars = NULL;
    }
    text_release(cause);
    return status;
}

um_status fail(um_status status, const char *format, ...) {
    text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&cause, format, arguments);
    va_end(arguments);
    return fail_with(status, &cause);
}

um_status fail_no_memory(void) {
    return fail(UM_ERROR_MEMORY, "out of host memory for um's own records");
}

const char *fail_cause(void) {
    return cause_of(current_call);
}

void fail_retract(void) {
    api_call *call = current_call;
    if (!call) return;
    free(call->cause);
    call->cause = NULL;
    call->status = UM_OK;
}
