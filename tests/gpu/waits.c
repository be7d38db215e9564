/* Waits that name the running kernel, on either back end. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdlib.h>
#include <string.h>

#include "latch.h"

TidyTest(waits, a_timeout_names_the_running_launch_and_not_the_last) {
    int *latch = latch_make();
    const int line = __LINE__ + 2;
    for (int round = 0; round < 4; round++) {
        ASSERT_OK(um_launch(hold, 1, (uintptr_t)latch, round == 2 ? HOLD_MS : 0));
        ASSERT_OK(um_launch(idle, 1));
    }
    for (int attempt = 0; attempt < 2; attempt++)
        ASSERT_FAILS(um_sync(.timeout_ms = SOON_MS), UM_ERROR_TIMEOUT, "after 300 ms",
                     LAUNCH_NAME(hold, 3, line), "is still running, with 3 more launches queued");
    latch_finish(latch);
}

static um_status fill_the_stream(void) {
    um_status status = UM_OK;
    for (int i = 0; i < 100000 && status == UM_OK; i++) status = um_launch(idle, 1);
    return status;
}

TidyTest(waits, a_launch_into_a_full_stream_times_out) {
    setenv("UM_TIMEOUT_MS", "300", 1);
    int *latch = latch_make();
    ASSERT_OK(um_launch(hold, 1, (uintptr_t)latch, HOLD_MS));
    ASSERT_FAILS(fill_the_stream(), UM_ERROR_TIMEOUT, "idle not launched", "kernel hold");
    latch_finish(latch);
}

Test(slow, a_wait_of_ten_seconds_says_once_what_it_waits_for, .init = cr_redirect_stderr) {
    int *latch = latch_make();
    const int line = __LINE__ + 1;
    ASSERT_OK(um_launch(hold, 1, (uintptr_t)latch, 11000));
    ASSERT_OK(um_sync());
    fclose(stderr);
    char printed[1024] = "";
    cr_assert_gt(fread(printed, 1, sizeof printed - 1, cr_get_redirected_stderr()), 0);
    ASSERT_HOLDS(printed, "um_sync has waited for 10 seconds", LAUNCH_NAME(hold, 1, line));
    cr_assert_eq(strchr(printed, '\n'), printed + strlen(printed) - 1, "%s", printed);
}

TidyTest(waits, room_for_kernels_is_made_beside_a_running_one) {
    int *latch = latch_make();
    ASSERT_OK(um_launch(hold, 1, (uintptr_t)latch, HOLD_MS));
    ASSERT_OK(um_reserve(NULL, 1024));
    ASSERT_FAILS(um_sync(.timeout_ms = 0), UM_ERROR_TIMEOUT, "kernel hold");
    latch_finish(latch);
}
