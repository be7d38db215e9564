#include "memory/lots.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "memory/advice.h"
#include "memory/memory.h"
#include "memory/origins.h"
#include "memory/quarantine.h"
#include "memory/resets.h"
#include "memory/tools.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lot *lots;

static void lock_lots(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_lots(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor(101))) static void prepare_lots(void) {
    pthread_atfork(lock_lots, unlock_lots, unlock_lots);
}

static void enlist(lot *added) {
    lock_lots();
    added->next = lots;
    lots = added;
    unlock_lots();
}

static void free_lot(lot *done) {
    free(done->run.records);
    free(done->covers);
    free(done);
}

um_status lot_create(int device, um_space space, size_t size, lot **made) {
    memory_watch_exit();
    tools_look();
    resets_catch_up();
    lot *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return fail_no_memory();
    fresh->size = size = round_up(size, 1 << PAGE_BITS);
    fresh->run.records = calloc(size / UM_GRAIN_, sizeof *fresh->run.records);
    fresh->covers = calloc(size >> PAGE_BITS, sizeof *fresh->covers);
    pages taken = {0};
    const um_status status =
        fresh->run.records && fresh->covers
            ? chunks_take((pool_id){device, space, true}, size, 1 << PAGE_BITS, &taken)
            : fail_no_memory();
    if (!taken.chunk) {
        free_lot(fresh);
        return status;
    }
    slot_run *run = &fresh->run;
    *run = (slot_run){.start = taken.start,
                      .records = run->records,
                      .epoch = chunks_epoch(device),
                      .space = space,
                      .device = device,
                      .is_lot = true,
                      .chunk = taken.chunk};
    advice_clear_run(run, size);
    /* A GPU's tool cannot be told of blocks while a kernel runs. */
    if (has_tool) backend_tool_add_region(taken.chunk->memory, taken.start, size);
    page_table_set(taken.start, size, run);
    enlist(fresh);
    *made = fresh;
    return UM_OK;
}

um_status lot_add_block(lot *to, span bytes, const um_type *type, um_site site, block_role role) {
    const block_origin *known = origin_intern_new(type, site);
    if (!known) return fail_no_memory();
    const size_t grain = bytes.offset / UM_GRAIN_;
    for (size_t page = (bytes.offset >> PAGE_BITS) + 1;
         page <= (bytes.offset + bytes.size) >> PAGE_BITS; page++)
        __atomic_store_n(&to->covers[page], (uint32_t)grain, __ATOMIC_RELAXED);
    if (grain >= to->end) __atomic_store_n(&to->end, grain + 1, __ATOMIC_RELAXED);
    to->live_count++;
    record_write(&to->run.records[grain], known, live_word(bytes.size, role));
    return UM_OK;
}

static void go_through(lot *all, bool forgets, block_visitor *visit, void *user) {
    for (size_t grain = 0; grain < __atomic_load_n(&all->end, __ATOMIC_RELAXED); grain++) {
        block_record *record = &all->run.records[grain];
        const uint64_t word = record_word(record);
        if (!word) continue;
        const block found = {all->run.start + grain * UM_GRAIN_,
                             word >> RECORD_SIZE_SHIFT,
                             record,
                             &all->run,
                             all->run.space,
                             all->run.device};
        if ((word & RECORD_STATE_MASK) == BLOCK_LIVE || (forgets && word & RECORD_HELD))
            visit(user, &found);
        else if (forgets)
            atomic_store_explicit(&record->word, 0, memory_order_relaxed);
        grain += found.size / UM_GRAIN_;
    }
}

void lot_sweep(lot *swept, block_visitor *visit, void *user) {
    swept->freed_bytes = 0;
    go_through(swept, true, visit, user);
}

void lots_visit(block_visitor *visit, void *user) {
    lock_lots();
    for (lot *each = lots; each; each = each->next)
        if (!run_is_lost(&each->run)) go_through(each, false, visit, user);
    unlock_lots();
}

void lot_prepare_delete(const block *doomed) {
    if (run_is_advised(doomed->run))
        advice_clear(doomed->device, doomed->start, doomed->start + doomed->size);
    if (has_tool && !backend_has_pending_work()) memory_tool_hide(doomed->start, doomed->size);
}

void lot_count_deleted(const block *doomed) {
    lot *in = (lot *)doomed->run;
    in->freed_bytes += um_impl_grains_for(doomed->size) * UM_GRAIN_;
    in->live_count--;
}

void lot_close(lot *done) {
    lock_lots();
    done->is_closed = true;
    unlock_lots();
}

/* One that a reset has taken stays, so that its blocks can be named. */
static lot *take_idle(void) {
    lock_lots();
    lot **link = &lots;
    while (*link &&
           !((*link)->is_closed && (*link)->live_count == 0 && !run_is_lost(&(*link)->run)))
        link = &(*link)->next;
    lot *idle = *link;
    if (idle) *link = idle->next;
    unlock_lots();
    return idle;
}

void lots_trim(void) {
    for (lot *idle; (idle = take_idle());) {
        if (!quarantine_wait(idle->run.device)) {
            enlist(idle);
            return;
        }
        if (has_tool) {
            backend_tool_remove_region(idle->run.start);
            memory_tool_hide(idle->run.start, idle->size);
        }
        chunks_give((pages){idle->run.start, idle->size, idle->run.chunk});
        free_lot(idle);
    }
}
