/* <um/detail/type_of.h> for C. Not for use by hand. */
#ifndef UM_DETAIL_TYPE_OF_C_H
#define UM_DETAIL_TYPE_OF_C_H

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#define UM_PLAIN_(text, ...)                                                                       \
    _Static_assert(0, "um: UM_PLAIN is for C++: put it inside #ifdef __cplusplus, or describe a "  \
                      "C struct with UM_TYPE(" text ");")

/* ---- Slots ----
 *
 * A generated header claims the first free one of 64, UM_SLOT_00_ to UM_SLOT_77_, by defining it as
 * `~, name`. name(p, pick, rest) is a _Generic that gives pick(descriptor, id, Context) for the
 * header's types, and rest for others. */

#define UM_SECOND_(...) UM_SECOND_OF_(__VA_ARGS__)
#define UM_SECOND_OF_(first, second, ...) second
#define UM_FREE_SLOT_(p, pick, rest) rest
#define UM_SLOT_(row, column) UM_SECOND_(UM_SLOT_##row##column##_, UM_FREE_SLOT_, ~)

/* clang-format off */
#define UM_SLOT_ROW_(r, p, k, rest) \
    UM_SLOT_(r, 0)(p, k, UM_SLOT_(r, 1)(p, k, UM_SLOT_(r, 2)(p, k, UM_SLOT_(r, 3)(p, k, \
    UM_SLOT_(r, 4)(p, k, UM_SLOT_(r, 5)(p, k, UM_SLOT_(r, 6)(p, k, UM_SLOT_(r, 7)(p, k, rest))))))))
#define UM_LOOK_UP_(p, k, rest) \
    UM_SLOT_ROW_(0, p, k, UM_SLOT_ROW_(1, p, k, UM_SLOT_ROW_(2, p, k, UM_SLOT_ROW_(3, p, k, \
    UM_SLOT_ROW_(4, p, k, UM_SLOT_ROW_(5, p, k, UM_SLOT_ROW_(6, p, k, UM_SLOT_ROW_(7, p, k, \
    rest))))))))
/* clang-format on */

/* Slots go by the fully qualified pointer, which an incomplete type has too. */
#define UM_KEY_(T) const volatile T *
#define UM_KEY_OF_(p) ((UM_KEY_(__typeof__(*(p))))0)

/* pick##ONLY_ID_ is for a type that only UM_CONTEXT or UM_UP names, which has no descriptor. */
#define UM_PICK_TYPE_(descriptor, id, Context) &descriptor
#define UM_PICK_TYPE_ONLY_ID_(T, id)
#define UM_PICK_CONTEXT_(descriptor, id, Context) (const Context *)0
#define UM_PICK_CONTEXT_ONLY_ID_(T, id)
#define UM_PICK_ID_(descriptor, id, Context) (uint64_t) id
#define UM_PICK_ID_ONLY_ID_(T, id) UM_KEY_(T) : (uint64_t)id,

/* ---- Types that come described ---- */

#define UM_NUMBER_ID_(T, id, x) T * : id,
#define UM_NUMBER_NAME_(T, id, x) T * : (id) == UM_BOOL_ID_ ? "bool" : #T,
#define UM_VECTOR_ID_(T, id, x) struct T * : id,
#define UM_VECTOR_NAME_(T, id, x) struct T * : #T,

/* The guard of <vector_types.h> expands to nothing once that has been included, before or after. */
#define UM_ANY_VECTORS_(X) UM_JOIN_(UM_VECTORS_GIVEN, __VECTOR_TYPES_H__)(X)
#define UM_VECTORS_GIVEN(X) UM_VECTORS_(X, ~)
#define UM_VECTORS_GIVEN__VECTOR_TYPES_H__(X)

/* clang-format off */
#define UM_BUILTIN_(key, number, vector, rest) \
    _Generic(key, UM_NUMBERS_(number, ~) UM_ANY_VECTORS_(vector) default: rest)

/* CUDA deprecates some of its vectors. */
#define UM_QUIETLY_(...) \
    _Pragma("GCC diagnostic push") \
    _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"") \
    __VA_ARGS__ \
    _Pragma("GCC diagnostic pop")

/* ---- Taking pointer types apart ---- */

#define UM_IS_(A, B) __builtin_types_compatible_p(A, B)

/* The type P, but char * where its target cannot be a value. */
#define UM_READABLE_(P) \
    __typeof__(__builtin_choose_expr( \
        UM_IS_(__typeof__(*(P)0), void) || UM_IS_(__typeof__(*(P)0), um_pages), (char *)0, (P)0))

/* The target's type without qualifiers; of a function, its pointer's. */
#define UM_TARGET_(P) __typeof__(((void)0, *(UM_READABLE_(P))0))

