/* What the library has of the GPU.
 *
 * These files are the C library of the SOURCES. Clang compiles them for the host, as it does those,
 * so the types agree. A function here is on the GPU for every kernel that reaches it, by its own
 * name; those that only umgen calls start with um_device_. One that starts with um_gpu_ or __nv_
 * has no body here, and comes from umgen, the driver or libdevice. */
#ifndef UMGEN_DEVICE_LIBRARY_GPU_H
#define UMGEN_DEVICE_LIBRARY_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INLINE __attribute__((always_inline))
#define RARE __attribute__((noinline, cold))

/* Memory that all threads share. */
#define GLOBAL __attribute__((address_space(1)))

#define INSTRUCTION(name) __asm__("llvm.nvvm." name)
void gpu_fence(void) INSTRUCTION("membar.gl");
void gpu_fence_with_host(void) INSTRUCTION("membar.sys");
bool gpu_is_local(const void *address) INSTRUCTION("isspacep.local");

#endif
