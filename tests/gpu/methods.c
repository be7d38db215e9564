/* Function pointers, constructors, structs by value and <math.h> in kernels, on either back end. */
#include "latch.h"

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
    Row row = {3, values};
    Row *mirror = ASSERT_MADE(um_mirror(&row));
    ASSERT_FAILS(um_launch(increment_row, 3, row), UM_ERROR_HOST_POINTER, "row", "Row.v");
    ASSERT_OK(um_launch(increment_row, 3, um_by_value(mirror)));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(values[2], 4);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(methods, mathematics_takes_integers_as_in_c) {
    double results[5] = {4097 * 4097, -1, -1, -1, -1}; /* which no float holds */
    double *mirror = ASSERT_MADE(um_mirror(results, .count = 5));
    ASSERT_OK(um_launch(convert, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_arr_eq(results + 1, ((double[]){4097, 0, 8392705.5, 8392704.5}), 4 * sizeof(double));
    ASSERT_OK(um_delete(mirror));
}
