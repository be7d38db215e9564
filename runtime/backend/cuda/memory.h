/* CUDA's three kinds of memory, and who can reach them. */
#ifndef UM_BACKEND_CUDA_MEMORY_H
#define UM_BACKEND_CUDA_MEMORY_H

#include "backend/platform.h"

platform_error cuda_allocate(int device, um_space space, size_t size, char **memory);
bool cuda_free(int device, um_space space, char *memory, size_t size);
platform_error cuda_identify(const void *address, foreign_memory *found);
platform_error cuda_can_reach(int device, int owner, um_space space, bool *can);

#endif
