/* The agreement tests' kernel on the double. */
#include <sched.h>
#include <time.h>

#include "cuda_double.h"
#include "store.h"

__attribute__((no_sanitize("undefined"))) static void store(const void *arguments) {
    const store_job *job = arguments;
    const time_t end = time(NULL) + MOST_WAIT_SECONDS;
    while (job->gate && !__atomic_load_n(job->gate, __ATOMIC_ACQUIRE) && time(NULL) <= end)
        sched_yield();
    *job->to = job->value;
}

cudaError_t launch_store(cudaStream_t stream, unsigned threads, store_job job) {
    const cuda_double_shape shape = {{1, 1, 1}, {threads, 1, 1}, .stream = stream};
    return cuda_double_launch(shape, store, &job, sizeof job);
}
