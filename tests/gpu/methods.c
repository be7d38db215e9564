/* Function pointers, constructors and structs by value in kernels, on either back end. */
#include "latch.h"

TidyTest(methods, um_call_runs_fields_and_tables_of_objects_clones_and_mirrors) {
    Machine *machine = ASSERT_MADE(um_new(Machine, .table[0] = square, .table[1] = negate));
    Machine *clone = ASSERT_MADE(um_clone(machine));
    clone->first = square;
    ASSERT_OK(um_launch(run_machine, 1, machine));
    ASSERT_OK(um_launch(run_machine, 1, clone));
    ASSERT_OK(um_sync());
    cr_assert_eq(machine->output, -100);
    cr_assert_eq(clone->output, -625);

    Machine local = {.input = 3, .first = negate, .table = {NULL, twice}};
    Machine *mirror = ASSERT_MADE(um_mirror(&local));
    ASSERT_OK(um_launch(run_machine, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(local.output, -6);
    cr_assert_eq(um_call(local.first, 4), -4);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(machine));
}

TidyTest(methods, um_construct_in_a_kernel_gives_defaults_that_the_host_can_call) {
    Machine machines[100];
    for (int i = 0; i < 100; i++) machines[i] = (Machine){.input = -1, .table = {negate}};
    Machine *mirror = ASSERT_MADE(um_mirror(machines, .count = 100));
    ASSERT_OK(um_launch(build_machine, 100, mirror));
    ASSERT_OK(um_pull(mirror));
    for (int i = 0; i < 100; i++) {
        cr_assert_eq(machines[i].output, i);
        cr_assert(machines[i].first == twice && !machines[i].table[0]);
        cr_assert_eq(um_call(machines[i].first, machines[i].input), 10);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(methods, a_struct_goes_by_value_only_with_device_pointers) {
    int values[] = {1, 2, 3};
    Series series = {3, values};
    Series *mirror = ASSERT_MADE(um_mirror(&series));
    ASSERT_FAILS(um_launch(bump_series, 3, series), UM_ERROR_HOST_POINTER, "series", "values");
    ASSERT_OK(um_launch(bump_series, 3, um_by_value(mirror)));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(values[2], 4);
    ASSERT_OK(um_delete(mirror));
}
