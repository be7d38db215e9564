/* UM_CONTEXT: .context, the thread's default, and what clones and mirrors remember. */
#include <pthread.h>

#include "harness/graphs.h"
#include "objects.um.h"

static const Sizes two = {2};
static const Sizes three = {3};

static Buffers *buffers_of(int n) {
    Buffers *buffers = TAKE(Buffers, 1);
    *buffers = (Buffers){ints(n), rows_of(n)};
    return buffers;
}

TidyTest(context, is_given_as_an_option) {
    heap_use_um();
    um_set_context(&((Sizes){0}));
    Buffers *buffers = buffers_of(2);
    um_set_context(NULL);
    ASSERT_OK(um_check(buffers, .context = &two));
    ASSERT_FAILS(um_check(buffers, .context = &three), UM_ERROR_LENGTH, "Buffers.plain");
    ASSERT_OK(um_delete(buffers, .context = &two));
}

TidyTest(context, of_the_thread_serves_constructors_launches_and_deletes) {
    um_set_context(&three);
    Buffers *buffers = ASSERT_MADE(um_new(Buffers));
    cr_assert_eq(um_count(buffers->plain), 3);
    RUN(number_buffers, 3, buffers);
    cr_assert_eq(buffers->plain[2], 3);
    ASSERT_OK(um_delete(buffers));
}

TidyTest(context, as_an_option_beats_the_threads_even_when_null) {
    um_set_context(&two);
    Buffers *buffers = ASSERT_MADE(um_new(Buffers));
    ASSERT_FAILS(um_check(buffers, .context = &three), UM_ERROR_LENGTH);
    ASSERT_FAILS(um_check(buffers, .context = NULL), UM_ERROR_ARGUMENT, "Buffers.plain", "Sizes");
    ASSERT_OK(um_check(buffers));
    ASSERT_OK(um_delete(buffers));
}

TidyTest(context, that_is_missing_fails_every_call_that_needs_it) {
    um_set_context(&two);
    Buffers *buffers = ASSERT_MADE(um_new(Buffers));
    um_set_context(NULL);
    ASSERT_REFUSED(um_new(Buffers), UM_ERROR_ARGUMENT, "Buffers.plain", "Sizes", "um_set_context");
    ASSERT_FAILS(um_check(buffers), UM_ERROR_ARGUMENT, "Buffers.plain", "Sizes", ".context");
    ASSERT_REFUSED(um_clone(buffers), UM_ERROR_ARGUMENT, "Buffers.plain");
    ASSERT_REFUSED(um_mirror(buffers), UM_ERROR_ARGUMENT, "Buffers.plain");
    ASSERT_FAILS(um_launch(number_buffers, 2, buffers), UM_ERROR_ARGUMENT, "Buffers.plain");
    ASSERT_FAILS(um_delete(buffers), UM_ERROR_ARGUMENT, "Buffers.rows");
    ASSERT_LIVE(3);
    ASSERT_OK(um_delete(buffers, .context = &two));
}

TidyTest(context, of_another_type_is_refused) {
    Limits *block = ASSERT_MADE(um_new(Limits));
    ASSERT_REFUSED(um_clone(buffers_of(2), .context = (void *)block), UM_ERROR_ARGUMENT, "Sizes");
    um_set_context(&((Limits){0}));
    ASSERT_REFUSED(um_new(Buffers), UM_ERROR_ARGUMENT, "Buffers.plain", "Sizes");
    ASSERT_OK(um_delete(block));
}

TidyTest(context, may_be_an_um_object_but_not_a_deleted_one) {
    Sizes *sizes = ASSERT_MADE(um_new(Sizes, .n = 2));
    Buffers *buffers = buffers_of(2);
    Buffers *mirror = ASSERT_MADE(um_mirror(buffers, .context = sizes));
    ASSERT_OK(um_delete(sizes));
    ASSERT_REFUSED(um_clone(buffers, .context = sizes), UM_ERROR_DANGLING, "context");
    ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "context");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(context, is_remembered_by_a_clone) {
    Buffers *clone = ASSERT_MADE(um_clone(buffers_of(2), .context = &two));
    um_set_context(&three);
    ASSERT_OK(um_check(clone));
    RUN(number_buffers, 2, clone);
    ASSERT_OK(um_delete(ASSERT_MADE(um_clone(clone))));
    ASSERT_FAILS(um_check(clone, .context = &three), UM_ERROR_LENGTH, "Buffers.plain");
    ASSERT_OK(um_delete(clone));
}

TidyTest(context, is_remembered_by_a_mirror_and_read_anew_by_a_push) {
    Sizes sizes = {2};
    Buffers *buffers = buffers_of(4);
    Buffers *mirror = ASSERT_MADE(um_mirror(buffers, .context = &sizes));
    um_set_context(&three);
    sizes.n = 4;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Buffers.plain");
    ASSERT_OK(um_push(mirror));
    RUN(number_buffers, 4, mirror);
    buffers->plain[3] = 0;
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(buffers->plain[3], 4);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(context, of_a_mirror_is_replaced_by_that_of_a_push) {
    Buffers *buffers = buffers_of(3);
    Buffers *mirror = ASSERT_MADE(um_mirror(buffers, .context = &two));
    ASSERT_OK(um_push(mirror, .context = &three));
    RUN(number_buffers, 3, mirror);
    buffers->plain[2] = 0;
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(buffers->plain[2], 3);
    ASSERT_OK(um_delete(mirror));
}

static void *construct_buffers(void *unused) {
    (void)unused;
    return um_new(Buffers);
}

TidyTest(context, of_one_thread_is_not_anothers) {
    um_set_context(&two);
    watch_errors();
    pthread_t thread;
    void *made = &thread;
    cr_assert_eq(pthread_create(&thread, NULL, construct_buffers, NULL), 0);
    cr_assert_eq(pthread_join(thread, &made), 0);
    cr_assert_null(made);
}
