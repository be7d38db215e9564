/* How um's kernels reach the double. */
#ifndef UM_DOUBLE_START_KERNEL_H
#define UM_DOUBLE_START_KERNEL_H

#include <um/um.h>

#include "cuda_double.h"

/* Generated code is compiled with this as UM_START_KERNEL. */
UM_API um_start_fn cuda_double_start_kernel;

/* A UM_GLOBAL kernel has no CPU twin. Later launches of any of them run this instead, on the struct
 * of the kernel's parameters. */
UM_API void cuda_double_set_global_twin(cuda_double_kernel *twin);

#endif
