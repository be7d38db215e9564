/* Allocating, deleting and resizing blocks. */
#include "memory/memory.h"

#include <stdlib.h>

#include "base/error.h"
#include "memory/advice.h"
#include "memory/live.h"
#include "memory/lots.h"
#include "memory/origins.h"
#include "memory/page_table.h"
#include "memory/quarantine.h"
#include "memory/resets.h"
#include "memory/tools.h"
#include "memory/trim.h"

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

static const size_t max_block_size = (size_t)1 << (ADDRESS_BITS - 1);

/* Where a request goes. */
typedef struct placement {
    pool_id pool;
    size_t size, align;
    unsigned size_class;
} placement;

static inline size_t padded_size(size_t size, size_t align) {
    return round_up(size, align > MIN_ALIGN ? align : MIN_ALIGN);
}

static inline placement place(const block_request *request) {
    const size_t align = request->align;
    const size_t gap = has_tool ? tools_redzone(request->type) : request->spare + 1;
    const size_t size = padded_size(request->size + gap, align);
    const bool is_small = size <= MAX_SLOT_SIZE && align <= MAX_SLOT_ALIGN;
    const bool is_gapless = request->is_lone && !has_tool && fills_slot(request->size) &&
                            padded_size(request->size, align) == request->size;
    return (placement){
        .pool = {request->device, request->space, request->type->flags & UM_HAS_LINKS},
        .size = size,
        .align = align,
        .size_class = is_gapless ? gapless_class_of(request->size)
                      : is_small ? size_class_of(size)
                                 : LARGE_CLASS};
}

/* Under the heap's lock. */
ALWAYS_INLINE void occupy(slot_run *in, const block_request *request, const block_origin *known,
                          block *made) {
    const size_t slot = run_take_slot(in);
    record_write(&in->records[slot], known, live_word(request->size, request->role));
    *made = (block){.start = in->start + slot * in->stride,
                    .size = request->size,
                    .record = &in->records[slot],
                    .run = in,
                    .space = request->space,
                    .device = request->device};
}

/* Under the heap's lock. The bin of LARGE_CLASS is always found empty. */
ALWAYS_INLINE bool take_slot_of(heap *locked, unsigned size_class, const block_request *request,
                                const block_origin *known, block *made) {
    subheap *mine = locked->by_device[request->device];
    slot_run *from = NULL;
    if (mine && mine->epoch == backend_epoch(request->device))
        from = *subheap_bin(mine, request->space, request->type->flags & UM_HAS_LINKS, size_class);
    if (from) occupy(from, request, known, made);
    return from;
}

ALWAYS_INLINE bool take_free_slot(const block_request *request, const block_origin *known,
                                  block *made) {
    const unsigned size_class = place(request).size_class;
    heap *own = (heap *)favoured_lock;
    const bool is_favoured = own && lock_enter_favoured(&own->lock);
    if (!is_favoured) own = heap_lock_own();
    const bool is_taken = take_slot_of(own, size_class, request, known, made);
    if (is_favoured)
        lock_leave_favoured(&own->lock);
    else
        heap_unlock(own);
    return is_taken;
}

static um_status take_new_run(const block_request *request, const block_origin *known,
                              block *made) {
    memory_watch_exit();
    tools_look();
    resets_catch_up();
    const placement where = place(request);
    const bool is_huge = where.size >= HUGE_SIZE;
    subheap *owner = NULL;
    TRY(heap_on_device(&heaps[is_huge ? HUGE_HEAP : own_heap], request->device, &owner));
    if (is_huge) quarantine_hurry(owner);
    quarantine_bound(owner);

    slot_run *fresh = NULL;
    TRY(run_create(where.pool, where.size_class, where.size, where.align, &fresh));
    heap_lock(owner->heap);
    run_adopt(owner, fresh);
    occupy(fresh, request, known, made);
    heap_unlock(owner->heap);
    return UM_OK;
}

static um_status fail_out_of_memory(const block_request *request, const char *cause) {
    text message = {0};
    text_add(&message, "out of memory for ");
    text_add_size(&message, request->size);
    text_add(&message, " of %s in the %s space; ", request->type->name, space_name(request->space));
    live_blocks_describe(&message);
    if (cause) text_add(&message, "; %s", cause);
    return fail_with(UM_ERROR_MEMORY, &message);
}

/* If memory is short, it tries once more after a trim. */
static um_status grow(const block_request *request, const block_origin *known, block *made) {
    api_call *caller = current_call, attempt;
    call_begin(&attempt, caller->name, request->site);
    um_status status = take_new_run(request, known, made);
    if (status == UM_ERROR_MEMORY) {
        memory_trim();
        fail_retract();
        status = take_free_slot(request, known, made) ? UM_OK : take_new_run(request, known, made);
    }
    if (status == UM_ERROR_MEMORY) {
        current_call = caller;
        fail_out_of_memory(request, attempt.cause);
    }
    call_forward(&attempt, caller);
    return status;
}

um_status block_allocate(const block_request *request, block *made) {
    if (request->size > max_block_size)
        return fail_out_of_memory(request, "that is more than an address space holds");
    const block_origin *known = origin_intern_new(request->type, request->site);
    if (!known) return fail_no_memory();
    own_origin *own = NULL;
    if (request->attached) {
        own = malloc(sizeof *own);
        if (!own) return fail_no_memory();
        *own = (own_origin){.origin = *known, .shared = known};
        own->origin.attached = request->attached;
        known = &own->origin;
    }
    if (!take_free_slot(request, known, made)) {
        const um_status status = grow(request, known, made);
        if (status != UM_OK) {
            free(own);
            return status;
        }
    }
    if (has_tool) tools_add_block(made);
    return UM_OK;
}

__attribute__((noinline)) static char *take_unfavoured(const block_origin *known,
                                                       const um_type *type, size_t size,
                                                       um_space space, int device, bool is_lone) {
    const block_request request = {
        .type = type, .space = space, .device = device, .size = size, .is_lone = is_lone};
    block made;
    return take_free_slot(&request, known, &made) ? made.start : NULL;
}

/* Its only call is its last step, so it saves few registers. */
char *block_allocate_quickly(um_site site, const um_type *type, size_t size, um_space space,
                             int device, bool is_lone) {
    if (size - 1 >= MAX_SLOT_SIZE - 1 || type->align > MIN_ALIGN || has_tool) return NULL;
    const block_origin *known = origin_of_new(type, site);
    if (!known) return NULL;
    heap *own = (heap *)favoured_lock;
    if (!own || !lock_enter_favoured(&own->lock))
        return take_unfavoured(known, type, size, space, device, is_lone);
    const block_request request = {.type = type, .space = space, .device = device, .size = size};
    block made;
    const unsigned size_class =
        is_lone && fills_slot(size) ? gapless_class_of(size) : size_class_of(size + 1);
    const bool is_taken = take_slot_of(own, size_class, &request, known, &made);
    lock_leave_favoured(&own->lock);
    return is_taken ? made.start : NULL;
}

static inline void record_delete(block_record *record, const block_origin *known) {
    const uint64_t rest = record_word(record) & ~(uint64_t)(RECORD_STATE_MASK | RECORD_MARK);
    record_write(record, known, rest | BLOCK_DELETED);
}

/* Under the lock of the block's heap. Returns whether a turn of the quarantine is due. */
ALWAYS_INLINE bool retire(slot_run *in, block_record *record, const block_origin *known) {
    record_delete(record, known);
    return quarantine_add(in, (size_t)(record - in->records));
}

static void lock_and_retire(const block *doomed, const block_origin *known) {
    subheap *owner = doomed->run->owner;
    heap_lock(owner->heap);
    const bool is_turn_due = retire(doomed->run, doomed->record, known);
    heap_unlock(owner->heap);
    if (is_turn_due) quarantine_turn(owner);
}

