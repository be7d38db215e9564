#include "base/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"

/* How long an idle thread yields before it sleeps. Jobs come in bursts, and waking is slow. */
enum { IDLE_NS = 1000 * 1000, LOCK_TRIES = 100, WAKE_FAN_OUT = 3 };
enum { SLICES_PER_THREAD = 2, MIN_SLICE = 3072 };

typedef struct team_job {
    task_fn *task;
    void *job;
    size_t count;
    atomic_size_t next_task;
    atomic_size_t helpers; /* workers inside it; changed under the lock */
    size_t seats;          /* how many more may join */
    api_call outcome;
    struct team_job *next;
} team_job;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, left;
    team_job *jobs;
    atomic_size_t posts;
    size_t workers;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .left = PTHREAD_COND_INITIALIZER};

/* A child has no workers, and the lock may have been held by a thread that is not there. */
static void forget_workers(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.left, NULL);
    pool.jobs = NULL;
    pool.workers = 0;
}

__attribute__((constructor(101))) static void prepare_pool(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

/* All workers come for the lock at once, and hold it only briefly. */
static void lock_pool(void) {
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (pthread_mutex_trylock(&pool.lock) == 0) return;
        sched_yield();
    }
    pthread_mutex_lock(&pool.lock);
}

static void take_tasks(team_job *job) {
    api_call call;
    call_begin(&call, job->outcome.name, job->outcome.site);
    um_status status = UM_OK;
    while (status == UM_OK) {
        const size_t task = atomic_fetch_add(&job->next_task, 1);
        if (task >= job->count) {
            call_discard(&call);
            return;
        }
        status = job->task(job->job, task);
    }
    atomic_store(&job->next_task, job->count);
    if (call.status == UM_OK) call.status = status;
    lock_pool();
    call_forward(&call, &job->outcome);
    pthread_mutex_unlock(&pool.lock);
}

static team_job *find_open_job(void) {
    team_job *job = pool.jobs;
    while (job && (job->seats == 0 || atomic_load(&job->next_task) >= job->count)) job = job->next;
    return job;
}

/* Waking a thread is slow for the waker too, so each that wakes passes it on. */
static void wake_some(void) {
    for (int i = 0; i < WAKE_FAN_OUT; i++) pthread_cond_signal(&pool.posted);
}

/* Called and returns with the lock held. */
static void wait_for_post(void) {
    const size_t seen = atomic_load(&pool.posts);
    pthread_mutex_unlock(&pool.lock);
    const int64_t until = now_ns() + IDLE_NS;
    while (atomic_load(&pool.posts) == seen && now_ns() < until) sched_yield();
    lock_pool();
    if (atomic_load(&pool.posts) != seen) return;
    pthread_cond_wait(&pool.posted, &pool.lock);
    if (!find_open_job()) return;
    pthread_mutex_unlock(&pool.lock);
    wake_some();
    lock_pool();
}

_Noreturn static void *work(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), "um worker");
    lock_pool();
    for (;;) {
        team_job *job = find_open_job();
        if (!job) {
            wait_for_post();
            continue;
        }
        job->seats--;
        atomic_fetch_add(&job->helpers, 1);
        pthread_mutex_unlock(&pool.lock);
        take_tasks(job);
        lock_pool();
        if (atomic_fetch_sub(&job->helpers, 1) == 1) pthread_cond_broadcast(&pool.left);
    }
}

int threads_start(void *(*run)(void *)) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    /* Otherwise it would have this thread's CPUs, which may be just one. */
    pthread_attr_t placed;
    pthread_attr_init(&placed);
    pthread_attr_setaffinity_np(&placed, sizeof(cpu_set_t), &settings_get()->cpus);
    pthread_t thread;
    int error = pthread_create(&thread, &placed, run, NULL);
    if (error == EINVAL || error == EPERM) error = pthread_create(&thread, NULL, run, NULL);
    pthread_attr_destroy(&placed);
    if (error == 0) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void hire(size_t wanted) {
    while (pool.workers < wanted && threads_start(work) == 0) pool.workers++;
}

static void post(team_job *job) {
    const size_t seats = job->seats;
    lock_pool();
    hire(seats);
    job->next = pool.jobs;
    pool.jobs = job;
    atomic_fetch_add(&pool.posts, 1);
    pthread_mutex_unlock(&pool.lock);
    wake_some();
}

static void withdraw(team_job *job) {
    const int64_t until = now_ns() + IDLE_NS;
    while (atomic_load(&job->helpers) > 0 && now_ns() < until) sched_yield();
    lock_pool();
    team_job **link = &pool.jobs;
    while (*link != job) link = &(*link)->next;
    *link = job->next;
    while (atomic_load(&job->helpers) > 0) pthread_cond_wait(&pool.left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The caller does `first`, if there is one, before it joins in. */
static um_status run_team(team_job *shared, void (*first)(void *job)) {
    if (current_call)
        shared->outcome = (api_call){.name = current_call->name, .site = current_call->site};
    post(shared);
    if (first) first(shared->job);
    take_tasks(shared);
    withdraw(shared);
    if (shared->outcome.status == UM_OK) return UM_OK;
    return fail_with(shared->outcome.status, &(text){.chars = shared->outcome.cause});
}

um_status threads_run(task_fn *task, void *job, size_t count, size_t width) {
    width = least(width, count);
    if (width > 1) width = least(width, settings_get()->threads);
    if (width > 1)
        return run_team(&(team_job){.task = task, .job = job, .count = count, .seats = width - 1},
                        NULL);
    for (size_t i = 0; i < count; i++) TRY(task(job, i));
    return UM_OK;
}

um_status threads_run_beside(task_fn *task, void *job, void (*own)(void *job)) {
    return run_team(&(team_job){.task = task, .job = job, .count = 1, .seats = 1}, own);
}

slicing threads_slice(size_t count) {
    const size_t threads = settings_get()->threads;
    const size_t wanted = threads == 1 ? 1 : least(SLICES_PER_THREAD * threads, MAX_SLICES);
    const size_t slice = settings_get()->test == TEST_THREADS ? 4 : MIN_SLICE;
    return (slicing){count, count < 2 * slice ? 1 : least(wanted, count / slice)};
}
