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

#define UM_FREE_SLOT_(p, pick, rest) rest
#define UM_SLOT_(row, column) UM_SECOND_(UM_SLOT_##row##column##_, UM_FREE_SLOT_, ~)

/* Every call expands a look-up. To keep that short, it covers one slot, eight or all 64, by how
 * many are taken. */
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
#ifdef _OPENMP
#define UM_PICK_TYPE_(descriptor, id, Context) UM_SECOND_(descriptor##_ADDRESS_, &descriptor, ~)
#else
#define UM_PICK_TYPE_(descriptor, id, Context) &descriptor
#endif
#define UM_PICK_TYPE_ONLY_ID_(T, id)
#define UM_PICK_CONTEXT_(descriptor, id, Context) (const Context *)0
#define UM_PICK_CONTEXT_ONLY_ID_(T, id)
#define UM_PICK_ID_(descriptor, id, Context) (uint64_t) id
#define UM_PICK_ID_ONLY_ID_(T, id) UM_KEY_(T) : (uint64_t)id,

/* ---- Types that come described ---- */

#define UM_NUMBER_ID_(T, id, x) T * : id,

/* GCC keeps the const of a complex number's value. */
#define UM_CONST_COMPLEX_ const _Complex float * : 27, const _Complex double * : 28,

/* Calls the macro <name>GIVEN once <vector_types.h> has been included, before or after this file,
 * since its guard then expands to nothing; until then, <name>GIVEN__VECTOR_TYPES_H__. */
#define UM_IF_VECTORS_(name) UM_JOIN_(name##GIVEN, __VECTOR_TYPES_H__)()

/* The id of *um_leaf if it is a vector, and otherwise 0. Every call expands this, so it is spelt
 * out; and in short lists, since compilers compare all the cases of a _Generic with each other. */
/* clang-format off */
#define UM_VECTOR_ID_ UM_IF_VECTORS_(UM_VECTOR_ID_OF_LEAF_)
#define UM_VECTOR_ID_OF_LEAF_GIVEN__VECTOR_TYPES_H__() 0
#define UM_VECTOR_ID_OF_LEAF_GIVEN() _Generic(um_leaf, \
    struct char1 *: 101, struct char2 *: 102, struct char3 *: 103, struct char4 *: 104, \
    struct uchar1 *: 111, struct uchar2 *: 112, struct uchar3 *: 113, struct uchar4 *: 114, \
    struct short1 *: 121, struct short2 *: 122, struct short3 *: 123, struct short4 *: 124, \
    default: _Generic(um_leaf, \
    struct ushort1 *: 131, struct ushort2 *: 132, struct ushort3 *: 133, struct ushort4 *: 134, \
    struct int1 *: 141, struct int2 *: 142, struct int3 *: 143, struct int4 *: 144, \
    struct uint1 *: 151, struct uint2 *: 152, struct uint3 *: 153, struct uint4 *: 154, \
    default: _Generic(um_leaf, \
    struct long1 *: 161, struct long2 *: 162, struct long3 *: 163, struct long4 *: 164, \
    struct long4_16a *: 165, struct long4_32a *: 166, struct ulong1 *: 171, struct ulong2 *: 172, \
    struct ulong3 *: 173, struct ulong4 *: 174, struct ulong4_16a *: 175, \
    struct ulong4_32a *: 176, default: _Generic(um_leaf, \
    struct longlong1 *: 181, struct longlong2 *: 182, struct longlong3 *: 183, \
    struct longlong4 *: 184, struct longlong4_16a *: 185, struct longlong4_32a *: 186, \
    struct ulonglong1 *: 191, struct ulonglong2 *: 192, struct ulonglong3 *: 193, \
    struct ulonglong4 *: 194, struct ulonglong4_16a *: 195, struct ulonglong4_32a *: 196, \
    default: _Generic(um_leaf, \
    struct float1 *: 201, struct float2 *: 202, struct float3 *: 203, struct float4 *: 204, \
    struct double1 *: 211, struct double2 *: 212, struct double3 *: 213, struct double4 *: 214, \
    struct double4_16a *: 215, struct double4_32a *: 216, struct dim3 *: 220, default: 0)))))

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

/* After an error, both compilers take a typedef for int. They differ on a variable whose type was
 * to be deduced: Clang says nothing more of it, while GCC looks for another of that name, and so is
 * given one. Typedefs would slow GCC down, by the square of their number. */
