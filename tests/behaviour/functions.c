/* Function pointers, um_call, and the functions and tables of a KERNELS file. */
#include <stdlib.h>

#include "harness/graphs.h"
#include "kernels.um.h"

/* What call_methods gives for 3. */
enum { ALL_METHODS_OF_3 = 6 + 100 * (-3 + 7) + 10000 * 7 };

static Methods *all_methods(void) {
    Methods *methods = TAKE(Methods, 1);
    *methods = (Methods){twice, {negated, prime_at}, 1, TAKE(Operation *, 1), .on_host = abs};
    methods->more[0] = prime_at;
    return methods;
}

TidyTest(functions, host_code_calls_them_directly_and_with_um_call) {
    Methods *methods = all_methods();
    cr_assert_eq(prime_at(4), 11);
    cr_assert_eq(um_call(methods->apply, 21), 42);
    cr_assert_eq(um_call(methods->on_host, -2), 2);
    call_methods(0, methods, 3);
    cr_assert_eq(methods->result, ALL_METHODS_OF_3);
}

TidyTest(functions, fields_and_tables_run_on_objects_clones_and_mirrors) {
    heap_use_um();
    Methods *methods = all_methods();
    Methods *clone = ASSERT_MADE(um_clone(methods));
    Methods *mirror = ASSERT_MADE(um_mirror(methods));
    Methods *const all[] = {methods, clone, mirror};
    for (int k = 0; k < 3; k++) RUN(call_methods, 1, all[k], 3);
    cr_assert(methods->result == ALL_METHODS_OF_3 && clone->result == ALL_METHODS_OF_3);
    cr_assert_eq(um_by_value(mirror).result, ALL_METHODS_OF_3);
    cr_assert(clone->apply == twice && um_by_value(mirror).apply == twice);
    for (int k = 0; k < 3; k++) ASSERT_OK(um_delete(all[k]));
}

TidyTest(functions, a_pull_brings_back_fields_that_a_kernel_swapped) {
    Methods *methods = all_methods();
    Methods *mirror = ASSERT_MADE(um_mirror(methods));
    RUN(swap_methods, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(methods->apply == negated && methods->table[0] == twice && methods->on_host == abs);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(functions, a_default_holds_the_host_address_whichever_side_constructs) {
    Methods *methods = ASSERT_MADE(um_new(Methods));
    cr_assert_eq(methods->apply, twice);
    methods->apply = NULL;
    RUN(construct_methods, 1, methods);
    cr_assert_eq(methods->apply, twice);
    RUN(call_methods, 1, methods, 4);
    cr_assert_eq(methods->result, 8);
    ASSERT_OK(um_delete(methods));
}

TidyTest(functions, one_for_the_host_alone_is_reported) {
    heap_use_um();
    Methods *methods = all_methods();
    Methods *mirror = ASSERT_MADE(um_mirror(methods));
    methods->table[1] = methods->more[0] = abs;
    ASSERT_FAILS(um_check(methods), UM_ERROR_HOST_POINTER, "Methods.table[1]", "Methods.more[0]",
                 "UM_FUNCTION", "UM_HOST");
    ASSERT_FAILS(um_launch(call_methods, 1, methods, 1), UM_ERROR_HOST_POINTER, "Methods.table[1]");
    ASSERT_REFUSED(um_mirror(methods), UM_ERROR_HOST_POINTER, "Methods.table[1]");
    ASSERT_FAILS(um_push(mirror), UM_ERROR_HOST_POINTER, "Methods.table[1]");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(methods));
}

TidyTest(functions, a_parameter_may_be_one) {
    int *x = ASSERT_MADE(um_new(int));
    *x = 5;
    RUN(call_parameter, 1, negated, x);
    cr_assert_eq(*x, -5);
    ASSERT_FAILS(um_launch(call_parameter, 1, abs, x), UM_ERROR_HOST_POINTER, ": operation");
    ASSERT_OK(um_delete(x));
}
