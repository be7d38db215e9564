/* What is known of each block, and the look-ups that walks make for every node. All of it lies on
 * the host heap, never in pages that a GPU can see. Included through memory.h. */
#ifndef UM_MEMORY_RECORDS_H
#define UM_MEMORY_RECORDS_H

#include <stdatomic.h>

#include "backend/backend.h"

/* Shared by all blocks of one type from one site, unless they have an attachment. */
typedef struct block_origin {
    const um_type *type;
    const um_type *remains; /* a copy that points into no library */
    um_site made_at, deleted_at;
    attachment *attached;
} block_origin;

/* The word holds the size above RECORD_SIZE_SHIFT, and is 0 until its slot is first used. */
typedef struct block_record {
    _Atomic uint64_t word;
    const block_origin *_Atomic origin;
} block_record;

enum {
    RECORD_STATE_MASK = 3, /* BLOCK_LIVE or BLOCK_DELETED */
    RECORD_MARK = 4,
    RECORD_ROLE_SHIFT = 3,
    RECORD_ROLE_MASK = 7,
    RECORD_HELD = 64,
    RECORD_SIZE_SHIFT = 8
};

/* A slot that holds no block is free, or on its way there through the other two sets. */
typedef enum slot_set { SLOTS_FREE, SLOTS_DELETED, SLOTS_FENCED, SLOT_SETS } slot_set;

/* Whole pages of one chunk, cut into equal slots; a large block has a run to itself. Runs are
 * recycled and never freed, so that a look-up needs no lock, however stale its address. */
typedef struct slot_run {
    char *start;
    uint64_t reciprocal; /* of stride, times 2^RECIPROCAL_SHIFT; 0 if there is one slot */
    size_t stride;
    block_record *records;
    uint32_t slot_count;
    _Atomic unsigned epoch;
    um_space space;
    int device;
    struct chunk *chunk;
    struct lane *lane;

    /* Guarded by the lock of the lane's heap. */
    uint64_t (*slots)[SLOT_SETS];   /* a bit for each slot, 64 to a word */
    uint16_t used_words[SLOT_SETS]; /* a bit for each of those words that is not 0 */
    uint16_t size_class;
    uint32_t taken; /* slots that are not free */
    bool has_links;
    struct slot_run *next[SLOT_SETS];        /* among the lane's runs with slots in that set */
    struct slot_run **link_to_free;          /* what points here among those with free slots */
    struct slot_run *sibling, **link_to_run; /* among all runs of the lane */
} slot_run;

enum { RECIPROCAL_SHIFT = 40, PAGE_BITS = 12, LEAF_BITS = 18, ADDRESS_BITS = 48 };
enum { LEAF_PAGES = 1 << LEAF_BITS, LEAF_COUNT = 1 << (ADDRESS_BITS - LEAF_BITS - PAGE_BITS) };

typedef slot_run *_Atomic page_entry;
extern page_entry *_Atomic page_leaves[LEAF_COUNT];

/* NULL for memory that is not um's. Pages of a chunk that no run has give one without slots. */
static inline slot_run *run_at(const void *address) {
    const uintptr_t page = (uintptr_t)address >> PAGE_BITS;
    if (page / LEAF_PAGES >= LEAF_COUNT) return NULL;
    page_entry *leaf = atomic_load_explicit(&page_leaves[page / LEAF_PAGES], memory_order_acquire);
    return leaf ? atomic_load_explicit(&leaf[page % LEAF_PAGES], memory_order_acquire) : NULL;
}

static inline size_t run_slot_at(const slot_run *in, const void *address) {
    return (((uintptr_t)address - (uintptr_t)in->start) * in->reciprocal) >> RECIPROCAL_SHIFT;
}

static inline bool run_is_lost(const slot_run *asked) {
    return atomic_load_explicit(&asked->epoch, memory_order_relaxed) !=
           backend_epoch(asked->device);
}

static inline uint64_t record_word(const block_record *record) {
    return atomic_load_explicit(&record->word, memory_order_acquire);
}

static inline const block_origin *record_origin(const block_record *record) {
    return atomic_load_explicit(&record->origin, memory_order_acquire);
}

/* What the records say of a slot, whether or not its device has been reset since. */
static inline block_state run_block(slot_run *in, size_t slot, block *found) {
    if (slot >= in->slot_count) return BLOCK_VACANT;
    block_record *record = &in->records[slot];
    const uint64_t word = record_word(record);
    if (word == 0) return BLOCK_VACANT;
    *found = (block){.start = in->start + slot * in->stride,
                     .size = word >> RECORD_SIZE_SHIFT,
                     .record = record,
                     .run = in,
                     .space = in->space,
                     .device = in->device};
    return (block_state)(word & RECORD_STATE_MASK);
}

/* Whether an address that um lost to a reset has been given to someone else since. */
__attribute__((cold)) bool address_is_reused(const void *address);

static inline block_state block_find(const void *address, block *found) {
    slot_run *in = run_at(address);
    if (!in) return BLOCK_FOREIGN;
    const block_state state = run_block(in, run_slot_at(in, address), found);
    if (__builtin_expect(!run_is_lost(in), true)) return state;
    if (address_is_reused(address)) return BLOCK_FOREIGN;
    return state == BLOCK_LIVE ? BLOCK_LOST : state;
}

static inline bool block_find_array(const void *address, block *found) {
    slot_run *in = run_at(address);
    return in && run_block(in, run_slot_at(in, address), found) == BLOCK_LIVE &&
           found->start == address && block_role_of(found) == ROLE_ARRAY;
}

static inline void block_prefetch(const void *address) {
    const slot_run *in = run_at(address);
    if (in) __builtin_prefetch(&in->records[run_slot_at(in, address)]);
}

static inline const um_type *block_type(const block *of) {
    const block_origin *known = record_origin(of->record);
    return (record_word(of->record) & RECORD_STATE_MASK) == BLOCK_LIVE ? known->type
                                                                       : known->remains;
}

static inline block_role block_role_of(const block *of) {
    return (block_role)((record_word(of->record) >> RECORD_ROLE_SHIFT) & RECORD_ROLE_MASK);
}

static inline size_t block_count(const block *array) {
    return array->size / element_size(block_type(array));
}

static inline attachment *block_attachment(const block *of) {
    return record_origin(of->record)->attached;
}

static inline um_site block_made_at(const block *of) {
    return record_origin(of->record)->made_at;
}

static inline um_site block_deleted_at(const block *of) {
    return record_origin(of->record)->deleted_at;
}

/* Returns what the flag was. */
static inline bool record_set_flag(block_record *record, uint64_t flag, bool value) {
    const uint64_t word = record_word(record);
    atomic_store_explicit(&record->word, value ? word | flag : word & ~flag, memory_order_release);
    return word & flag;
}

static inline bool block_mark(const block *marked, bool value) {
    return record_set_flag(marked->record, RECORD_MARK, value);
}

static inline void block_hold(const block *held) {
    record_set_flag(held->record, RECORD_HELD, true);
}

static inline bool block_is_held(const block *asked) {
    return record_word(asked->record) & RECORD_HELD;
}

#endif
