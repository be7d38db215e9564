/* Deep-copies the jagged array with OpenACC, and prints the seconds of each round. um-bench runs it
 * with the numbers of rows and of rounds. */
#include <openacc.h>
#include <stdlib.h>

#include "graphs/jagged.h"
#include "harness/harness.h"
#include "harness/series.h"

static void copy_in(Jagged *jagged) {
    acc_copyin(jagged->rows, jagged->n_rows * sizeof(Row));
    for (Row *row = jagged->rows; row < jagged->rows + jagged->n_rows; row++) {
        acc_copyin(row->values, (size_t)row->n * sizeof(float));
        acc_attach((void **)&row->values);
    }
}

static void release(Jagged *jagged) {
    acc_delete_finalize(jagged->rows, jagged->n_rows * sizeof(Row));
    for (Row *row = jagged->rows; row < jagged->rows + jagged->n_rows; row++)
        acc_delete(row->values, (size_t)row->n * sizeof(float));
}

/* OpenACC falls back to the host in silence; there, every sum comes out as 0. The library form of
 * acc_on_device is code for sm_30, which CUDA 13 has dropped. */
static void verify_on_gpu(const Jagged *jagged) {
    const size_t n = jagged->n_rows;
    const Row *rows = acc_deviceptr(jagged->rows);
    float *sums = BENCH_ARRAY(float, n);
    REQUIRE(rows && rows != jagged->rows);
#pragma acc parallel loop deviceptr(rows) copyout(sums [0:n])
    for (size_t i = 0; i < n; i++) {
        float sum = 0;
#pragma acc loop seq
        for (int k = 0; k < rows[i].n; k++) sum += rows[i].values[k] * (float)(k + 1);
        sums[i] = __builtin_acc_on_device(acc_device_nvidia) ? sum : 0;
    }
    REQUIRE(jagged_has_sums(jagged, sums));
    free(sums);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    Jagged *jagged = jagged_make(strtoul(argv[1], NULL, 10));
    const size_t rounds = strtoul(argv[2], NULL, 10);
    REQUIRE(acc_get_num_devices(acc_device_nvidia) > 0);
    acc_init(acc_device_nvidia);
    for (size_t round = 0; round < rounds; round++) {
        jagged_fill(jagged, round);
        const double started = clock_seconds();
        copy_in(jagged);
        printf("%.9f\n", clock_seconds() - started);
        verify_on_gpu(jagged);
        release(jagged);
    }
    jagged_free(jagged);
    return 0;
}
