/* What the platform tests share. Each test is a process of its own, with a fresh CUDA double. */
#ifndef UM_PLATFORMS_RIG_H
#define UM_PLATFORMS_RIG_H

#include "double/cuda_assertions.h"
#include "double/cuda_double.h"
#include "support/assertions.h"
#include "table.um.h"
#include "types.um.h"

/* It comes before the first call to um or to CUDA. */
void use_platform(const char *name);

/* Skips the test in a build without managed memory. */
void need_managed(void);

/* Every call of that name, from now on, gives the error; cudaSuccess ends that. */
void fail_calls(const char *name, cudaError_t error);

/* Built with um_new, its values all 0. */
Table *new_table(int n_rows, int row_length);
void assert_values(const Table *table, int expected);

/* Holds back a kernel, which sets is_reached and then runs for as long as the gate is shut. */
typedef struct gate {
    int is_open, is_reached;
} gate;

gate *new_gate(void);
void gate_open(gate *opened);

/* Sets the stream's work going, and returns once a kernel is at the gate. */
void gate_await(gate *awaited, cudaStream_t stream);

/* A kernel that um knows nothing of, as from <<<>>>: passes the gate, then fills the ints. */
typedef struct own_kernel {
    cudaStream_t stream;
    gate *gate;
    int *values;
    size_t count;
    int value;
    bool faults;
} own_kernel;

#define LAUNCH_OWN(...) launch_own((own_kernel){__VA_ARGS__})
void launch_own(own_kernel kernel);

#define IN_STREAM(its_stream, count) ((um_shape){.n = (count), .stream = (its_stream)})

#endif
