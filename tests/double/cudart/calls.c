/* What every call goes through: the lock, the counts, planned failures, fork, exit and errors. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state.h"

pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
cuda_double_totals totals;
bool is_lost;
_Thread_local cudaError_t call_refusal;
_Thread_local bool is_device_thread;

static _Thread_local cudaError_t last_error;
static bool is_started;
static cudaError_t loss;
static cuda_double_failure failure;
static const char *failed_call;

static struct tally {
    const char *call;
    size_t count;
} tallies[128];

void misuse(const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "CUDA double: %s\n", message);
    abort();
}

void *must_resize(void *old, size_t size) {
    void *memory = realloc(old, size);
    if (!memory) misuse("the double itself is out of memory");
    return memory;
}

void *must_allocate(size_t size) {
    return memset(must_resize(NULL, size), 0, size);
}

static void lock(void) {
    pthread_mutex_lock(&state_lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&state_lock);
}

static void lose_all(cudaError_t cause) {
    is_lost = true;
    loss = cause;
    memory_protect();
}

static void enter_child(void) {
    if (is_started) lose_all(cudaErrorInitializationError);
    unlock();
}

static void unload(void) {
    lock();
    lose_all(cudaErrorCudartUnloading);
    unlock();
}

/* Registered before its users' handlers, so that a fork takes this lock after theirs. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock, unlock, enter_child);
}

static void count_call(const char *name) {
    struct tally *entry = tallies;
    while (entry->call && entry->call != name) entry++;
    entry->call = name;
    entry->count++;
}

static cudaError_t planned_failure(const char *name) {
    if (failure.error == cudaSuccess || (failure.call && strcmp(failure.call, name) != 0))
        return cudaSuccess;
    if (failure.skip > 0) {
        failure.skip--;
        return cudaSuccess;
    }
    const cudaError_t error = failure.error;
    if (!failed_call) failed_call = name;
    if (!failure.is_lasting) failure.error = cudaSuccess;
    return error;
}

static cudaError_t admit(const char *name, call_need need) {
    CHECK(loss);
    CHECK(planned_failure(name));
    if (need == NEEDS_NOTHING) return cudaSuccess;
    CHECK(this_platform()->complaint);
    /* As with cudart, exit handlers that were registered before the first call find CUDA gone. */
    if (!is_started && atexit(unload) != 0) misuse("atexit failed");
    is_started = true;
    if (need == NEEDS_DRIVER) return cudaSuccess;
    bound_context = &contexts[current_device];
    context_start(bound_context);
    CHECK(bound_context->fault);
    return need == NEEDS_NO_CAPTURE ? capture_refuse_unsafe() : cudaSuccess;
}

bool call_begin(const char *name, call_need need) {
    if (is_device_thread) misuse("%s was called in a kernel or a host function", name);
    lock();
    count_call(name);
    call_refusal = admit(name, need);
    return call_refusal == cudaSuccess;
}

cudaError_t call_end(cudaError_t result, bool sets_last_error) {
    const bool is_error = result != cudaSuccess && result != cudaErrorNotReady;
    totals.errors += is_error;
    unlock();
    if (sets_last_error && is_error) last_error = result;
    return result;
}

cudaError_t cudaPeekAtLastError(void) {
    lock();
    const cudaError_t complaint = this_platform()->complaint;
    unlock();
    return complaint != cudaSuccess ? complaint : last_error;
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

void cuda_double_fail(cuda_double_failure planned) {
    lock();
    failure = planned;
    if (planned.error != cudaSuccess) failed_call = NULL;
    unlock();
}

const char *cuda_double_failed_call(void) {
    lock();
    const char *call = failed_call;
    unlock();
    return call;
}

size_t cuda_double_calls(const char *call) {
    size_t count = 0;
    lock();
    for (const struct tally *entry = tallies; entry->call; entry++)
        if (!call || strcmp(call, entry->call) == 0) count += entry->count;
    unlock();
    return count;
}

cuda_double_totals cuda_double_total(void) {
    lock();
    const cuda_double_totals now = totals;
    unlock();
    return now;
}
