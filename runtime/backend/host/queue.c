#include "backend/host/queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/threads.h"

enum { NS_PER_SECOND = 1000 * 1000 * 1000, DOZE_NS = 1000 * 1000 };

bool queue_is_orphaned;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t added, finished;
    work *first, *last;
    _Atomic uint64_t end, position; /* changed under the lock */
    bool has_thread;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .added = PTHREAD_COND_INITIALIZER,
           .finished = PTHREAD_COND_INITIALIZER};

static void lock_queue(void) {
    pthread_mutex_lock(&queue.lock);
}

static void unlock_queue(void) {
    pthread_mutex_unlock(&queue.lock);
}

static void forget_thread(void) {
    pthread_cond_init(&queue.added, NULL);
    pthread_cond_init(&queue.finished, NULL);
    queue.has_thread = false;
    queue_is_orphaned = queue_has_work();
    unlock_queue();
}

void queue_open(void) {
    pthread_atfork(lock_queue, unlock_queue, forget_thread);
}

_Noreturn static void *serve(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), "um device");
    lock_queue();
    for (;;) {
        while (!queue.first) pthread_cond_wait(&queue.added, &queue.lock);
        work *next = queue.first;
        unlock_queue();
        next->run(next);
        lock_queue();
        queue.first = next->next;
        if (next->finished) __atomic_store_n(next->finished, next->ticket, __ATOMIC_RELEASE);
        atomic_fetch_add(&queue.position, 1);
        free(next);
        pthread_cond_broadcast(&queue.finished);
    }
}

platform_error queue_add(work *work) {
    lock_queue();
    const platform_error error = queue.has_thread ? PLATFORM_OK : threads_start(serve);
    if (error) {
        free(work);
    } else {
        queue.has_thread = true;
        work->next = NULL;
        *(queue.first ? &queue.last->next : &queue.first) = work;
        queue.last = work;
        atomic_fetch_add(&queue.end, 1);
    }
    unlock_queue();
    pthread_cond_signal(&queue.added);
    return error;
}

uint64_t queue_end(void) {
    return atomic_load(&queue.end);
}

bool queue_has_reached(uint64_t position) {
    return atomic_load(&queue.position) >= position;
}

bool queue_has_work(void) {
    return !queue_has_reached(queue_end());
}

void queue_doze(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += DOZE_NS;
    until.tv_sec += until.tv_nsec / NS_PER_SECOND;
    until.tv_nsec %= NS_PER_SECOND;
    lock_queue();
    if (queue.first) pthread_cond_timedwait(&queue.finished, &queue.lock, &until);
    unlock_queue();
}
