/* UM_ALLOC: the targets that um_new makes by itself. */
#include "harness/graphs.h"
#include "objects.um.h"

static void assert_constructed(const Strip *strip) {
    cr_assert_eq(um_count(strip->limits), 3);
    cr_assert_eq(strip->limits[2].low, -1.5);
}

TidyTest(alloc, lengths_come_from_the_defaults_and_the_given_fields) {
    Strip *by_default = ASSERT_MADE(um_new(Strip));
    Strip *given = ASSERT_MADE(um_new(Strip, .n = 40));
    assert_constructed(by_default);
    cr_assert_eq(um_count(given->limits), 40);
    ASSERT_OK(um_delete(by_default));
    ASSERT_OK(um_delete(given));
}

TidyTest(alloc, no_room_leaves_null) {
    Strip *strip = ASSERT_MADE(um_new(Strip, .n = 0));
    cr_assert_null(strip->limits);
    ASSERT_OK(um_delete(strip));
}

TidyTest(alloc, a_given_pointer_is_kept_as_it_is_and_owned) {
    Strip *given = ASSERT_MADE(um_new(Strip, .n = 0));
    given->n = 5;
    Field *field = ASSERT_MADE(um_new(Field, .one = given));
    cr_assert_eq(field->one, given);
    cr_assert_null(given->limits);
    ASSERT_OK(um_delete(field));
}

TidyTest(alloc, reaches_embedded_structs_targets_and_spare_room) {
    Field *field = ASSERT_MADE(um_new(Field, .n = 1, .room = 4));
    assert_constructed(&field->embedded);
    assert_constructed(field->one);
    cr_assert_eq(um_count(field->strips), 4);
    for (int k = 0; k < 4; k++) assert_constructed(&field->strips[k]);
    ASSERT_OK(um_check(field));
    ASSERT_OK(um_delete(field));
}

TidyTest(alloc, gives_each_element_of_an_array_its_own) {
    Strip *strips = ASSERT_MADE(um_new_array(Strip, 50));
    ASSERT_LIVE(51);
    assert_constructed(&strips[49]);
    ASSERT_OK(um_delete(strips));
}

TidyTest(alloc, works_inside_each) {
    Triangle *triangle = ASSERT_MADE(um_new(Triangle, .n = 6));
    for (size_t k = 0; k < 6; k++) cr_assert_eq(um_count(triangle->rows[k]), k + 1);
    for (size_t k = 0; k < 2; k++) cr_assert_eq(um_count(triangle->pair[k]), 6);
    ASSERT_OK(um_delete(triangle));
}

TidyTest(alloc, obeys_if_and_as) {
    Optional *without = ASSERT_MADE(um_new(Optional));
    Optional *with = ASSERT_MADE(um_new(Optional, .wanted = 1));
    cr_assert_null(without->state);
    cr_assert_eq(((Limits *)with->state)->low, -1.5);
    ASSERT_OK(um_delete(without));
    ASSERT_OK(um_delete(with));
}

TidyTest(alloc, sees_the_enclosing_object) {
    Network *network = ASSERT_MADE(um_new(Network, .depth = 3, .width = 11));
    cr_assert_eq(um_count(network->layers[2].weights), 11);
    ASSERT_OK(um_delete(network));
    ASSERT_REFUSED(um_new(Layer), UM_ERROR_ARGUMENT, "Layer.weights", "Network");
}

TidyTest(alloc, a_bad_length_undoes_all_and_spares_what_the_caller_gave) {
    Strip *given = ASSERT_MADE(um_new(Strip));
    ASSERT_REFUSED(um_new(Field, .one = given, .room = -1), UM_ERROR_LENGTH, "Field.strips", "-1");
    ASSERT_REFUSED(um_new(Field, .one = given, .n = 3, .room = 2), UM_ERROR_LENGTH, "Field.strips");
    ASSERT_REFUSED(um_new(Field, .one = given, .room = INT64_MAX), UM_ERROR_LENGTH, "Field.strips");
    ASSERT_REFUSED(um_new(Network, .depth = 2, .width = -4), UM_ERROR_LENGTH,
                   "Network.layers[0].weights", "-4");
    ASSERT_LIVE(2);
    assert_constructed(given);
    ASSERT_OK(um_delete(given));
}

TidyTest(alloc, a_length_past_the_limit_undoes_all) {
    ASSERT_REFUSED(um_new(Field, .room = 1L << 56), UM_ERROR_LENGTH, "Field.strips", "limit");
}

TidyTest(alloc, a_type_that_allocates_itself_for_ever_is_refused) {
    ASSERT_REFUSED(um_new(Endless), UM_ERROR_LENGTH, "Endless", "64");
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Endless, .more = 0))));
}

TidyTest(alloc, works_in_place_and_destruct_frees_the_targets) {
    Field field;
    ASSERT_OK(um_construct(&field, .room = 2));
    assert_constructed(&field.strips[1]);
    ASSERT_OK(um_destruct(&field));
}

TidyTest(alloc, a_failed_construct_frees_what_it_made) {
    Field field;
    ASSERT_FAILS(um_construct(&field, .room = -1), UM_ERROR_LENGTH, "Field.strips");
}

TidyTest(alloc, reaches_trailing_arrays_and_their_spare_room) {
    Convoy *convoy = ASSERT_MADE(um_new(Convoy, .n = 1, .room = 3, .cars[0].n = 5));
    cr_assert_eq(um_count(convoy->cars[0].limits), 5);
    assert_constructed(&convoy->cars[2]);
    assert_constructed(&convoy->lead->cars[1]);
    ASSERT_OK(um_check(convoy));
    ASSERT_OK(um_delete(convoy));
}

TidyTest(alloc, gives_a_string_its_capacity) {
    Prompt *prompt = ASSERT_MADE(um_new(Prompt));
    cr_assert_eq(um_count(prompt->line), 8);
    RUN(type_letter, 1, prompt, 'a');
    cr_assert_str_eq(prompt->line, "a");
    ASSERT_OK(um_delete(prompt));
}
