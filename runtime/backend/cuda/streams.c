#include "backend/cuda/streams.h"

#include <pthread.h>
#include <stdlib.h>

/* The program may destroy its stream as soon as a capture ends, so that stream cannot be asked
 * later. A witness is one of um's own, drawn into the capture: it leaves when the capture ends. */
typedef struct witness {
    cudaStream_t stream;
    cudaEvent_t event;
    cudaStream_t watched; /* only compared; NULL once the capture is known to be over */
    struct witness *next;
} witness;

typedef struct device_streams {
    unsigned epoch;
    cudaStream_t own[OWN_STREAMS];
    witness *witnesses;
} device_streams;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device_streams devices[MAX_DEVICES];

static device_streams *lock_streams(int device) {
    pthread_mutex_lock(&lock);
    device_streams *streams = &devices[device];
    const unsigned epoch = backend_epoch(device);
    if (streams->epoch == epoch) return streams;
    while (streams->witnesses) {
        witness *lost = streams->witnesses;
        streams->witnesses = lost->next;
        free(lost);
    }
    *streams = (device_streams){.epoch = epoch};
    return streams;
}

static void unlock_streams(void) {
    pthread_mutex_unlock(&lock);
}

cudaError_t stream_of_own(int device, own_stream which, cudaStream_t *stream) {
    cudaStream_t *own = &lock_streams(device)->own[which];
    const unsigned flags = which == STREAM_APART ? cudaStreamNonBlocking : cudaStreamDefault;
    const cudaError_t error = *own ? cudaSuccess : cudaStreamCreateWithFlags(own, flags);
    *stream = *own;
    unlock_streams();
    return error;
}

static bool is_watching(witness *witness) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (witness->watched && driver.is_capturing(witness->stream, &status) == CUDA_SUCCESS &&
        status == CU_STREAM_CAPTURE_STATUS_NONE)
        witness->watched = NULL;
    return witness->watched != NULL;
}

/* It joins again at once, so the captured graph is as it would have been. */
static cudaError_t draw_in(witness *witness, cudaStream_t captured) {
    cudaError_t error = cudaSuccess;
    if (!witness->stream)
        error = cudaStreamCreateWithFlags(&witness->stream, cudaStreamNonBlocking);
    if (!error && !witness->event)
        error = cudaEventCreateWithFlags(&witness->event, cudaEventDisableTiming);
    if (!error) error = cudaEventRecord(witness->event, captured);
    if (!error) error = cudaStreamWaitEvent(witness->stream, witness->event, 0);
    if (error) return error;
    witness->watched = captured;
    error = cudaEventRecord(witness->event, witness->stream);
    return error ? error : cudaStreamWaitEvent(captured, witness->event, 0);
}

static int watch(device_streams *streams, cudaStream_t captured) {
    witness *idle = NULL;
    for (witness *each = streams->witnesses; each; each = each->next) {
        if (!is_watching(each)) idle = each;
        if (each->watched == captured) return cudaSuccess;
    }
    if (!idle) {
        idle = calloc(1, sizeof *idle);
        if (!idle) return PLATFORM_NO_MEMORY;
        idle->next = streams->witnesses;
        streams->witnesses = idle;
    }
    return (int)draw_in(idle, captured);
}

int stream_inspect(int device, cudaStream_t stream, stream_facts *facts) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    int code = (int)driver.is_capturing(stream, &status);
    *facts = (stream_facts){.is_captured = status != CU_STREAM_CAPTURE_STATUS_NONE};
    if (code || stream_is_legacy(stream)) return code;
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) {
        code = watch(lock_streams(device), stream);
        unlock_streams();
    } else if (!facts->is_captured) {
        unsigned long long id = 0;
        code = (int)cudaStreamGetId(stream, &id);
        facts->id = id + 1;
    }
    return code;
}

bool stream_is_any_capturing(int device) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    bool is_capturing = driver.is_capturing(NULL, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    for (witness *each = lock_streams(device)->witnesses; each; each = each->next)
        is_capturing |= is_watching(each);
    unlock_streams();
    return is_capturing;
}
