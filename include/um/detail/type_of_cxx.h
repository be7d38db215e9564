/* <um/detail/type_of.h> for C++. Not for use by hand. */
#ifndef UM_DETAIL_TYPE_OF_CXX_H
#define UM_DETAIL_TYPE_OF_CXX_H

extern "C++" {
#include <type_traits>

template <class T> using um_impl_bare = std::remove_cv_t<T>;
template <class P> using um_impl_target = um_impl_bare<std::remove_pointer_t<P>>;

/* Generated headers specialise these two. Each that describes a type adds `um_descriptor()`, its
 * um_type, and `set_defaults(object)` if a kernel can construct it. */
template <class T, class = void> struct um_impl_identity {
    static constexpr uint64_t id = UM_UNKNOWN_ID_;
};

struct um_impl_plain {
    using um_context = void;
    static constexpr bool suits_kernels = true;
#ifdef __CUDACC__
    template <class T> static __device__ void set_defaults(T *) {}
#endif
};

constexpr um_type um_impl_leaf(const char *name, size_t size, size_t align, uint64_t id) {
    um_type type{};
    type.name = name;
    type.kind = id == UM_FUNCTION_ID_ ? UM_KIND_FUNCTION : UM_KIND_DATA;
    type.flags = id == UM_FUNCTION_ID_ ? UM_HAS_LINKS | UM_HAS_HOLES : 0;
    type.size = type.head = size;
    type.align = align;
    type.id = type.fingerprint = id;
    return type;
}

/* UM_PLAIN(T) only declares an overload of um_impl_plain_as, so that several headers may repeat it.
 * The result's type carries T's name, and an id that every compiler agrees on. */
template <class T> struct um_impl_tag {};
void um_impl_plain_as(...);

template <uint64_t hash, char... letters> struct um_impl_spelling {
    static constexpr uint64_t id = (hash | UINT64_C(1) << 63) & ~UINT64_C(1);
    static constexpr char name[] = {letters..., 0};
};

constexpr uint64_t um_impl_hash(const char *text, uint64_t hash) {
    for (; *text; text++)
        if (*text != ' ') hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

template <size_t size> constexpr char um_impl_letter(const char (&text)[size], size_t k) {
    return text[k < size ? k : size - 1];
}

/* Unlike trivially copyable, this admits __half2, which spells out its copy constructor. */
template <class T>
constexpr bool um_impl_may_be_plain =
    std::is_trivially_destructible<T>::value && !std::is_polymorphic<T>::value &&
    !std::is_pointer<T>::value && !std::is_reference<T>::value && !std::is_array<T>::value;

#define UM_4_LETTERS_(text, k)                                                                     \
    um_impl_letter(text, k), um_impl_letter(text, k + 1), um_impl_letter(text, k + 2),             \
        um_impl_letter(text, k + 3)
#define UM_16_LETTERS_(text, k)                                                                    \
    UM_4_LETTERS_(text, k), UM_4_LETTERS_(text, k + 4), UM_4_LETTERS_(text, k + 8),                \
        UM_4_LETTERS_(text, k + 12)
#define UM_PLAIN_(text, ...)                                                                       \
    extern "C++" um_impl_spelling<um_impl_hash(text, sizeof(__VA_ARGS__)),                         \
                                  UM_16_LETTERS_(text, 0), UM_16_LETTERS_(text, 16),               \
                                  UM_16_LETTERS_(text, 32)>                                        \
        um_impl_plain_as(um_impl_tag<um_impl_bare<__VA_ARGS__>>);                                  \
    static_assert(um_impl_may_be_plain<__VA_ARGS__>,                                               \
                  "um: " text                                                                      \
                  " is not plain: it is a pointer or an array, or has a destructor or "            \
                  "virtual functions. Keep its data in a C struct with UM_TYPE")

/* A type may be plain in one file and described in another, so the linker must not choose. */
#define UM_PER_FILE_ inline __attribute__((always_inline))

template <class T, class = void> struct um_impl_described : um_impl_plain {
    using um_undescribed = void;
    UM_PER_FILE_ static const um_type *um_descriptor() {
        using Spelling = decltype(um_impl_plain_as(um_impl_tag<T>{}));
        static_assert(!std::is_void<Spelling>::value, UM_UNDESCRIBED_
                      "; or, for a C++ type that holds no pointers, write UM_PLAIN(T); outside any "
                      "function or namespace");
        if constexpr (std::is_void<Spelling>::value) {
            return nullptr;
        } else {
            static constexpr um_type leaf =
                um_impl_leaf(Spelling::name, sizeof(T), alignof(T), Spelling::id);
            return &leaf;
        }
    }
};

/* Layout stands for T where T has no size, or none yet. */
#define UM_LEAF_(T, Layout, name, number)                                                          \
    template <> struct um_impl_identity<T> { static constexpr uint64_t id = number; };             \
    template <> struct um_impl_described<T> : um_impl_plain {                                      \
        template <class L = Layout> static const um_type *um_descriptor() {                        \
            static constexpr um_type leaf = um_impl_leaf(name, sizeof(L), alignof(L), number);     \
            return &leaf;                                                                          \
        }                                                                                          \
    };
#define UM_NUMBER_LEAF_(T, number, x) UM_LEAF_(T, T, #T, number)
#define UM_VECTOR_LEAF_(T, number, x) UM_LEAF_(struct T, struct T, #T, number)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif
UM_LEAF_(void, char, "void", UM_VOID_ID_)
UM_NUMBERS_(UM_NUMBER_LEAF_, ~)
#ifdef __VECTOR_TYPES_H__
UM_VECTORS_(UM_VECTOR_LEAF_, ~)
#endif
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop

/* As in C, an enum is its integer type. */
template <class T>
struct um_impl_identity<T, std::enable_if_t<std::is_enum<T>::value>>
    : um_impl_identity<std::underlying_type_t<T>> {};
template <class T>
struct um_impl_described<T, std::enable_if_t<std::is_enum<T>::value>>
    : um_impl_described<std::underlying_type_t<T>> {};

template <class T> struct um_impl_described<T *> : um_impl_plain {
    UM_PER_FILE_ static const um_type *um_descriptor() {
        if constexpr (std::is_function<T>::value) {
            static constexpr um_type leaf =
                um_impl_leaf("function pointer", sizeof(T *), alignof(T *), UM_FUNCTION_ID_);
            return &leaf;
        } else {
            return um_impl_pointer_to(um_impl_described<um_impl_bare<T>>::um_descriptor(),
                                      std::is_const<T>::value);
        }
    }
};

template <bool allows_void, class P> UM_PER_FILE_ const um_type *um_impl_root_type(P) {
    using T = um_impl_target<P>;
    static_assert(allows_void || !std::is_void<T>::value, UM_VOID_ROOT_);
    if constexpr (std::is_void<T>::value || std::is_same<T, um_pages>::value)
        return nullptr;
    else
        return um_impl_described<T>::um_descriptor();
}

template <class T, class = void> constexpr bool um_impl_is_described = true;
template <class T>
constexpr bool um_impl_is_described<T, typename um_impl_described<T>::um_undescribed> = false;

template <class P> const um_type *um_impl_struct_type(P) {
    using T = um_impl_target<P>;
    if constexpr (std::is_pointer<T>::value)
        return um_impl_struct_type(T{});
    else if constexpr ((std::is_class<T>::value || std::is_union<T>::value) &&
                       um_impl_is_described<T>)
        return um_impl_described<T>::um_descriptor();
    else
        return nullptr;
}

template <class T> constexpr unsigned um_impl_depth = 0;
template <class T> constexpr unsigned um_impl_depth<T *> = 1 + um_impl_depth<um_impl_bare<T>>;
template <class P> constexpr unsigned char um_impl_depth_of(P) {
    return um_impl_depth<um_impl_target<P>>;
}

#ifdef __CUDACC__
#define UM_ANYWHERE_ __host__ __device__
#else
#define UM_ANYWHERE_
#endif

/* Whatever else converts to an address, such as NULL, has no target. */
template <class T> UM_ANYWHERE_ T *um_impl_as_pointer(T *pointer) {
    return pointer;
}
inline UM_ANYWHERE_ const void *um_impl_as_pointer(const void *pointer) {
    return pointer;
}

/* GCC would convert a number after one error, and then give another. */
#ifndef __CUDACC__
struct um_impl_number {
    template <class T,
              class = std::enable_if_t<std::is_arithmetic<T>::value || std::is_enum<T>::value>>
    um_impl_number(T) {
        static_assert(sizeof(T) == 0, UM_NO_POINTER_);
    }
};
const void *um_impl_as_pointer(um_impl_number);
#endif

/* What a call gives after a slip in its pointer. */
struct um_impl_whatever {
    template <class T> UM_ANYWHERE_ operator T() const;
};
template <> struct um_impl_described<um_impl_whatever> : um_impl_described<char> {};

template <class T> UM_PER_FILE_ UM_ANYWHERE_ auto um_impl_pointer_or_address(T &given) {
    if constexpr (std::is_pointer<T>::value)
        return given;
    else if constexpr (std::is_scalar<T>::value)
        return (um_impl_whatever *)nullptr;
    else
        return &given;
}

template <class P>
UM_PER_FILE_ UM_ANYWHERE_ um_impl_target<P> *um_impl_as_writable(P, void *address) {
    return (um_impl_target<P> *)address;
}

template <class P> UM_PER_FILE_ UM_ANYWHERE_ P um_impl_like(P, void *address) {
    return (P)address;
}

/* UM_NOTE_TYPE_ takes a pointer with a slip in it for an int. */
UM_ANYWHERE_ um_impl_whatever *um_impl_as_writable(int, void *);
UM_ANYWHERE_ um_impl_whatever um_impl_like(int, void *);
UM_ANYWHERE_ um_impl_whatever um_impl_like(um_impl_whatever *, void *);

/* For an incomplete T, the result has no type, and so draws no further error. */
template <class T> UM_PER_FILE_ auto um_impl_null_of(T **) {
    return sizeof(std::conditional_t<std::is_void<T>::value, char, T>) ? (T *)nullptr : nullptr;
}

/* `(space) + nothing` is the space. If a type stands there, it is a cast, and no error yet: the
 * space may have been left out, and then the next argument gets the one error. */
struct um_impl_nothing {
    um_impl_whatever operator+() const;
    UM_PER_FILE_ UM_ANYWHERE_ friend um_space operator+(um_space space, um_impl_nothing) {
        return space;
    }
};
template <class S> UM_PER_FILE_ UM_ANYWHERE_ um_space um_impl_space(size_t, S space) {
    static_assert(std::is_same<S, um_space>::value, "um: the space comes before the type");
    return *(um_space *)&space;
}

/* The preprocessor counts `arguments...` as one. */
constexpr UM_ANYWHERE_ bool um_impl_has_pack(const char *text) {
    for (; *text; text++)
        if (text[0] == '.' && text[1] == '.' && text[2] == '.') return true;
    return false;
}

template <bool is> using um_impl_truth = std::integral_constant<bool, is>; /* for C++14 */

struct um_impl_too_few {
    template <class... Given> um_status operator()(const Given &...) const {
        static_assert(sizeof...(Given) == 0, UM_TOO_FEW_);
        return UM_OK;
    }
};
template <class F> UM_PER_FILE_ UM_ANYWHERE_ F &um_impl_if(std::true_type, F &function) {
    return function;
}
template <class F> um_impl_too_few um_impl_if(std::false_type, F &);

/* Takes the place of an argument that has changed places with one that has had its error. */
struct um_impl_displaced : um_impl_whatever {
    template <class T> UM_ANYWHERE_ um_impl_displaced(const T &) {}
};
template <bool is_displaced, class T>
using um_impl_unless = std::conditional_t<is_displaced, um_impl_displaced, T>;
template <class P, class T>
using um_impl_after =
    um_impl_unless<std::is_same<P, um_impl_whatever *>::value ||
                       (std::is_same<P, FILE *>::value && std::is_same<T, P>::value),
                   T>;

/* The error for a number shows the name, and leaves no pointer. */
UM_PER_FILE_ UM_ANYWHERE_ const void *um_impl_bytes_then_size(const void *address) {
    return address;
}
#if !defined(__clang__) && !defined(__CUDACC__) /* g++ would convert it, after its error */
int um_impl_bytes_then_size(...) = delete;
#endif

/* Only their types count. */
template <class T> UM_ANYWHERE_ std::is_pointer<T> um_impl_is_pointer(const T &);
template <class P>
const typename um_impl_described<um_impl_target<P>>::um_context *um_impl_context_of(P);

/* NULL is an integer or a nullptr_t. */
template <class P> constexpr uint64_t um_impl_context_id() {
    using T = um_impl_target<std::decay_t<P>>;
    if (!std::is_pointer<std::decay_t<P>>::value || std::is_void<T>::value) return 0;
    return um_impl_identity<T>::id;
}
}

/* A compiler says nothing more of an argument that it has refused, but does of a template's. So
 * these leave their types to be deduced. */
#define UM_TYPE_OF_(p, allows_void) um_impl_root_type<allows_void>(false ? (p) : nullptr)
#define UM_ROOT_TYPE_(p) um_impl_root_type<false>(false ? (p) : nullptr)
#define UM_CALLER_(name) const um_caller name = {UM_HERE_, nullptr, 0, 0, 0}
#define UM_CALLER_ON_(name, p, allows_void)                                                        \
    const um_caller name = {UM_HERE_, UM_TYPE_OF_(p, allows_void), 0, 0, 0}
#define UM_DELETER_OF_(name, p)                                                                    \
    const um_caller name = {UM_HERE_, um_impl_struct_type(p), 0, um_impl_depth_of(p), 0}
#define UM_BY_(name) &name
#define UM_POINTER_(name, p)                                                                       \
    auto name##_given = (p);                                                                       \
    static_assert(decltype(um_impl_is_pointer(name##_given))::value, UM_NO_POINTER_);              \
    auto name = um_impl_pointer_or_address(name##_given);                                          \
    UM_NOTE_TYPE_(name)
#define UM_NOTE_TYPE_(name) typedef __typeof__(name) name##_known __attribute__((unused))
#define UM_NULLABLE_(name, p) UM_POINTER_(name, um_impl_as_pointer(p))
#define UM_ROOT_ UM_POINTER_
#define UM_LIKE_(name, x) um_impl_like(name, x)
#define UM_SPACE_FOR_(name, space) um_impl_space(sizeof(name), (space) + um_impl_nothing{})
#define UM_AFTER_ROOT_(root, T, name, x) um_impl_after<root##_known, T> name = (x)
#define UM_BYTES_(image, size, bytes, n)                                                           \
    auto image = um_impl_bytes_then_size((bytes));                                                 \
    UM_NOTE_TYPE_(image);                                                                          \
    const um_impl_unless<!std::is_pointer<image##_known>::value, size_t> size = (n)
#define UM_IF_ENOUGH_(is_enough, text, guard, function)                                            \
    UM_BY_TYPE_(int) um_impl_if(um_impl_truth<(is_enough || um_impl_has_pack(text))>{}, function)

#if defined(__clang__) && !defined(__CUDACC__) /* as in C */
#define UM_GUARDED_ __extension__ _Generic
#define UM_BY_TYPE_(T) sizeof(T), default:
#define UM_NULL_OF_(T) (__typeof__(T) *)0
#else
#define UM_GUARDED_ __extension__
#define UM_BY_TYPE_(T)
#ifdef __CUDACC__
#define UM_NULL_OF_(T) (__typeof__(T) *)0
#else
/* Only after `new` does g++ not take a wrong type for int. It reads the rest as a product. */
#define UM_NULL_OF_(T) um_impl_null_of(false ? new __typeof__(T) *(nullptr) : nullptr)
#endif
#endif

#ifdef __CUDACC__
#define UM_TYPED_(name, T)                                                                         \
    typedef __typeof__(T) name##_spelt;                                                            \
    name##_spelt *name = nullptr;                                                                  \
    UM_NOTE_TYPE_(name)
#define UM_OBJECT_(name, T)                                                                        \
    typedef __typeof__(T) name##_spelt;                                                            \
    um_impl_bare<name##_spelt> *name = nullptr
#define UM_SPELT_(name) name##_spelt
#else
#define UM_TYPED_(name, T)                                                                         \
    auto name = UM_NULL_OF_(T);                                                                    \
    UM_NOTE_TYPE_(name)
#define UM_OBJECT_(name, T) auto name = um_impl_as_writable(UM_NULL_OF_(T), nullptr)
#endif
#define UM_AT_(name) *name
#define UM_RESULT_(name, P, x)                                                                     \
    void *name##_result = x;                                                                       \
    um_impl_like(P(), name##_result)
#define UM_SAME_(p) p##_known
#define UM_WRITABLE_(p) decltype(um_impl_as_writable(p##_known(), nullptr))
#define UM_CONTEXT_TYPE_(p) decltype(um_impl_context_of(p##_known()))
#define UM_CONTEXT_ID_(p) (um_impl_context_id<decltype(p)>())

#endif
