/* Goes through values in place, as their descriptors say, and evaluates their annotations. It
 * follows no pointer: its client is told of each, and decides. So it recurses only as deep as types
 * nest. */
#ifndef UM_WALK_SCAN_H
#define UM_WALK_SCAN_H

#include <string.h>

#include "walk/scope.h"

/* The largest range, in bytes. */
#define MAX_RANGE_SIZE ((UINT64_C(1) << 40) - 1)

/* The farthest that UM_FIRST can lead, in bytes. */
#define MAX_LEAD (UINT64_C(1) << 56)

/* `at` is the address of the value that `type` describes. Any failure stops the scan. */
typedef um_status scan_fn(scanner *scan, const um_type *type, const char *at);

typedef um_status scan_data_fn(scanner *scan, const char *at, size_t size, const um_field *bits);

typedef struct scan_client {
    unsigned wanted; /* the UM_HAS_ flags of the values to look into */
    scan_fn *link;   /* each of KINDS_IN_SLOT, and each tail */
    scan_fn *flaw;   /* an annotation gave no answer; see scan_explain. UM_OK skips the value */
    scan_fn *enter, *leave; /* each struct; may be NULL */
    /* If set, all values are looked into, and this is told of the bytes that count: neither padding
     * nor dead fields nor links. bits is set for a bit-field, and size is then 0. */
    scan_data_fn *data;
    bool covers_spare; /* structs beyond a fixed array's UM_LEN too */
    bool is_shallow;   /* skips choices and arrays whose expressions would read memory */
    unsigned exempt;   /* from that: those with any of these flags */
} scan_client;

/* The `flaw` of a client that goes on without the value. */
static inline um_status scan_pass_over(scanner *scan, const um_type *type, const char *at) {
    (void)type, (void)at;
    scan->has_skipped = true;
    return UM_OK;
}

/* Whether the scan is too shallow for the value's expressions. */
static inline bool scan_skips(scanner *scan, const um_type *type) {
    const bool skips = scan->client->is_shallow && type->flags & UM_IS_INDIRECT &&
                       !(type->flags & scan->client->exempt);
    scan->has_skipped |= skips;
    return skips;
}

um_status scan_value(scanner *scan, const um_type *type, const char *at);

/* Elements first to end - 1 of an array, a tail, or a pointer's target. */
um_status scan_items(scanner *scan, const um_type *array, const char *items, size_t first,
                     size_t end);

/* Leaves out those that lie outside the scanner's focus. */
void scan_narrow(const scanner *scan, const um_type *item, const char *items, size_t *first,
                 size_t *end);

/* Sets the scanner's flaw, and returns false. */
bool scan_note_flaw(scanner *scan, flaw_kind kind, const char *word, int64_t value, int64_t limit);

typedef struct lengths {
    size_t live, room; /* in bytes */
} lengths;

/* Of a followed pointer's target, or of a tail. A string or UM_UNTIL has only its UM_CAP, or 0,
 * until scan_sentinel. Both return false after setting the scanner's flaw. */
bool scan_lengths(scanner *scan, const um_type *type, lengths *found);
bool scan_sentinel(scanner *scan, const um_type *type, const char *target, size_t readable,
                   lengths *found);

/* How many bytes after a pointer with UM_FIRST its range starts. It fails as those do. */
bool scan_first(scanner *scan, const um_type *type, ptrdiff_t *bytes);

static inline bool is_zero(const char *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static inline const char *scan_pointer(const char *slot) {
    const char *target;
    memcpy(&target, slot, sizeof target);
    return target;
}

#endif
