/* Parts whose way from the root, or whose own links, lie deep in a struct. */
#include <stdlib.h>
#include <string.h>

#include "nests.um.h"
#include "support/assertions.h"

enum { EGGS = 3, ALL_EGGS = 3 * EGGS + 4, ROOM = 8 };

static int values[2 * ALL_EGGS][ROOM];
static Egg columns[2][EGGS + 1], *grid[] = {columns[0], columns[1]};
static Perch perches[2];
static char name[16], suffix[] = "a suffix";
static Aviary aviary = {2, EGGS, NULL, grid, perches, name, suffix};
static Egg *eggs[ALL_EGGS];

static Aviary *mirror_aviary(void) {
    aviary.nest = ASSERT_MADE(um_new(Nest, .count = EGGS));
    for (int k = 0; k < EGGS; k++) {
        eggs[k] = &aviary.nest->eggs[k];
        eggs[EGGS + k] = &columns[0][k];
        eggs[2 * EGGS + k] = &columns[1][k];
    }
    for (int k = 0; k < 4; k++) eggs[3 * EGGS + k] = &perches[k / 2].spares[k % 2];
    for (int k = 0; k < ALL_EGGS; k++) *eggs[k] = (Egg){4, 0, values[k]};
    perches[0].is_taken = perches[1].is_taken = 1;
    return ASSERT_MADE(um_mirror(&aviary));
}

static void delete_aviary(Aviary *mirror) {
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(aviary.nest));
}

/* Has a kernel store these bytes where the mirror holds the host's. */
static void store(void *mirror, void *host, const void *bytes, size_t size) {
    unsigned char *there = ASSERT_MADE(um_device_address(mirror, (unsigned char *)host));
    for (size_t k = 0; k < size; k++)
        ASSERT_OK(um_launch(set_byte, 1, there + k, ((const unsigned char *)bytes)[k]));
}

#define STORE(mirror, field, value)                                                                \
    store(mirror, &(field), &(__typeof__(field)){value}, sizeof(field))

TidyTest(nests, each_element_is_pulled_alone_with_its_new_length) {
    Aviary *mirror = mirror_aviary();
    for (int k = 0; k < ALL_EGGS; k++) {
        STORE(mirror, eggs[k]->weight, 5);
        STORE(mirror, eggs[k]->n, 4 - k % 2);
        STORE(mirror, values[k][1], 7);
    }
    for (int k = 0; k < ALL_EGGS; k++) {
        ASSERT_OK(um_pull_part(mirror, &eggs[k]->weight, 1));
        cr_assert(eggs[k]->weight == 5 && eggs[k]->n == 4 && values[k][1] == 0, "%d", k);
        ASSERT_OK(um_pull_part(mirror, eggs[k], 1));
        cr_assert(eggs[k]->n == 4 - k % 2 && values[k][1] == 7, "%d", k);
    }
    delete_aviary(mirror);
}

TidyTest(nests, each_element_is_pushed_alone_with_a_new_array) {
    Aviary *mirror = mirror_aviary();
    for (int k = 0; k < ALL_EGGS; k++) {
        int *fresh = values[ALL_EGGS + k];
        fresh[5] = k + 1;
        eggs[k]->n = 6;
        ASSERT_FAILS(um_push_part(mirror, &eggs[k]->n, 1), UM_ERROR_STALE, ".v");
        ASSERT_FAILS(um_push_part(mirror, values[k], 1), UM_ERROR_STALE, ".v");
        eggs[k]->v = fresh;
        ASSERT_OK(um_push_part(mirror, eggs[k], 1));
        fresh[5] = 0;
        ASSERT_OK(um_pull_part(mirror, fresh + 5, 1));
        cr_assert_eq(fresh[5], k + 1);
    }
    delete_aviary(mirror);
}

TidyTest(nests, a_struct_brings_its_trailing_array_and_one_of_its_fields_does_not) {
    Aviary *mirror = mirror_aviary();
    Nest *nest = aviary.nest;
    STORE(mirror, nest->warmth, 30);
    STORE(mirror, values[EGGS - 1][0], 7);
    ASSERT_OK(um_pull_part(mirror, &nest->warmth, 1));
    cr_assert(nest->warmth == 30 && values[EGGS - 1][0] == 0);
    ASSERT_OK(um_pull_part(mirror, nest, 1));
    cr_assert_eq(values[EGGS - 1][0], 7);

    nest->count--;
    ASSERT_FAILS(um_pull_part(mirror, values[0], 1), UM_ERROR_STALE, "Aviary.nest");
    ASSERT_FAILS(um_push_part(mirror, &nest->count, 1), UM_ERROR_STALE, "Aviary.nest.eggs");
    ASSERT_OK(um_push_part(mirror, nest, 1));
    ASSERT_REFUSED(um_device_address(mirror, values[EGGS - 1]), UM_ERROR_ARGUMENT, "not in");
    delete_aviary(mirror);
}

