/* um_new and um_delete. */
#include <um/um.h>

#include "gpu.h"

/* Stand for a word of the launch's context, and for the threads of the warp that are here. */
um_guest **um_gpu_guest(void);
unsigned um_gpu_active_threads(void);

unsigned gpu_match(unsigned threads, unsigned value) INSTRUCTION("match.any.sync.i32");
unsigned gpu_shuffle(unsigned threads, unsigned value, unsigned from, unsigned limit)
    INSTRUCTION("shfl.sync.idx.i32");
unsigned gpu_earlier_threads(void) INSTRUCTION("read.ptx.sreg.lanemask.lt");

INLINE void um_device_check_in(um_guest *guest) {
    *um_gpu_guest() = guest;
}

/* A kernel has none if umgen has not seen it come here, as by way of an alias. */
static INLINE um_guest *um_this_guest(void) {
    if (!*um_gpu_guest()) __builtin_trap();
    return *um_gpu_guest();
}

typedef uint32_t wide __attribute__((vector_size(16), may_alias));

static INLINE void um_clear_block(char *start, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(wide))
        *(volatile GLOBAL wide *)(start + at) = (wide){0};
}

static INLINE uint32_t um_swap_chain(char *at, uint32_t value) {
    const uint32_t old = *(GLOBAL uint32_t *)at;
    *(GLOBAL uint32_t *)at = value;
    return old;
}

static INLINE uint64_t um_load_word(const uint64_t *at) {
    return *(const volatile GLOBAL uint64_t *)at;
}

static INLINE void um_store_word(uint64_t *at, uint64_t value) {
    *(volatile GLOBAL uint64_t *)at = value;
}

/* One atomic serves all threads of a warp that ask for the same. No amount of a counter differs
 * from another only above 32 bits. */
static INLINE uint64_t um_add_to_word(uint64_t *at, uint64_t amount) {
    const unsigned active = um_gpu_active_threads();
    const unsigned alike = gpu_match(active, (unsigned)(uintptr_t)at) &
                           gpu_match(active, (unsigned)((uintptr_t)at >> 32)) &
                           gpu_match(active, (unsigned)amount);
    const unsigned before = alike & gpu_earlier_threads(), first = (unsigned)__builtin_ctz(alike);
    uint64_t old = 0;
    if (!before)
        old = __atomic_fetch_add((GLOBAL uint64_t *)at, amount * __builtin_popcount(alike),
                                 __ATOMIC_RELAXED);
    const uint64_t high = gpu_shuffle(alike, (unsigned)(old >> 32), first, 31);
    return (high << 32 | gpu_shuffle(alike, (unsigned)old, first, 31)) +
           amount * __builtin_popcount(before);
}

static INLINE uint64_t um_change_word(uint64_t *at, uint64_t from, uint64_t to) {
    __atomic_compare_exchange_n((GLOBAL uint64_t *)at, &from, to, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return from;
}

static INLINE uint32_t um_change_cell(uint32_t *at, uint32_t from, uint32_t to) {
    __atomic_compare_exchange_n((GLOBAL uint32_t *)at, &from, to, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return from;
}

static INLINE void um_touch_patch(unsigned char *flag) {
    if (!*(GLOBAL unsigned char *)flag) *(GLOBAL unsigned char *)flag = 1;
}

static INLINE void um_fence(void) {
    gpu_fence();
}

#include <um/detail/nursery_code.h>
