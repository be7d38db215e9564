/* "cudaMemcpy hangs": a kernel before it does not end. */
#include "scenes.h"
#include "stories.um.h"

static void launch_steps(float *times, bool is_cured) {
    const float dt[] = {0.25f, is_cured ? 0.125f : 1e-9f, 0.5f};
    for (int step = 0; step < 3; step++) {
        um_launch(integrate, 1, times, dt[step]);
        um_launch(scale, 1, times, 60.0f);
    }
}

static void finish(float *time, float *times) {
    um_sync(.timeout_ms = 60000);
    um_pull(times);
    printf("simulated %g minutes\n", *time);
    um_delete(times);
}

void hang(bool is_cured) {
    float time = 0;
    float *times = um_mirror(&time);
    launch_steps(times, is_cured);
    um_sync(.timeout_ms = 200);
    finish(&time, times);
}

void hanging_copy(bool is_cured) {
    float time = 0;
    float *times = um_mirror(&time);
    launch_steps(times, is_cured);
    um_pull(times);
    finish(&time, times);
}
