/* The cuda platform. */
#ifndef UM_BACKEND_CUDA_CUDA_H
#define UM_BACKEND_CUDA_CUDA_H

#include "backend/platform.h"

extern const platform_calls *const cuda_platform; /* NULL in a build without CUDA */

#endif
