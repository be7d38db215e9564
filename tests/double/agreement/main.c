/* Runs tests that need a GPU, or says why it cannot. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/runner.h"

enum { SKIPPED = 77 };

static _Noreturn void look_for_gpu(void) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess) _exit(EXIT_SUCCESS);
    dprintf(STDOUT_FILENO, "Skipped, since there is no GPU: %s\n", cudaGetErrorString(error));
    _exit(SKIPPED);
}

int main(int argc, char **argv) {
    /* In a child, since the forks of a process that has called CUDA cannot. */
    const pid_t child = fork();
    if (child == 0) look_for_gpu();
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status)) return EXIT_FAILURE;
    return status == 0 ? run_tests(argc, argv) : WEXITSTATUS(status);
}
