/* What the generated CUDA file is written in. Not for use by hand. */
#ifndef UM_DETAIL_DEVICE_H
#define UM_DETAIL_DEVICE_H

#define UM_DEVICE_FILE_

/* The host's twins of the UM_FUNCTIONs in this file never run, so what they read does not matter;
 * nor do the helpers that no kernel needs. */
#pragma nv_diag_suppress 20091, 177

/* A remark, which no -Werror turns into an error. */
#if defined(__CUDA_ARCH__) && !defined(UM_BY_LAUNCHER)
#pragma message("um: nvcc may drop a kernel's code without a word; start it by um_nvcc.sh")
#endif

/* The file defines UM_HAS_MAKERS_ if one of its kernels makes or deletes blocks. */
#if defined(UM_HAS_MAKERS_) && defined(__CUDA_ARCH__)
#define UM_MAKES_OBJECTS_
#endif

#include <cuda_runtime.h>
#include <initializer_list>
#include <um/detail/device_math.h>
#include <um/um.h>

/* C's spellings, for the headers and the KERNELS files. */
#define restrict __restrict__
#define _Bool bool
#define _Alignas alignas
#define _Alignof alignof
#define _Static_assert static_assert
#define __auto_type auto

#ifdef UM_MAKES_OBJECTS_
#include <um/detail/nursery_nvcc.h>
#define UM_CHECK_IN_(guest) um_check_in(&(guest))
#else
#define UM_CHECK_IN_(guest) (void)(guest)
#endif

/* Runs body(i) for each i below n that falls to this thread, in a grid of any shape. */
template <class Body>
static __device__ __forceinline__ void um_impl_each_index(size_t n, volatile uint64_t *started,
                                                          uint64_t ticket, Body body) {
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const size_t block = (size_t)(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    size_t i = block * threads + thread;
    if (i == 0 && started) *started = ticket;
    const size_t stride = (size_t)(gridDim.z * gridDim.y) * gridDim.x * threads;
#pragma unroll 1
    for (; i < n; i += stride) body(i);
}

/* Runs calls, and takes a failure of theirs off the program's last error, if that was clear. */
template <class Calls> static int um_impl_quietly(Calls calls) {
    const cudaError_t before = cudaPeekAtLastError();
    const cudaError_t error = calls();
    if (error != cudaSuccess && before == cudaSuccess) (void)cudaGetLastError();
    return error;
}

static inline int um_impl_start(const void *function, const um_grid *shape,
                                std::initializer_list<const volatile void *> arguments) {
    return um_impl_quietly([&] {
        /* A kernel gets more shared memory than this only if it asks. um may use some too. */
        if (shape->shared_bytes > 32 * 1024 && shape->shared_bytes <= INT32_MAX) {
            const cudaError_t error = cudaFuncSetAttribute(
                function, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shape->shared_bytes);
            if (error != cudaSuccess) return error;
        }
        return cudaLaunchKernel(function, dim3(shape->grid.x, shape->grid.y, shape->grid.z),
                                dim3(shape->block.x, shape->block.y, shape->block.z),
                                (void **)arguments.begin(), shape->shared_bytes, shape->stream);
    });
}

/* For the kernel that umgen wraps round a UM_KERNEL. Only one that makes blocks takes the guest. */
static inline int um_impl_start_indexed(const void *function, const um_grid *shape,
                                        const void *arguments) {
    return um_impl_start(function, shape,
                         {arguments, &shape->n, &shape->started, &shape->ticket, &shape->guest});
}

/* The device's table of the host addresses of one module's functions, for um_call. */
struct __attribute__((visibility("hidden"))) um_impl_table {
    const void *symbol;
    const um_function *functions;
    size_t count;
    const um_impl_table *next;
};

/* The tables that this file's kernels can reach: with separable compilation, those of every module
 * that is linked with it. */
#ifdef __CUDACC_RDC__
__attribute__((visibility("hidden"))) inline const um_impl_table *um_impl_tables;
#else
static const um_impl_table *um_impl_tables;
#endif

/* Called once, by the file's constructor. */
static inline void um_impl_add_table(const void *symbol, const um_function *functions,
                                     size_t count) {
    static const um_impl_table own = {symbol, functions, count, um_impl_tables};
    if (count > 0) um_impl_tables = &own;
}

static __device__ um_any_fn *um_impl_address(const um_function &function) {
#ifdef __CUDACC_RDC__ /* so a kernel that um did not launch may find the table empty */
    if (!function.address) {
        printf("um: a UM_FUNCTION uses um_call, or constructs a function pointer, before any "
               "um_launch of a kernel of the KERNELS on this GPU; um_launch one first\n");
        __trap();
    }
#endif
    return function.address;
}

/* Fills the tables, and loads the kernels, since a first launch could otherwise wait behind a
 * running one. Where calls recurse, the driver reserves only the stack that it is asked for;
 * more_stack is what they need beyond a kernel's own. */
static inline int um_impl_prepare(std::initializer_list<const void *> kernels, size_t more_stack,
                                  cudaStream_t stream) {
    return um_impl_quietly([&] {
        for (const um_impl_table *each = um_impl_tables; each; each = each->next) {
            const cudaError_t error = cudaMemcpyToSymbolAsync(each->symbol, each->functions,
                                                              each->count * sizeof(um_function), 0,
                                                              cudaMemcpyHostToDevice, stream);
            if (error != cudaSuccess) return error;
        }
        for (const void *kernel : kernels) {
            cudaFuncAttributes found;
            size_t stack = SIZE_MAX;
            cudaError_t error = cudaFuncGetAttributes(&found, kernel);
            if (!error && more_stack) error = cudaDeviceGetLimit(&stack, cudaLimitStackSize);
            if (!error && stack < found.localSizeBytes + more_stack)
                error = cudaDeviceSetLimit(cudaLimitStackSize, found.localSizeBytes + more_stack);
            if (error != cudaSuccess) return error;
        }
        return cudaSuccess;
    });
}

#endif
