#include "sweep.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "double/cuda_double.h"
#include "ledger.h"
#include "resources.h"
#include "support/process.h"
#include "support/require.h"

enum { MOST_REQUESTS = 5000, MOST_COMPLAINTS = 3 };

static const struct machine {
    unsigned bit;
    const char *backend, *platform;
} machines[] = {
    {ON_HOST, "host", "no_driver"},
    {ON_DISCRETE, "cuda", "discrete"},
    {ON_NO_CONCURRENT, "cuda", "no_concurrent"},
    {ON_OLD_DRIVER, "cuda", "old_driver"},
    {ON_TWO_PEERS, "cuda", "two_peers"},
};

/* A resource, or else CUDA's calls. */
static const struct source {
    const char *name;
    resource kind;
    cudaError_t error;
    const char *call;
} sources[] = {
    {"allocation", .kind = RESOURCE_MEMORY},
    {"thread start", .kind = RESOURCE_THREAD},
    {"CUDA call", .error = cudaErrorUnknown},
    {"cudaMalloc", .error = cudaErrorMemoryAllocation, .call = "cudaMalloc"},
    {"cudaHostAlloc", .error = cudaErrorMemoryAllocation, .call = "cudaHostAlloc"},
    {"cudaMallocManaged", .error = cudaErrorMemoryAllocation, .call = "cudaMallocManaged"},
};

static struct {
    scenario subject;
    const struct machine *machine;
    const struct source *source; /* NULL for a run without failures */
    size_t skip;
    bool is_lasting, is_pending;
} trial;

/* What a child found, in memory that it shares with its parent. */
static struct finding {
    const char *failed; /* the first function that was made to fail */
    bool is_final;      /* the back end could not be opened, so there was no second attempt */
    size_t leaked_bytes;
    long mappings;
    size_t cuda_blocks, events;
} * found;

static unsigned reports;

static void count_report(um_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
    reports++;
}

static um_status attempt_under_failures(void) {
    const struct source *source = trial.source;
    if (source && source->error)
        cuda_double_fail(
            (cuda_double_failure){source->call, trial.skip, trial.is_lasting, source->error});
    else if (source)
        resource_fail(source->kind, trial.skip, trial.is_lasting);
    reports = 0;
    const um_status status = trial.subject.attempt();
    cuda_double_fail((cuda_double_failure){0});
    found->failed = resource_stop_failing();
    if (!found->failed) found->failed = cuda_double_failed_call();
    return status;
}

static void require_clear_error(um_status status) {
    const char *message = um_last_error();
    REQUIRE(found->failed != NULL);
    REQUIRE(um_last_status() == status && strncmp(message, "um: ", 4) == 0);
    if (trial.source->error == cudaErrorUnknown)
        REQUIRE(status == UM_ERROR_DEVICE && strstr(message, "cudaError"));
    else if (trial.source->kind == RESOURCE_THREAD)
        REQUIRE(status == UM_ERROR_MEMORY && strstr(message, "thread"));
    else
        REQUIRE(status == UM_ERROR_MEMORY && strstr(message, "memory"));
}

static void take_stock(void) {
    data_delete();
    REQUIRE(um_report_leaks(NULL) == 0);
    um_trim();
    /* A short message, to displace a long one that is still held. */
    REQUIRE(um_sync(.timeout_ms = -1) == UM_ERROR_ARGUMENT);
    const cuda_double_totals totals = cuda_double_total();
    found->leaked_bytes = ledger_leaked_bytes();
    found->mappings = resource_mappings();
    found->cuda_blocks = totals.allocations;
    found->events = totals.events;
}

static void run_trial(void) {
    const scenario *subject = &trial.subject;
    setenv("UM_BACKEND", trial.machine->backend, 1);
    setenv("CUDA_DOUBLE", trial.machine->platform, 1);
    ledger_open();
    cuda_double_outrun_queries();
    um_on_error(count_report, NULL);
    if (subject->prepare) subject->prepare();
    const uint64_t digest = trial.is_pending ? 0 : data_digest();
    const size_t live = subject->prepare && !trial.is_pending ? um_report_leaks(NULL) : 0;

    const um_status status = attempt_under_failures();
    REQUIRE(reports == (status != UM_OK));
    REQUIRE(trial.machine->bit == ON_HOST || cudaGetLastError() == cudaSuccess);
    if (status != subject->outcome) {
        require_clear_error(status);
        REQUIRE(trial.is_pending || um_report_leaks(NULL) == live);
        found->is_final = strcmp(um_backend(), "none") == 0;
        if (found->is_final) return;
        REQUIRE(trial.is_pending || (um_sync() == UM_OK && data_digest() == digest));
        REQUIRE(subject->attempt() == subject->outcome);
    }
    REQUIRE(um_sync() == UM_OK);
    if (subject->verify) subject->verify();
    take_stock();
}

/* An event that CUDA will not destroy is not um's leak. */
static bool has_leaked(const struct finding *usual) {
    const bool keeps_events = trial.source->error == cudaErrorUnknown;
    return !found->is_final && (found->leaked_bytes > 0 || found->mappings > usual->mappings ||
                                found->cuda_blocks > usual->cuda_blocks ||
                                (found->events > usual->events && !keeps_events));
}

/* Returns how many requests there were to fail. */
static size_t sweep_source(const struct finding *usual) {
    int complaints = 0;
    for (trial.skip = 0; complaints < MOST_COMPLAINTS; trial.skip++) {
        cr_assert_lt(trial.skip, MOST_REQUESTS);
        *found = (struct finding){0};
        const child_result result = run_child(run_trial);
        if (result.has_passed && !found->failed) break;
        if (result.has_passed && !*result.output && !has_leaked(usual)) continue;
        complaints++;
        cr_expect_fail("%s, %s: %s %zu (%s) fails %s: %s%zu bytes leaked, %+ld mappings, %+ld CUDA "
                       "blocks, %+ld events",
                       trial.machine->backend, trial.machine->platform, trial.source->name,
                       trial.skip + 1, found->failed ? found->failed : "?",
                       trial.is_lasting ? "from then on" : "once", result.output,
                       found->leaked_bytes, found->mappings - usual->mappings,
                       (long)found->cuda_blocks - (long)usual->cuda_blocks,
                       (long)found->events - (long)usual->events);
    }
    return trial.skip;
}

static size_t sweep_machine(void) {
    trial.source = NULL;
    const child_result result = run_child(run_trial);
    cr_assert(result.has_passed, "%s, %s, with no failure: %s", trial.machine->backend,
              trial.machine->platform, result.output);
    cr_assert_eq(found->leaked_bytes, 0);
    const struct finding usual = *found;
    size_t requests = 0;
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        trial.source = &sources[i];
        if (trial.source->error && trial.machine->bit == ON_HOST) continue;
        trial.is_lasting = false;
        const size_t count = sweep_source(&usual);
        trial.is_lasting = true;
        if (count > 0) sweep_source(&usual);
        requests += count;
    }
    return requests;
}

void sweep(unsigned chosen, scenario subject) {
    found = mmap(NULL, sizeof *found, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(found, MAP_FAILED);
    trial.subject = subject;
    size_t requests = 0;
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
        trial.machine = &machines[i];
        if (chosen & machines[i].bit) requests += sweep_machine();
    }
    cr_assert_gt(requests, 0, "the attempt asks for nothing that could fail");
}

void sweep_pending(unsigned chosen, scenario subject) {
    trial.is_pending = true;
    sweep(chosen, subject);
    trial.is_pending = false;
}
