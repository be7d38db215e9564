/* What only the double can show. */
#include <stdlib.h>

#include "double/cuda_assertions.h"
#include "stage.h"

Test(reset, takes_what_kernels_have_made_and_new_ones_work) {
    Stage in_place = stage_open(IN_DEFAULT_SPACE, 2), mirrored = stage_open(IN_MIRROR, 2);
    ACT(in_place, GROW_ROW, 4);
    ASSERT_OK(um_sync());
    const float *old = in_place.host->slots->row.values;
    ACT(in_place, PUSH_LINK, 1);
    ACT(mirrored, PUSH_LINK, 1);
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_FAILS(um_check(old), UM_ERROR_DANGLING, "reset");
    ASSERT_FAILS(um_pull(mirrored.given), UM_ERROR_DANGLING, "reset");
    ASSERT_FAILS(um_reserve(mirrored.given, 1024), UM_ERROR_DANGLING, "reset");

    World *world = um_new(World, .n = 2);
    ASSERT_OK(um_launch(act, 2, world, 0, GROW_ROW, 5));
    ASSERT_OK(um_sync());
    assert_row(&world->slots[1].row, 5, 1);
    ASSERT_OK(um_delete(world));
}

TidyTest(two_gpus, each_has_its_room_and_a_mirror_only_its_own) {
    cr_assert_eq(setenv("CUDA_DOUBLE", "two_peers", 1), 0);
    Stage mirrored = stage_open(IN_MIRROR, 1), in_place = stage_open(IN_DEFAULT_SPACE, 1);
    ACT(in_place, GROW_ROW, 4);
    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_FAILS(um_launch(act, 1, mirrored.given, 0, GROW_ROW, 1), UM_ERROR_DEVICE, "device 0");
    ASSERT_OK(um_reserve(NULL, 1024));
    ACT(in_place, GROW_ROW, 4);
    ASSERT_OK(um_sync());
    assert_row(&in_place.host->slots->row, 8, 1);
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_OK(um_delete(mirrored.given));
    ASSERT_OK(um_delete(mirrored.host));
    stage_close(&in_place);
}
