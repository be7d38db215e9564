/* Runs named cases from the command line, and stops at the first wrong result of each. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <um/um.h>

typedef struct bench_case {
    const char *name;
    void (*run)(void);
    const char *about;
} bench_case;

typedef struct bench_suite {
    const bench_case *on_cores; /* each runs three times: held to 1, to 4 and to all cores */
    const bench_case *others;
    size_t on_cores_count, others_count;
    bool is_parallel; /* a program of several processes, which runs once, and cannot fork */
    size_t rank;      /* among those */
} bench_suite;

/* A whole main(). Of several runs each gets a process, so none sees another's heap or caches. A
 * single run is in this one, where a profiler or mpirun expects it. */
int bench_main(int argc, char **argv, const bench_suite *suite);

bool bench_is_tiny(void);

/* full, or tiny under --tiny. */
size_t bench_size(size_t full, size_t tiny);

/* How often to measure: full, or twice under --tiny. */
size_t bench_rounds(size_t full);

bool bench_has_gpu(void);

/* Ends the case as failed. */
_Noreturn void bench_fail(const char *file, int line, const char *condition);

#define REQUIRE(condition) ((condition) ? (void)0 : bench_fail(__FILE__, __LINE__, #condition))
#define REQUIRE_OK(call) ((call) == UM_OK ? (void)0 : bench_fail(__FILE__, __LINE__, #call))

/* count zeroed objects from calloc. */
#define BENCH_ARRAY(T, count) ((__typeof__(T) *)bench_allocate(count, sizeof(T)))
void *bench_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
