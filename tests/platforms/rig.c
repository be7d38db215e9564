#include "rig.h"

#include <sched.h>
#include <stdlib.h>

#include "double/start_kernel.h"

void use_platform(const char *name) {
    set_variable("CUDA_DOUBLE", name);
}

void need_managed(void) {
    if (!UM_MANAGED) cr_skip_test("um was built with UM_MANAGED=OFF");
}

void fail_calls(const char *name, cudaError_t error) {
    cuda_double_fail((cuda_double_failure){name, .is_lasting = true, .error = error});
}

Table *new_table(int n_rows, int row_length) {
    Table *table = ASSERT_MADE(um_new(Table, .n = n_rows));
    for (int i = 0; i < n_rows; i++) {
        int *values = um_new_array(int, row_length);
        if (!values) cr_assert_fail("%s", um_last_error());
        table->rows[i] = (Row){row_length, values};
    }
    return table;
}

void assert_values(const Table *table, int expected) {
    for (int i = 0; i < table->n; i++)
        for (int k = 0; k < table->rows[i].n; k++)
            if (table->rows[i].v[k] != expected)
                cr_assert_fail("rows[%d].v[%d] is %d, not %d", i, k, table->rows[i].v[k], expected);
}

int prime(Primed *self) {
    return um_launch(fill, 1, self->cell, 7) != UM_OK;
}

gate *new_gate(void) {
    static gate gates[8];
    static size_t used;
    cr_assert_lt(used, sizeof gates / sizeof *gates);
    return &gates[used++];
}

void gate_open(gate *opened) {
    __atomic_store_n(&opened->is_open, 1, __ATOMIC_RELEASE);
}

void gate_await(gate *awaited, cudaStream_t stream) {
    EXPECT_CUDA(cudaStreamQuery(stream), cudaErrorNotReady);
    while (!__atomic_load_n(&awaited->is_reached, __ATOMIC_ACQUIRE)) sched_yield();
}

/* As on a GPU, ASan does not see it write memory that um has marked as deleted. */
__attribute__((no_sanitize("address"))) static void run_own(const void *arguments) {
    const own_kernel *kernel = arguments;
    if (kernel->gate) linger(0, (size_t)kernel->gate);
    fault_if(0, kernel->faults);
    for (size_t i = 0; i < kernel->count; i++) kernel->values[i] = kernel->value;
}

void launch_own(own_kernel kernel) {
    const cuda_double_shape shape = {{1, 1, 1}, {1, 1, 1}, .stream = kernel.stream};
    ASSERT_CUDA(cuda_double_launch(shape, run_own, &kernel, sizeof kernel));
}

static void run_handwritten(const void *arguments) {
    const struct {
        gate *gate;
        int faults;
    } *given = arguments;
    run_own(&(own_kernel){.gate = given->gate, .faults = given->faults});
}

__attribute__((constructor)) static void give_handwritten_a_twin(void) {
    cuda_double_set_global_twin(run_handwritten);
}
