/* What umgen writes the kernels' constructors in. Not for use by hand.
 *
 * It follows all other uses of <um/detail/expressions.h>: in a kernel an expression reads where its
 * pointers lead, and has no context. */
#ifndef UM_DETAIL_MAKING_H
#define UM_DETAIL_MAKING_H

#include <um/detail/expressions.h>

#ifdef __CUDACC__
#define UM_MAKING_ static __device__
#define UM_MAKER_ static __device__
#define UM_OUT_OF_LINE_ __noinline__
#define UM_COPY_BYTES_ memcpy
#else
#define UM_OUT_OF_LINE_ __attribute__((__noinline__))
#define UM_COPY_BYTES_ __builtin_memcpy
#define UM_MAKING_ static __attribute__((unused)) UM_LENIENT_
#ifdef UM_SOURCES_
#define UM_MAKER_
#else
#define UM_MAKER_ static
#endif
#endif

#undef UM_READ_
#undef UM_READ_IN_VALUE_
#undef UM_NUMBER_ASIDE_
#undef UM_POINTER_ASIDE_
#undef UM_PLACE_ASIDE_
#undef UM_READS_ALL_
#undef UM_ON_HOST_
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define UM_READ_(may_read, name, pointer, base, before, place, after)                              \
    __extension__({                                                                                \
        __auto_type name = pointer;                                                                \
        UM_FAIL_IF_(!name, NO_TARGET)                                                              \
        (void)0, before place after;                                                               \
    })
