/* Linked into each shared library of the build that counts branches. The tests fork some ten
 * thousand times, and to merge its counts into hundreds of files takes a child longer than its
 * test. So a child adds them to a sum in shared memory, and the first process writes that. */
#define _DEFAULT_SOURCE
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)
extern uint64_t counters_start[], counters_end[]; /* from counters.ld */
void __real___gcov_exit(void);
void __wrap___gcov_exit(void);
#pragma GCC visibility pop

static _Atomic uint64_t *sums;
static size_t count;
static pid_t first_process;

__attribute__((constructor)) static void share_sums(void) {
    count = ((uintptr_t)counters_end - (uintptr_t)counters_start) / sizeof *sums;
    first_process = getpid();
    if (count == 0) return;
    sums = mmap(NULL, count * sizeof *sums, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (sums == MAP_FAILED) abort();
}

/* The last destructor of each source calls it. */
void __wrap___gcov_exit(void) {
    static bool is_done;
    if (is_done) return;
    is_done = true;
    const bool is_first = getpid() == first_process;
    for (size_t i = 0; i < count; i++) {
        if (is_first)
            counters_start[i] += sums[i];
        else if (counters_start[i])
            sums[i] += counters_start[i];
    }
    if (is_first) __real___gcov_exit();
}
