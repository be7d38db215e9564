#include "leaks/inventory.h"

#include <stdlib.h>

#include "base/error.h"
#include "memory/live.h"
#include "walk/place.h"

static void count_block(void *count, const block *live) {
    *(size_t *)count += block_is_users(live);
}

size_t inventory_count(void) {
    size_t count = 0;
    live_blocks_visit(count_block, &count);
    return count;
}

typedef struct taker {
    inventory *all;
    um_status status;
} taker;

static um_status add_leak(inventory *all, const block *live) {
    const block_origin *known = record_origin(live->record);
    leak found = {.start = live->start,
                  .size = live->size,
                  .type = known->remains,
                  .site = known->made_at,
                  .role = block_role_of(live)};
    /* An annex is listed as a second entry of its mirror, until the two are folded. */
    block mirror;
    if (found.role == ROLE_EXTENT &&
        block_find(((const copy_record *)known->attached)->root, &mirror) == BLOCK_LIVE)
        found.start = mirror.start;
    VECTOR_PUSH(*all, found);
    return UM_OK;
}

static void take_block(void *user, const block *live) {
    taker *self = user;
    if (self->status == UM_OK && block_role_of(live) != ROLE_BOOKS)
        self->status = add_leak(self->all, live);
}

static int by_start(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const leak *)left)->start;
    const uintptr_t b = (uintptr_t)((const leak *)right)->start;
    return (a > b) - (a < b);
}

static void fold_annexes(inventory *all) {
    leak *last = all->at;
    for (const leak *next = all->at + 1; next < all->at + all->count; next++) {
        const size_t size = next->size + (next->start == last->start ? last->size : 0);
        if (next->start != last->start)
            *++last = *next;
        else if (next->role != ROLE_EXTENT)
            *last = *next;
        last->size = size;
    }
    all->count = (size_t)(last - all->at) + 1;
}

um_status inventory_take(inventory *taken) {
    taker self = {.all = taken};
    live_blocks_visit(take_block, &self);
    if (self.status != UM_OK) taken->count = 0;
    if (taken->count == 0) return self.status;
    qsort(taken->at, taken->count, sizeof *taken->at, by_start);
    fold_annexes(taken);
    return UM_OK;
}

leak *inventory_find(const inventory *all, const char *start) {
    if (all->count == 0) return NULL;
    return bsearch(&(leak){.start = start}, all->at, all->count, sizeof *all->at, by_start);
}

leak *leak_root(leak *of) {
    leak *root = of;
    while (root->owner) root = root->owner;
    /* Chains can be as long as a list, so each is climbed only once. */
    for (leak *at = of, *next; at != root; at = next) {
        next = at->owner;
        at->owner = root;
    }
    return root;
}
