#include "nursery/sweep.h"

#include <string.h>

#include "base/error.h"

enum { SWEEP_SHARE = 8 };

typedef VECTOR(um_gap) gap_list;

bool nursery_wants_sweep(const nursery *asked, size_t freed) {
    size_t left = 0;
    for (unsigned i = 0; i < UM_CLASSES_; i++) {
        const um_size_class *each = &asked->head.classes[i];
        freed += each->count * um_impl_class_grains(i) * UM_GRAIN_;
        if (each->asked < each->total) left += (each->total - each->asked) * UM_GRAIN_;
    }
    return asked->needs_sweep || freed > asked->size / SWEEP_SHARE || freed > left;
}

/* An abandoned block waits for its hooks, if it may have any. */
static um_status list_young(nursery *in, range_list *taken) {
    for (size_t patch = 0; patch < in->patches.count; patch++) {
        if (!(in->patches.at[patch] & PATCH_IS_USED)) continue;
        bool is_used = false;
        for (size_t grain = patch * PATCH_GRAINS; grain < (patch + 1) * PATCH_GRAINS; grain++) {
            young_block found;
            if (!in->records[grain]) continue;
            if (!nursery_block_at(in, grain * UM_GRAIN_, &found))
                found.state = UM_BLOCK_NONE_;
            else if (found.state == UM_BLOCK_FREE_ ||
                     (found.state == UM_BLOCK_ABANDONED_ && !in->has_hooks))
                nursery_forget(in, found.bytes);
            else
                VECTOR_PUSH(*taken, (range){.key = found.bytes.offset, .length = found.bytes.size});
            is_used |= in->records[grain] != 0;
        }
        if (!is_used) in->patches.at[patch] &= ~(PATCH_IS_USED | PATCH_HAS_YOUNG);
    }
    return UM_OK;
}

/* A GPU's kernels cannot tell the host's tools of their blocks. */
static void mark_for_tools(const nursery *in, size_t offset, size_t end) {
    if (offset < end)
        (backend_shares_globals() ? memory_tool_hide : memory_tool_show)(in->start + offset,
                                                                         end - offset);
}

static um_status list_gaps(const nursery *in, range_list *taken, gap_list *gaps) {
    const bool has_tool = memory_has_tool();
    VECTOR_PUSH(*taken, (range){.key = in->size});
    TRY(ranges_sort(taken));
    size_t free_grain = 0, free_byte = 0;
    for (const range *each = taken->at; each < taken->at + taken->count; each++) {
        if (each->key / UM_GRAIN_ > free_grain)
            VECTOR_PUSH(*gaps, (um_gap){free_grain, each->key / UM_GRAIN_, 0});
        if (has_tool) mark_for_tools(in, free_byte, each->key);
        if (each->key + each->length > free_byte) free_byte = each->key + each->length;
        /* A young block keeps its whole slot, which its class's ring may get. */
        young_block young;
        const size_t end =
            nursery_block_at(in, each->key, &young)
                ? each->key / UM_GRAIN_ +
                      um_impl_class_grains(um_impl_class_of(um_impl_grains_for(young.bytes.size)))
                : (each->key + each->length) / UM_GRAIN_ + 1;
        if (end > free_grain) free_grain = end;
    }
    return UM_OK;
}

static um_size_class *class_of_gap(nursery *in, const um_gap *gap) {
    return &in->head.classes[um_impl_class_of(gap->end - gap->next + 1) - 1];
}

static um_status empty_ring(const nursery *in, um_size_class *ring) {
    if (ring->count > 0) {
        const size_t first = ring->head % ring->capacity;
        const bool wraps = first + ring->count > ring->capacity;
        TRY(backend_copy_now(in->device, COPY_TO_DEVICE,
                             (char *)(ring->cells + (wraps ? 0 : first)), NULL,
                             (wraps ? ring->capacity : ring->count) * sizeof *ring->cells));
    }
    *ring = (um_size_class){.capacity = ring->capacity, .cells = ring->cells};
    return UM_OK;
}

static um_status stock(nursery *in, const gap_list *gaps, gap_list *by_class) {
    um_nursery *head = &in->head;
    for (unsigned i = 0; i < UM_CLASSES_; i++) TRY(empty_ring(in, &head->classes[i]));
    for (size_t i = 0; i < gaps->count; i++) class_of_gap(in, &gaps->at[i])->gap_count++;
    memset(head->stocked, 0, sizeof head->stocked);
    for (uint32_t i = 0, first = 0; i < UM_CLASSES_; i++) {
        um_size_class *each = &head->classes[i];
        head->stocked[i / 64] |= (uint64_t)(each->gap_count > 0) << i % 64;
        each->first_gap = first;
        first += each->gap_count;
        each->gap_count = 0;
    }
    TRY(VECTOR_RESERVE(*by_class, gaps->count));
    for (size_t i = 0; i < gaps->count; i++) {
        const um_gap gap = gaps->at[i];
        um_size_class *own = class_of_gap(in, &gap);
        by_class->at[own->first_gap + own->gap_count++] = (um_gap){gap.next, gap.end, own->total};
        own->total += gap.end - gap.next;
    }

    const size_t size = gaps->count * sizeof *gaps->at;
    if (size > in->gaps.size) {
        block larger;
        TRY(nursery_allocate(in->device, 2 * size, &larger));
        if (in->gaps.start) block_delete(&in->gaps, current_call->site);
        in->gaps = larger;
        head->gaps = (um_gap *)larger.start;
    }
    return backend_copy_now(in->device, COPY_TO_DEVICE, in->gaps.start, (char *)by_class->at, size);
}

um_status nursery_sweep(nursery *swept, range_list *kept) {
    swept->needs_sweep = true;
    TRY(nursery_read_records(swept));
    TRY(list_young(swept, kept));
    gap_list gaps = {0}, by_class = {0};
    um_status status = list_gaps(swept, kept, &gaps);
    if (status == UM_OK) status = stock(swept, &gaps, &by_class);
    VECTOR_RELEASE(gaps);
    VECTOR_RELEASE(by_class);
    swept->needs_sweep = status != UM_OK;
    return status;
}
