/* What an annotation's expression sees and may ask for, and the words for its failures. */
#ifndef UM_WALK_SCOPE_H
#define UM_WALK_SCOPE_H

#include <stdlib.h>

#include "walk/aside.h"
#include "walk/place.h"

typedef enum flaw_kind {
    FLAW_FAULT, /* scope.fault tells */
    FLAW_NEGATIVE,
    FLAW_TOO_LARGE,
    FLAW_OVER_CAPACITY,
    FLAW_FAR_FIRST,
    FLAW_ENDLESS
} flaw_kind;

typedef struct scan_flaw {
    flaw_kind kind;
    const char *word; /* the name of the one that gave no answer */
    int64_t value, limit;
    const char *name;  /* of the type in UM_UP or UM_CONTEXT */
    place read;        /* where an expression could not read */
    um_status failure; /* of um itself, while an expression ran */
} scan_flaw;

/* A struct that the walk came through, or with id 0, the `context` that a clone remembers. A chain
 * of frames holds each id once. It never changes, and lasts as long as its scanner. */
typedef struct frame {
    uint64_t id;
    const void *address;
    const struct frame *outer;
} frame;

/* A copy of a graph, which is scanned in its place. */
typedef struct stand_in {
    const char *bytes; /* reads through its pointers must stay inside these */
    size_t size;
    /* Where to read a value that lies on the host: in the copy, or where it is. */
    const char *(*redirect)(struct stand_in *copy, const char *host, size_t size, um_aside what);
    const char *(*on_host)(const struct stand_in *copy, const char *inside);
} stand_in;

static inline bool stand_in_has(const stand_in *copy, const void *address) {
    return copy && (uintptr_t)address - (uintptr_t)copy->bytes < copy->size;
}

enum { KEPT_ANSWERS = 4 };

/* Where a value that was read aside is to be read again. */
typedef struct aside_answer {
    const char *asked, *found;
    size_t size;
} aside_answer;

typedef struct scanner scanner;

/* Alone decides what can be read: it sets read_start and read_end around base, or returns false. */
typedef bool confine_fn(scanner *scan, const char *base, size_t size);

/* A client keeps its own state in a struct that starts with this. */
struct scanner {
    um_scope scope;
    const struct scan_client *client;
    context context;
    bool deletes_nothing; /* so a context that was alive and of the right type stays so */
    const context *checked_context;
    uint64_t checked_id;
    unsigned depth; /* of UM_EACH */
    bool is_in_spare;
    bool has_skipped;       /* a shallow scan left an expression unevaluated */
    const frame *visible;   /* to the current struct's expressions */
    const frame *inherited; /* those, and the struct itself */
    VECTOR(frame *) frame_blocks;
    size_t frame_count;
    const char *focus, *focus_end; /* if set, elements of arrays that lie outside are passed over */
    scan_flaw flaw;

    /* What expressions may read. */
    stand_in *image;                               /* may be NULL */
    confine_fn *confine;                           /* may be NULL */
    const char *read_base, *read_start, *read_end; /* the last answer */
    side_reads aside;
    aside_answer answers[KEPT_ANSWERS];
    size_t answer_count; /* ever; the last few are kept */
    visited known;       /* for place_ask, and the client's own use */
};

static inline void scan_begin(scanner *scan, const struct scan_client *client, context given) {
    scan->scope = (um_scope){0};
    scan->client = client;
    scan->context = given;
    scan->depth = 0;
    scan->is_in_spare = scan->has_skipped = scan->deletes_nothing = false;
    scan->checked_context = NULL;
    scan->visible = scan->inherited = NULL;
    scan->frame_blocks = (__typeof__(scan->frame_blocks)){0};
    scan->flaw.failure = UM_OK;
    scan->focus = scan->read_base = scan->read_start = scan->read_end = NULL;
    scan->frame_count = scan->aside.count = scan->answer_count = 0;
    scan->aside.pointer_count = 0;
    scan->image = NULL;
    scan->confine = NULL;
    visited_begin(&scan->known);
}

static inline void scan_end(scanner *scan) {
    for (size_t i = 0; i < scan->frame_blocks.count; i++) free(scan->frame_blocks.at[i]);
    VECTOR_RELEASE(scan->frame_blocks);
    visited_end(&scan->known);
}

/* Adds a frame to a chain, in place of any with its id. */
um_status scan_push_frame(scanner *scan, const frame **chain, uint64_t id, const void *address);

/* Puts the scanner's flaw in words that follow a path, and returns its status. */
um_status scan_explain(const scanner *scan, const um_type *type, text *out);

#endif
