/* A nursery is memory in which kernels make blocks. These are its books, which lie apart in device
 * memory, and the calls on them. Not for use by hand. */
#ifndef UM_DETAIL_NURSERY_H
#define UM_DETAIL_NURSERY_H

#include <um/detail/descriptor.h>

enum {
    UM_GRAIN_ = 32,        /* a block starts at a multiple of so many bytes */
    UM_CHAIN_BYTES_ = 4,   /* follow each block: its gap, and its place in a construction's chain */
    UM_CLASSES_ = 240,     /* of sizes, eight to each doubling */
    UM_LANES_ = 16,        /* streams whose launches may be pending at once */
    UM_SITE_BITS_ = 11,    /* so many places in the code may make or delete blocks */
    UM_PATCH_SHIFT_ = 11,  /* the host reads records by patches of so many grains */
    UM_KERNEL_DEPTH_ = 16, /* of UM_ALLOC within UM_ALLOC */
    UM_RECURSION_BYTES_ = 8192, /* of stack, for a GPU's thread whose calls recurse */
    UM_NAME_BYTES_ = 92
};

/* ---- Records ----
 *
 * The grain at which a block starts has a word: from the lowest bit, its state, its site, its size
 * and a tag. A size that does not fit is in the next word, above the state NONE. */

typedef enum um_block_state {
    UM_BLOCK_NONE_,
    UM_BLOCK_PLAIN_,    /* live; the tag is how many deletions had been logged at its birth */
    UM_BLOCK_OWNER_,    /* the same, with followed pointers or UM_FINI */
    UM_BLOCK_DOOMED_,   /* one of these whose deletion is in the log */
    UM_BLOCK_FREE_,     /* in its class's ring; the site and the tag are those of its deletion */
    UM_BLOCK_ABANDONED_ /* by a construction; the tag is how many of its UM_FINIs are due */
} um_block_state;

enum { UM_STATE_BITS_ = 3, UM_SIZE_SHIFT_ = 14, UM_LARGE_SIZE_ = (1 << 18) - 1 };

/* An entry of the log has its site above the address. */
enum { UM_ADDRESS_BITS_ = 53 };

/* ---- Sites and troubles ---- */

enum { UM_MADE_OWNER_ = 1, UM_MADE_EXTENDED_ = 2 };

/* A type by value: `depth` pointers to one with that id, size and alignment. A deletion gives no
 * size. */
typedef struct um_made_as {
    uint64_t id, size;
    uint32_t align;
    uint16_t depth, flags;
} um_made_as;

typedef struct um_kernel_site {
    um_made_as type;
    const um_kernel *kernel;
    int line;
    char file[UM_NAME_BYTES_];
} um_kernel_site;

typedef enum um_trouble_kind {
    UM_TROUBLE_NONE_,
    UM_TROUBLE_ROOM_,   /* the value is the request's bytes */
    UM_TROUBLE_COUNT_,  /* or the count that is negative or overflows */
    UM_TROUBLE_INIT_,   /* or what the hook returned */
    UM_TROUBLE_FAULT_,  /* or the um_fault of an annotation */
    UM_TROUBLE_LENGTH_, /* or the length or first index that is out of bounds */
    UM_TROUBLE_TAIL_,
    UM_TROUBLE_INDEX_,
    UM_TROUBLE_DEPTH_,
    UM_TROUBLE_TYPE_,
    UM_TROUBLE_OPTIONS_,
    UM_TROUBLE_TWICE_, /* or the address */
    UM_TROUBLE_LOG_,
    UM_TROUBLE_SITES_
} um_trouble_kind;

/* The first since the host last looked. */
typedef struct um_trouble {
    uint64_t kind;
    int64_t value;
    um_kernel_site site;
    char subject[UM_NAME_BYTES_]; /* a field or a struct; or empty */
} um_trouble;

/* ---- The books. Places and sizes are in grains. ---- */

typedef struct um_gap {
    uint64_t next, end;
    uint64_t before; /* the size of the earlier gaps of its class */
} um_gap;

typedef struct um_size_class {
    /* A ring of freed blocks, with a cell for each that could ever be of this class. */
    uint64_t head, tail, count, capacity;
    uint32_t *cells; /* a block's place plus one, or 0 */
    /* The gaps that are at least of this size, and not of the next. */
    uint64_t asked, total;
    uint32_t first_gap, gap_count;
} um_size_class;

