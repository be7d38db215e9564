#include "harness/cores.h"

#include <sched.h>
#include <time.h>

#include "harness/harness.h"
#include "harness/process.h"

/* GCC's threads spin 300,000 times, and LLVM's for 200 ms. */
#ifdef __clang__
enum { SPIN_MS = 210 };
#else
enum { SPIN_MS = 25 };
#endif

static size_t held, of_machine;

void cores_hold(size_t count, size_t rank) {
    cpu_set_t allowed, kept;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    of_machine = (size_t)CPU_COUNT(&allowed);
    REQUIRE(count > 0 && count <= of_machine);
    const size_t first = rank * count % of_machine;
    CPU_ZERO(&kept);
    for (size_t cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && (seen++ + of_machine - first) % of_machine < count)
            CPU_SET(cpu, &kept);
    REQUIRE(sched_setaffinity(0, sizeof kept, &kept) == 0 && process_cpus() == count);
    held = count;
}

size_t cores_held(void) {
    return held;
}

size_t cores_of_machine(void) {
    return held ? of_machine : process_cpus();
}

double cores_target(double one, double four, double sixteen) {
    return held < 4 ? one : held < 16 ? four : sixteen;
}

bool cores_can_share(void) {
#ifdef _OPENMP
    return true;
#else
    return false;
#endif
}

void cores_share(void (*task)(void *job, size_t index), void *job, size_t count) {
#ifdef _OPENMP
#pragma omp parallel for schedule(monotonic : dynamic) num_threads(held ? held : process_cpus())
#endif
    for (size_t i = 0; i < count; i++) task(job, i);
}

void cores_settle(void) {
    if (held != 1 && !bench_is_tiny())
        nanosleep(&(struct timespec){.tv_nsec = SPIN_MS * 1000000L}, NULL);
}
