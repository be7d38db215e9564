/* The host platform's memory. Under UM_EXPLAIN its device space is closed to the program. */
#ifndef UM_BACKEND_HOST_MEMORY_H
#define UM_BACKEND_HOST_MEMORY_H

#include "backend/platform.h"

platform_error host_allocate(int device, um_space space, size_t size, char **memory);
bool host_free(int device, um_space space, char *memory, size_t size);

/* Kernels and copies run between these two. Any number of threads may be there. */
void host_open_device_memory(void);
void host_close_device_memory(void);

#endif
