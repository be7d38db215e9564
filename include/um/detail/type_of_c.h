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

/* Every call expands a look-up. To keep that short, it covers one slot, eight or all 64, by how
 * many are taken. */
#define UM_THIRD_(...) UM_THIRD_OF_(__VA_ARGS__)
#define UM_THIRD_OF_(first, second, third, ...) third

/* clang-format off */
#define UM_LOOK_UP_(p, k, rest) UM_THIRD_(UM_SLOT_01_, UM_SEVERAL_, UM_SLOT_(0, 0), ~)(p, k, rest)
#define UM_SEVERAL_(p, k, rest) UM_THIRD_(UM_SLOT_10_, UM_ALL_ROWS_, UM_FIRST_ROW_, ~)(p, k, rest)
#define UM_FIRST_ROW_(p, k, rest) UM_SLOT_ROW_(0, p, k, rest)
#define UM_SLOT_ROW_(r, p, k, rest) \
    UM_SLOT_(r, 0)(p, k, UM_SLOT_(r, 1)(p, k, UM_SLOT_(r, 2)(p, k, UM_SLOT_(r, 3)(p, k, \
    UM_SLOT_(r, 4)(p, k, UM_SLOT_(r, 5)(p, k, UM_SLOT_(r, 6)(p, k, UM_SLOT_(r, 7)(p, k, rest))))))))
#define UM_ALL_ROWS_(p, k, rest) \
    UM_SLOT_ROW_(0, p, k, UM_SLOT_ROW_(1, p, k, UM_SLOT_ROW_(2, p, k, UM_SLOT_ROW_(3, p, k, \
    UM_SLOT_ROW_(4, p, k, UM_SLOT_ROW_(5, p, k, UM_SLOT_ROW_(6, p, k, UM_SLOT_ROW_(7, p, k, \
    rest))))))))
/* clang-format on */

/* Slots go by the fully qualified pointer, which an incomplete type has too. */
#define UM_KEY_(T) const volatile T *
#define UM_KEY_OF_(p) ((UM_KEY_(__typeof__(*(p))))0)

/* pick##ONLY_ID_ is for a type that only UM_CONTEXT or UM_UP names, which has no descriptor.
 * OpenMP's default(none) refuses the use of a variable, so a header defines <descriptor>_ADDRESS_
 * as `~, call()`. One from um 0.1 does not. */
#define UM_PICK_TYPE_(descriptor, id, Context) UM_SECOND_(descriptor##_ADDRESS_, &descriptor, ~)
#define UM_PICK_TYPE_ONLY_ID_(T, id)
#define UM_PICK_CONTEXT_(descriptor, id, Context) (const Context *)0
#define UM_PICK_CONTEXT_ONLY_ID_(T, id)
#define UM_PICK_ID_(descriptor, id, Context) (uint64_t) id
#define UM_PICK_ID_ONLY_ID_(T, id) UM_KEY_(T) : (uint64_t)id,

/* ---- Types that come described ---- */

#define UM_NUMBER_ID_(T, id, x) T * : id,

/* By position, since macros may be named like the members. */
/* clang-format off */
#define UM_LEAF_(id, name, size, align) \
    case id: { \
        static const um_type um_leaf = { \
            name, 0, id == UM_FUNCTION_ID_ ? UM_KIND_FUNCTION : UM_KIND_DATA, \
            id == UM_FUNCTION_ID_ ? UM_HAS_LINKS | UM_HAS_HOLES : 0, size, align, id, id, 0, 0, 0, \
            size, 0, 0, 0, 0, 0, 0, 0, 0, 0, {0}}; \
        return &um_leaf; \
    }
