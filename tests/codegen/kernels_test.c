/* The generated launches, on whichever back end there is. */
#include "shapes.um.h"
#include "support/assertions.h"

#include <string.h>

float twice(float x);

static float *ones(size_t count) {
    float *values = ASSERT_MADE(um_new_array(float, count));
    for (size_t k = 0; k < count; k++) values[k] = 1;
    return values;
}

TidyTest(kernels, each_index_runs_once_in_a_grid_of_any_shape) {
    enum { N = 1000 };
    const um_shape shapes[] = {{.n = N},
                               {.n = N, .block = {.x = 32}},
                               {.n = N, .block = {4, 3, 2}, .shared_bytes = 64 * 1024},
                               {.grid = {5, 2, 5}, .block = {2, 5, 2}}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        float *values = ones(N + 1);
        ASSERT_OK(um_launch_with(scale, shapes[s], values, 1, (Point){.x = 3}));
        ASSERT_OK(um_sync());
        for (int k = 0; k <= N; k++)
            cr_assert_eq(values[k], k < N ? 3 : 1, "shape %zu at %d", s, k);
        ASSERT_OK(um_delete(values));
    }
}

TidyTest(kernels, a_parameter_sees_the_others_and_n) {
    float *values = ones(6);
    ASSERT_FAILS(um_launch(scale, 4, values, 2, (Point){0}), UM_ERROR_LENGTH, "values");
    ASSERT_OK(um_launch(scale, 3, values, 2.0, (Point){.x = 7}));
    ASSERT_OK(um_launch(norm, 5));
    ASSERT_OK(um_sync());
    cr_assert(values[4] == 7 && values[5] == 1);
    ASSERT_OK(um_delete(values));
}

TidyTest(kernels, a_kernel_constructs_what_the_host_does_and_calls_its_functions) {
    Settings *settings = ASSERT_MADE(um_new_array(Settings, 2));
    float *out = ones(2);
    memset((void *)settings, 0, 2 * sizeof *settings);
    ASSERT_OK(um_launch(configure, 2, settings, out, twice));
    ASSERT_OK(um_sync());
    cr_assert_eq(out[1], 3);

    const Settings *made = &settings[1];
    cr_assert(made->version == 7 && made->mode == MODE_ON && made->low == 5 && made->high == 100);
    cr_assert_str_eq(made->label, "a\"b*/");
    cr_assert(made->corners[1][0].x == 3 && made->origin.y == 9 && made->moved.y == -1);
    cr_assert(made->nested.depth == 4 && made->several[1].depth == 4 && made->pace == FAST);
    cr_assert(made->apply == halve && made->steps[0] == negate && made->steps[1] == halve);
    ASSERT_OK(um_delete(settings));
    ASSERT_OK(um_delete(out));
}

TidyTest(kernels, a_cuda_kernel_runs_from_the_kernel_files) {
    float *values = ASSERT_MADE(um_new_array(float, 4));
    const um_shape shape = {.grid = {.x = 1}, .block = {.x = 32}};
    if (strcmp(um_backend(), "cuda") == 0) {
        ASSERT_OK(um_launch_with(fill, shape, values, 3));
        ASSERT_OK(um_sync());
        cr_assert(values[2] == 1 && values[3] == 0);
    } else {
        ASSERT_FAILS(um_launch_with(fill, shape, values, 3), UM_ERROR_UNSUPPORTED, "fill");
    }
    ASSERT_OK(um_delete(values));
}
