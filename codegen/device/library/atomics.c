/* Relaxed atomics of 8 to 64 bits. A value travels in the low bits of a uint64_t. Operation and
 * size are constants at each call, so inlining leaves one case. */
#include "atomics.h"
#include "gpu.h"

#define RELAXED __ATOMIC_RELAXED

INLINE void um_device_fence(void) {
    gpu_fence();
}

static INLINE uint64_t mask_of(uint64_t bits) {
    return ~UINT64_C(0) >> (64 - bits);
}

static INLINE uint64_t read_bits(const void *address, uint64_t bits) {
    return bits == 8    ? *(const volatile uint8_t *)address
           : bits == 16 ? *(const volatile uint16_t *)address
           : bits == 32 ? *(const volatile uint32_t *)address
                        : *(const volatile uint64_t *)address;
}

static INLINE void write_bits(void *address, uint64_t value, uint64_t bits) {
    if (bits == 8) *(uint8_t *)address = (uint8_t)value;
    if (bits == 16) *(uint16_t *)address = (uint16_t)value;
    if (bits == 32) *(uint32_t *)address = (uint32_t)value;
    if (bits == 64) *(uint64_t *)address = value;
}

/* Exchanges the word around it. */
static INLINE uint64_t exchange_narrow(char *address, uint32_t expected, uint32_t desired,
                                       uint32_t mask) {
    const unsigned skew = (uintptr_t)address & 3, shift = 8 * skew;
    GLOBAL uint32_t *word = (GLOBAL uint32_t *)(address - skew);
    uint32_t seen = *(volatile GLOBAL uint32_t *)word;
    while ((seen >> shift & mask) == expected &&
           !__atomic_compare_exchange_n(word, &seen, (seen & ~(mask << shift)) | desired << shift,
                                        false, RELAXED, RELAXED)) {
    }
    return seen >> shift & mask;
}

/* Gives the old value. A thread's own variables have no atomic instructions, and need none. */
INLINE uint64_t um_device_exchange(void *address, uint64_t expected, uint64_t desired,
                                   uint64_t bits) {
    if (__builtin_expect(gpu_is_local(address), false)) {
        const uint64_t old = read_bits(address, bits);
        if (old == expected) write_bits(address, desired, bits);
        return old;
    }
    if (bits < 32)
        return exchange_narrow(address, (uint32_t)expected, (uint32_t)desired,
                               (uint32_t)mask_of(bits));
    uint32_t seen = (uint32_t)expected;
    if (bits == 32)
        __atomic_compare_exchange_n((GLOBAL uint32_t *)address, &seen, (uint32_t)desired, false,
                                    RELAXED, RELAXED);
    else
        __atomic_compare_exchange_n((GLOBAL uint64_t *)address, &expected, desired, false, RELAXED,
                                    RELAXED);
    return bits == 32 ? seen : expected;
}

typedef union number {
    uint64_t bits;
    float single;
    double twice;
} number;

#define COMBINE(a, b, operation)                                                                   \
    ((operation) == ATOMIC_FLOAT_ADD                          ? (a) + (b)                          \
     : (operation) == ATOMIC_FLOAT_SUBTRACT                   ? (a) - (b)                          \
     : (operation) < ATOMIC_FLOAT_RAISE && __builtin_isnan(a) ? (b)                                \
     : (operation) == ATOMIC_FLOAT_MAX || (operation) == ATOMIC_FLOAT_RAISE                        \
         ? ((b) > (a) ? (b) : (a))                                                                 \
         : ((b) < (a) ? (b) : (a)))

static INLINE uint64_t combined(uint64_t old, uint64_t value, uint64_t operation, uint64_t bits) {
    number a = {old}, b = {value};
    const uint64_t sign = operation <= ATOMIC_MIN ? UINT64_C(1) << (bits - 1) : 0;
    switch (operation) {
    case ATOMIC_SWAP:
        return value;
    case ATOMIC_ADD:
        return old + value;
    case ATOMIC_SUBTRACT:
        return old - value;
    case ATOMIC_AND:
        return old & value;
    case ATOMIC_NAND:
        return ~(old & value);
    case ATOMIC_OR:
        return old | value;
    case ATOMIC_XOR:
        return old ^ value;
    case ATOMIC_MAX:
    case ATOMIC_UNSIGNED_MAX:
        return (value ^ sign) > (old ^ sign) ? value : old;
    case ATOMIC_MIN:
    case ATOMIC_UNSIGNED_MIN:
        return (value ^ sign) < (old ^ sign) ? value : old;
    default:
        if (bits == 32)
            a.single = COMBINE(a.single, b.single, operation);
        else
            a.twice = COMBINE(a.twice, b.twice, operation);
        return a.bits;
    }
}

