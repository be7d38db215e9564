#include "memory/live.h"

#include <stdlib.h>

#include "memory/heaps.h"
#include "memory/lots.h"

void live_blocks_visit(block_visitor *visit, void *user) {
    heaps_lock_all();
    for (const subheap *at = subheap_after(NULL); at; at = subheap_after(at)) {
        if (at->epoch != backend_epoch(at->device)) continue;
        for (slot_run *in = at->runs; in; in = in->sibling)
            for (size_t slot = 0; slot < in->slot_count; slot++) {
                block found;
                if (run_block(in, slot, &found) == BLOCK_LIVE) visit(user, &found);
            }
    }
    heaps_unlock_all();
    lots_visit(visit, user);
}

/* Types beyond the table's room count only towards the total. */
enum { TABLE_SIZE = 1024, TYPES_NAMED = 3 };

typedef struct type_tally {
    const um_type *type;
    size_t bytes;
} type_tally;

typedef struct tally {
    size_t blocks, bytes;
    type_tally types[TABLE_SIZE];
} tally;

static void count_block(void *user, const block *live) {
    tally *all = user;
    all->blocks++;
    all->bytes += live->size;
    const um_type *type = record_origin(live->record)->remains;
    for (size_t probe = 0; probe < TABLE_SIZE; probe++) {
        type_tally *entry = &all->types[(type->id + probe) % TABLE_SIZE];
        if (entry->type && entry->type->id != type->id) continue;
        entry->type = type;
        entry->bytes += live->size;
        return;
    }
}

static int largest_first(const void *left, const void *right) {
    const type_tally *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void live_blocks_describe(text *out) {
    tally *all = calloc(1, sizeof *all);
    if (!all) {
        text_add(out, "the host's heap is full too");
        return;
    }
    live_blocks_visit(count_block, all);
    qsort(all->types, TABLE_SIZE, sizeof *all->types, largest_first);
    text_add_size(out, all->bytes);
    text_add(out, " are live in %zu block%s", all->blocks, all->blocks == 1 ? "" : "s");
    for (size_t i = 0; i < TYPES_NAMED && all->types[i].bytes > 0; i++) {
        text_add(out, "%s%s (", i == 0 ? ", most in " : ", ", all->types[i].type->name);
        text_add_size(out, all->types[i].bytes);
        text_add(out, ")");
    }
    free(all);
}