#define UM_READ_IN_VALUE_(name, value, before, place, after)                                       \
    __extension__({                                                                                \
        __auto_type name##_value = value;                                                          \
        __auto_type name = &name##_value;                                                          \
        (void)0, before place after;                                                               \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
#define UM_NUMBER_ASIDE_
#define UM_POINTER_ASIDE_
#define UM_PLACE_ASIDE_
#define UM_READS_ALL_ (void)0
#define UM_ON_HOST_
#define um_impl_up(in, id, name) um_impl_find_above(in, id)
#define um_impl_context(in, id, name) (um_impl_fail(in, UM_FAULT_NO_CONTEXT), (const void *)0)

UM_MAKING_ const void *um_impl_find_above(um_scope *in, uint64_t id) {
    const um_above *next = ((um_maker *)in)->above->outer;
    while (next && next->id != id) next = next->outer;
    if (!next) in->fault = UM_FAULT_NO_UP;
    return next ? next->address : NULL;
}

/* What a struct's constructor saves, and its own frame. */
typedef struct um_entered {
    um_above frame;
    um_scope outer;
} um_entered;

UM_MAKING_ void um_impl_enter(um_maker *by, um_entered *saved, uint64_t id, const void *object) {
    const um_entered made = {{id, object, by->above}, by->scope};
    *saved = made;
    by->above = &saved->frame;
    by->scope.self = object;
}

UM_MAKING_ int um_impl_leave(um_maker *by, const um_entered *saved) {
    by->above = saved->frame.outer;
    by->scope = saved->outer;
    return 1;
}

/* These tell whether the construction can go on. `field` is the one whose words are evaluated. */

UM_MAKING_ int um_impl_is_sound(um_maker *by, um_made_as type, const char *field) {
    return !by->scope.fault ||
           um_impl_nursery_complain(by, type, UM_TROUBLE_FAULT_, by->scope.fault, field);
}

UM_MAKING_ int um_impl_is_within(um_maker *by, um_made_as type, const char *field, int64_t value,
                                 int64_t least, int64_t most) {
    return um_impl_is_sound(by, type, field) &&
           ((least <= value && value <= most) ||
            um_impl_nursery_complain(by, type, UM_TROUBLE_LENGTH_, value, field));
}

UM_MAKING_ int um_impl_may_nest(um_maker *by, um_made_as type, const char *field) {
    int has_stack = 1;
#if defined(__CUDA_ARCH__) || defined(UM_SOURCES_)
    if (by->depth == 1) by->stack = (uintptr_t)&has_stack;
    has_stack = (intptr_t)(by->stack - (uintptr_t)&has_stack) < UM_RECURSION_BYTES_ / 4 * 3;
#endif
    return (by->depth <= UM_KERNEL_DEPTH_ && has_stack) ||
           um_impl_nursery_complain(by, type, UM_TROUBLE_DEPTH_, by->depth - 1, field);
}

UM_MAKING_ int um_impl_has_begun(um_maker *by, um_made_as type, const char *name, int result) {
    return result == 0 || um_impl_nursery_complain(by, type, UM_TROUBLE_INIT_, result, name);
}

/* The slot may be const or packed. */
UM_MAKING_ int um_impl_is_null(const char *slot) {
    char *target;
    UM_COPY_BYTES_(&target, slot, sizeof target);
    return !target;
}

UM_MAKING_ void um_impl_link(char *slot, const char *target, int64_t lead) {
    const uintptr_t pointer = target ? (uintptr_t)target - (uintptr_t)lead : 0;
    UM_COPY_BYTES_(slot, &pointer, sizeof pointer);
}

UM_MAKING_ um_made_as um_impl_made_as(uint64_t id, uint64_t size, uint32_t align, uint16_t flags) {
    const um_made_as type = {id, size, align, 0, flags};
    return type;
}

/* Designators run before a trailing array is measured, so the elements that they name get room in
 * advance. item_size is 0 without such an array. */
UM_MAKING_ char *um_impl_take_draft(um_maker *by, um_made_as type, size_t count, size_t item_size,
                                    size_t *extra) {
    if (item_size > 0 && by->designators) {
        *extra = item_size * um_impl_nursery_advance(by, type);
        if (*extra == 0) return NULL;
    }
    return (char *)um_impl_nursery_take(by, type, count, *extra);
}

/* ---- The end of a um_make_fn, whose objects are at um_at ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* One object moves to a block of the size that it needs. With is_fixed, the elements in its draft
 * have had their defaults. */
#define UM_FIT_TAILS_(measure, size, is_fixed)                                                     \
    for (size_t um_i = 0, um_had = 0; um_i < um_count; um_i++) {                                   \
        char *um_object = um_at + um_i * size, *um_end = um_object;                                \
        int um_fits = measure(um_by, um_as, um_object, &um_end, NULL);                             \
        const size_t um_size = um_end > um_object + size ? (size_t)(um_end - um_object) : size;    \
        if (um_fits && um_count > 1 && um_size > size)                                             \
            um_fits = um_impl_nursery_complain(um_by, um_as, UM_TROUBLE_TAIL_, 0, "");             \
        if (um_fits && um_size == size && !um_by->designators) continue;                           \
        um_at =                                                                                    \
            (char *)um_impl_nursery_refit(um_by, um_as, um_at, um_fits ? um_size : 0, &um_had);    \
        if (!um_at) return NULL;                                                                   \
        measure(um_by, um_as, um_at, &um_end, um_at + (is_fixed ? um_had : 0));                    \
    }

#define UM_BUILD_ALL_(build, size)                                                                 \
    const um_level um_outer = um_impl_nursery_open(um_by, um_at);                                  \
    size_t um_built = 0;                                                                           \
    um_by->designators = NULL;                                                                     \
    while (um_built < um_count && build(um_by, um_as, um_at + um_built * size)) um_built++;        \
    return um_impl_nursery_close(um_by, um_outer, um_at, um_built == um_count);

#define UM_MAKES_(T, maker, own_flags)                                                             \
    template <> struct um_impl_making<um_impl_bare<T>> {                                           \
        static constexpr uint16_t flags = own_flags;                                               \
        static __device__ void *make(um_maker *by, um_made_as type, int step, void *at,            \
                                     size_t n) {                                                   \
            return maker(by, type, step, at, n);                                                   \
        }                                                                                          \
    };

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
