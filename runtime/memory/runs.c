#include "memory/runs.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "memory/advice.h"
#include "memory/memory.h"
#include "memory/page_table.h"
#include "memory/tools.h"

enum {
    MAX_SLOTS = 1024, /* run.used_words has a bit for every 64 */
    MAX_RUN_SIZE = 256 << 10,
    MAX_IDLE_BYTES = 16 << 20 /* of a subheap: enough for a turn of its quarantine */
};

/* Under the lock of the chunks, and linked by `sibling`. */
static slot_run *spare_runs[SIZE_CLASSES];
static slot_run *lost_runs;

static size_t mapped_size(const slot_run *of) {
    return round_up(run_size(of), 1 << PAGE_BITS);
}

static size_t word_count(size_t slot_count) {
    return (slot_count + 63) / 64;
}

static void push_run(slot_run **list, slot_run *pushed) {
    chunks_lock();
    pushed->sibling = *list;
    *list = pushed;
    chunks_unlock();
}

static slot_run *allocate_run(unsigned size_class) {
    chunks_lock();
    slot_run *spare = spare_runs[size_class];
    if (spare) spare_runs[size_class] = spare->sibling;
    chunks_unlock();
    if (spare) return spare;

    const bool is_large = size_class == LARGE_CLASS;
    const size_t stride = is_large ? MAX_RUN_SIZE : size_class_stride(size_class);
    size_t count = MAX_RUN_SIZE / stride < MAX_SLOTS ? MAX_RUN_SIZE / stride : MAX_SLOTS;
    if (size_class_is_gapless(size_class)) count--; /* or it would end where the next run starts */
    slot_run *made = calloc(1, sizeof *made + count * sizeof *made->records +
                                   word_count(count) * sizeof *made->slots);
    if (!made) return NULL;
    made->size_class = (uint16_t)size_class;
    made->stride = stride;
    made->reciprocal = is_large ? 0 : ((uint64_t)1 << RECIPROCAL_SHIFT) / stride + 1;
    made->slot_count = (uint32_t)count;
    made->records = (block_record *)(made + 1);
    made->slots = (uint64_t(*)[SLOT_SETS])(made->records + count);
    return made;
}

static void free_all_slots(slot_run *in) {
    const size_t words = word_count(in->slot_count);
    for (size_t slot = 0; slot < in->slot_count; slot++)
        atomic_store_explicit(&in->records[slot].word, 0, memory_order_relaxed);
    memset(in->slots, 0, words * sizeof *in->slots);
    memset(in->used_words, 0, sizeof in->used_words);
    for (size_t word = 0; word < words; word++) in->slots[word][SLOTS_FREE] = UINT64_MAX;
    in->slots[words - 1][SLOTS_FREE] >>= 64 * words - in->slot_count;
    in->used_words[SLOTS_FREE] = (uint16_t)((1U << words) - 1);
    in->taken = 0;
}

um_status run_create(pool_id pool, unsigned size_class, size_t size, size_t align,
                     slot_run **made) {
    slot_run *self = allocate_run(size_class);
    if (!self) return fail_no_memory();
    if (size_class == LARGE_CLASS) self->stride = round_up(size, 1 << PAGE_BITS);
    pages taken;
    const um_status status = chunks_take(pool, mapped_size(self), align, &taken);
    if (status != UM_OK) {
        push_run(&spare_runs[size_class], self);
        return status;
    }
    self->start = taken.start;
    self->chunk = taken.chunk;
    self->device = pool.device;
    self->space = pool.space;
    self->has_links = pool.has_links;
    atomic_store(&self->epoch, chunks_epoch(pool.device));
    free_all_slots(self);
    advice_clear_run(self, taken.size);
    page_table_set(self->start, taken.size, self);
    *made = self;
    return UM_OK;
}

static void join_bin(slot_run *joining) {
    slot_run **bin =
        subheap_bin(joining->owner, joining->space, joining->has_links, joining->size_class);
    joining->next[SLOTS_FREE] = *bin;
    if (*bin) (*bin)->link_to_free = &joining->next[SLOTS_FREE];
    joining->link_to_free = bin;
    *bin = joining;
}

void run_adopt(subheap *owner, slot_run *made) {
    made->owner = owner;
    made->sibling = owner->runs;
    if (owner->runs) owner->runs->link_to_run = &made->sibling;
    made->link_to_run = &owner->runs;
    owner->runs = made;
    owner->idle_bytes += run_size(made);
    join_bin(made);
}

static void end_run(slot_run *idle) {
    run_leave_bin(idle);
    *idle->link_to_run = idle->sibling;
    if (idle->sibling) idle->sibling->link_to_run = idle->link_to_run;
    idle->owner->idle_bytes -= run_size(idle);
    chunks_give((pages){idle->start, mapped_size(idle), idle->chunk});
    push_run(&spare_runs[idle->size_class], idle);
}

void run_move_slots(slot_run *in, slot_set from, slot_set to) {
    for (unsigned words = in->used_words[from]; words; words &= words - 1) {
        uint64_t *bits = in->slots[__builtin_ctz(words)];
        bits[to] |= bits[from];
        bits[from] = 0;
    }
    in->used_words[to] |= in->used_words[from];
    in->used_words[from] = 0;
}

static bool slot_is_in(const slot_run *in, size_t slot, slot_set set) {
    return in->slots[slot / 64][set] >> (slot % 64) & 1;
}

void run_free_fenced(slot_run *in) {
    if (has_tool)
        for (size_t slot = 0; slot < in->slot_count; slot++)
            if (slot_is_in(in, slot, SLOTS_FENCED))
                memory_tool_hide(in->start + slot * in->stride, in->stride);
    if (in->used_words[SLOTS_FREE] == 0) join_bin(in);
    for (unsigned words = in->used_words[SLOTS_FENCED]; words; words &= words - 1)
        in->taken -= (uint32_t)__builtin_popcountll(in->slots[__builtin_ctz(words)][SLOTS_FENCED]);
    run_move_slots(in, SLOTS_FENCED, SLOTS_FREE);
    if (in->taken > 0) return;
    in->owner->idle_bytes += run_size(in);
    if (in->size_class == LARGE_CLASS || in->owner->idle_bytes > MAX_IDLE_BYTES) end_run(in);
}

void runs_end_idle(subheap *of) {
    for (slot_run *at = of->runs, *next; at; at = next) {
        next = at->sibling;
        if (at->taken == 0) end_run(at);
    }
}

/* Returns whether there were any. */
static bool lose_live_blocks(slot_run *in) {
    bool has_live = false;
    for (size_t slot = 0; slot < in->slot_count; slot++) {
        block found;
        if (run_block(in, slot, &found) != BLOCK_LIVE) continue;
        has_live = true;
        if (has_tool) tools_lose_block(&found);
    }
    return has_live;
}

void runs_lose(subheap *of) {
    for (slot_run *at = of->runs, *next; at; at = next) {
        next = at->sibling;
        at->chunk = NULL;
        if (lose_live_blocks(at)) {
            push_run(&lost_runs, at);
        } else {
            page_table_replace(at->start, mapped_size(at), at, NULL);
            push_run(&spare_runs[at->size_class], at);
        }
    }
    of->runs = NULL;
    of->idle_bytes = 0;
    memset(of->bins, 0, sizeof of->bins);
}