/* Declares Next: the target of P if that is a pointer, and otherwise P again. */
#define UM_INWARD_(Next, P) \
    typedef UM_TARGET_(P) Next##_target; \
    _Static_assert(__builtin_classify_type(*(Next##_target *)0) != 5 || UM_IS_(P, Next##_target) || \
                   UM_IS_(__typeof__(*(P)0), Next##_target), \
                   "um: an array type cannot be described: put it in a struct"); \
    typedef __typeof__(__builtin_choose_expr(__builtin_classify_type(*(Next##_target *)0) == 5, \
                                             *(Next##_target *)0, (P)0)) Next;

/* Wraps um_type in a pointer if Outer points to Inner, unless that is a function pointer, which
 * um_leaf already stands for. */
#define UM_OUTWARD_(Outer, Inner) \
    if (!UM_IS_(Outer, Inner) && !(um_is_function && UM_IS_(Inner, um_p4))) \
        um_found = um_impl_pointer_to( \
            um_found, UM_IS_(Inner, const void *) || UM_IS_(Inner, const UM_TARGET_(Inner) *));

/* Declares um_p0 to um_p4, each what the last points to until that is no pointer; um_leaf_type, the
 * target of um_p4; and what is known of that. */
#define UM_TAKE_APART_(p) \
    typedef __typeof__(((void)0, (p))) um_p0; \
    UM_INWARD_(um_p1, um_p0) UM_INWARD_(um_p2, um_p1) UM_INWARD_(um_p3, um_p2) \
    UM_INWARD_(um_p4, um_p3) \
    typedef UM_TARGET_(um_p4) um_leaf_type; \
    UM_QUIETLY_(enum { \
        um_is_direct = UM_IS_(um_p0, um_p4), \
        um_is_void = UM_IS_(__typeof__(*(um_p4)0), void), \
        um_is_pages = UM_IS_(__typeof__(*(um_p4)0), um_pages), \
        um_is_function = UM_IS_(um_leaf_type, um_p4), \
        um_id = um_is_void ? UM_VOID_ID_ : um_is_function ? UM_FUNCTION_ID_ \
                           : UM_BUILTIN_((um_leaf_type *)0, UM_NUMBER_ID_, UM_VECTOR_ID_, 0) \
    };)

#define UM_TYPE_OF_(p, allows_void) __extension__({ \
    UM_TAKE_APART_(p) \
    UM_QUIETLY_(static const um_type um_leaf = { /* by position, since macros may be named like the members */ \
        um_is_void ? "void" \
            : UM_BUILTIN_((um_leaf_type *)0, UM_NUMBER_NAME_, UM_VECTOR_NAME_, "function pointer"), \
        NULL, um_is_function ? UM_KIND_FUNCTION : UM_KIND_DATA, \
        um_is_function ? UM_HAS_LINKS | UM_HAS_HOLES : 0, \
        sizeof(um_leaf_type), _Alignof(um_leaf_type), um_id, um_id, NULL, 0, 0, \
        sizeof(um_leaf_type), NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, {NULL}};) \
    __auto_type um_described = \
        UM_LOOK_UP_((UM_KEY_(um_leaf_type))0, UM_PICK_TYPE_, (const void *)&um_leaf); \
    _Static_assert(um_id != 0 || !UM_IS_(__typeof__(um_described), const void *), UM_UNDESCRIBED_); \
    _Static_assert(allows_void || !(um_is_direct && um_is_void), UM_VOID_ROOT_); \
    _Static_assert(!(um_is_direct && um_is_function), "um: a function is no object"); \
    const um_type *um_found = (const um_type *)um_described; \
    UM_OUTWARD_(um_p3, um_p4) UM_OUTWARD_(um_p2, um_p3) UM_OUTWARD_(um_p1, um_p2) \
    UM_OUTWARD_(um_p0, um_p1) \
    um_is_direct && (um_is_void || um_is_pages) ? (const um_type *)0 : um_found; \
})

/* As UM_INWARD_, for any P at all; Next##in says whether it went in. A target that may be incomplete
 * cannot be looked at, but this builtin tells without an error that it has no pointer's alignment.
 * No operand is evaluated, and none is NULL, which Clang would warn of. */
#define UM_PEEL_(Next, P) \
    enum { Next##ok = __atomic_always_lock_free(sizeof(P), *(P *)8) }; \
    typedef __typeof__(__builtin_choose_expr(Next##ok, (P)8, (char *)8)) Next##at; \
    enum { Next##in = __builtin_classify_type(*(Next##at)8) == 5 && \
                      UM_IS_(__typeof__(*(Next##at)8), __typeof__(((void)0, *(Next##at)8))) }; \
    __attribute__((unused)) \
    typedef __typeof__(0 ? *__builtin_choose_expr(Next##in, (P)8, (P *)8) : 0) Next;

/* A function can have no key, and is told by how it decays as a parameter. */
#define UM_POINTEE_KEY_(p) \
    typedef __typeof__(p) um_q0; \
    UM_PEEL_(um_q1, um_q0) UM_PEEL_(um_q2, um_q1) UM_PEEL_(um_q3, um_q2) \
    enum { um_depth = um_q1in + um_q2in + um_q3in }; \
    typedef UM_READABLE_(um_q3) um_q4; \
    __attribute__((unused)) __auto_type um_key = UM_KEY_OF_(__builtin_choose_expr( \
        UM_IS_(void (*)(__typeof__(*(um_q4)8)), void (*)(um_q4)), (char *)8, (um_q4)8));
#define UM_POINTEE_(p) \
    UM_POINTEE_KEY_(p) \
    const um_type *um_pointee = UM_LOOK_UP_(um_key, UM_PICK_TYPE_, (const um_type *)0);

/* NULL may be a bare 0, which has no target. */
#define UM_AS_POINTER_(p) (1 ? (p) : (void *)0)

#define UM_WRITABLE_(p) UM_TARGET_(__typeof__(p)) *

#define UM_CONTEXT_TYPE_(p) \
    __typeof__(UM_LOOK_UP_(UM_KEY_OF_(p), UM_PICK_CONTEXT_, (const void *)0))

#define UM_CONTEXT_ID_(p) UM_ID_OF_(UM_KEY_OF_(UM_AS_POINTER_(p)))
#define UM_ID_OF_(key) __extension__ UM_LOOK_UP_(key, UM_PICK_ID_, \
    _Generic(key, UM_NUMBERS_(UM_NUMBER_KEY_, ~) UM_KEY_(void): 0, default: UM_UNKNOWN_ID_))
#define UM_NUMBER_KEY_(T, id, x) UM_PICK_ID_ONLY_ID_(T, id)
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif
