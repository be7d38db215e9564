/* Faults and timeouts are laid to the right launch. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

/* The place of the launch that came `back` lines before. */
#define SITE(back) site_at(__LINE__ - (back))

static const char *site_at(int line) {
    static char site[32];
    snprintf(site, sizeof site, "blame.c:%d", line);
    return site;
}

static void fault_in_a_loop(cudaStream_t stream) {
    int *values = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 4));
    const size_t waits = cuda_double_total().waits;
    for (int turn = 1; turn <= 20; turn++) {
        ASSERT_OK(um_launch_with(fill, IN_STREAM(stream, 4), values, 1));
        ASSERT_OK(um_launch_with(fault_if, IN_STREAM(stream, 1), 0));
        ASSERT_OK(um_launch_with(fault_if, IN_STREAM(stream, 1), turn == 13));
        ASSERT_OK(um_launch_with(increment, IN_STREAM(stream, 4), values));
    }
    cr_assert_eq(cuda_double_total().waits, waits);
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "fault_if", "launch 13", SITE(4), "illegal memory");
}

static void use_args(void) {
    set_variable("UM_CHECK", "args");
}

TestSuite(faults, .init = use_args);

Test(faults, one_in_a_loop_is_named_with_its_site_and_count) {
    fault_in_a_loop(NULL);
}

Test(faults, so_it_is_in_a_stream) {
    fault_in_a_loop(new_stream(cudaStreamNonBlocking));
}

Test(faults, so_it_is_on_an_old_driver) {
    use_platform("old_driver");
    fault_in_a_loop(NULL);
}

Test(faults, later_calls_repeat_the_first_cause) {
    Table *table = new_table(3, 5), *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_OK(um_launch(fault_if, 1, 1));
    const char *site = SITE(1);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_KERNEL, "fault_if", site);
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "fault_if", site);
    ASSERT_FAILS(um_push(mirror), UM_ERROR_KERNEL, "fault_if", site);
    ASSERT_FAILS(um_launch(advance, 3, mirror), UM_ERROR_KERNEL, "fault_if", site);
    ASSERT_REFUSED(um_new(Table), UM_ERROR_KERNEL, "fault_if", site);
    ASSERT_REFUSED(um_mirror(table), UM_ERROR_KERNEL, "fault_if", site);
}

Test(faults, graphs_can_still_be_dumped_after_one) {
    Table *table = new_table(3, 4);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    static int stray;
    Row *pinned = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, Row, .n = 1, .v = &stray));
    ASSERT_OK(um_launch(fault_if, 1, 1));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "fault_if");
    static char dump[4096];
    FILE *stream = ASSERT_MADE(fmemopen(dump, sizeof dump, "w"));
    ASSERT_OK(um_dump(pinned, stream));
    ASSERT_OK(um_dump(mirror, stream));
    ASSERT_OK(um_dump(table, stream));
    cr_assert_eq(fclose(stream), 0);
    ASSERT_HOLDS(dump, "Row, after the device has failed", "points to host memory", "A mirror of",
                 UM_MANAGED ? "not read, managed" : "3 Row, 48 bytes, pinned");
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "fault_if");
}

Test(faults, one_that_the_program_saw_first_is_still_named) {
    ASSERT_OK(um_launch(fault_if, 1, 1));
    EXPECT_CUDA(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    ASSERT_FAILS(um_launch(fault_if, 1, 0), UM_ERROR_KERNEL, "fault_if", SITE(2));
}

Test(faults, one_ends_a_loop_that_never_waits) {
    um_status status = um_launch(fault_if, 1, 1);
    watch_errors();
    for (int i = 0; i < 100000 && status == UM_OK; i++) status = um_launch(fault_if, 1, 0);
    cr_assert_eq(status, UM_ERROR_KERNEL);
    ASSERT_HOLDS(um_last_error(), SITE(4));
}

Test(faults, a_global_kernel_is_named) {
    ASSERT_OK(um_launch(fault_if, 1, 0));
    ASSERT_OK(um_launch(handwritten, 1, 0, 1));
    ASSERT_OK(um_launch(fault_if, 1, 0));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel handwritten", SITE(2));
}

Test(faults, a_global_kernel_is_a_suspect_on_an_old_driver) {
    use_platform("old_driver");
    ASSERT_OK(um_launch(fault_if, 1, 0));
    ASSERT_OK(um_launch(handwritten, 1, 0, 1));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel handwritten", SITE(1));
}

Test(faults, so_it_is_after_thousands_that_left_no_mark) {
    use_platform("old_driver");
    for (int i = 0; i < 3000; i++) ASSERT_OK(um_launch(handwritten, 1, 0, 0));
    ASSERT_OK(um_sync());
    for (int i = 0; i < 8; i++) ASSERT_OK(um_launch(handwritten, 1, 0, i == 7));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel handwritten (launch 5", "one of the next 3");
}

Test(faults, the_programs_own_kernel_is_not_laid_to_um) {
    ASSERT_OK(um_launch(fault_if, 1, 0));
    ASSERT_OK(um_sync());
    LAUNCH_OWN(.faults = true);
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "um did not launch");
    cr_assert_null(strstr(um_last_error(), "fault_if"));
}

Test(faults, a_launch_behind_the_programs_own_is_said_not_to_have_started) {
    LAUNCH_OWN(.faults = true);
    ASSERT_OK(um_launch(fault_if, 1, 0));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "um did not launch faulted before kernel fault_if");
}

