/* The calls of <um/detail/nursery.h>, as nvcc builds them. Not for use by hand. */
#ifndef UM_DETAIL_NURSERY_NVCC_H
#define UM_DETAIL_NURSERY_NVCC_H

#include <assert.h>

#if __CUDA_ARCH__ < 700
#error "um: kernels that make objects need compute 7.0 or later; raise CUDA_ARCHITECTURES"
#endif

/* C++ has no hidden parameters, so a thread finds its guest through its block's shared memory.
 * That may hold anything, unless this launch has put its number there. */
struct um_lobby {
    uint64_t launch;
    um_guest *guests[1024];
};

static __device__ um_lobby &um_this_lobby() {
    __shared__ um_lobby shared;
    return shared;
}

static __device__ uint64_t um_this_launch() {
    uint64_t number;
    asm("mov.u64 %0, %%gridid;" : "=l"(number));
    return number ^ UINT64_C(0x9E3779B97F4A7C15);
}

static __device__ um_guest *&um_own_place() {
    return um_this_lobby()
        .guests[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

static __device__ void um_check_in(um_guest *guest) {
    um_this_lobby().launch = um_this_launch();
    um_own_place() = guest;
}

static __device__ um_guest *um_this_guest() {
    if (um_this_lobby().launch != um_this_launch())
        __assert_fail("um_new and um_delete need a UM_KERNEL that is in no .cu file", __FILE__,
                      __LINE__, "um");
    return um_own_place();
}

static __device__ void um_clear_block(char *start, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint4)) *(uint4 *)(start + at) = uint4{};
}

static __device__ uint32_t um_swap_chain(char *at, uint32_t value) {
    const uint32_t old = *(uint32_t *)at;
    *(uint32_t *)at = value;
    return old;
}

static __device__ uint64_t um_load_word(uint64_t *at) {
    return *(volatile uint64_t *)at;
}

static __device__ void um_store_word(uint64_t *at, uint64_t value) {
    *(volatile uint64_t *)at = value;
}

/* One atomic serves all threads of a warp that ask for the same. */
static __device__ uint64_t um_add_to_word(uint64_t *at, uint64_t amount) {
    const unsigned active = __activemask();
    const unsigned alike = __match_any_sync(active, (unsigned long long)at) &
                           __match_any_sync(active, (unsigned long long)amount);
    unsigned before;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(before));
    unsigned long long old = 0;
    if (!(alike & before)) old = atomicAdd((unsigned long long *)at, amount * __popc(alike));
    return __shfl_sync(alike, old, __ffs((int)alike) - 1) + amount * __popc(alike & before);
}

static __device__ uint64_t um_change_word(uint64_t *at, uint64_t from, uint64_t to) {
    return atomicCAS((unsigned long long *)at, from, to);
}

static __device__ uint32_t um_change_cell(uint32_t *at, uint32_t from, uint32_t to) {
    return atomicCAS(at, from, to);
}

static __device__ void um_touch_patch(unsigned char *flag) {
    if (!*flag) *flag = 1;
}

static __device__ void um_fence() {
    __threadfence();
}

#include <um/detail/nursery_code.h>

#endif
