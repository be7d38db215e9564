/* Each recipe crosses to a kernel, whose answer does not change when the original does. */
#include <stdlib.h>
#include <string.h>

#include "libraries/copies.h"
#include "shapes.um.h"

/* Runs the kernel on the argument, which is made of the copy, and deletes the copy. */
#define ASSERT_GIVES(kernel, argument, copy, expected)                                             \
    do {                                                                                           \
        float *result = NEW_ARRAY(float, 1);                                                       \
        RUN(kernel, 1, argument, result);                                                          \
        ASSERT_CLOSE((double)*result, (double)(expected));                                         \
        DELETE(result, copy);                                                                      \
    } while (0)

/* An address that cannot be read. */
#define GARBAGE ((void *)0x10)

CopyTest(recipes, a_pitched_image_goes_by_value) {
    float pixels[] = {1, 2, 0, 0, 3, 4};
    Image *copy = COPY(kind, &((Image){2, 2, 4, pixels}));
    pixels[5] = 0;
    ASSERT_GIVES(last_pixel, kind == MIRROR ? um_by_value(copy) : *copy, copy, 4);
}

CopyTest(recipes, rows_of_one_block_stay_together) {
    float block[] = {1, 2, 4, 8, 16};
    const Tracks tracks = {2, (int[]){3, 2}, (float *[]){block + 2, block}};
    Tracks *copy = COPY(kind, &tracks);
    memset(block, 0, sizeof block);
    if (kind != MIRROR) cr_assert_eq(copy->segments[0], copy->segments[1] + 2);
    ASSERT_GIVES(track_total, copy, copy, 31);
}

static void log_nothing(const char *message) {
    (void)message;
}

CopyTest(recipes, layers_find_their_width_their_network_and_their_function) {
    float weights[2][2] = {{1, -2}, {-4, 8}};
    Layer layers[2];
    Network network = {2, 2, layers};
    for (int k = 0; k < 2; k++) layers[k] = (Layer){weights[k], &network, rectify, log_nothing};
    Network *copy = COPY(kind, &network);
    network.width = 0;
    memset(weights, 0, sizeof weights);
    ASSERT_GIVES(forward, copy, copy, 9);
}

CopyTest(recipes, several_strings_share_a_block) {
    char all[] = "one\0two";
    const Names names = {sizeof all, all, all + 4};
    Names *copy = COPY(kind, &names);
    all[4] = '\0';
    ASSERT_GIVES(current_name, copy, copy, 't' + 4);
}

CopyTest(recipes, a_trailing_array_is_longer_than_declared) {
    enum { SIZE = 5 };
    Set *set = ASSERT_MADE(calloc(1, sizeof *set + (SIZE - 1) * sizeof(int)));
    set->size = SIZE;
    int *members = set->members;
    for (int k = 0; k < SIZE; k++) members[k] = 10 + k;
    Set *copy = COPY(kind, set);
    free(set);
    ASSERT_GIVES(last_member, copy, copy, 14);
}

CopyTest(recipes, garbage_is_not_read_and_what_is_borrowed_outlives_its_user) {
    double *energies = NEW_ARRAY(double, 2);
    energies[1] = 7;
    Grid *grid = ASSERT_MADE(
        um_new(Grid, .n_bins = 9, .bins = GARBAGE, .n_energies = 2, .energies = energies));
    Grid *copy = COPY(kind, grid);
    DELETE(grid, energies);
    ASSERT_GIVES(last_energy, copy, copy, 7);
}

CopyTest(recipes, a_common_prefix_tells_the_whole_type) {
    Circle circle = {{CIRCLE}, 2};
    Polygon polygon = {{POLYGON}, 3, (float[]){3, 4, 5}};
    const Body bodies[] = {{&circle.base}, {&polygon.base}, {NULL}};
    Body *copy = COPY_MANY(kind, &bodies[0], 3);
    circle.radius = polygon.sides[2] = 0;
    ASSERT_GIVES(extent, copy, copy, 7);
}

CopyTest(recipes, the_slots_of_a_page_differ_by_index) {
    char record[] = "xyz";
    Page right = {true, 2, {5, 6}, {"five", record, GARBAGE, NULL}};
    Page left = {true, 1, {1}, {"one", GARBAGE, GARBAGE, &right}};
    const Page root = {false, 1, {5}, {&left, &right, GARBAGE, GARBAGE}};
    Page *copy = COPY(kind, &root);
    record[1] = '\0';
    ASSERT_GIVES(last_record, copy, copy, 'y');
}
