#include "memory/advice.h"

#include <unistd.h>

#include "base/error.h"
#include "memory/chunks.h"
#include "memory/memory.h"

um_status memory_advise(int device, const page_run *runs, size_t count, um_advice advice) {
    for (const page_run *at = runs; advice != UM_NO_ADVICE && at < runs + count; at++) {
        chunks_note_advice(at->start);
        for (size_t offset = 0; offset < at->size; offset += 1 << PAGE_BITS) {
            slot_run *in = run_at(at->start + offset);
            if (in) atomic_store_explicit(&in->is_advised, true, memory_order_relaxed);
        }
    }
    return backend_advise(device, runs, count, advice);
}

void advice_clear(int device, char *start, char *end) {
    const uintptr_t page = (uintptr_t)getpagesize();
    start += -(uintptr_t)start % page;
    end -= (uintptr_t)end % page;
    if (start >= end || backend_in_kernel()) return;
    api_call quiet;
    call_begin(&quiet, "advice", (um_site){0});
    backend_advise(device, &(page_run){start, (size_t)(end - start)}, 1, UM_NO_ADVICE);
    call_discard(&quiet);
}

void advice_clear_run(slot_run *made, size_t size) {
    made->is_advised = false;
    if (made->chunk->is_advised) advice_clear(made->device, made->start, made->start + size);
}

static bool is_live(slot_run *in, size_t slot) {
    block found;
    return run_block(in, slot, &found) == BLOCK_LIVE;
}

void advice_clear_block(const block *doomed) {
    slot_run *in = doomed->run;
    const size_t page = (size_t)getpagesize(), slot = run_slot_at(in, doomed->start);
    /* Widens the range over slots without a block, until it holds its first and last page. */
    size_t first = slot, end = slot + 1;
    const size_t before = (uintptr_t)doomed->start % page;
    const size_t after = -((uintptr_t)doomed->start + in->stride) % page;
    while ((slot - first) * in->stride < before && first > 0 && !is_live(in, first - 1)) first--;
    while ((end - slot - 1) * in->stride < after && end < in->slot_count && !is_live(in, end))
        end++;
    const size_t limit =
        end < in->slot_count ? end * in->stride : round_up(end * in->stride, 1 << PAGE_BITS);
    advice_clear(in->device, in->start + first * in->stride, in->start + limit);
}