#define RETURN_IF_NATIVE(Unsigned, Signed)                                                         \
    switch (operation) {                                                                           \
    case ATOMIC_SWAP:                                                                              \
        return __atomic_exchange_n((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);          \
    case ATOMIC_ADD:                                                                               \
        return __atomic_fetch_add((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);           \
    case ATOMIC_SUBTRACT:                                                                          \
        return __atomic_fetch_add((GLOBAL Unsigned *)address, (Unsigned)-value, RELAXED);          \
    case ATOMIC_AND:                                                                               \
        return __atomic_fetch_and((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);           \
    case ATOMIC_OR:                                                                                \
        return __atomic_fetch_or((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);            \
    case ATOMIC_XOR:                                                                               \
        return __atomic_fetch_xor((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);           \
    case ATOMIC_MAX:                                                                               \
        return (Unsigned)__atomic_fetch_max((GLOBAL Signed *)address, (Signed)value, RELAXED);     \
    case ATOMIC_MIN:                                                                               \
        return (Unsigned)__atomic_fetch_min((GLOBAL Signed *)address, (Signed)value, RELAXED);     \
    case ATOMIC_UNSIGNED_MAX:                                                                      \
        return __atomic_fetch_max((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);           \
    case ATOMIC_UNSIGNED_MIN:                                                                      \
        return __atomic_fetch_min((GLOBAL Unsigned *)address, (Unsigned)value, RELAXED);           \
    }

/* Gives the old value. */
INLINE uint64_t um_device_update(void *address, uint64_t value, uint64_t operation, uint64_t bits) {
    if (__builtin_expect(gpu_is_local(address), false)) {
        const uint64_t old = read_bits(address, bits);
        write_bits(address, combined(old, value, operation, bits), bits);
        return old;
    }
    /* NOLINTBEGIN(bugprone-macro-parentheses) */
    if (bits == 32) RETURN_IF_NATIVE(uint32_t, int32_t)
    if (bits == 64) RETURN_IF_NATIVE(uint64_t, int64_t)
    /* NOLINTEND(bugprone-macro-parentheses) */
    if (operation == ATOMIC_FLOAT_ADD || operation == ATOMIC_FLOAT_SUBTRACT) {
        number term = {operation == ATOMIC_FLOAT_ADD ? value : value ^ UINT64_C(1) << (bits - 1)};
        if (bits == 64)
            return (number){.twice =
                                __atomic_fetch_add((GLOBAL double *)address, term.twice, RELAXED)}
                .bits;
        /* This instruction takes the tiniest numbers for zero, which a larger term cannot notice.
         */
        if (__builtin_expect(!(__builtin_fabsf(term.single) < 0x1p-100F), true)) {
            term.single = __atomic_fetch_add((GLOBAL float *)address, term.single, RELAXED);
            return term.bits;
        }
    }
    for (uint64_t old = read_bits(address, bits);;) {
        const uint64_t next = combined(old, value, operation, bits) & mask_of(bits);
        const uint64_t seen = next == old ? old : um_device_exchange(address, old, next, bits);
        if (seen == old) return old;
        old = seen;
    }
}

/* ---- um_atomic_add, um_atomic_min and um_atomic_max ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE(T, name, operation)                                                                 \
    INLINE T um_impl_atomic_##name(T *address, T value) {                                          \
        uint64_t bits = 0;                                                                         \
        __builtin_memcpy(&bits, &value, sizeof value);                                             \
        bits = um_device_update(address, bits, operation, 8 * sizeof value);                       \
        __builtin_memcpy(&value, &bits, sizeof value);                                             \
        return value;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define DEFINE_ALL(T, name, add, min, max)                                                         \
    DEFINE(T, add_##name, add) DEFINE(T, min_##name, min) DEFINE(T, max_##name, max)

DEFINE_ALL(int, int, ATOMIC_ADD, ATOMIC_MIN, ATOMIC_MAX)
DEFINE_ALL(long, long, ATOMIC_ADD, ATOMIC_MIN, ATOMIC_MAX)
DEFINE_ALL(long long, llong, ATOMIC_ADD, ATOMIC_MIN, ATOMIC_MAX)
DEFINE_ALL(unsigned, unsigned, ATOMIC_ADD, ATOMIC_UNSIGNED_MIN, ATOMIC_UNSIGNED_MAX)
DEFINE_ALL(unsigned long, ulong, ATOMIC_ADD, ATOMIC_UNSIGNED_MIN, ATOMIC_UNSIGNED_MAX)
DEFINE_ALL(unsigned long long, ullong, ATOMIC_ADD, ATOMIC_UNSIGNED_MIN, ATOMIC_UNSIGNED_MAX)
DEFINE_ALL(float, float, ATOMIC_FLOAT_ADD, ATOMIC_FLOAT_LOWER, ATOMIC_FLOAT_RAISE)
DEFINE_ALL(double, double, ATOMIC_FLOAT_ADD, ATOMIC_FLOAT_LOWER, ATOMIC_FLOAT_RAISE)

/* ---- What Clang calls for OpenMP's flush, which an ordered atomic implies ---- */

INLINE void __kmpc_flush(void *place) {
    (void)place;
    gpu_fence();
}
