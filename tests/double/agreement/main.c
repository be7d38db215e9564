/* Runs the agreement tests, or says why it cannot. */
#include <criterion/criterion.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { SKIPPED = 77 };

int main(int argc, char **argv) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess) {
        printf("Skipped, since there is no GPU: %s\n", cudaGetErrorString(error));
        return SKIPPED;
    }
    struct criterion_test_set *tests = criterion_initialize();
    const bool has_passed =
        !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