typedef char um_impl_refused[1];
#ifdef __clang__
#define UM_GIVEN_(name) name##_given
#define UM_GIVEN_SIZE_(name) name##_given
#define UM_POINT_AT_(name, given) typedef __typeof__(given) name##_type; name##_type *name
#else
extern um_impl_refused um_impl_given;
extern size_t um_impl_given_size;
#define UM_GIVEN_(name) um_impl_given
#define UM_GIVEN_SIZE_(name) um_impl_given_size
#define UM_POINT_AT_(name, given) __typeof__(given) *name
#endif

#define UM_POINTER_(name, p) UM_POINTER_VIA_(name, UM_GIVEN_(name), p, 0, 0)

#define UM_IS_INTEGER_(name) (__builtin_classify_type(UM_GIVEN_(name)) < UM_POINTER_CLASS_)

/* Takes a pointer or a null pointer constant. It uses p twice, and so repeats each error in it. */
#define UM_POINTER_OR_NULL_(name, p) \
    UM_POINTER_VIA_(name, UM_GIVEN_(name), p, \
        UM_IS_ZERO_(UM_CHOOSE_(UM_IS_INTEGER_(name), (p), 1)) || !__builtin_strcmp(#p, "nullptr"), \
        (void *)0)
#define UM_IS_ZERO_(n) UM_IS_(__typeof__(0 ? (int *)0 : (void *)(uintptr_t)(n)), int *)

/* The same with one use of p. Both compilers know the value of a const variable that was given a
 * constant: Clang anywhere, and GCC, from version 8, in the initialiser of a static variable. That
 * one is constant only for a pointer or 0, and GCC's error shows its name. With an earlier GCC,
 * um_delete refuses an integer when it runs. */
#define UM_INTEGER_(name, otherwise) UM_CHOOSE_(UM_IS_INTEGER_(name), UM_GIVEN_(name), otherwise)
#define UM_NULLABLE_(name, p) UM_NULLABLE_NOW_(name, p)
#ifdef __clang__
#define UM_NULLABLE_NOW_(name, p) \
    const UM_POINTER_VIA_(name, UM_GIVEN_(name), p, \
        (__builtin_constant_p(UM_INTEGER_(name, 1)) ? !UM_INTEGER_(name, 1) : 0) || \
        !__builtin_strcmp(#p, "nullptr"), (void *)0)
#else
#define UM_NULLABLE_NOW_(name, p) \
    const UM_POINTER_VIA_(name, UM_GIVEN_(name), p, \
        UM_IS_INTEGER_(name) || !__builtin_strcmp(#p, "nullptr"), \
        (void *)(uintptr_t)UM_INTEGER_(name, 0)); \
    static const char name##_must_be_a_pointer __attribute__((unused)) = { \
        __GNUC__ >= 8 && UM_INTEGER_(name, 0) && name}
#endif

#define UM_POINTER_VIA_(name, given, p, is_null, otherwise) \
    __auto_type given = (p); \
    enum { name##_points = __builtin_classify_type(given) == UM_POINTER_CLASS_ }; \
    enum { name##_ok = name##_points && !UM_IS_(__typeof__(given), um_impl_refused) }; \
    _Static_assert(__builtin_classify_type(given) == UM_POINTER_CLASS_ || is_null, \
                   UM_NO_POINTER_); \
    UM_POINT_AT_(name##_spelt, given); \
    __typeof__(0 ? UM_CHOOSE_(name##_points, *name##_spelt, name##_spelt) : 0) name = \
        UM_CHOOSE_(name##_points, given, otherwise)

#define UM_ROOT_(name, p) \
    UM_POINTER_(name##_any, p); \
    enum { name##_size = 0 < 1 + sizeof *UM_READABLE_(name##_any), \
           name##_ok = name##_any_ok && name##_size }; \
    __auto_type name = UM_CHOOSE_(name##_size, name##_any, (char *)0)

/* After an error in the first operand of a _Generic, both compilers skip the rest. */
#define UM_GUARDED_ __extension__ _Generic
#define UM_BY_TYPE_(T) sizeof(T), default:
#ifdef __clang__
#define UM_AT_(name) *(name + !sizeof name##_any_given)
#else
#define UM_AT_(name) *name
#endif

#define UM_TYPED_(name, T) __typeof__(T) *name = 0
#define UM_OBJECT_(name, T) __typeof__(T) *name##_spelt; UM_WRITABLE_(name##_spelt) name = 0
#define UM_SPELT_(name) __typeof__(*name##_spelt)
#define UM_LIKE_(name, x) (__typeof__(name))x
#define UM_SPACE_FOR_(name, space) (space)
#define UM_RESULT_(name, P, x) \
    void *name##_result = x; \
    UM_CHOOSE_(name##_ok, (P)name##_result, (void *)0)

#define UM_AFTER_ROOT_(root, T, name, x) T name = UM_CHOOSE_( \
    root##_ok && !(UM_IS_(T, FILE *) && UM_IS_(__typeof__(root), FILE *)), (x), (T)0)

#define UM_IS_POINTER_(x) (__builtin_classify_type(x) == UM_POINTER_CLASS_)
#define UM_MAY_SPELL_NULL_(text) \
    (!__builtin_strncmp(text, "0", 1) | !__builtin_strcmp(text, "nullptr"))

/* Only a number is cast, so that the compiler warns of a pointer that is given as the size. */
#define UM_BYTES_(image, size, bytes, n) \
    UM_BYTES_VIA_(image, UM_GIVEN_(image), size, UM_GIVEN_SIZE_(size), bytes, n)
#define UM_BYTES_VIA_(image, given, size, given_size, bytes, n) \
    __auto_type given = ((void)0, (bytes)); \
    const __auto_type given_size = ((void)0, (n)); \
    enum { size##_swapped = !UM_IS_POINTER_(given) && UM_IS_POINTER_(given_size) }; \
    _Static_assert(!size##_swapped, UM_SWAPPED_); \
    const void *image = UM_CHOOSE_(size##_swapped | UM_MAY_SPELL_NULL_(#bytes), \
                                   (void *)(uintptr_t)given, given); \
    const size_t size = UM_CHOOSE_(UM_IS_POINTER_(given_size) && !size##_swapped, \
                                   given_size, (size_t)given_size)

/* An empty count is a syntax error already. A kernel's guard is defined as nothing; without it,
 * Clang may guess at another function, whose arguments would not fit. */
#ifdef _Static_assert /* glibc's stand-in for C99, which cannot be a member */
#define UM_IF_ENOUGH_(is_enough, text, guard, function) 0, default: (function)
#else
#define UM_IF_ENOUGH_(is_enough, text, guard, function) 0, default: UM_CHOOSE_( \
    sizeof(struct { _Static_assert(is_enough || sizeof text == 1, UM_TOO_FEW_); \
                    char um_fits[1 + (is_enough && UM_IS_NOTHING_(guard))]; }) == 2, \
    function, um_impl_takes_anything)
#endif
#define UM_IS_NOTHING_(x) (sizeof #x == 1)

/* ---- Taking pointer types apart ---- */

/* The pointer p, but a char * where its target cannot be a value. */
#define UM_READABLE_(p) \
    UM_CHOOSE_(UM_IS_(__typeof__(*p), void) || UM_IS_(__typeof__(*p), um_pages), (char *)0, p)

/* Declares next: like *p if that is a pointer, and otherwise like p; `in` says which. A target may
 * be incomplete, so it is looked at only if it is aligned as a pointer is, which the first builtin
 * tells without an error. Such variables are never read. Every call expands this several times, so
 * it uses no other macro. */
#define UM_PEEL_(p, ok, in, next) \
    enum { ok = __atomic_always_lock_free(8, p), \
           in = __builtin_classify_type(*__builtin_choose_expr(ok, p, "")) == 5 && \
                __builtin_types_compatible_p(__typeof__(*p), \
                    __typeof__((void)0, *__builtin_choose_expr(ok, p, ""))) }; \
    __typeof__(0 ? __builtin_choose_expr(in, *p, p) : 0) next;
#define UM_PEEL_THRICE_(p) \
    __typeof__(0 ? (p) : 0) um_p0; \
    UM_PEEL_(um_p0, um_ok1, um_in1, um_p1) UM_PEEL_(um_p1, um_ok2, um_in2, um_p2) \
    UM_PEEL_(um_p2, um_ok3, um_in3, um_p3)

/* Declares um_p0 to um_p4, each like what the last points to until that is no pointer; um_leaf,
 * which is um_p4 without its target's qualifiers; and what is known of that target. um_depth leaves
 * out a function pointer. */
#define UM_TAKE_APART_(p) \
    UM_PEEL_THRICE_(p) UM_PEEL_(um_p3, um_ok4, um_in4, um_p4) \
    enum { um_is_void = UM_IS_(__typeof__(*um_p4), void), \
           um_is_pages = UM_IS_(__typeof__(*um_p4), um_pages) }; \
    __typeof__((void)0, *UM_CHOOSE_(um_is_void || um_is_pages, (char *)0, um_p4)) *um_leaf; \
    enum { um_is_array = __builtin_classify_type(*um_leaf) == UM_POINTER_CLASS_ && \
                         !UM_IS_(__typeof__(*um_leaf), __typeof__(um_p4)) && \
                         !UM_IS_(__typeof__(*um_leaf), __typeof__(*um_p4)) }; \
    UM_QUIET_ enum { \
        um_is_function = UM_IS_(__typeof__(*um_leaf), __typeof__(um_p4)), \
        um_depth = um_in1 + um_in2 + um_in3 + um_in4 - um_is_function, \
        um_id = um_is_void ? UM_VOID_ID_ : um_is_function ? UM_FUNCTION_ID_ \
            : _Generic(um_leaf, UM_NUMBERS_(UM_NUMBER_ID_, ~) UM_CONST_COMPLEX_ \
                       default: UM_VECTOR_ID_) \
    }; \
    _Static_assert(!um_is_array, "um: an array type cannot be described: put it in a struct"); \
    UM_END_QUIET_

/* Declares um_found, um_builtin, um_depth and um_consts, as a um_caller has them. */
#define UM_DESCRIBE_ROOT_(p, allows_void) \
    UM_TAKE_APART_(p) \
    const __auto_type um_found = UM_LOOK_UP_(UM_KEY_OF_(um_leaf), UM_PICK_TYPE_, (void *)0); \
    _Static_assert(um_id != 0 || um_is_array || !UM_IS_(__typeof__(um_found), void *), \
                   UM_UNDESCRIBED_); \
    _Static_assert(allows_void || um_in1 || !um_is_void, UM_VOID_ROOT_); \
    _Static_assert(um_depth >= 0, "um: a function is no object"); \
    enum { um_builtin = um_in1 || !(um_is_void || um_is_pages) ? um_id : 0, \
           um_consts = UM_TO_CONST_(um_p1, um_p2) << 1 | UM_TO_CONST_(um_p2, um_p3) << 2 | \
               UM_TO_CONST_(um_p3, um_p4) << 3 | \
               (UM_TO_CONST_(um_p4, void) | UM_TO_CONST_(um_p4, *um_leaf)) << (um_depth & 7) };
#define UM_TO_CONST_(p, next) __builtin_types_compatible_p(__typeof__(p), const __typeof__(next) *)

#define UM_ROOT_TYPE_(p) UM_TYPE_OF_(p, 0)
#define UM_TYPE_OF_(p, allows_void) __extension__({ \
    UM_DESCRIBE_ROOT_(p, allows_void) \
    const um_type *um_root = UM_CHOOSE_(um_builtin != 0 || um_depth != 0, \
        um_impl_type_of(um_found, um_builtin, um_depth & 7, um_consts), um_found); \
    um_root; \
})

/* A static um_caller costs the compiler least. It cannot hold the result of UM_PICK_TYPE_'s call,
 * nor before GCC 8 that of a const variable. */
#if defined(_OPENMP) || (!defined(__clang__) && __GNUC__ < 8)
#define UM_GIVE_CALLER_(...) (um_caller){{__FILE__, __LINE__}, __VA_ARGS__};
#define UM_BY_(name) &name
#else
#define UM_GIVE_CALLER_(...) \
    static const um_caller um_kept = {{__FILE__, __LINE__}, __VA_ARGS__}; &um_kept;
#define UM_BY_(name) name
#endif

#define UM_CALLER_(name) const __auto_type name = ({ UM_GIVE_CALLER_(0, 0, 0, 0) })
#define UM_CALLER_ON_(name, p, allows_void) const __auto_type name = ({ \
    UM_DESCRIBE_ROOT_(p, allows_void) \
    UM_GIVE_CALLER_(um_found, um_builtin, um_depth & 7, um_consts) \
})

/* Declares um_depth, and um_key for what p finally leads to. A function type cannot be qualified,
 * so it gets the key of char; it is told by the pointer that it decays to as a parameter. */
#define UM_POINTEE_KEY_(p) \
    UM_PEEL_THRICE_(p) \
    enum { um_depth = um_in1 + um_in2 + um_in3 }; \
    __typeof__(0 ? UM_READABLE_(um_p3) : 0) um_leaf; \
    enum { um_is_function = \
        UM_IS_(void (*)(__typeof__(*um_leaf)), void (*)(__typeof__(um_leaf))) }; \
    __typeof__(0 ? UM_KEY_OF_(UM_CHOOSE_(um_is_function, (char *)0, um_leaf)) : 0) um_key \
        __attribute__((unused));
#define UM_DELETER_OF_(name, p) const __auto_type name = ({ \
    UM_POINTEE_KEY_(p) \
    UM_GIVE_CALLER_(UM_LOOK_UP_(um_key, UM_PICK_TYPE_, 0), 0, um_depth, 0) \
})

#define UM_SAME_(p) __typeof__(p)
#define UM_WRITABLE_(p) __typeof__((void)0, *UM_READABLE_(p)) *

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
