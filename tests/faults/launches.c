/* Failures in launches, waits and hints. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "data.h"
#include "double/cuda_double.h"
#include "support/require.h"
#include "sweep.h"

static cudaStream_t stream;

static um_status launch(void) {
    const um_shape shape = {.n = (size_t)data.world->n_cells, .stream = stream};
    return um_launch_with(age, shape, data.world);
}

static void verify_aged(void) {
    require_age(data.world, 1);
}

Test(launches, um_launch) {
    sweep(ON_BOTH | ON_NO_CONCURRENT, (scenario){make_world, launch, verify_aged, UM_OK});
}

static void make_world_and_stream(void) {
    setenv("UM_CHECK", "args", 1);
    make_world();
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
}

Test(launches, um_launch_in_a_stream) {
    sweep(ON_DISCRETE | ON_OLD_DRIVER,
          (scenario){make_world_and_stream, launch, verify_aged, UM_OK});
}

static um_status launch_on_host_memory(void) {
    return um_launch(age, 2, static_world());
}

Test(launches, um_launch_that_is_refused) {
    sweep(ON_BOTH, (scenario){make_world, launch_on_host_memory, NULL, UM_ERROR_HOST_POINTER});
}

/* The kernel changes nothing, so that the digest holds whether or not it has run. */
static void make_pending_launch(void) {
    make_world();
    REQUIRE(KEEP(data.other, um_new_array_in(UM_SPACE_DEVICE, int, 2)) == UM_OK);
    REQUIRE(um_launch(copy_x, 1, (int *)data.other, (Point *)data.other + 1) == UM_OK);
}

static um_status sync_device(void) {
    return um_sync();
}

static um_status sync_stream(void) {
    return um_sync(.stream = NULL, .timeout_ms = 60000);
}

Test(launches, um_sync) {
    sweep(ON_BOTH | ON_OLD_DRIVER, (scenario){make_pending_launch, sync_device, NULL, UM_OK});
    sweep(ON_BOTH, (scenario){make_pending_launch, sync_stream, NULL, UM_OK});
}

static um_status prefetch(void) {
    return um_prefetch(data.world, UM_TO_DEVICE);
}

static um_status advise(void) {
    return um_advise(data.world, UM_NO_ADVICE);
}

static um_status take_pages(void) {
    return KEEP(data.pages, um_pages_of(data.world));
}

static um_status prefetch_pages(void) {
    return um_prefetch(data.pages, UM_TO_HOST);
}

static void verify_pages(void) {
    REQUIRE(prefetch_pages() == UM_OK);
    REQUIRE(!UM_MANAGED || cuda_double_total().hint_calls > 0);
}

static void make_pages(void) {
    make_world();
    REQUIRE(take_pages() == UM_OK);
}

Test(hints, um_prefetch) {
    sweep(ON_BOTH, (scenario){make_world, prefetch, NULL, UM_OK});
    sweep(ON_DISCRETE, (scenario){make_pages, prefetch_pages, NULL, UM_OK});
}

Test(hints, um_advise) {
    sweep(ON_BOTH, (scenario){make_world, advise, NULL, UM_OK});
}

Test(hints, um_pages_of) {
    sweep(ON_DISCRETE, (scenario){make_world, take_pages, verify_pages, UM_OK});
}