__attribute__((noinline)) static void delete_any(const block *doomed, um_site site) {
    own_origin *own = own_origin_of(doomed);
    const block_origin *made = own ? own->shared : record_origin(doomed->record);
    const block_origin *known = origin_intern_deleted(made, site);
    const bool is_held = block_is_held(doomed);
    if (run_is_lost(doomed->run)) {
        resets_catch_up();
        record_delete(doomed->record, known);
    } else if (doomed->run->is_lot) {
        lot_prepare_delete(doomed);
        record_delete(doomed->record, known);
        if (!is_held) lot_count_deleted(doomed);
    } else {
        if (run_is_advised(doomed->run)) advice_clear_block(doomed);
        if (has_tool) tools_remove_block(doomed);
        if (is_held)
            record_delete(doomed->record, known);
        else
            lock_and_retire(doomed, known);
    }
    free(own);
}

void block_let_go(const void *start) {
    block held;
    const block_state state = block_find(start, &held);
    if (state == BLOCK_FOREIGN || state == BLOCK_VACANT) return;
    const bool was_held = record_set_flag(held.record, RECORD_HELD, false);
    if (!was_held || state != BLOCK_DELETED || run_is_lost(held.run)) return;
    if (held.run->is_lot)
        lot_count_deleted(&held);
    else
        lock_and_retire(&held, record_origin(held.record));
}

void block_delete(const block *doomed, um_site site) {
    slot_run *in = doomed->run;
    block_record *record = doomed->record;
    subheap *owner = in->owner;
    biased_lock *lock = owner ? &owner->heap->lock : NULL; /* a lot has no owner */
    /* An own_origin is never a key, so blocks with an attachment are not found. */
    const block_origin *known = origin_of_deleted(record_origin(record), site);
    if (!known || !lock || has_tool || run_is_lost(in) || run_is_advised(in) ||
        block_is_held(doomed) || lock != favoured_lock || !lock_enter_favoured(lock)) {
        delete_any(doomed, site);
        return;
    }
    const bool is_turn_due = retire(in, record, known);
    lock_leave_favoured(lock);
    if (is_turn_due) quarantine_turn(owner);
}

bool block_can_resize(const block *asked, size_t size) {
    /* Under a tool every block moves, so that it keeps its redzone and stale pointers show. */
    const size_t room = asked->run->stride;
    if (has_tool || size >= room || block_is_held(asked)) return false;
    if (size_class_is_gapless(asked->run->size_class)) return false;
    /* A slot is less than twice its first size, once that is rounded up to the alignment. */
    return 2 * padded_size(size + 1, block_type(asked)->align) >= room;
}

bool block_follows_another(const block *asked) {
    const size_t slot = (size_t)(asked->record - asked->run->records);
    return size_class_is_gapless(asked->run->size_class) && slot > 0 &&
           record_word(asked->record - 1) != 0;
}

bool memory_is_pinned(const char *start, size_t size) {
    const slot_run *in = run_at(start);
    return in && in->space == UM_SPACE_PINNED && in->chunk &&
           size <= (size_t)(in->chunk->start + in->chunk->size - start);
}

bool block_resize(block *resized, size_t size) {
    if (!block_can_resize(resized, size)) return false;
    const uint64_t flags = record_word(resized->record) & ((1 << RECORD_SIZE_SHIFT) - 1);
    atomic_store_explicit(&resized->record->word, size << RECORD_SIZE_SHIFT | flags,
                          memory_order_release);
    resized->size = size;
    return true;
}

static void follow_shared_origin(void *unused, const block *live) {
    (void)unused;
    own_origin *own = own_origin_of(live);
    if (!own || !own->shared->is_type_lost) return;
    own->origin.type = own->shared->type;
    own->origin.is_type_lost = true;
    own->origin.lost_flags = own->shared->lost_flags;
}

void memory_forget_library(const void *address) {
    origins_forget_library(address);
    live_blocks_visit(follow_shared_origin, NULL);
}
