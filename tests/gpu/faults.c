/* Real faults on a GPU, laid to their launch. Each test's process loses its context. */
#include <cuda_runtime_api.h>
#include <string.h>

#include "globals.um.h"
#include "latch.h"
#include "support/require.h"

/* A launch after the fault may be the first to report it. */
static uintptr_t good_address(void) {
    um_on_error(ignore_error, NULL);
    return (uintptr_t)ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 1000));
}

Test(fault, is_laid_to_its_launch_and_repeated_by_later_calls) {
    const uintptr_t good = good_address();
    int value = 0;
    int *mirror = ASSERT_MADE(um_mirror(&value));
    const int line = __LINE__ + 3;
    for (int round = 0; round < 50; round++) {
        (void)um_launch(poke, 1000, good);
        (void)um_launch(poke, 1000, round == 20 ? NOWHERE : good);
        (void)um_launch(increment, 1, mirror);
    }
    const char *name = LAUNCH_NAME(poke, 21, line);
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, name, "faulted: ", "cudaErrorIllegalAddress");
    (void)cudaGetLastError();
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, name);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_KERNEL, name);
    ASSERT_FAILS(um_launch(idle, 1), UM_ERROR_KERNEL, name);
    ASSERT_REFUSED(um_new(Row, .n = 1 << 24), UM_ERROR_KERNEL, name);
}

Test(fault, of_a_global_kernel_is_laid_to_it) {
    const uintptr_t good = good_address();
    const int line = __LINE__ + 2;
    for (int round = 0; round < 5; round++) {
        (void)um_launch(global_poke, 1, round == 3 ? NOWHERE : good);
        (void)um_launch(idle, 1);
    }
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, LAUNCH_NAME(global_poke, 4, line), "faulted: ");
}

Test(fault, in_a_stream_is_not_laid_to_a_finished_launch_of_another) {
    um_shape shape = {.n = 1};
    cr_assert_eq(cudaStreamCreate(&shape.stream), cudaSuccess);
    ASSERT_OK(um_launch(idle, 1));
    const int line = __LINE__ + 1;
    ASSERT_OK(um_launch_with(poke, shape, NOWHERE));
    ASSERT_FAILS(um_sync(.stream = shape.stream), UM_ERROR_KERNEL, LAUNCH_NAME(poke, 1, line));
    cr_assert_null(strstr(um_last_error(), "idle"));
}

Test(fault, of_the_programs_own_launch_is_not_laid_to_um) {
    ASSERT_OK(um_launch(poke, 1000, good_address()));
    own_poke(NOWHERE);
    (void)um_launch(idle, 1);
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "CUDA work that um did not launch faulted");
}
