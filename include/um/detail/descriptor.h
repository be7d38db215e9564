/* The constant tables that umgen writes and the runtime reads. Not for use by hand. */
#ifndef UM_DETAIL_DESCRIPTOR_H
#define UM_DETAIL_DESCRIPTOR_H

#include <stddef.h>
#include <stdint.h>

/* A program may have a bool of its own, so these headers use none. Where umgen finds no such type,
 * it writes um_stdbool.h, and the program gets <stdbool.h>. UM_STDBOOL, 0 or 1, settles it by hand.
 */
#ifdef UM_STDBOOL
#if UM_STDBOOL
#include <stdbool.h>
#endif
#elif !defined(bool) && __has_include(<um_stdbool.h>)
#include <um_stdbool.h>
#endif

#ifdef __cplusplus
#define UM_BOOL_ bool
#else
#define UM_BOOL_ _Bool
#endif

/* Generated files refuse any other. It stays 1 within libum.so.0, for the sake of installed headers
 * and old binaries: members and flags may be added, but none may move or change its meaning. */
#define UM_DESCRIPTOR_VERSION 1

/* ---- Expressions ---- */

typedef enum um_fault {
    UM_FAULT_NONE,
    UM_FAULT_OVERFLOW,      /* checked arithmetic left 64 bits */
    UM_FAULT_DIVISION,      /* by zero */
    UM_FAULT_INDEX,         /* outside an array of known size, or too far for any */
    UM_FAULT_NO_TARGET,     /* a read or a call through NULL */
    UM_FAULT_READ,          /* through a pointer that um_impl_may_read refused */
    UM_FAULT_NO_UP,         /* the walk came through no such struct */
    UM_FAULT_NO_CONTEXT,    /* the caller gave none */
    UM_FAULT_WRONG_CONTEXT, /* or one of another type */
    UM_FAULT_DEAD_CONTEXT   /* or a deleted one */
} um_fault;

/* What an annotation's expression sees. One that cannot finish sets fault and returns 0. */
typedef struct um_scope {
    const void *self; /* the innermost UM_KIND_STRUCT value that holds the field */
    const void *item; /* the address of UM_IT */
    size_t index[3];  /* UM_I, UM_J, UM_K: one for each UM_EACH level, outermost first */
    size_t n;         /* UM_N */
    um_fault fault;
} um_scope;

typedef int64_t um_length_fn(um_scope *scope);
typedef UM_BOOL_ um_test_fn(um_scope *scope);
typedef const void *um_address_fn(um_scope *scope);

/* UM_UP and UM_CONTEXT, by um_type.id. They set the fault when they return NULL. */
UM_API const void *um_impl_up(um_scope *scope, uint64_t id, const char *name);
UM_API const void *um_impl_context(um_scope *scope, uint64_t id, const char *name);

/* Asked before an expression reads size bytes at address through base, a pointer that it took from
 * the graph. It sets the fault when it returns false. */
UM_API UM_BOOL_ um_impl_may_read(um_scope *scope, const void *base, const void *address,
                                 size_t size);

/* The same for a pointer that it took from a global or a context. */
UM_API UM_BOOL_ um_impl_may_read_aside(um_scope *scope, const void *base, const void *address,
                                       size_t size);

/* A pull runs expressions on a copy. This gives the host's address for one in that. */
UM_API uintptr_t um_impl_on_host(um_scope *scope, uintptr_t address);

typedef enum um_aside {
    UM_ASIDE_NUMBER,
    UM_ASIDE_POINTER,
    UM_ASIDE_PLACE /* is read where it lies, whatever the answer */
} um_aside;

/* Asked before an expression reads size bytes that it has not reached through the graph, as a
 * global's or a context's, since a mirror may hold them too. It tells where to read them. */
UM_API const void *um_impl_aside(um_scope *scope, const void *address, size_t size, um_aside what);

/* ---- Types ---- */

