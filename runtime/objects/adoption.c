#include "objects/adoption.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/settings.h"
#include "memory/lots.h"
#include "objects/bytes.h"
#include "objects/corpses.h"
#include "objects/delete.h"
#include "objects/destroy.h"

static keeper keepers[MAX_DEVICES];

/* The run of a lost lot may have left the page table. */
static lot *lots[MAX_DEVICES];

/* Unlike the host's um_delete, it asks the fields whether an array of pointers owns anything. */
static um_status delete_for_kernel(deletion asked, const place *where) {
    if (!place_is_handle(where, asked.address) || block_role_of(&where->block) != ROLE_ARRAY ||
        !place_is_readable(where))
        return delete_as(asked.by->type, asked.address);
    const um_type *item = block_type(&where->block);
    if (is_seen_as(asked.by->type, item)) item = asked.by->type;
    bool has_views = false;
    TRY(site_judge_array(asked.by, item, asked.address, where->room, &has_views));
    if (!has_views) return delete_as(asked.by->type, asked.address);
    destroy_block_alone(&where->block);
    return UM_OK;
}

um_status adoption_delete(const keeper *finder, deletion asked) {
    place where;
    if (place_in_um(asked.address, &where) && where.copy && where.copy->keeper &&
        where.copy->keeper != finder)
        return keeper_pass_deletion(where.copy->keeper, asked);
    api_call call;
    call_begin(&call, "um_delete", asked.by->place);
    const um_status status = delete_for_kernel(asked, &where);
    if (is_passing_failure(status) && block_find(asked.address, &(block){0}) == BLOCK_LIVE) {
        call_forward(&call, call.outer);
        return status;
    }
    if (status != UM_OK) keeper_complain(finder, asked.by, status);
    call_discard(&call);
    return UM_OK;
}

/* ---- News ---- */

typedef VECTOR(young_block) young_list;

static um_status adopt(keeper *self, const young_block *found) {
    const kernel_site *site = found->site;
    TRY(lot_add_block(lots[self->device], found->bytes, site->type, site->place,
                      site->is_extended ? ROLE_EXTENDED : ROLE_ARRAY));
    nursery_forget(self->newest, found->bytes);
    return UM_OK;
}

/* All but the abandoned, and those that were born after the first deletion. */
static um_status adopt_early(keeper *self, young_list *late, young_list *abandoned) {
    young_block found;
    for (size_t offset = 0; nursery_next(self->newest, &offset, &found);) {
        if (found.state == UM_BLOCK_ABANDONED_)
            VECTOR_PUSH(*abandoned, found);
        else if (self->deletions.count == 0 || was_born_by(found.tag, self->deletions.at->position))
            TRY(adopt(self, &found));
        else
            VECTOR_PUSH(*late, found);
    }
    return UM_OK;
}

static int by_birth(const void *left, const void *right) {
    return (int32_t)(((const young_block *)left)->tag - ((const young_block *)right)->tag);
}

/* In the kernels' order: a deleted object may still point to a block that was deleted before it,
 * and must not own the one that has come to lie there since. */
static um_status replay(keeper *self, young_list *late) {
    if (late->count > 0) qsort(late->at, late->count, sizeof *late->at, by_birth);
    size_t born = 0;
    for (deletion *each = self->deletions.at; each < VECTOR_END(self->deletions); each++) {
        for (; born < late->count && was_born_by(late->at[born].tag, each->position); born++)
            TRY(adopt(self, &late->at[born]));
        if (each->address) TRY(adoption_delete(self, *each));
        each->address = NULL;
    }
    for (; born < late->count; born++) TRY(adopt(self, &late->at[born]));
    return UM_OK;
}

/* Nothing tells when these were born, so they come last, where no stale pointer can own them. A
 * hook may delete any of them, so none is buried until all are adopted. */
static um_status bury_abandoned(keeper *self, const young_list *all) {
    corpse_list corpses = {0};
    um_status status = VECTOR_RESERVE(corpses, all->count);
    for (const young_block *each = all->at; status == UM_OK && each < VECTOR_END(*all); each++) {
        status = adopt(self, each);
        if (status == UM_OK)
            corpses.at[corpses.count++] =
                (corpse){.start = self->newest->start + each->bytes.offset,
                         .size = each->bytes.size,
                         .type = each->site->type,
                         .is_extended = each->site->is_extended,
                         .finished = each->tag,
                         .site = each->site->place};
    }
    if (corpses.count > 0) corpses_bury(&corpses, NULL, thread_context);
    VECTOR_RELEASE(corpses);
    return status;
}

static um_status take_news(keeper *self) {
    young_list late = {0}, abandoned = {0};
    TRY(nursery_read_records(self->newest));
    um_status status = adopt_early(self, &late, &abandoned);
    if (status == UM_OK) status = replay(self, &late);
    if (status == UM_OK && abandoned.count > 0) status = bury_abandoned(self, &abandoned);
    VECTOR_RELEASE(late);
    VECTOR_RELEASE(abandoned);
    return status;
}

/* ---- Memory ---- */

static void close_lot(int device) {
    if (lots[device]) lot_close(lots[device]);
    lots[device] = NULL;
}

static void close_empty_nurseries(void) {
    for (int device = 0; device < MAX_DEVICES; device++) {
        keeper *each = &keepers[device];
        if (!each->newest || each->has_news || lots[device]->live_count > 0) continue;
        nursery_destroy(each->newest);
        each->newest = NULL;
        close_lot(device);
    }
}

/* The trim then frees their memory, and counts it. */
static size_t give_up_empty(void) {
    keepers_visit_if_idle(close_empty_nurseries);
    return 0;
}

static um_status provide(keeper *self, size_t size, char **start) {
    lot *made = NULL;
    TRY(lot_create(self->device, settings_get()->space, size, &made));
    memory_on_trim(give_up_empty);
    close_lot(self->device);
    lots[self->device] = made;
    *start = made->run.start;
    return UM_OK;
}

static void tidy(keeper *self) {
    if (!self->newest->older) return;
    nursery_destroy(self->newest->older);
    self->newest->older = NULL;
    lots_trim();
}

static size_t count_freed(keeper *self) {
    return lots[self->device]->freed_bytes;
}

typedef struct listing {
    range_list *kept;
    const char *start;
    um_status status;
} listing;

static void list_block(void *shared, const block *live) {
    listing *job = shared;
    if (job->status == UM_OK) job->status = VECTOR_RESERVE(*job->kept, job->kept->count + 1);
    if (job->status == UM_OK)
        job->kept->at[job->kept->count++] =
            (range){.key = (size_t)(live->start - job->start), .length = live->size};
}

/* As for any block, the device must have finished the work that was queued before a delete. */
static um_status list_kept(keeper *self, range_list *kept) {
    lot *own = lots[self->device];
    listing job = {kept, own->run.start, UM_OK};
    lot_sweep(own, list_block, &job);
    TRY(job.status);
    return own->end > 0 ? backend_follow_device(self->device) : UM_OK;
}

__attribute__((constructor(101))) static void prepare_keepers(void) {
    static const keeper_calls calls = {false, provide, tidy, count_freed, list_kept, take_news};
    for (int device = 0; device < MAX_DEVICES; device++)
        keeper_begin(&keepers[device], &calls, device);
}

keeper *default_keeper(int device) {
    return &keepers[device];
}
