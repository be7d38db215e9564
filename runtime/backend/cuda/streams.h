/* um's own streams, and what it can learn of the program's captures. All run during a visit. */
#ifndef UM_BACKEND_CUDA_STREAMS_H
#define UM_BACKEND_CUDA_STREAMS_H

#include "backend/cuda/driver.h"

typedef enum own_stream {
    STREAM_APART,   /* waits for no other */
    STREAM_IN_LINE, /* keeps order with the legacy stream, for calls that refuse that one */
    OWN_STREAMS
} own_stream;

cudaError_t stream_of_own(int device, own_stream which, cudaStream_t *stream);

static inline bool stream_is_legacy(cudaStream_t stream) {
    return stream == NULL || stream == cudaStreamLegacy; /* NOLINT(performance-no-int-to-ptr) */
}

/* Also keeps an eye on a capture that it finds. Returns a CUDA error code. */
int stream_inspect(int device, cudaStream_t stream, stream_facts *facts);

/* CUDA tells of captures in blocking streams. Of others, um knows those that it has inspected. */
bool stream_is_any_capturing(int device);

#endif
