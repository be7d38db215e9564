/* Failures in the calls that make, check and delete objects. */
#include <criterion/criterion.h>
#include <string.h>

#include "data.h"
#include "support/require.h"
#include "sweep.h"

static um_status new_world(void) {
    return KEEP(data.world, um_new(World, .n_cells = 3, .n_bulk = 100000));
}

static void verify_new_world(void) {
    REQUIRE(data.live_cells == 3 && data.world->bulk[99999] == 0);
    REQUIRE(data.world->cells[2].values[2] == 0 && um_check(data.world) == UM_OK);
}

Test(objects, um_new_as_the_first_call) {
    sweep(ON_BOTH | ON_NO_CONCURRENT, (scenario){NULL, new_world, verify_new_world, UM_OK});
}

static um_status new_around_cells(void) {
    const um_status status = KEEP(data.other, um_new(World, .n_cells = 1, .n_bulk = 1 << 20,
                                                     .cells = data.world->cells[1].next));
    if (status == UM_OK) ((World *)data.other)->cells = NULL;
    return status;
}

Test(objects, um_new_frees_nothing_that_was_passed_in) {
    sweep(ON_BOTH, (scenario){make_world, new_around_cells, NULL, UM_OK});
}

static um_status new_packet(void) {
    return KEEP(data.other, um_new(Packet, .n = 50000));
}

static void verify_packet(void) {
    REQUIRE(((Packet *)data.other)->points[49999].x == 7);
}

Test(objects, um_new_with_a_trailing_array) {
    sweep(ON_BOTH, (scenario){make_world, new_packet, verify_packet, UM_OK});
}

static um_status new_cells(void) {
    return KEEP(data.other, um_new_array_in(UM_SPACE_PINNED, Cell, 3000));
}

static void verify_cells(void) {
    REQUIRE(um_count(data.other) == 3000 && um_check((Cell *)data.other) == UM_OK);
}

Test(objects, um_new_array) {
    sweep(ON_DISCRETE, (scenario){make_world, new_cells, verify_cells, UM_OK});
}

static um_status new_on_device(void) {
    return KEEP(data.other, um_new_array_in(UM_SPACE_DEVICE, Point, 10));
}

static void verify_on_device(void) {
    int *out = data.world->bulk;
    REQUIRE(um_launch(copy_x, um_count(data.other), out, (Point *)data.other) == UM_OK);
    REQUIRE(um_sync() == UM_OK && out[0] == 7 && out[um_count(data.other) - 1] == 7);
}

Test(objects, um_new_array_in_the_device_space) {
    sweep(ON_BOTH, (scenario){make_world, new_on_device, verify_on_device, UM_OK});
}

static void make_on_device(void) {
    make_world();
    REQUIRE(new_on_device() == UM_OK);
}

static um_status resize_on_device(void) {
    Point *points = um_resize((Point *)data.other, 900);
    return points ? KEEP(data.other, points) : um_last_status();
}

Test(objects, um_resize_in_the_device_space) {
    sweep(ON_BOTH, (scenario){make_on_device, resize_on_device, verify_on_device, UM_OK});
}

static void make_cells(void) {
    REQUIRE(KEEP(data.world, um_new(World, .n_cells = 20)) == UM_OK);
    data.world->cells[0].values[2] = 5;
}

static um_status resize_cells(int count) {
    Cell *cells = um_resize(data.world->cells, count);
    if (!cells) return um_last_status();
    data.world->cells = cells;
    data.world->n_cells = count;
    return UM_OK;
}

static um_status grow(void) {
    return resize_cells(3000);
}

static um_status shrink(void) {
    return resize_cells(1);
}

static void verify_resized(void) {
    REQUIRE(data.live_cells == data.world->n_cells && data.world->cells[0].values[2] == 5);
    REQUIRE(um_check(data.world) == UM_OK);
}

Test(objects, um_resize_to_more) {
    sweep(ON_BOTH, (scenario){make_cells, grow, verify_resized, UM_OK});
}

Test(objects, um_resize_to_fewer) {
    sweep(ON_BOTH, (scenario){make_cells, shrink, verify_resized, UM_OK});
}

static um_status copy_text(void) {
    return KEEP(data.other, um_strdup("some text"));
}

static void verify_text(void) {
    REQUIRE(strcmp(data.other, "some text") == 0);
}

Test(objects, um_strdup) {
    sweep(ON_HOST, (scenario){NULL, copy_text, verify_text, UM_OK});
    sweep(ON_DISCRETE, (scenario){make_world, copy_text, verify_text, UM_OK});
}

static World in_place;

static um_status construct(void) {
    return um_construct(&in_place, .n_cells = 3, .n_bulk = 100000);
}

static um_status destruct(void) {
    return um_destruct(&in_place);
}

static void verify_constructed(void) {
    REQUIRE(in_place.cells[2].n == 3 && destruct() == UM_OK);
}

static void make_in_place(void) {
    REQUIRE(construct() == UM_OK);
}

Test(objects, um_construct) {
    sweep(ON_BOTH, (scenario){make_world, construct, verify_constructed, UM_OK});
}

Test(objects, um_destruct) {
    sweep(ON_BOTH, (scenario){make_in_place, destruct, NULL, UM_OK});
}

static um_status delete_world(void) {
    const um_status status = um_delete(data.world);
    if (status == UM_OK) data.world = NULL;
    return status;
}

Test(objects, um_delete) {
    sweep(ON_BOTH | ON_NO_CONCURRENT, (scenario){make_world, delete_world, NULL, UM_OK});
}

Test(large, um_delete_of_enough_to_set_a_fence) {
    sweep(ON_BOTH | ON_OLD_DRIVER, (scenario){make_large_world, delete_world, NULL, UM_OK});
}

static um_status check(void) {
    return um_check(data.world);
}

Test(objects, um_check) {
    sweep(ON_BOTH, (scenario){make_world, check, NULL, UM_OK});
}

static void make_bad_world(void) {
    make_world();
    for (int i = 2; i < 5; i++) data.world->cells[i].name = "in host memory";
}

Test(objects, um_check_that_has_pointers_to_report) {
    sweep(ON_BOTH, (scenario){make_bad_world, check, NULL, UM_ERROR_HOST_POINTER});
}

static um_status count(void) {
    return um_count(data.world->cells) == 100 ? UM_OK : um_last_status();
}

Test(objects, um_count) {
    sweep(ON_DISCRETE, (scenario){make_world, count, NULL, UM_OK});
}

/* For calls whose result does not tell whether they failed. */
static um_status status_since(um_status before) {
    return um_last_status() == before ? UM_OK : um_last_status();
}

static um_status report_leaks(void) {
    static char report[4096];
    const um_status before = um_last_status();
    FILE *stream = fmemopen(report, sizeof report, "w");
    REQUIRE(stream && um_report_leaks(stream) == 106 && fclose(stream) == 0);
    REQUIRE(status_since(before) != UM_OK || strstr(report, "World"));
    return status_since(before);
}

Test(objects, um_report_leaks) {
    sweep(ON_BOTH, (scenario){make_world, report_leaks, NULL, UM_OK});
}

static void make_idle_memory(void) {
    make_world();
    REQUIRE(um_delete(um_new_array_in(UM_SPACE_PINNED, char, 100000)) == UM_OK);
}

static um_status trim(void) {
    const um_status before = um_last_status();
    um_trim();
    return status_since(before);
}

Test(objects, um_trim) {
    sweep(ON_BOTH | ON_OLD_DRIVER, (scenario){make_idle_memory, trim, NULL, UM_OK});
}
