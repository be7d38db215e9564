/* The code that umgen compiles from SOURCES: loading it, starting its kernels, and hearing them. */
#ifndef UM_BACKEND_CUDA_CODE_H
#define UM_BACKEND_CUDA_CODE_H

#include "backend/platform.h"

const char *cuda_last_words(int device);

#endif
