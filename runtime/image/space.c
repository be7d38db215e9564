#include "image/space.h"

#include <string.h>

#include "base/error.h"

enum { SMALLEST_GAP = 8, SWEEP_SHARE = 4, HEADROOM_SHARE = 4, LEAST_HEADROOM = 4096 };

static unsigned bin_of(size_t size) {
    return 63 - (unsigned)__builtin_clzl(size);
}

static void file_gap(space *in, size_t index) {
    gap *filed = &in->gaps.at[index];
    if (filed->bytes.size < SMALLEST_GAP) return;
    const unsigned bin = bin_of(filed->bytes.size);
    filed->next = in->bins[bin];
    in->bins[bin] = index + 1;
    in->filled_bins |= UINT64_C(1) << bin;
}

static um_status add_gap(space *to, size_t offset, size_t end) {
    if (end < offset + SMALLEST_GAP) return UM_OK;
    VECTOR_PUSH(to->gaps, (gap){.bytes = {offset, end - offset}});
    file_gap(to, to->gaps.count - 1);
    return UM_OK;
}

static size_t size_from(const space *of, size_t first) {
    size_t size = 0;
    for (size_t i = first; i < of->extents.count; i++)
        if (first == 0 || !of->extents.at[i].is_nursery) size += of->extents.at[i].size;
    return size;
}

bool space_wants_sweep(const space *of) {
    return of->freed > size_from(of, 0) / SWEEP_SHARE;
}

void space_forget(space *of) {
    memset(of->bins, 0, sizeof of->bins);
    of->gaps.count = of->filled_bins = 0;
    of->freed = MAX_IMAGE_SIZE;
}

typedef struct sweeping {
    space *space;
    const range *linked, *linked_end; /* those that are left */
    bool has_orphans;
} sweeping;

static um_status sweep_gap(sweeping *job, size_t offset, size_t end) {
    while (job->linked < job->linked_end && job->linked->key + job->linked->length <= offset)
        job->linked++;
    const bool is_linked = offset < end && job->linked < job->linked_end && job->linked->key < end;
    job->has_orphans |= is_linked;
    return is_linked ? UM_OK : add_gap(job->space, offset, end);
}

um_status space_sweep(space *of, range_list *taken, range_list *linked) {
    TRY(ranges_sort(taken));
    TRY(ranges_sort(linked));
    space_forget(of);
    sweeping job = {of, linked->at, linked->count ? &linked->at[linked->count] : linked->at, false};
    size_t next = 0;
    for (const extent *each = of->extents.at; each < of->extents.at + of->extents.count; each++) {
        size_t free_from = each->offset + (each->is_nursery ? each->size : 0);
        for (; next < taken->count && taken->at[next].key < each->offset + each->size; next++) {
            const range used = taken->at[next];
            TRY(sweep_gap(&job, free_from, used.key));
            if (used.key + used.length > free_from) free_from = used.key + used.length;
        }
        /* So a pointer just past the last range is still inside the extent. */
        TRY(sweep_gap(&job, free_from, each->offset + each->size - 1));
    }
    of->freed = 0;
    of->has_orphans = job.has_orphans;
    return UM_OK;
}

bool space_take(space *from, size_t size, size_t modulus, size_t remainder, size_t *offset) {
    for (uint64_t bins = from->filled_bins >> bin_of(size) << bin_of(size); bins;
         bins &= bins - 1) {
        const unsigned bin = (unsigned)__builtin_ctzl(bins);
        const size_t index = from->bins[bin] - 1;
        span *bytes = &from->gaps.at[index].bytes;
        *offset = bytes->offset;
        const size_t lead = (remainder - (uintptr_t)space_address(from, *offset)) & (modulus - 1);
        if (lead + size > bytes->size) continue;
        from->bins[bin] = from->gaps.at[index].next;
        if (!from->bins[bin]) from->filled_bins &= ~(UINT64_C(1) << bin);
        *offset += lead;
        *bytes = (span){*offset + size, bytes->size - lead - size};
        file_gap(from, index);
        return true;
    }
    return false;
}

extent space_plan_extent(const space *of, size_t used) {
    extent planned = {.size = (used + sizeof(void *)) & ~(sizeof(void *) - 1)};
    if (of->extents.count == 0) return planned;
    /* In proportion to all that has been added, so extents stay few. */
    planned.size += ((used + size_from(of, 1)) / HEADROOM_SHARE + LEAST_HEADROOM) / 8 * 8;
    for (const extent *each = of->extents.at; each < of->extents.at + of->extents.count; each++) {
        if (each->offset >= planned.offset + planned.size) break;
        planned.offset = (each->offset + each->size + WINDOW_SIZE - 1) / WINDOW_SIZE * WINDOW_SIZE;
    }
    return planned;
}

um_status space_add_extent(space *to, extent added, size_t used) {
    TRY(VECTOR_RESERVE(to->extents, to->extents.count + 1));
    TRY(add_gap(to, added.offset + used, added.offset + added.size - 1));
    extent *at = &to->extents.at[to->extents.count++];
    for (; at > to->extents.at && at[-1].offset > added.offset; at--) at[0] = at[-1];
    *at = added;
    return UM_OK;
}

void space_remove_extent(space *from, size_t position) {
    const extent gone = from->extents.at[position];
    memmove(&from->extents.at[position], &from->extents.at[position + 1],
            (--from->extents.count - position) * sizeof gone);
    memset(from->bins, 0, sizeof from->bins);
    from->filled_bins = 0;
    for (size_t i = 0; i < from->gaps.count; i++) {
        span *bytes = &from->gaps.at[i].bytes;
        if (bytes->offset - gone.offset < gone.size) bytes->size = 0;
        file_gap(from, i);
    }
}

void space_release(space *done) {
    VECTOR_RELEASE(done->extents);
    VECTOR_RELEASE(done->gaps);
}