#define UM_NUMBER_LEAF_(T, id, x) \
    UM_LEAF_(id, id == UM_BOOL_ID_ ? "bool" : #T, sizeof(T), _Alignof(T))
#define UM_VECTOR_LEAF_(T, id, x) UM_LEAF_(id, #T, UM_VECTOR_SIZE_(id), UM_VECTOR_ALIGN_(id))

__extension__ static inline __attribute__((unused)) const um_type *um_impl_leaf(int um_id) {
    switch (um_id) {
        UM_LEAF_(UM_VOID_ID_, "void", 1, 1)
        UM_LEAF_(UM_FUNCTION_ID_, "function pointer", sizeof(um_any_fn *), _Alignof(um_any_fn *))
        UM_NUMBERS_(UM_NUMBER_LEAF_, ~)
        UM_VECTORS_(UM_VECTOR_LEAF_, ~)
        default: return 0;
    }
}
/* clang-format on */

/* What leads to um_leaf through um_depth pointers. Bit 1 of um_consts tells that the outermost
 * points to const, bit 2 that the next does, and so on. */
static inline __attribute__((unused)) const um_type *um_impl_behind(const um_type *um_leaf,
                                                                    int um_depth, int um_consts) {
    for (; um_depth > 0; um_depth--)
        um_leaf = um_impl_pointer_to(um_leaf, um_consts >> um_depth & 1);
    return um_leaf;
}

/* Calls the macro <name>GIVEN once <vector_types.h> has been included, before or after this file,
 * since its guard then expands to nothing; until then, <name>GIVEN__VECTOR_TYPES_H__. */
#define UM_IF_VECTORS_(name) UM_JOIN_(name##GIVEN, __VECTOR_TYPES_H__)()

/* The id of um_leaf_type if it is a vector, and otherwise 0. Every call expands this, and compilers
 * compare all the cases of a _Generic with each other; hence these short lists. */
/* clang-format off */
#define UM_VECTOR_ID_ UM_IF_VECTORS_(UM_VECTOR_ID_OF_LEAF_)
#define UM_VECTOR_ID_OF_LEAF_GIVEN__VECTOR_TYPES_H__() 0
#define UM_VECTOR_ID_OF_LEAF_GIVEN() \
    _Generic((um_leaf_type *)0, UM_4_(char, 10) UM_4_(uchar, 11) UM_4_(short, 12) default: \
    _Generic((um_leaf_type *)0, UM_4_(ushort, 13) UM_4_(int, 14) UM_4_(uint, 15) default: \
    _Generic((um_leaf_type *)0, UM_6_(long, 16) UM_6_(ulong, 17) default: \
    _Generic((um_leaf_type *)0, UM_6_(longlong, 18) UM_6_(ulonglong, 19) default: \
    _Generic((um_leaf_type *)0, UM_4_(float, 20) UM_6_(double, 21) struct dim3 *: 220, \
             default: 0)))))
#define UM_4_(T, id) \
    struct T##1 *: id##1, struct T##2 *: id##2, struct T##3 *: id##3, struct T##4 *: id##4,
#define UM_6_(T, id) UM_4_(T, id) struct T##4_16a *: id##5, struct T##4_32a *: id##6,

/* CUDA deprecates some of them, which GCC overlooks in a system header. */
#ifdef __clang__
#define UM_QUIET_ \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define UM_END_QUIET_ _Pragma("GCC diagnostic pop")
#else
#define UM_QUIET_
#define UM_END_QUIET_
#endif

/* ---- The caller's arguments ---- */

#define UM_IS_ __builtin_types_compatible_p
#define UM_CHOOSE_ __builtin_choose_expr
#define UM_POINTER_CLASS_ 5 /* of __builtin_classify_type, also for an array or a function */

/* After an error, both compilers take an enumerator for 0 and a __typeof__ for int, and say nothing
 * more of an array whose size was wrong. They differ on a variable whose type was to be deduced:
 * Clang says nothing more of it, while GCC looks for another of that name, and so is given one. */
#ifdef __clang__
#define UM_GIVEN_(name) name##_given
#define UM_WAS_REFUSED_(given) 0
#define UM_SPELL_(name, T) __auto_type name##_null = (__typeof__(T) *)0;
#define UM_AS_SPELT_(name, T) *name##_null
#else
extern char *const um_impl_given;
#define UM_GIVEN_(name) um_impl_given
#define UM_WAS_REFUSED_(given) UM_IS_(__typeof__(&given), char *const *)
#define UM_SPELL_(name, T)
#define UM_AS_SPELT_(name, T) T
#endif

#define UM_POINTER_(name, p) UM_POINTER_VIA_(name, UM_GIVEN_(name), p, UM_WAS_REFUSED_, 0, 0)

#define UM_IS_INTEGER_(name) (__builtin_classify_type(UM_GIVEN_(name)) < UM_POINTER_CLASS_)

/* Takes a pointer or a null pointer constant. It uses p twice, and so repeats each error in it. */
#define UM_POINTER_OR_NULL_(name, p) \
    UM_POINTER_VIA_(name, UM_GIVEN_(name), p, UM_WAS_REFUSED_, \
        UM_IS_ZERO_(UM_CHOOSE_(UM_IS_INTEGER_(name), (p), 1)) || !__builtin_strcmp(#p, "nullptr"), \
        (void *)0)
#define UM_IS_ZERO_(n) UM_IS_(__typeof__(0 ? (int *)0 : (void *)(uintptr_t)(n)), int *)

/* The same with one use of p. Both compilers know the value of a const variable that was given a
 * constant: Clang anywhere, and GCC, from version 8, in the initialiser of a static variable. That
 * one is constant only for a pointer or 0, and GCC's error shows its name. With an earlier GCC,
 * um_delete refuses an integer when it runs. UM_WAS_REFUSED_ would hold for a const `char *`. */
#define UM_INTEGER_(name, otherwise) UM_CHOOSE_(UM_IS_INTEGER_(name), UM_GIVEN_(name), otherwise)
#define UM_NEVER_(given) 0
#define UM_NULLABLE_(name, p) UM_NULLABLE_NOW_(name, p)
#ifdef __clang__
#define UM_NULLABLE_NOW_(name, p) \
    const UM_POINTER_VIA_(name, UM_GIVEN_(name), p, UM_NEVER_, \
        (__builtin_constant_p(UM_INTEGER_(name, 1)) ? !UM_INTEGER_(name, 1) : 0) || \
        !__builtin_strcmp(#p, "nullptr"), (void *)0)
#else
#define UM_NULLABLE_NOW_(name, p) \
    const UM_POINTER_VIA_(name, UM_GIVEN_(name), p, UM_NEVER_, \
        UM_IS_INTEGER_(name) || !__builtin_strcmp(#p, "nullptr"), \
        (void *)(uintptr_t)UM_INTEGER_(name, 0)); \
    static const char name##_must_be_a_pointer __attribute__((unused)) = { \
        __GNUC__ >= 8 && UM_INTEGER_(name, 0) && name}
#endif

#define UM_POINTER_VIA_(name, given, p, was_refused, is_null, otherwise) \
    __auto_type given = (p); \
    _Static_assert(__builtin_classify_type(given) == UM_POINTER_CLASS_ || is_null, \
                   UM_NO_POINTER_); \
    enum { name##_ok = __builtin_classify_type(given) == UM_POINTER_CLASS_ && \
                       !was_refused(given) }; \
    typedef __typeof__(given) name##_spelt; \
    __typeof__(0 ? UM_CHOOSE_(name##_ok, *(name##_spelt *)8, (name##_spelt *)8) : 0) name = \
        UM_CHOOSE_(name##_ok, given, otherwise)

#define UM_ROOT_(name, p) \
    UM_POINTER_(name##_any, p); \
    enum { name##_size = 0 < 1 + sizeof *(UM_READABLE_(__typeof__(name##_any)))0, \
           name##_ok = name##_any_ok && name##_size }; \
    __auto_type name = UM_CHOOSE_(name##_size, name##_any, (char *)0)

#define UM_TYPED_(name, T) \
    UM_SPELL_(name, T) \
    enum { name##_ok = 0 < 1 + sizeof(UM_AS_SPELT_(name, T)) }; \
    typedef __typeof__(UM_AS_SPELT_(name, T)) name##_spelt; \
    __typeof__(UM_CHOOSE_(name##_ok, (name##_spelt *)0, (char *)0)) name = 0

/* Through the array, a slip also silences the designators. Its bracket must follow an `=`: in the
 * text of an outer um_new, one that follows a comma is taken for an index. */
#define UM_OBJECT_(name, T) \
    UM_SPELL_(name, T) \
    enum { name##_one = 1 }; \
    char name##_known[name##_one <= 1 + sizeof(UM_AS_SPELT_(name, T))]; \
    enum { name##_ok = sizeof name##_known }; \
    typedef __typeof__(UM_AS_SPELT_(name, T)) name##_spelt; \
    __typeof__(((void)0, *UM_CHOOSE_(name##_ok && !UM_IS_(name##_spelt, void), \
                                     (name##_spelt *)0, (char *)0))) *name = 0
#define UM_AT_(name) *(name + !sizeof name##_known)
#define UM_RESULT_(name, x) UM_CHOOSE_(name##_ok, x, (void *)0)

/* ---- Taking pointer types apart ---- */

/* The type P, but char * where its target cannot be a value. */
#define UM_READABLE_(P) \
    __typeof__(UM_CHOOSE_(UM_IS_(__typeof__(*(P)0), void) || UM_IS_(__typeof__(*(P)0), um_pages), \
                          (char *)0, (P)0))

/* The target's type without qualifiers; of a function or an array, the pointer it decays to. */
#define UM_TARGET_(P) __typeof__(((void)0, *(UM_READABLE_(P))0))

/* Declares the type Next: the target of P if that is a pointer, and otherwise P; Next##in says
 * which. A target may be incomplete, so it is looked at only if it is aligned as a pointer is,
 * which the first builtin tells without an error. Nothing is evaluated; 8 stands for any address,
 * since Clang would warn of NULL. */
#define UM_PEEL_(Next, P) \
    enum { Next##ok = __atomic_always_lock_free(sizeof(P), *(P *)8) }; \
    typedef __typeof__(UM_CHOOSE_(Next##ok, (P)8, (char *)8)) Next##at; \
    enum { Next##in = __builtin_classify_type(*(Next##at)8) == UM_POINTER_CLASS_ && \
                      UM_IS_(__typeof__(*(Next##at)8), __typeof__(((void)0, *(Next##at)8))) }; \
    typedef __typeof__(0 ? *UM_CHOOSE_(Next##in, (P)8, (P *)8) : 0) Next;

/* Declares um_p0 to um_p4, each what the last points to until that is no pointer; um_leaf_type, the
 * target of um_p4; and what is known of that. um_depth leaves out a function pointer. */
#define UM_TAKE_APART_(p) \
    typedef __typeof__(((void)0, (p))) um_p0; \
    UM_PEEL_(um_p1, um_p0) UM_PEEL_(um_p2, um_p1) UM_PEEL_(um_p3, um_p2) UM_PEEL_(um_p4, um_p3) \
    typedef __typeof__(*(um_p4)0) um_target; \
    enum { um_is_void = UM_IS_(um_target, void), um_is_pages = UM_IS_(um_target, um_pages) }; \
    typedef __typeof__(((void)0, *UM_CHOOSE_(um_is_void || um_is_pages, (char *)0, (um_p4)0))) \
        um_leaf_type; \
    UM_QUIET_ enum { \
        um_is_function = UM_IS_(um_leaf_type, um_p4), \
        um_is_array = __builtin_classify_type(*(um_leaf_type *)0) == UM_POINTER_CLASS_ && \
                      !um_is_function && !UM_IS_(um_target, um_leaf_type), \
        um_depth = um_p1in + um_p2in + um_p3in + um_p4in - um_is_function, \
        um_id = um_is_void ? UM_VOID_ID_ : um_is_function ? UM_FUNCTION_ID_ \
            : _Generic((um_leaf_type *)0, UM_NUMBERS_(UM_NUMBER_ID_, ~) default: UM_VECTOR_ID_) \
    }; \
    _Static_assert(!um_is_array, "um: an array type cannot be described: put it in a struct"); \
    UM_END_QUIET_

#define UM_ROOT_TYPE_(p) UM_TYPE_OF_(p, 0)
#define UM_TYPE_OF_(p, allows_void) __extension__({ \
    UM_TAKE_APART_(p) \
    __auto_type um_found = \
        UM_LOOK_UP_((UM_KEY_(um_leaf_type))0, UM_PICK_TYPE_, (const void *)um_impl_leaf(um_id)); \
    _Static_assert(um_id != 0 || um_is_array || !UM_IS_(__typeof__(um_found), const void *), \
                   UM_UNDESCRIBED_); \
    _Static_assert(allows_void || um_p1in || !um_is_void, UM_VOID_ROOT_); \
    _Static_assert(um_depth >= 0, "um: a function is no object"); \
    (const um_type *)UM_CHOOSE_(um_p1in, um_impl_behind(um_found, um_depth, \
        UM_IS_(um_p1, const um_p2 *) << 1 | UM_IS_(um_p2, const um_p3 *) << 2 | \
        UM_IS_(um_p3, const um_p4 *) << 3 | \
        (UM_IS_(um_p4, const void *) | UM_IS_(um_p4, const um_leaf_type *)) << (um_depth & 7)), \
        um_is_void || um_is_pages ? 0 : um_found); \
})

/* Declares um_depth, and um_key for what p finally leads to. A function type cannot be qualified,
 * so it gets the key of char; it is told by the pointer that it decays to as a parameter. */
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

#define UM_WRITABLE_(p) UM_TARGET_(__typeof__(p)) *
#define UM_AS_WRITABLE_(p, x) (UM_WRITABLE_(p))x

#define UM_CONTEXT_TYPE_(p) \
    __typeof__(UM_LOOK_UP_(UM_KEY_OF_(p), UM_PICK_CONTEXT_, (const void *)0))

#define UM_CONTEXT_ID_(p) UM_ID_OF_(UM_KEY_OF_(p))
#define UM_ID_OF_(key) __extension__ UM_LOOK_UP_(key, UM_PICK_ID_, \
    _Generic(key, UM_NUMBERS_(UM_BUILTIN_KEY_, ) UM_IF_VECTORS_(UM_VECTOR_KEYS_) \
             UM_KEY_(void): 0, default: UM_UNKNOWN_ID_))
#define UM_BUILTIN_KEY_(T, id, tag) UM_PICK_ID_ONLY_ID_(tag T, id)
#define UM_VECTOR_KEYS_GIVEN() UM_VECTORS_(UM_BUILTIN_KEY_, struct)
#define UM_VECTOR_KEYS_GIVEN__VECTOR_TYPES_H__()
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

#endif