typedef enum um_kind {
    UM_KIND_DATA,   /* a number, an enum or a vector type: every byte counts */
    UM_KIND_STRUCT, /* fields; those of a union overlap */
    UM_KIND_ARRAY,  /* extent elements in place, of which length, if set, are live */
    UM_KIND_TAIL,   /* a trailing [] or [1] array: length elements in place, room for capacity */
    UM_KIND_CHOICE, /* element where test holds; else otherwise, or dead if that is NULL */
    UM_KIND_ONE,    /* this and the next four are followed, to values of element */
    UM_KIND_LEN,
    UM_KIND_STR,
    UM_KIND_UNTIL,   /* up to and including the first item for which test holds */
    UM_KIND_ROOT,    /* a parameter with no word; element is NULL for void */
    UM_KIND_VIEW,    /* base is set by UM_VIEW_OF */
    UM_KIND_HOST,    /* size bytes that only the host uses */
    UM_KIND_DEVICE,  /* an address that the device can read */
    UM_KIND_FUNCTION /* the host address of a UM_FUNCTION */
} um_kind;

enum {
    /* Of this description alone. */
    UM_IS_BORROWED = 1 << 0,
    UM_IS_ALLOC = 1 << 1,
    UM_IS_CONST = 1 << 2,     /* a pointer to const */
    UM_IS_INDIRECT = 1 << 3,  /* an expression of it reads through a pointer, or calls a function */
    UM_IS_UP_TARGET = 1 << 4, /* a struct that UM_UP names somewhere in what it holds or reaches */
    UM_IS_EACH = 1 << 5,      /* its elements have words of their own, and take the next index */
    UM_IS_UNREAD = 1 << 6,    /* a pointer that no expression reads through */
    UM_IS_SINGLE = 1 << 7,    /* a struct that no pointer leads to an array of */
    UM_IS_SHIFTED = 1 << 14,  /* a pointer with UM_FIRST */
    UM_IS_READ = 1 << 15,     /* a UM_HOST field that an expression may read */
    UM_IS_GUARDED = 1 << 22,  /* UM_IS_INDIRECT but calls no function, so each read is checked */

    /* Of this value or any that lies inside it, without following pointers. */
    UM_HAS_LINKS = 1 << 8,    /* any kind from ONE on, a TAIL, or an ARRAY with a length */
    UM_HAS_FOLLOWED = 1 << 9, /* ONE to ROOT */
    UM_HAS_ALLOC = 1 << 10,
    UM_HAS_INIT = 1 << 11,
    UM_HAS_FINI = 1 << 12,
    UM_HAS_HOLES = 1 << 13, /* padding, bit-fields, a CHOICE, or anything in UM_HAS_LINKS */

    /* Of this value or any that it holds or reaches. */
    UM_REACHES_FINI = 1 << 16,
    UM_REACHES_VIEW = 1 << 17,
    UM_REACHES_INDIRECT = 1 << 18,
    UM_REACHES_SHIFTED = 1 << 20,
    UM_LOOKS_ABOVE = 1 << 19, /* a UM_UP there may name a struct that the walk passed before it */

    UM_IS_MAKER = 1 << 21 /* the arguments of a kernel that may make or delete blocks */
};

typedef struct um_type um_type;

/* Members of anonymous and unnamed structs and unions are listed with the struct around them, under
 * the name that C reaches them by: "value", "data.scalar.value". */
typedef struct um_field {
    const char *name;
    size_t offset;
    const um_type *type;
    /* A bit-field is bit_count bits, from bit first_bit (0 to 7, lowest first) of byte offset. */
    unsigned char first_bit, bit_count;
    unsigned char is_unread; /* by any expression */
} um_field;

/* A C type together with its words. So each annotated field has a um_type of its own. */
struct um_type {
    const char *name;  /* as C spells it: "World", "float *" */
    const char *words; /* as written, for messages: "UM_LEN(n)"; or NULL */
    um_kind kind;
    unsigned flags;
    size_t size, align; /* of a TAIL, size is 0; void counts as a byte of DATA */
    /* Equal for every spelling and description of one unqualified C type, and never 0. This and
     * the next are set for the types that a root can have. */
    uint64_t id;
    /* Of the layout and the words of all that the type holds or reaches. Stored images carry it, so
     * it depends on no path, line, compiler or release. */
    uint64_t fingerprint;

