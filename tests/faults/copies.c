/* Failures in the calls that copy graphs. */
#include <criterion/criterion.h>
#include <string.h>

#include "data.h"
#include "double/cuda_double.h"
#include "ledger.h"
#include "support/process.h"
#include "support/require.h"
#include "sweep.h"

static World *source(void) {
    return data.world ? data.world : static_world();
}

static um_status clone_world(void) {
    return KEEP(data.copy, um_clone(source()));
}

static void verify_copy(void) {
    require_age(data.copy, 0);
    REQUIRE(um_check(data.copy) == UM_OK);
}

Test(copies, um_clone) {
    sweep(ON_HOST, (scenario){NULL, clone_world, verify_copy, UM_OK});
    sweep(ON_DISCRETE, (scenario){make_world, clone_world, verify_copy, UM_OK});
}

Test(large, um_clone) {
    sweep(ON_HOST, (scenario){make_large_world, clone_world, verify_copy, UM_OK});
}

static void make_clone(void) {
    REQUIRE(clone_world() == UM_OK);
    REQUIRE(KEEP(data.copy->cells[0].next, um_new(Cell)) == UM_OK);
}

static um_status delete_clone(void) {
    const um_status status = um_delete(data.copy);
    if (status == UM_OK) data.copy = NULL;
    return status;
}

Test(copies, um_delete_of_a_clone) {
    sweep(ON_BOTH, (scenario){make_clone, delete_clone, NULL, UM_OK});
}

static um_status mirror_world(void) {
    return KEEP(data.mirror, um_mirror(source()));
}

static um_status launch(void) {
    return um_launch(age, (size_t)source()->n_cells, data.mirror);
}

static void age_mirror(void) {
    REQUIRE(launch() == UM_OK);
}

static um_status pull(void) {
    return um_pull(data.mirror);
}

static void verify_pulled(void) {
    require_age(source(), 1);
}

static void verify_mirror(void) {
    age_mirror();
    REQUIRE(pull() == UM_OK);
    verify_pulled();
}

Test(copies, um_mirror_as_the_first_call) {
    sweep(ON_BOTH, (scenario){NULL, mirror_world, verify_mirror, UM_OK});
}

Test(large, um_mirror) {
    sweep(ON_DISCRETE, (scenario){make_large_world, mirror_world, verify_mirror, UM_OK});
}

/* The mirror is then a year ahead, until a push. */
static void make_mirror(void) {
    make_world();
    REQUIRE(mirror_world() == UM_OK);
    age_mirror();
}

static void make_large_mirror(void) {
    make_large_world();
    REQUIRE(mirror_world() == UM_OK);
    age_mirror();
}

static um_status push(void) {
    return um_push(data.mirror);
}

Test(copies, um_push) {
    sweep(ON_BOTH, (scenario){make_mirror, push, verify_mirror, UM_OK});
}

static void make_reshaped_mirror(void) {
    make_mirror();
    Cell *cell = &data.world->cells[5];
    REQUIRE(KEEP(cell->values, um_resize(cell->values, cell->n = 100000)) == UM_OK);
    cell->cursor = cell->values + 1;
}

Test(copies, um_push_of_a_graph_that_has_grown) {
    sweep(ON_BOTH, (scenario){make_reshaped_mirror, push, verify_mirror, UM_OK});
}

static cudaStream_t stream;

static void make_mirror_and_stream(void) {
    make_mirror();
    REQUIRE(um_sync() == UM_OK && cudaStreamCreate(&stream) == cudaSuccess);
}

static um_status push_part_in_stream(void) {
    return um_push(data.mirror, .part = data.world->bulk, .stream = stream);
}

static void verify_part(void) {
    REQUIRE(pull() == UM_OK && data.world->bulk[0] == 0 && data.world->cells[0].values[0] == 1);
}

Test(copies, um_push_of_a_part_in_a_stream) {
    sweep(ON_DISCRETE, (scenario){make_mirror_and_stream, push_part_in_stream, verify_part, UM_OK});
}

Test(copies, um_pull) {
    sweep(ON_BOTH | ON_OLD_DRIVER, (scenario){make_mirror, pull, verify_pulled, UM_OK});
}

static void make_mirror_on_the_other_gpu(void) {
    make_world();
    REQUIRE(mirror_world() == UM_OK);
    REQUIRE(cudaSetDevice(1) == cudaSuccess && cudaDeviceEnablePeerAccess(0, 0) == cudaSuccess);
}

static void verify_launched(void) {
    REQUIRE(pull() == UM_OK);
    verify_pulled();
}

Test(copies, um_launch_on_a_peers_mirror) {
    sweep(ON_TWO_PEERS, (scenario){make_mirror_on_the_other_gpu, launch, verify_launched, UM_OK});
}

/* A large pull writes each piece as it arrives, so a failure may leave some values old and some
 * new. */
Test(large, um_pull) {
    data.ignored_bits = 1;
    sweep(ON_DISCRETE, (scenario){make_large_mirror, pull, verify_pulled, UM_OK});
}

static um_status by_value(void) {
    return um_by_value(data.mirror).n_cells == 100 ? UM_OK : um_last_status();
}

Test(copies, um_by_value) {
    sweep(ON_BOTH, (scenario){make_mirror, by_value, NULL, UM_OK});
}

/* With a flaw, which takes memory too. */
static um_status dump(void) {
    static char text[4096];
    Cell cell = {.n = -1, .next = &cell};
    cell.values = (void *)&cell;
    FILE *file = fmemopen(text, sizeof text, "w");
    const um_status status = um_dump(&cell, file);
    REQUIRE(fclose(file) == 0);
    REQUIRE(status != UM_OK || (strstr(text, "negative length") && strstr(text, "same as Cell")));
    return status;
}

Test(copies, um_dump) {
    sweep(ON_HOST, (scenario){NULL, dump, NULL, UM_OK});
}

static um_status delete_mirror(void) {
    const um_status status = um_delete(data.mirror);
    if (status == UM_OK) data.mirror = NULL;
    return status;
}

Test(copies, um_delete_of_a_mirror) {
    sweep(ON_BOTH, (scenario){make_mirror, delete_mirror, NULL, UM_OK});
}

static um_status pack(void) {
    return KEEP(data.image, um_pack(data.world, &data.image_size));
}

static um_status unpack(void) {
    return KEEP(data.copy, um_unpack(World, data.image, data.image_size));
}

static void verify_image(void) {
    REQUIRE(unpack() == UM_OK);
    verify_copy();
}

static void make_image(void) {
    make_world();
    REQUIRE(pack() == UM_OK);
}

Test(copies, um_pack) {
    sweep(ON_BOTH, (scenario){make_world, pack, verify_image, UM_OK});
}

Test(copies, um_unpack) {
    sweep(ON_BOTH, (scenario){make_image, unpack, verify_copy, UM_OK});
}

/* To the ledger, an image is a block that um has allocated and has no pointer to. */
static void lose_an_image(void) {
    ledger_open();
    make_world();
    REQUIRE(ledger_leaked_bytes() == 0);
    REQUIRE(pack() == UM_OK && ledger_leaked_bytes() >= data.image_size);
}

Test(ledger, sees_a_leak) {
    stderr_of_child(lose_an_image);
}
