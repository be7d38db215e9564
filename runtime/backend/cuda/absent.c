/* Stands for this folder in a build without CUDA. */
#include "backend/platform.h"

const platform_calls *const cuda_platform = NULL;
