/* OpenMP binds the first thread to one CPU before main. um's threads still get all of them. */
#include <sched.h>

#include "bound.um.h"

/* Not from <omp.h>, which belongs to the compiler, and which the linter may lack. */
int omp_get_num_places(void);

enum { COUNT = 64, SKIPPED = 77 };

static int own_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}

UM_KERNEL void count_cpus(size_t i, int *counts) {
    counts[i] = own_cpus();
}

int main(void) {
    if (omp_get_num_places() < 2 || own_cpus() > 1) {
        puts("Skipped: OpenMP has not bound this thread to one of several CPUs");
        return SKIPPED;
    }
    int *counts = um_new_array(int, COUNT);
    if (!counts || um_launch(count_cpus, COUNT, counts) || um_sync()) return 1;
    for (int i = 0; i < COUNT; i++)
        if (counts[i] != omp_get_num_places()) return 1;
    return own_cpus() != 1 || um_delete(counts);
}