    /* STRUCT. The first active_count fields are those with UM_HAS_LINKS or a hook. They keep their
     * order, except that those with a UM_IS_INDIRECT expression come after the others. */
    const um_field *fields;
    size_t field_count, active_count;
    size_t head;                    /* the offset of the TAIL that it ends in; otherwise size */
    void (*defaults)(void *object); /* of a zeroed object and all inside it; or NULL */
    int (*init)(void *object);
    void (*fini)(void *object);

    /* Arrays, choices and pointers. */
    const um_type *element, *otherwise;
    size_t extent; /* of a VIEW: how far after it the field that is its base lies, or 0 */
    um_length_fn *length, *capacity;
    um_test_fn *test;
    union {
        um_address_fn *base;
        um_length_fn *first_index; /* with UM_IS_SHIFTED */
    };
};

/* The description of a root that is itself a pointer: UM_ONE to target. It lasts as long as the
 * process. NULL if target is, or if memory has run out, which the call that gets it reports. */
UM_API const um_type *um_impl_pointer_to(const um_type *target, UM_BOOL_ is_const);

/* The structs of one um_generate, which um_dump_as finds by name. */
typedef struct um_type_list {
    const um_type *const *types; /* up to a NULL */
    struct um_type_list *next;   /* the runtime's */
} um_type_list;

/* Called by generated constructors and destructors. */
UM_API void um_impl_add_types(um_type_list *added);
UM_API void um_impl_remove_types(um_type_list *removed);

/* ---- Kernels ---- */

typedef void um_any_fn(void);

typedef struct um_function {
    const char *name;
    um_any_fn *address; /* on the host */
} um_function;

/* The non-static UM_FUNCTIONs of one um_generate. */
typedef struct um_module {
    const um_function *functions;
    size_t function_count;
    /* Gives um_call its table on the current device, in the order of stream; returns a cudaError_t.
     * Called before the module's first launch on each device, and after a reset. May be NULL. */
    int (*prepare)(struct CUstream_st *stream);
    struct um_module *next; /* the runtime's */
} um_module;

/* Called by generated constructors and destructors. */
UM_API void um_impl_add_module(um_module *module);
UM_API void um_impl_remove_module(um_module *module);

typedef struct um_kernel um_kernel;

/* See <um/detail/nursery.h>. */
typedef struct um_nursery um_nursery;
typedef struct um_recipe um_recipe;
typedef struct um_maker um_maker;

/* What a thread needs to make blocks. Each has a copy of its launch's. */
typedef struct um_guest {
    um_nursery *nursery;
    const um_kernel *kernel;
    uint32_t tag;   /* of the launch; never 0, and its remainder by UM_LANES_ is its stream's */
    uint32_t chain; /* the last block of the construction in hand: its grain plus one, or 0 */
} um_guest;

/* One launch as the device gets it. No dimension is 0. */
typedef struct um_grid {
    size_t n; /* a UM_KERNEL runs for each index below n, however many threads there are */
    um_dim grid, block;
    size_t shared_bytes;
    struct CUstream_st *stream;
    /* Unless it is NULL, the first thread of a UM_KERNEL stores ticket here before all else. */
    volatile uint64_t *started;
    uint64_t ticket;
    um_guest guest; /* with UM_IS_MAKER */
} um_grid;

/* Queues the kernel and returns a cudaError_t, leaving the program's last CUDA error as it was. */
typedef int um_start_fn(const um_kernel *kernel, const um_grid *grid, const void *arguments);

struct um_kernel {
    const char *name;
    const um_type *arguments; /* a STRUCT of the parameters, without a UM_KERNEL's index */
    /* Runs indices first to end - 1 on this thread. NULL for a UM_GLOBAL. */
    void (*run)(const void *arguments, size_t first, size_t end);
    um_start_fn *start; /* NULL if nvcc did not build it */
    um_module *module;
    const um_recipe *recipes; /* up to one with no type. Only UM_IS_MAKER vouches for this member */
};

#endif
