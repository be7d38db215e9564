/* Sorts edges by a key. A radix sort from the highest bits that differ: addresses come in a few
 * dense clusters, and qsort alone would take longer than all the rest of a clone. */
#ifndef UM_WALK_SORT_H
#define UM_WALK_SORT_H

#include "walk/graph.h"

/* Holds enough that a sweep in sorted order seldom needs the edge. */
typedef struct range {
    uintptr_t key;
    union {
        struct {
            uint64_t edge : PARENT_BITS;
            uint64_t size : 24;
            uint64_t align_log : 6;
            uint64_t flags : 6;
        };
        size_t length; /* in a list of mere spans */
    };
} range;

typedef VECTOR(range) range_list;

/* Those with equal keys end up in no particular order. */
um_status ranges_sort(range_list *list);

/* The position of the first range whose key is at least this. */
size_t ranges_find(const range_list *list, uintptr_t key);

static inline bool ranges_have(const range_list *list, uintptr_t key) {
    const size_t at = ranges_find(list, key);
    return at < list->count && list->at[at].key == key;
}

#endif
