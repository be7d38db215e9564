/* um_atomic_add, um_atomic_min and um_atomic_max, for each compiler. Not for use by hand. */
#ifndef UM_DETAIL_ATOMICS_H
#define UM_DETAIL_ATOMICS_H

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* clang-format off */
#define UM_ATOMIC_TYPES_(X, x) \
    X(int, int, x) X(unsigned, unsigned, x) X(long, long, x) X(unsigned long, ulong, x) \
    X(long long, llong, x) X(unsigned long long, ullong, x) X(float, float, x) X(double, double, x)
/* clang-format on */

/* The bodies for the host. */
#define UM_ATOMIC_LOOP_(T, is_change, next)                                                        \
    T um_old, um_new_value;                                                                        \
    __atomic_load(um_p, &um_old, __ATOMIC_RELAXED);                                                \
    do um_new_value = next;                                                                        \
    while ((is_change) && !__atomic_compare_exchange(um_p, &um_old, &um_new_value, 1,              \
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED));         \
    return um_old;
#define UM_ATOMIC_ADD_int(T) return __atomic_fetch_add(um_p, um_v, __ATOMIC_RELAXED);
#define UM_ATOMIC_ADD_unsigned UM_ATOMIC_ADD_int
#define UM_ATOMIC_ADD_long UM_ATOMIC_ADD_int
#define UM_ATOMIC_ADD_ulong UM_ATOMIC_ADD_int
#define UM_ATOMIC_ADD_llong UM_ATOMIC_ADD_int
#define UM_ATOMIC_ADD_ullong UM_ATOMIC_ADD_int
#define UM_ATOMIC_ADD_float(T) UM_ATOMIC_LOOP_(T, 1, um_old + um_v)
#define UM_ATOMIC_ADD_double UM_ATOMIC_ADD_float
#define UM_ATOMIC_add(T, name) UM_ATOMIC_ADD_##name(T)
#define UM_ATOMIC_min(T, name) UM_ATOMIC_LOOP_(T, um_v < um_old, um_v)
#define UM_ATOMIC_max(T, name) UM_ATOMIC_LOOP_(T, um_v > um_old, um_v)

#ifdef __cplusplus

#ifdef __CUDA_ARCH__
extern "C++" {
template <class T> struct um_impl_word { using type = unsigned long long; };
template <> struct um_impl_word<int> { using type = unsigned; };
template <> struct um_impl_word<unsigned> { using type = unsigned; };
template <> struct um_impl_word<float> { using type = unsigned; };

/* A thread's own variables have no atomic instructions, and need none. */
template <class T, class Next> static __device__ T um_impl_exchange(T *um_p, Next um_next) {
    using um_word = typename um_impl_word<T>::type;
    um_word um_seen = *(volatile um_word *)um_p, um_before, um_after;
    T um_old;
    do {
        um_before = um_seen;
        memcpy(&um_old, &um_before, sizeof um_old);
        const T um_value = um_next(um_old);
        memcpy(&um_after, &um_value, sizeof um_after);
        if (um_after == um_before) break;
        if (__isLocal(um_p))
            *um_p = um_value;
        else
            um_seen = atomicCAS((um_word *)um_p, um_before, um_after);
    } while (um_seen != um_before);
    return um_old;
}

/* The instruction for floats takes the tiniest numbers for zero, which larger terms do not notice.
 */
template <class T> static __device__ T um_impl_add_on_device(T *um_p, T um_v) {
    using um_word = typename um_impl_word<T>::type;
    if (__isLocal(um_p) || (std::is_same<T, float>::value && fabsf((float)um_v) < 1e-30f))
        return um_impl_exchange(um_p, [=](T um_old) { return um_old + um_v; });
    using um_term = std::conditional_t<std::is_integral<T>::value, um_word, T>;
    return (T)atomicAdd((um_term *)um_p, (um_term)um_v);
}
#if __CUDA_ARCH__ < 600 /* which has no instruction for doubles */
static inline __device__ double um_impl_add_on_device(double *um_p, double um_v) {
    return um_impl_exchange(um_p, [=](double um_old) { return um_old + um_v; });
}
#endif
template <class T> static __device__ T um_impl_min_on_device(T *um_p, T um_v) {
    return um_impl_exchange(um_p, [=](T um_old) { return um_v < um_old ? um_v : um_old; });
}
template <class T> static __device__ T um_impl_max_on_device(T *um_p, T um_v) {
    return um_impl_exchange(um_p, [=](T um_old) { return um_v > um_old ? um_v : um_old; });
}
}
#define UM_ATOMIC_BODY_(T, name, verb) return um_impl##verb##_on_device(um_p, um_v);
#else
#define UM_ATOMIC_BODY_(T, name, verb) UM_ATOMIC##verb(T, name)
#endif

#define UM_DEFINE_ATOMIC_(T, name, verb)                                                           \
    extern "C++" inline UM_ANYWHERE_ T um_impl_atomic##verb(T *um_p, T um_v) {                     \
        UM_ATOMIC_BODY_(T, name, verb)                                                             \
    }
#define UM_ATOMIC_(verb, p, v) um_impl_atomic##verb(p, v)

/* A call that fits no overload gets these, and so one error in place of a list of candidates. */
extern "C++" {
struct um_impl_no_atomic {
    template <class T> UM_ANYWHERE_ um_impl_no_atomic(const T &) {
        static_assert(sizeof(T) == 0, "um: an atomic call takes the address of an integer of 32 or "
                                      "64 bits, a float or a double, and a number");
    }
};
struct um_impl_anything {
    template <class T> UM_ANYWHERE_ um_impl_anything(const T &) {}
};
UM_ANYWHERE_ int um_impl_atomic_add(um_impl_no_atomic, um_impl_anything);
UM_ANYWHERE_ int um_impl_atomic_min(um_impl_no_atomic, um_impl_anything);
UM_ANYWHERE_ int um_impl_atomic_max(um_impl_no_atomic, um_impl_anything);
}

#else

#ifdef UM_SOURCES_ /* umgen's library for the GPU has them */
#define UM_DEFINE_ATOMIC_(T, name, verb) T um_impl_atomic##verb##_##name(T *um_p, T um_v);
#else
#define UM_DEFINE_ATOMIC_(T, name, verb)                                                           \
    static inline T um_impl_atomic##verb##_##name(T *um_p, T um_v) {                               \
        UM_ATOMIC##verb(T, name)                                                                   \
    }
#endif

#define UM_PICK_ATOMIC_(T, name, verb) , T * : um_impl_atomic##verb##_##name
#define UM_ATOMIC_(verb, p, v) _Generic((p)UM_ATOMIC_TYPES_(UM_PICK_ATOMIC_, verb))(p, v)

#endif

UM_ATOMIC_TYPES_(UM_DEFINE_ATOMIC_, _add)
UM_ATOMIC_TYPES_(UM_DEFINE_ATOMIC_, _min)
UM_ATOMIC_TYPES_(UM_DEFINE_ATOMIC_, _max)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
