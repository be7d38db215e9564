/* What the double and the real CUDA runtime must both do: this file is built against each. It uses
 * no managed memory and no reset, and every kernel ends. */
#include <cuda.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#include "cuda_assertions.h"
#include "store.h"

/* Gives the driver's function of that name. */
#define DRIVER(name) ((__typeof__(&(name)))entry_point(#name))

typedef void any_function(void);

static any_function *entry_point(const char *name) {
    void *address = NULL;
    any_function *function = NULL;
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion(name, &address, 12050, cudaEnableDefault, NULL));
    cr_assert_not_null(address, "the driver lacks %s", name);
    memcpy(&function, &address, sizeof function);
    return function;
}

static void store(cudaStream_t stream, int *to, int value, int *gate) {
    ASSERT_CUDA(launch_store(stream, 1, (store_job){to, value, gate}));
}

static void open_gate(int *gate) {
    __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
}

static void on_other_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, function, argument), 0);
    cr_assert_eq(pthread_join(thread, NULL), 0);
}

static enum cudaStreamCaptureStatus status_of(cudaStream_t stream) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    ASSERT_CUDA(cudaStreamIsCapturing(stream, &status));
    return status;
}

static void expect_invalidated(cudaStream_t stream) {
    cudaGraph_t graph = NULL;
    cr_expect_eq(status_of(stream), cudaStreamCaptureStatusInvalidated);
    EXPECT_CUDA(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    cr_expect_eq(status_of(stream), cudaStreamCaptureStatusNone);
}

static void relax(void) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    ASSERT_CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    cr_expect_eq(mode, cudaStreamCaptureModeGlobal);
}

Test(memory, frees_only_the_start_of_a_live_allocation) {
    int *device = device_ints(256), *pinned = pinned_ints(256);
    cr_expect_eq(((uintptr_t)device | (uintptr_t)pinned) % 256, 0);
    EXPECT_CUDA(cudaFree(NULL), cudaSuccess);
    EXPECT_CUDA(cudaFree(device + 64), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaFreeHost(device), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaFree(device), cudaSuccess);
    EXPECT_CUDA(cudaFree(device), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaFreeHost(pinned), cudaSuccess);
}

Test(memory, pointers_tell_their_kind_and_range) {
    int local = 0;
    int *const pointers[] = {&local, pinned_ints(1000), device_ints(1000)};
    const enum cudaMemoryType types[] = {cudaMemoryTypeUnregistered, cudaMemoryTypeHost,
                                         cudaMemoryTypeDevice};
    for (int i = 0; i < 3; i++) {
        struct cudaPointerAttributes found;
        ASSERT_CUDA(cudaPointerGetAttributes(&found, pointers[i]));
        cr_expect_eq(found.type, types[i]);
        if (i > 0) cr_expect(found.devicePointer == pointers[i] && found.device == 0);

        CUdeviceptr start = 0;
        size_t size = 0;
        CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
        ASSERT_CUDA(DRIVER(cuPointerGetAttributes)(2, asked, (void *[]){&start, &size},
                                                   (uintptr_t)pointers[i] + 2));
        cr_expect_eq(start, i > 0 ? (uintptr_t)pointers[i] : 0);
        cr_expect_eq(size, i > 0 ? 4000 : 0, "kind %d has size %zu", i, size);
    }
}

