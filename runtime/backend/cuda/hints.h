/* Prefetch and advice. What a device, a capture or stale pages do not allow is skipped. */
#ifndef UM_BACKEND_CUDA_HINTS_H
#define UM_BACKEND_CUDA_HINTS_H

#include "backend/platform.h"

platform_error cuda_prefetch(int device, backend_stream *stream, const page_run *runs, size_t count,
                             um_destination destination);
platform_error cuda_advise(int device, const page_run *runs, size_t count, um_advice advice);

#endif
