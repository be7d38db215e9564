#include "walk/sort.h"

#include <string.h>

#include "base/error.h"
#include "base/threads.h"

enum { MAX_BITS = 9, WIDE_BITS = 12, FEW = 24 };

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

static void radix_sort(range *items, range *other, size_t count, bool ends_in_other);

/* Sorts by so many of the highest bits at first. `ends` has room for one more than their values. */
static void sort_by_bits(range *items, range *other, size_t count, bool ends_in_other,
                         unsigned most_bits, uint32_t *ends) {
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

    const unsigned bits = bit_length(count) < most_bits ? bit_length(count) : most_bits;
    const unsigned shift = bit_length(most - least) > bits ? bit_length(most - least) - bits : 0;
    const size_t bucket_count = ((most - least) >> shift) + 1;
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

/* Leaves the result in `items`, or with ends_in_other in `other`. It recurses only into buckets of
 * more than FEW, and so takes 5 bits or more at each level. */
static void radix_sort(range *items, range *other, size_t count, bool ends_in_other) {
    uint32_t ends[(1 << MAX_BITS) + 1];
    sort_by_bits(items, other, count, ends_in_other, MAX_BITS, ends);
}

/* ---- A long list is first dealt into buckets that fit a cache, at keys taken from a sample ----
 */

enum { MAX_BUCKETS = 128, SAMPLES_PER_BUCKET = 8, BUCKET_SIZE = 2048, SEARCHES = 8 };

typedef struct dealing {
    range *items, *other;
    uint8_t *buckets; /* of each item */
    slicing slices;
    size_t bucket_count;           /* a power of two */
    uintptr_t lowest[MAX_BUCKETS]; /* key of each bucket */
    uint32_t (*next)[MAX_BUCKETS]; /* for each slice: first a count, then a position in `other` */
} dealing;

static void choose_buckets(dealing *job) {
    const size_t count = job->slices.items;
    job->bucket_count = MAX_BUCKETS;
    while (job->bucket_count * BUCKET_SIZE > count) job->bucket_count /= 2;
    const size_t samples = job->bucket_count * SAMPLES_PER_BUCKET;
    for (size_t i = 0; i < samples; i++) job->other[i] = job->items[count * i / samples];
    radix_sort(job->other, job->other + samples, samples, false);
    for (size_t i = 0; i < job->bucket_count; i++)
        job->lowest[i] = i ? job->other[i * SAMPLES_PER_BUCKET].key : 0;
}

/* Each step of a search waits for the last, so several searches take turns. */
static um_status count_slice(void *shared, size_t slice) {
    dealing *job = shared;
    const uintptr_t *lowest = job->lowest;
    const size_t half = job->bucket_count / 2;
    const size_t first = slice_start(job->slices, slice);
    const size_t end = slice_start(job->slices, slice + 1);
    uint32_t counts[MAX_BUCKETS] = {0};
    const range *items = job->items;
    uint8_t *buckets = job->buckets;
    for (size_t i = first; i < end; i += SEARCHES) {
        size_t found[SEARCHES] = {0};
        const size_t at = i + SEARCHES <= end ? i : end - SEARCHES;
        for (size_t step = half; step > 0; step /= 2) {
#pragma GCC unroll 8
            for (size_t k = 0; k < SEARCHES; k++)
                found[k] += step & -(size_t)(lowest[found[k] + step] <= items[at + k].key);
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < SEARCHES; k++) buckets[at + k] = (uint8_t)found[k];
    }
    for (size_t i = first; i < end; i++) counts[buckets[i]]++;
    memcpy(job->next[slice], counts, sizeof counts);
    return UM_OK;
}

static um_status deal_slice(void *shared, size_t slice) {
    dealing *job = shared;
    uint32_t next[MAX_BUCKETS];
    memcpy(next, job->next[slice], sizeof next);
    const range *items = job->items;
    const uint8_t *buckets = job->buckets;
    range *other = job->other;
    const size_t end = slice_start(job->slices, slice + 1);
    for (size_t i = slice_start(job->slices, slice); i < end; i++) {
        range *to = &other[next[buckets[i]]++];
        *to = items[i];
        prefetch(shift_pointer((const char *)to, 128));
    }
    memcpy(job->next[slice], next, sizeof next);
    return UM_OK;
}

static um_status sort_bucket(void *shared, size_t bucket) {
    const dealing *job = shared;
    const uint32_t *ends = job->next[job->slices.count - 1];
    const size_t start = bucket ? ends[bucket - 1] : 0;
    uint32_t inner_ends[(1 << WIDE_BITS) + 1];
    if (ends[bucket] > start)
        sort_by_bits(job->other + start, job->items + start, ends[bucket] - start, true, WIDE_BITS,
                     inner_ends);
    return UM_OK;
}

static um_status sort_long(range_list *list, range *other) {
    VECTOR(uint8_t) buckets = {0};
    const size_t tables = sizeof(uint32_t[MAX_SLICES][MAX_BUCKETS]);
    TRY(VECTOR_RESERVE(buckets, tables + list->count));
    dealing job = {list->at,
                   other,
                   buckets.at + tables,
                   threads_slice(list->count),
                   0,
                   {0},
                   (uint32_t(*)[MAX_BUCKETS])(void *)buckets.at};
    choose_buckets(&job);
    threads_run_slices(count_slice, &job, job.slices);
    uint32_t position = 0;
    for (size_t bucket = 0; bucket < job.bucket_count; bucket++) {
        for (size_t slice = 0; slice < job.slices.count; slice++) {
            position += job.next[slice][bucket];
            job.next[slice][bucket] = position - job.next[slice][bucket];
        }
    }
    threads_run_slices(deal_slice, &job, job.slices);
    threads_run(sort_bucket, &job, job.bucket_count, job.slices.count);
    VECTOR_RELEASE(buckets);
    return UM_OK;
}

/* Arrays that were allocated in a row are found in that order, with only their holders astray. So
 * the few that break the order are taken out, sorted, and merged back. False if they are many.
 * It is one thread's work, so where there are many threads, dealing is quicker. */
static bool sort_strays(range *items, range *strays, size_t count) {
    size_t kept = 0;
    size_t stray_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || items[kept - 1].key <= items[i].key) {
            items[kept++] = items[i];
        } else if (stray_count < count / 16) {
            strays[stray_count++] = items[--kept];
            strays[stray_count++] = items[i];
        } else {
            memcpy(items + kept, strays, stray_count * sizeof *items);
            return false;
        }
    }
    if (stray_count > 0) radix_sort(strays, items + kept, stray_count, false);
    while (stray_count > 0) {
        const range last = strays[--stray_count];
        while (kept > 0 && items[kept - 1].key > last.key) items[--count] = items[--kept];
        items[--count] = last;
    }
    return true;
}

um_status ranges_sort(range_list *list) {
    if (list->count <= FEW) {
        insertion_sort(list->at, list->count);
        return UM_OK;
    }
    range_list other = {0};
    TRY(VECTOR_RESERVE(other, list->count));
    um_status status = UM_OK;
    if (list->count < 8 * BUCKET_SIZE)
        radix_sort(list->at, other.at, list->count, false);
    else if (threads_slice(list->count).count == MAX_SLICES ||
             !sort_strays(list->at, other.at, list->count))
        status = sort_long(list, other.at);
    VECTOR_RELEASE(other);
    return status;
}

size_t ranges_find(const range_list *list, uintptr_t key) {
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (list->at[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
