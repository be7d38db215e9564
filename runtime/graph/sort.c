/* Sorts ranges by key. A radix sort from the highest bits that differ: addresses come in a few
 * dense clusters, and qsort alone would take longer than all the rest of a clone. */
#include <string.h>

#include "base/error.h"
#include "graph/ranges.h"

enum { MAX_BITS = 11, FEW = 24 };

static void insertion_sort(range *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (items[i - 1].key <= items[i].key) continue;
        const range moved = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > moved.key; at--) items[at] = items[at - 1];
        items[at] = moved;
    }
}

static unsigned bit_length(uint64_t number) {
    return 64 - (unsigned)__builtin_clzl(number);
}

/* Leaves the result in `items`, or with ends_in_other in `other`. Each level takes 5 bits or more,
 * which bounds the recursion. */
static void radix_sort(range *items, range *other, size_t count, bool ends_in_other) {
    uintptr_t least = items[0].key;
    uintptr_t most = least;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        const uintptr_t key = items[i].key;
        is_sorted &= key >= most;
        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    if (is_sorted) {
        if (ends_in_other) memcpy(other, items, count * sizeof *items);
        return;
    }

    const unsigned bits = bit_length(count) < MAX_BITS ? bit_length(count) : MAX_BITS;
    const unsigned shift = bit_length(most - least) > bits ? bit_length(most - least) - bits : 0;
    const size_t bucket_count = ((most - least) >> shift) + 1;
    uint32_t ends[(1 << MAX_BITS) + 1];
    memset(ends, 0, (bucket_count + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[((items[i].key - least) >> shift) + 1]++;
    for (size_t i = 1; i < bucket_count; i++) ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++) other[ends[(items[i].key - least) >> shift]++] = items[i];

    /* Small buckets are finished together, since none of their items moves far. */
    size_t small_from = 0;
    for (size_t i = 0, start = 0; i <= bucket_count; start = ends[i++]) {
        if (i < bucket_count && ends[i] - start <= FEW) continue;
        insertion_sort(other + small_from, start - small_from);
        if (!ends_in_other)
            memcpy(items + small_from, other + small_from, (start - small_from) * sizeof *items);
        if (i == bucket_count) break;
        radix_sort(other + start, items + start, ends[i] - start, !ends_in_other);
        small_from = ends[i];
    }
}

um_status ranges_sort(range_list *list) {
    if (list->count <= FEW) {
        insertion_sort(list->at, list->count);
        return UM_OK;
    }
    range_list other = {0};
    TRY(VECTOR_RESERVE(other, list->count));
    radix_sort(list->at, other.at, list->count, false);
    VECTOR_RELEASE(other);
    return UM_OK;
}
