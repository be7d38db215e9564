/* "cudaMemcpy returns a launch failure": one of five kernels in a loop writes out of bounds. */
#include "scenes.h"
#include "stories.um.h"

enum { N = 1000 };

void short_buffer(bool is_cured) {
    float *sums = um_new_array(float, N);
    float *terms = um_new_array(float, is_cured ? N : N - 1);
    if (um_launch(add, N, sums, terms) == UM_OK && um_sync() == UM_OK) printf("added\n");
    um_delete(terms);
    um_delete(sums);
}

void fault(bool is_cured) {
    static float host_a[N];
    static float host_b[N];
    float *a = um_mirror(host_a, .count = N);
    float *b = um_mirror(host_b, .count = N);
    const size_t strides[] = {1, 1, is_cured ? 1 : (size_t)1 << 34};
    for (int round = 0; round < 3; round++) {
        um_launch(fill, N, a, 1.0f);
        um_launch(scale, N, a, 2.0f);
        um_launch(scatter, N, b, a, strides[round]);
        um_launch(add, N, b, a);
        um_launch(scale, N, b, 0.5f);
    }
    if (um_pull(b) != UM_OK) return;
    printf("b[%d] = %g\n", N - 1, host_b[N - 1]);
    um_delete(b);
    um_delete(a);
}
