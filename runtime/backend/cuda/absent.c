/* Stands for this folder in a build without CUDA. */
#include "backend/cuda/cuda.h"

const platform_calls *const cuda_platform = NULL;