TidyTest(nests, a_condition_moves_only_with_the_links_that_it_decides) {
    Aviary *mirror = mirror_aviary();
    perches[1].is_taken = 0;
    ASSERT_OK(um_push_part(mirror, &perches[0].altitude, 1));
    ASSERT_FAILS(um_push_part(mirror, &perches[1].is_taken, 1), UM_ERROR_STALE, "perches[1]");
    ASSERT_FAILS(um_push_part(mirror, (char *)&perches[0].spares[1], sizeof(Egg) + sizeof(int)),
                 UM_ERROR_STALE, "perches[1]");
    ASSERT_OK(um_push_part(mirror, &perches[1], 1));
    delete_aviary(mirror);
}

TidyTest(nests, a_string_is_pulled_as_long_as_a_kernel_has_left_it) {
    Aviary *mirror = mirror_aviary();
    store(mirror, name, "wren", 5);
    ASSERT_OK(um_pull_part(mirror, name, sizeof name));
    cr_assert_str_eq(name, "wren");
    store(mirror, name + 2, "", 1);
    ASSERT_OK(um_pull_part(mirror, name + 2, 1));
    cr_assert_str_eq(name, "wr");

    aviary.suffix = name + 1;
    ASSERT_OK(um_push(mirror));
    store(mirror, name, "ox", 3);
    ASSERT_OK(um_pull(mirror, .part = aviary.suffix));
    cr_assert_str_eq(name, "wx");
    delete_aviary(mirror);
}

TidyTest(nests, an_empty_pointer_takes_any_bits_that_a_kernel_gives_it) {
    Aviary *mirror = mirror_aviary();
    STORE(mirror, eggs[0]->n, 0);
    STORE(mirror, eggs[0]->v, values[ALL_EGGS]);
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(eggs[0]->v, values[ALL_EGGS]);
        /* So many new links call for a new table. */
        static Egg clutch[2][100];
        for (int k = 0; k < 100; k++) clutch[0][k] = clutch[1][k] = (Egg){1, 0, values[1]};
        aviary.depth = 100;
        grid[0] = clutch[0];
        grid[1] = clutch[1];
        ASSERT_OK(um_push(mirror));
    }
    delete_aviary(mirror);
}

TidyTest(nests, unaligned_pointers_are_whole_across_the_windows_of_a_copy) {
    enum { FEATHERS = 20000 };
    static Feather wing[FEATHERS];
    static char barbs[FEATHERS];
    for (int k = 0; k < FEATHERS; k++) wing[k] = (Feather){1, &barbs[k]};
    Feather *clone = ASSERT_MADE(um_clone(wing, .count = FEATHERS));
    int astray = 0;
    for (int k = 0; k < FEATHERS; k++) astray += clone[k].barbs != clone[0].barbs + k;
    cr_assert_eq(astray, 0);
    ASSERT_OK(um_delete(clone));
}

TidyTest(nests, a_push_lets_parents_come_to_share_an_object_only_if_they_agree) {
    Song songs[] = {{values[0]}, {values[1]}};
    Bird birds[] = {{2, &songs[0]}, {3, &songs[1]}};
    Bird *mirror = ASSERT_MADE(um_mirror(birds, .count = 2));
    birds[1].song = &songs[0];
    ASSERT_FAILS(um_push(mirror), UM_ERROR_LENGTH, "UM_UP");
    ASSERT_FAILS(um_push_part(mirror, &birds[1], 1), UM_ERROR_STALE, "UM_UP");
    birds[1].bars = 2;
    ASSERT_OK(um_push(mirror));
    birds[1].bars = 3;
    ASSERT_FAILS(um_push_part(mirror, &birds[1], 1), UM_ERROR_LENGTH, "UM_UP");
    birds[0].bars = 3;
    ASSERT_OK(um_push_part(mirror, birds, 2));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(nests, unlinked_unions_keep_their_pointers_whatever_decides_their_arms) {
    int ties[] = {1, 0, 1};
    Twine twine[] = {{&ties[0], {values[0]}, {values[1]}}, {&ties[2], {values[2]}, {values[3]}}};
    Skein skein = {1, 2, twine};
    Skein *mirror = ASSERT_MADE(um_mirror(&skein));
    const int *on_device = ASSERT_MADE(um_device_address(mirror, values[0]));
    STORE(mirror, skein.strands, 1);
    STORE(mirror, ties[0], 0);
    ASSERT_OK(um_pull(mirror));
    cr_assert(twine[0].number == (uintptr_t)on_device && twine[0].dye == values[1]);
    cr_assert(twine[1].knot == values[2] && twine[1].dye == values[3]);
    ASSERT_OK(um_delete(mirror));
}
