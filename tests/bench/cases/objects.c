/* um_new and um_delete, against glibc. */
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/objects.h"
#include "harness/process.h"

enum { MAX_THREADS = 8 };

static const char *const names[] = {"um_new and um_delete", "malloc and free"};

static size_t cycles(void) {
    return bench_size(30, 2);
}

/* glibc would otherwise give the heap back to Linux at the end of a cycle. */
static void keep_heap_warm(void) {
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

void case_new(void) {
    const size_t n = objects_live(), pairs = n * cycles();
    series batched[2], replaced[2];
    for (allocator source = WITH_UM; source <= WITH_MALLOC; source++)
        batched[source] = replaced[source] = (series){.name = names[source], .operations = pairs};
    Object **slots = BENCH_ARRAY(Object *, n);
    keep_heap_warm();
    for (size_t round = bench_rounds(12); round > 0; round--)
        for (allocator source = WITH_UM; source <= WITH_MALLOC; source++)
            TIMED(&batched[source], objects_cycle(source, slots, n, cycles()));
    for (size_t round = bench_rounds(12); round > 0; round--) {
        for (allocator source = WITH_UM; source <= WITH_MALLOC; source++) {
            objects_fill(source, slots, n);
            TIMED(&replaced[source], objects_replace(source, slots, n, pairs));
            objects_empty(source, slots, n);
        }
    }
    report_ratio(TABLE_CPU, "64 bytes: allocate 10,000, then free them", &batched[WITH_UM],
                 &batched[WITH_MALLOC], 6);
    report_ratio(TABLE_CPU, "64 bytes: replace one of 10,000 at random", &replaced[WITH_UM],
                 &replaced[WITH_MALLOC], 6);
    free(slots);
}

typedef struct team {
    allocator source;
    size_t rounds;
    pthread_barrier_t gate;
} team;

static void *work(void *argument) {
    team *all = argument;
    Object **slots = BENCH_ARRAY(Object *, objects_live());
    for (size_t round = 0; round < all->rounds; round++) {
        pthread_barrier_wait(&all->gate);
        objects_cycle(all->source, slots, objects_live(), cycles());
        pthread_barrier_wait(&all->gate);
    }
    free(slots);
    return NULL;
}

/* Wall time for one pair, out of those of all the threads. */
static series time_team(const char *name, allocator source, size_t threads) {
    series timed = {.name = name, .operations = threads * objects_live() * cycles()};
    team all = {.source = source, .rounds = bench_rounds(10)};
    pthread_t workers[MAX_THREADS];
    REQUIRE(pthread_barrier_init(&all.gate, NULL, (unsigned)threads + 1) == 0);
    for (size_t i = 0; i < threads; i++)
        REQUIRE(pthread_create(&workers[i], NULL, work, &all) == 0);
    for (size_t round = 0; round < all.rounds; round++)
        TIMED(&timed, pthread_barrier_wait(&all.gate), pthread_barrier_wait(&all.gate));
    for (size_t i = 0; i < threads; i++) REQUIRE(pthread_join(workers[i], NULL) == 0);
    pthread_barrier_destroy(&all.gate);
    return timed;
}

void case_threads(void) {
    const size_t threads = process_cpus() < MAX_THREADS ? process_cpus() : MAX_THREADS;
    char name[64];
    snprintf(name, sizeof name, "%s, %zu threads", names[WITH_UM], threads);
    keep_heap_warm();
    const series alone = time_team("the same on one thread", WITH_UM, 1);
    const series together = time_team(name, WITH_UM, threads);
    const series glibc = time_team("malloc and free, as many threads", WITH_MALLOC, threads);
    report_ratio(TABLE_CPU, "64 bytes: threads, against one", &together, &alone,
                 2 / (double)(threads + 1));
    report_ratio(TABLE_CPU, "64 bytes: threads, against malloc", &together, &glibc, 6);
}