Test(memory, copies_and_fills_stay_within_one_allocation) {
    int *device = device_ints(4), *pinned = pinned_ints(8), back[4] = {0};
    const int values[] = {1, 2, 3, 4};
    ASSERT_CUDA(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
    ASSERT_CUDA(cudaMemsetAsync(device + 1, 0xff, sizeof(int), NULL));
    ASSERT_CUDA(cudaMemcpy(back, device, sizeof back, cudaMemcpyDefault));
    cr_expect_arr_eq(back, ((int[]){1, -1, 3, 4}), sizeof back);
    EXPECT_CUDA(cudaMemcpyAsync(device, pinned, 20, cudaMemcpyHostToDevice, NULL),
                cudaErrorInvalidValue);
    EXPECT_CUDA(cudaMemsetAsync(device, 0, 20, NULL), cudaErrorInvalidValue);
    EXPECT_CUDA(cudaMemcpyAsync(device, pinned, 0, cudaMemcpyHostToDevice, NULL), cudaSuccess);
}

static void *expect_no_error(void *unused) {
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    return unused;
}

Test(errors, the_last_one_lingers_on_its_thread_until_it_is_read) {
    int device = -1;
    EXPECT_CUDA(cudaSetDevice(1000), cudaErrorInvalidDevice);
    ASSERT_CUDA(cudaGetDevice(&device));
    cr_expect_eq(device, 0);
    on_other_thread(expect_no_error, NULL);
    EXPECT_CUDA(cudaPeekAtLastError(), cudaErrorInvalidDevice);
    EXPECT_CUDA(cudaGetLastError(), cudaErrorInvalidDevice);
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    cr_expect_str_eq(cudaGetErrorName(cudaErrorIllegalAddress), "cudaErrorIllegalAddress");
    cr_expect_str_eq(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory");
}

Test(errors, a_bad_shape_is_refused_and_does_not_stick) {
    int *cell = pinned_ints(1);
    const cudaError_t error = launch_store(NULL, 2048, (store_job){cell, 1, NULL});
    cr_expect(error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue);
    ASSERT_CUDA(cudaDeviceSynchronize());
    cr_expect_eq(*cell, 0);
}

Test(errors, a_fault_sticks_and_stream_writes_show_how_far_it_got) {
    int *cells = pinned_ints(4), device = -1;
    unsigned long long id = 0;
    cudaEvent_t before = new_event();
    __typeof__(&cuCtxGetId) get_id = DRIVER(cuCtxGetId);
    ASSERT_CUDA(DRIVER(cuStreamWriteValue64)(NULL, (uintptr_t)cells, 1, 0));
    ASSERT_CUDA(cudaEventRecord(before, NULL));
    store(NULL, (int *)(uintptr_t)64, 1, &cells[2]);
    ASSERT_CUDA(DRIVER(cuStreamWriteValue64)(NULL, (uintptr_t)cells, 2, 0));
    open_gate(&cells[2]);

    EXPECT_CUDA(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    cr_expect_eq(cells[0], 1);
    EXPECT_CUDA(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    EXPECT_CUDA(cudaEventQuery(before), cudaErrorIllegalAddress);
    EXPECT_CUDA(cudaMalloc(&(void *){NULL}, 8), cudaErrorIllegalAddress);
    EXPECT_CUDA(cudaFreeHost(cells), cudaErrorIllegalAddress);
    EXPECT_CUDA(cudaGetDevice(&device), cudaSuccess);
    EXPECT_CUDA(get_id(NULL, &id), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(order, queries_say_not_ready_without_setting_an_error) {
    int *cells = pinned_ints(2);
    cudaStream_t stream = new_stream(cudaStreamDefault);
    cudaEvent_t event = new_event();
    EXPECT_CUDA(cudaEventQuery(event), cudaSuccess);
    store(stream, &cells[0], 7, &cells[1]);
    ASSERT_CUDA(cudaEventRecord(event, stream));
    EXPECT_CUDA(cudaStreamQuery(stream), cudaErrorNotReady);
    EXPECT_CUDA(cudaEventQuery(event), cudaErrorNotReady);
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    open_gate(&cells[1]);
    while (DRIVER(cuEventQuery)(event) == CUDA_ERROR_NOT_READY) continue;
    cr_expect_eq(cells[0], 7);
    EXPECT_CUDA(DRIVER(cuStreamQuery)(stream), CUDA_SUCCESS);
}

Test(order, the_legacy_stream_joins_blocking_streams_only) {
    int *cells = pinned_ints(4);
    cudaStream_t blocking = new_stream(cudaStreamDefault),
                 apart = new_stream(cudaStreamNonBlocking);
    store(blocking, &cells[0], 1, &cells[3]);
    store(NULL, &cells[0], 2, NULL);
    store(apart, &cells[1], 3, NULL);
    ASSERT_CUDA(cudaStreamSynchronize(apart));
    cr_expect(cells[0] == 0 && cells[1] == 3);
    EXPECT_CUDA(cudaStreamQuery(NULL), cudaErrorNotReady);
    open_gate(&cells[3]);
    ASSERT_CUDA(cudaStreamSynchronize(NULL));
    cr_expect_eq(cells[0], 2);
}

static void double_it(void *cell) {
    *(int *)cell *= 2;
}

Test(order, an_event_orders_two_streams_and_work_outlives_its_stream) {
    int *cells = pinned_ints(2);
    cudaStream_t first = new_stream(cudaStreamNonBlocking),
                 next = new_stream(cudaStreamNonBlocking);
    cudaEvent_t event = new_event();
    store(first, &cells[0], 21, &cells[1]);
    ASSERT_CUDA(cudaEventRecord(event, first));
    ASSERT_CUDA(cudaStreamWaitEvent(next, event, 0));
    ASSERT_CUDA(cudaLaunchHostFunc(next, double_it, &cells[0]));
    ASSERT_CUDA(cudaStreamDestroy(first));
    ASSERT_CUDA(cudaEventDestroy(event));
    open_gate(&cells[1]);
    ASSERT_CUDA(cudaStreamSynchronize(next));
    cr_expect_eq(cells[0], 42);
}

Test(driver, a_context_event_covers_every_stream) {
    int *cells = pinned_ints(2);
    cudaEvent_t event = new_event();
    CUcontext context = NULL;
    ASSERT_CUDA(DRIVER(cuCtxGetCurrent)(&context));
    store(new_stream(cudaStreamNonBlocking), &cells[0], 7, &cells[1]);
    ASSERT_CUDA(DRIVER(cuCtxRecordEvent)(context, event));
    EXPECT_CUDA(cudaEventQuery(event), cudaErrorNotReady);
    open_gate(&cells[1]);
    ASSERT_CUDA(cudaEventSynchronize(event));
    cr_expect_eq(cells[0], 7);
}

static void *bind_on_first_use(void *first_id) {
    unsigned long long id = 0;
    EXPECT_CUDA(DRIVER(cuCtxGetId)(NULL, &id), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
    EXPECT_CUDA(cudaFree(NULL), cudaSuccess);
    EXPECT_CUDA(DRIVER(cuCtxGetId)(NULL, &id), CUDA_SUCCESS);
    cr_expect_eq(id, *(unsigned long long *)first_id);
    return NULL;
}

Test(driver, a_thread_has_no_context_until_it_needs_one) {
    unsigned long long id = 0;
    ASSERT_CUDA(cudaSetDevice(0));
    ASSERT_CUDA(DRIVER(cuCtxGetId)(NULL, &id));
    on_other_thread(bind_on_first_use, &id);
}

Test(driver, a_missing_entry_point_is_success_and_null) {
    void *address = &address;
    enum cudaDriverEntryPointQueryResult status = cudaDriverEntryPointSuccess;
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion("cuNothing", &address, 12000, 0, &status));
    cr_expect(!address && status == cudaDriverEntryPointSymbolNotFound);
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion("cuCtxRecordEvent", &address, 12000, 0, &status));
    cr_expect(!address && status == cudaDriverEntryPointVersionNotSufficent);
    EXPECT_CUDA(cudaGetDriverEntryPointByVersion("cuCtxGetId", &address, 99000, 0, &status),
                cudaErrorInvalidValue);
}

Test(capture, work_is_recorded_and_runs_when_replayed) {
    int *cell = pinned_ints(1), *device = device_ints(1);
    EXPECT_CUDA(cudaStreamBeginCapture(NULL, cudaStreamCaptureModeGlobal),
                cudaErrorStreamCaptureUnsupported);
    cudaStream_t stream = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    store(stream, device, 7, NULL);
    ASSERT_CUDA(cudaMemcpyAsync(cell, device, sizeof *cell, cudaMemcpyDeviceToHost, stream));
    cr_expect_eq(*cell, 0);
    replay_capture(stream, 1);
    cr_expect_eq(*cell, 7);
}

Test(capture, waits_invalidate_it_even_when_relaxed) {
    relax();
    cudaStream_t stream = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeRelaxed);
    EXPECT_CUDA(cudaStreamQuery(stream), cudaErrorStreamCaptureUnsupported);
    expect_invalidated(stream);

    stream = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeRelaxed);
    EXPECT_CUDA(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported);
    expect_invalidated(stream);

    cudaEvent_t event = new_event();
    stream = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeRelaxed);
    ASSERT_CUDA(cudaEventRecord(event, stream));
    EXPECT_CUDA(cudaEventQuery(event), cudaErrorCapturedEvent);
    expect_invalidated(stream);
}

Test(capture, a_context_event_invalidates_it) {
    CUcontext context = NULL;
    cudaEvent_t event = new_event();
    ASSERT_CUDA(DRIVER(cuCtxGetCurrent)(&context));
    relax();
    cudaStream_t stream = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeRelaxed);
    EXPECT_CUDA(DRIVER(cuCtxRecordEvent)(context, event), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    expect_invalidated(stream);
}

Test(capture, the_legacy_stream_may_be_asked_but_not_used) {
    int *cell = pinned_ints(1);
    enum cudaStreamCaptureStatus status;
    cudaStream_t stream = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    EXPECT_CUDA(cudaStreamIsCapturing(NULL, &status), cudaErrorStreamCaptureImplicit);
    cr_expect_eq(status_of(stream), cudaStreamCaptureStatusActive);
    EXPECT_CUDA(launch_store(NULL, 1, (store_job){cell, 1, NULL}), cudaErrorStreamCaptureImplicit);
    EXPECT_CUDA(launch_store(stream, 1, (store_job){cell, 1, NULL}),
                cudaErrorStreamCaptureInvalidated);
    expect_invalidated(stream);
}

static void *allocate_unsafely(void *unused) {
    EXPECT_CUDA(cudaMalloc(&(void *){NULL}, 8), cudaErrorStreamCaptureUnsupported);
    return unused;
}

Test(capture, bars_allocation_on_every_thread_unless_that_is_relaxed) {
    cudaStream_t stream = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    on_other_thread(allocate_unsafely, NULL);
    expect_invalidated(stream);

    cudaEvent_t earlier = new_event();
    ASSERT_CUDA(cudaEventRecord(earlier, NULL));
    stream = begin_capture(cudaStreamDefault, cudaStreamCaptureModeGlobal);
    relax();
    int *cell = pinned_ints(1);
    store(stream, device_ints(1), 1, NULL);
    store(stream, cell, 7, NULL);
    EXPECT_CUDA(cudaEventSynchronize(earlier), cudaSuccess);
    replay_capture(stream, 1);
    cr_expect_eq(*cell, 7);
}

static void follow(cudaStream_t later, cudaStream_t earlier) {
    cudaEvent_t event = new_event();
    ASSERT_CUDA(cudaEventRecord(event, earlier));
    ASSERT_CUDA(cudaStreamWaitEvent(later, event, 0));
}

Test(capture, a_joined_stream_captures_until_the_end) {
    int *cell = pinned_ints(1);
    cudaStream_t side = new_stream(cudaStreamNonBlocking);
    cudaStream_t origin = begin_capture(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal);
    follow(side, origin);
    follow(origin, side);
    store(origin, cell, 7, NULL);
    cr_expect_eq(status_of(side), cudaStreamCaptureStatusActive);
    replay_capture(origin, 1);
    cr_expect_eq(status_of(side), cudaStreamCaptureStatusNone);

    cudaGraph_t graph = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    follow(side, origin);
    store(side, cell, 8, NULL);
    EXPECT_CUDA(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureUnjoined);
}