Test(faults, each_kernel_that_was_running_is_a_suspect) {
    gate *first = new_gate();
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    ASSERT_OK(um_launch_with(linger, IN_STREAM(stream, 1), (size_t)first));
    gate_await(first, stream);
    ASSERT_OK(um_launch(fault_if, 1, 1));
    ASSERT_FAILS(um_sync(), UM_ERROR_KERNEL, "kernel linger", " or ", "kernel fault_if");
    gate_open(first);
}

static void assert_recovers(gate *held) {
    gate_open(held);
    ASSERT_CUDA(cudaDeviceSynchronize());
    ASSERT_OK(um_sync());
}

static void time_out(cudaStream_t stream) {
    gate *held = new_gate();
    use_args();
    ASSERT_OK(um_launch_with(fault_if, IN_STREAM(stream, 1), 0));
    ASSERT_OK(um_launch_with(linger, IN_STREAM(stream, 1), (size_t)held));
    ASSERT_OK(um_launch_with(fault_if, IN_STREAM(stream, 1), 0));
    gate_await(held, stream);
    ASSERT_FAILS(um_sync(.timeout_ms = 5), UM_ERROR_TIMEOUT, "kernel linger", SITE(3), "1 more");
    ASSERT_FAILS(um_sync(.stream = stream, .timeout_ms = 20), UM_ERROR_TIMEOUT, "kernel linger");
    cr_assert_null(strstr(um_last_error(), "fault_if"));
    assert_recovers(held);
}

TidyTest(timeouts, name_the_running_kernel_and_not_the_last) {
    time_out(NULL);
}

TidyTest(timeouts, so_they_do_in_a_stream) {
    time_out(new_stream(cudaStreamNonBlocking));
}

TidyTest(timeouts, so_they_do_on_an_old_driver) {
    use_platform("old_driver");
    time_out(new_stream(cudaStreamNonBlocking));
}

TidyTest(timeouts, name_a_global_kernel) {
    gate *held = new_gate();
    ASSERT_OK(um_launch(handwritten, 1, (size_t)held, 0));
    gate_await(held, NULL);
    ASSERT_FAILS(um_sync(.timeout_ms = 0), UM_ERROR_TIMEOUT, "kernel handwritten", SITE(2));
    assert_recovers(held);
}

TidyTest(timeouts, tell_when_the_programs_own_kernel_is_the_cause) {
    gate *held = new_gate();
    use_args();
    LAUNCH_OWN(.gate = held);
    ASSERT_FAILS(um_sync(.timeout_ms = 5), UM_ERROR_TIMEOUT, "um did not launch");
    ASSERT_OK(um_launch(fault_if, 1, 0));
    ASSERT_FAILS(um_sync(.timeout_ms = 5), UM_ERROR_TIMEOUT, "fault_if", "yet to start");
    assert_recovers(held);
}

typedef struct relay {
    cudaStream_t stream;
    gate *first, *second;
    size_t records;
} relay;

/* Once the wait has marked its place in the stream, puts a kernel behind that. */
static void *queue_behind_wait(void *shared) {
    const relay *job = shared;
    while (cuda_double_calls("cudaEventRecord") == job->records) sched_yield();
    LAUNCH_OWN(.stream = job->stream, .gate = job->second);
    gate_open(job->first);
    return NULL;
}

TidyTest(timeouts, a_wait_for_a_stream_is_not_held_up_by_a_later_kernel) {
    relay job = {new_stream(cudaStreamNonBlocking), new_gate(), new_gate(), 0};
    ASSERT_OK(um_launch_with(linger, IN_STREAM(job.stream, 1), (size_t)job.first));
    job.records = cuda_double_calls("cudaEventRecord");
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, queue_behind_wait, &job), 0);
    ASSERT_OK(um_sync(.stream = job.stream, .timeout_ms = 10000));
    cr_assert_eq(pthread_join(thread, NULL), 0);
    assert_recovers(job.second);
}

TidyTest(timeouts, a_wait_takes_a_stream_of_another_gpu) {
    use_platform("two_peers");
    gate *held = new_gate();
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    LAUNCH_OWN(.stream = stream, .gate = held);
    ASSERT_CUDA(cudaSetDevice(1));
    ASSERT_FAILS(um_sync(.stream = stream, .timeout_ms = 300), UM_ERROR_TIMEOUT, "300 ms");
    gate_open(held);
    ASSERT_OK(um_sync(.stream = stream));
}

TidyTest(timeouts, the_variable_limits_every_wait) {
    set_variable("UM_TIMEOUT_MS", "200");
    gate *held = new_gate();
    Table *table = new_table(3, 5), *mirror = ASSERT_MADE(um_mirror(table));
    LAUNCH_OWN(.gate = held);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS");
    ASSERT_FAILS(um_push(mirror), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS");
    ASSERT_REFUSED(um_trim(), UM_ERROR_TIMEOUT, "UM_TIMEOUT_MS");
    assert_recovers(held);
    ASSERT_OK(um_pull(mirror));
    assert_values(table, 0);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(table));
}

TidyTest(timeouts, the_variable_limits_a_launch_into_a_full_stream) {
    set_variable("UM_TIMEOUT_MS", "100");
    use_args();
    gate *held = new_gate();
    um_status status = um_launch(linger, 1, (size_t)held);
    gate_await(held, NULL);
    watch_errors();
    for (int i = 0; i < 100000 && status == UM_OK; i++) status = um_launch(fault_if, 1, 0);
    cr_assert_eq(status, UM_ERROR_TIMEOUT);
    ASSERT_HOLDS(um_last_error(), "kernel linger", "more launches");
    assert_recovers(held);
}
