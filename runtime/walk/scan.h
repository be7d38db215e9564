/* Goes through values in place, as their descriptors say, and evaluates their annotations. It
 * follows no pointer: its client is told of each, and decides. So it recurses only as deep as types
 * nest. */
#ifndef UM_WALK_SCAN_H
#define UM_WALK_SCAN_H

#include <string.h>

#include "walk/place.h"

/* The largest range, in bytes. */
#define MAX_RANGE_SIZE ((UINT64_C(1) << 40) - 1)

typedef struct scanner scanner;

/* `at` is the address of the value that `type` describes. Any failure stops the scan. */
typedef um_status scan_fn(scanner *scan, const um_type *type, const char *at);

typedef struct scan_client {
    unsigned wanted; /* the UM_HAS_ flags of the values to look into */
    scan_fn *link;   /* each kind from UM_KIND_ONE on, and each UM_KIND_TAIL */
    scan_fn *flaw;   /* an annotation gave no answer; see scan_explain. UM_OK skips the value */
    scan_fn *enter, *leave; /* each struct; may be NULL */
    /* If set, all values are looked into, and this is told of the bytes that count: neither padding
     * nor dead fields nor links. bits is set for a bit-field, and size is then 0. */
    um_status (*data)(scanner *scan, const char *at, size_t size, const um_field *bits);
    bool covers_spare; /* structs beyond a fixed array's UM_LEN too */
    bool is_shallow;   /* skips choices and arrays whose expressions would read memory */
} scan_client;

typedef enum flaw_kind {
    FLAW_FAULT, /* scope.fault tells */
    FLAW_NEGATIVE,
    FLAW_TOO_LARGE,
    FLAW_OVER_CAPACITY,
    FLAW_ENDLESS
} flaw_kind;

typedef struct scan_flaw {
    flaw_kind kind;
    int64_t value, limit;
    const char *name;  /* of the type in UM_UP or UM_CONTEXT */
    place read;        /* where an expression could not read */
    um_status failure; /* of um itself, while an expression ran */
} scan_flaw;

/* A struct that the walk came through, or with id 0, the `context` that a clone remembers. Frames
 * are numbered from 1, and a chain of them holds each id once. */
typedef struct frame {
    uint64_t id;
    const void *address;
    uint32_t outer;
} frame;

/* A client keeps its own state in a struct that starts with this. */
struct scanner {
    um_scope scope;
    const scan_client *client;
    context context;
    unsigned depth; /* of UM_EACH */
    bool is_in_spare;
    bool has_skipped;   /* a shallow scan left an expression unevaluated */
    uint32_t visible;   /* the frames that the current struct's expressions see */
    uint32_t inherited; /* those, and the struct itself */
    VECTOR(frame) frames;
    scan_flaw flaw;

    /* What expressions may read. */
    const char *image; /* a copy of the graph: reads through its pointers must stay inside it */
    size_t image_size;
    bool trusts_host; /* memory that is not um's is read without asking the system */
    /* If set, it alone decides: it sets read_start and read_end around base, or returns false. */
    bool (*confine)(scanner *scan, const char *base, size_t size);
    const char *read_base, *read_start, *read_end; /* the last answer */
    visited known;                                 /* for place_ask, and the client's own use */
};

static inline void scan_begin(scanner *scan, const scan_client *client, context given) {
    scan->scope = (um_scope){0};
    scan->client = client;
    scan->context = given;
    scan->depth = scan->visible = scan->inherited = 0;
    scan->is_in_spare = scan->has_skipped = scan->trusts_host = false;
    scan->frames = (__typeof__(scan->frames)){0};
    scan->flaw.failure = UM_OK;
    scan->image = scan->read_base = scan->read_start = scan->read_end = NULL;
    scan->image_size = 0;
    scan->confine = NULL;
    visited_begin(&scan->known);
}

static inline void scan_end(scanner *scan) {
    VECTOR_RELEASE(scan->frames);
    visited_end(&scan->known);
}

/* Whether the scan is too shallow for the value's expressions. */
static inline bool scan_skips(scanner *scan, const um_type *type) {
    const bool skips = scan->client->is_shallow && type->flags & UM_IS_INDIRECT;
    scan->has_skipped |= skips;
    return skips;
}

um_status scan_value(scanner *scan, const um_type *type, const char *at);

/* Elements first to end - 1 of an array, a tail, or a pointer's target. */
um_status scan_items(scanner *scan, const um_type *array, const char *items, size_t first,
                     size_t end);

/* Adds a frame to a chain, in place of any with its id. */
um_status scan_push_frame(scanner *scan, uint32_t *chain, uint64_t id, const void *address);

typedef struct lengths {
    size_t live, room; /* in bytes */
} lengths;

/* Of a followed pointer's target, or of a tail. A string or UM_UNTIL has only its UM_CAP, or 0,
 * until scan_sentinel. Both return false after setting the scanner's flaw. */
bool scan_lengths(scanner *scan, const um_type *type, lengths *found);
bool scan_sentinel(scanner *scan, const um_type *type, const char *target, size_t readable,
                   lengths *found);

/* Puts the scanner's flaw in words that follow a path, and returns its status. */
um_status scan_explain(const scanner *scan, const um_type *type, text *out);

static inline const char *scan_pointer(const char *slot) {
    const char *target;
    memcpy(&target, slot, sizeof target);
    return target;
}

static inline bool type_is_followed(const um_type *type) {
    return type->kind >= UM_KIND_ONE && type->kind <= UM_KIND_ROOT;
}

static inline bool type_has_sentinel(const um_type *type) {
    return type->kind == UM_KIND_STR || type->kind == UM_KIND_UNTIL;
}

/* How many bytes `count` objects certainly have: one that ends in a tail may lack its padding. */
static inline size_t type_span(const um_type *type, size_t count) {
    return count == 1 && type->kind == UM_KIND_STRUCT ? type->head : count * type->size;
}

#endif