struct um_nursery {
    char *start;
    uint64_t grains;
    uint64_t *records;
    unsigned char *is_touched; /* for each patch */
    um_gap *gaps;
    uint64_t *site_keys;
    um_kernel_site *sites;
    uint64_t *log; /* of the deletions that the host must settle */
    uint64_t log_start, log_capacity;
    uint64_t site_count, has_abandoned;
    uint64_t latest[UM_LANES_]; /* the tag of each stream's last launch, if that may be running */
    uint64_t stocked[4];        /* a bit for each class that may have gaps left */
    uint64_t logged;
    um_trouble trouble;
    um_size_class classes[UM_CLASSES_];
};

/* ---- Calls ---- */

#ifdef __CUDACC__
#define UM_EITHER_SIDE_ static inline __attribute__((unused)) __host__ __device__
/* nvcc would write these out at every call, and take minutes over it. */
#define UM_IN_NURSERY_ static __device__ __noinline__
#else
#define UM_EITHER_SIDE_ static inline __attribute__((unused))
#define UM_IN_NURSERY_ UM_API
#endif

UM_EITHER_SIDE_ unsigned um_impl_top_bit(uint64_t um_bits) {
#ifdef __CUDA_ARCH__
    return 63 - (unsigned)__clzll((long long)um_bits);
#else
    return 63 - (unsigned)__builtin_clzll(um_bits);
#endif
}

/* The smallest class of at least so many grains. */
UM_EITHER_SIDE_ unsigned um_impl_class_of(uint64_t um_grains) {
    const unsigned um_shift = um_grains <= 16 ? 0 : um_impl_top_bit(um_grains - 1) - 3;
    return 8 * um_shift + (unsigned)((um_grains - 1) >> um_shift);
}

UM_EITHER_SIDE_ uint64_t um_impl_class_grains(unsigned um_class) {
    return um_class < 8 ? um_class + 1 : (uint64_t)(um_class % 8 + 9) << (um_class / 8 - 1);
}

UM_EITHER_SIDE_ uint64_t um_impl_grains_for(uint64_t um_bytes) {
    return (um_bytes + UM_CHAIN_BYTES_ + UM_GRAIN_ - 1) / UM_GRAIN_;
}

/* A struct that a construction has come through, for UM_UP. */
typedef struct um_above {
    uint64_t id;
    const void *address;
    const struct um_above *outer;
} um_above;

/* One um_new in a kernel. */
struct um_maker {
    um_scope scope;
    const char *file;
    int line;
    const char *designators; /* until the object is begun; NULL for an array */
    const um_above *above;
    uint32_t depth;
    uint32_t finished; /* structs with UM_FINI, in the block at hand */
    uintptr_t stack;   /* where it stood at the first UM_ALLOC */
};

/* The state of a construction around one of its blocks. */
typedef struct um_level {
    uint32_t chain, finished;
} um_level;

/* um_new is BEGIN, the caller's assignments, then FINISH, which may move the object. */
enum { UM_BEGIN_, UM_FINISH_ };

typedef void *um_make_fn(um_maker *by, um_made_as type, int step, void *objects, size_t count);

struct um_recipe {
    uint64_t id;
    const um_type *type;
    um_make_fn *make;
};

#if !defined(__CUDACC__) || defined(UM_MAKES_OBJECTS_)

/* Zeroed objects and `extra` bytes. This and the rest complain when they fail. */
UM_IN_NURSERY_ void *um_impl_nursery_take(um_maker *by, um_made_as type, size_t count,
                                          size_t extra);

/* Moves an object that nobody else has seen to a block of that size, and tells the old size. */
UM_IN_NURSERY_ void *um_impl_nursery_refit(um_maker *by, um_made_as type, void *draft, size_t size,
                                           size_t *had);

/* For how many elements of a trailing array the designators need room; 0 if they do not tell. */
UM_IN_NURSERY_ size_t um_impl_nursery_advance(um_maker *by, um_made_as type);

/* Bracket the UM_ALLOC and UM_INIT of a block. Unless it is built, the second gives NULL and
 * abandons the block with all that this thread has made since. */
UM_IN_NURSERY_ um_level um_impl_nursery_open(um_maker *by, void *objects);
UM_IN_NURSERY_ void *um_impl_nursery_close(um_maker *by, um_level outer, void *objects,
                                           int is_built);

/* Gives 0. */
UM_IN_NURSERY_ int um_impl_nursery_complain(const um_maker *by, um_made_as type, int kind,
                                            int64_t value, const char *subject);

/* The um_make_fn of a type that needs nothing but zeros. */
UM_IN_NURSERY_ void *um_impl_nursery_make(um_maker *by, um_made_as type, int step, void *objects,
                                          size_t count);

UM_IN_NURSERY_ um_status um_impl_nursery_delete(const um_maker *by, um_made_as pointee,
                                                const void *object);

#endif
#endif
