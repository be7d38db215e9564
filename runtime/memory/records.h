/* What is known of each block, its run and its chunk, and how an address leads there. All of it
 * lies on the host heap, never in pages that a GPU can see. */
#ifndef UM_MEMORY_RECORDS_H
#define UM_MEMORY_RECORDS_H

#include <stdatomic.h>

#include "backend/backend.h"
#include "memory/page_table.h"

/* What a block is for: a number below 8. This folder's users define all but the first. */
typedef unsigned block_role;
enum { ROLE_ARRAY /* block_count objects */ };

/* The head of what a block's maker keeps about it, on the host heap. The maker owns it. */
typedef struct attachment {
    void (*release)(struct attachment *self, um_site site); /* for whoever deletes the block */
    size_t count; /* of the objects at the block's start */
} attachment;

/* A handle, good until the block is deleted. */
typedef struct block {
    char *start;
    size_t size; /* as asked for */
    struct block_record *record;
    struct slot_run *run;
    um_space space;
    int device;
} block;

typedef void block_visitor(void *user, const block *live);

typedef enum block_state {
    BLOCK_FOREIGN, /* not um's memory */
    BLOCK_LIVE,
    BLOCK_DELETED, /* and not yet used again */
    BLOCK_LOST,    /* live when its device was reset */
    BLOCK_VACANT   /* um's memory, but no block's; the handle is not filled in */
} block_state;

/* What an element adds to the size of a ROLE_ARRAY. An empty struct takes a byte, to be counted. */
static inline size_t element_size(const um_type *type) {
    return type->size ? type->size : 1;
}

typedef struct span {
    size_t offset, size;
} span;

/* Shared by all blocks of one type from one site, unless they have an attachment. */
typedef struct block_origin {
    const um_type *type;
    const um_type *remains; /* a copy that points into no library */
    um_site made_at, deleted_at;
    attachment *attached;
    bool is_type_lost;   /* with its library; `type` is then `remains` */
    unsigned lost_flags; /* what the type's were */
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

/* Blocks of different pools share no chunk. */
typedef struct pool_id {
    int device;
    um_space space;
    bool has_links;
} pool_id;

/* One allocation from the back end. */
typedef struct chunk {
    char *memory; /* as the back end gave it */
    size_t memory_size;
    /* Whole pages, after the first byte: a stray cudaFree of a block must not free the chunk. */
    char *start;
    size_t size;
    pool_id pool;
    struct arena *arena; /* NULL in a chunk for one run at a time */
    size_t used;
    atomic_bool is_advised; /* some of its pages have been, at some time */
    struct chunk *next;
} chunk;

/* A slot that holds no block is free, or on its way there through the other two sets. */
typedef enum slot_set { SLOTS_FREE, SLOTS_DELETED, SLOTS_FENCED, SLOT_SETS } slot_set;

/* Whole pages of one chunk, cut into equal slots; a large block has a run to itself. Runs are
 * recycled and never freed, so that a look-up needs no lock, however stale its address. */
struct slot_run {
    char *start;
    uint64_t reciprocal; /* of stride, times 2^RECIPROCAL_SHIFT; 0 if there is one slot */
    size_t stride;
    block_record *records;
    uint32_t slot_count;
    _Atomic unsigned epoch;
    um_space space;
    int device;
    atomic_bool is_advised;
    bool is_lot; /* and so has no slots; see lots.h */
    struct chunk *chunk;
    struct subheap *owner;

    /* Guarded by the lock of the subheap's heap. */
    uint64_t (*slots)[SLOT_SETS];   /* a bit for each slot, 64 to a word */
    uint16_t used_words[SLOT_SETS]; /* a bit for each of those words that is not 0 */
    uint16_t size_class;
    uint32_t taken; /* slots that are not free */
    bool has_links;
    struct slot_run *next[SLOT_SETS];        /* among the subheap's runs with slots in that set */
    struct slot_run **link_to_free;          /* what points here among those with free slots */
    struct slot_run *sibling, **link_to_run; /* among all runs of the subheap */
};

/* A run whose blocks are of any size, and have a record at the UM_GRAIN_ where they start. */
typedef struct lot {
    slot_run run;
    size_t size;
    uint32_t *covers; /* for each page: the grain of the last block that has reached into it */
    size_t end;       /* no later grain has a record */
    atomic_size_t live_count, freed_bytes; /* the second since its last sweep */
    bool is_closed;
    struct lot *next;
} lot;

enum { RECIPROCAL_SHIFT = 40 };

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

static inline void record_write(block_record *record, const block_origin *known, uint64_t word) {
    atomic_store_explicit(&record->origin, known, memory_order_release);
    atomic_store_explicit(&record->word, word, memory_order_release);
}

static inline uint64_t live_word(size_t size, block_role role) {
    return size << RECORD_SIZE_SHIFT | (uint64_t)role << RECORD_ROLE_SHIFT | BLOCK_LIVE;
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

/* For a run that is lost, or has no block in that slot. */
block_state block_find_rarely(slot_run *in, const void *address, block_state state, block *found);

/* The block whose slot holds address, which may lie in the slack past its size. Takes no lock. */
static inline block_state block_find(const void *address, block *found) {
    slot_run *in = run_at(address);
    if (!in) return BLOCK_FOREIGN;
    const block_state state = run_block(in, run_slot_at(in, address), found);
    if (__builtin_expect(state != BLOCK_VACANT && !run_is_lost(in), true)) return state;
    return block_find_rarely(in, address, state, found);
}

static inline block_role block_role_of(const block *of) {
    return (block_role)((record_word(of->record) >> RECORD_ROLE_SHIFT) & RECORD_ROLE_MASK);
}

/* Whether an unmarked block of that role or an earlier one starts there, live or lost. */
static inline bool block_find_start(const void *address, block_role last, block *found) {
    slot_run *in = run_at(address);
    return in && run_block(in, run_slot_at(in, address), found) == BLOCK_LIVE &&
           found->start == address && !(record_word(found->record) & RECORD_MARK) &&
           block_role_of(found) <= last;
}

/* Starts to fetch what block_find will read. */
static inline void block_prefetch(const void *address) {
    const slot_run *in = run_at(address);
    if (in) __builtin_prefetch(&in->records[run_slot_at(in, address)]);
}

/* Sites outlast the library that they name. So does the type of a deleted block, which has only
 * its name, id, size and alignment left. */
static inline const um_type *block_type(const block *of) {
    const block_origin *known = record_origin(of->record);
    return (record_word(of->record) & RECORD_STATE_MASK) == BLOCK_LIVE ? known->type
                                                                       : known->remains;
}

/* Whether the library that described the block's type has been unloaded. */
static inline bool block_type_is_lost(const block *of) {
    return record_origin(of->record)->is_type_lost;
}

/* The flags that a lost type had; otherwise 0. */
static inline unsigned block_lost_flags(const block *of) {
    return record_origin(of->record)->lost_flags;
}

static inline size_t block_count(const block *array) {
    return array->size / element_size(block_type(array));
}

/* Of a live or lost block; or NULL. */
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

/* One bit that a caller may borrow for a while. Returns what it was; new blocks have it clear. */
static inline bool block_mark(const block *marked, bool value) {
    return record_set_flag(marked->record, RECORD_MARK, value);
}

static inline bool block_is_marked(const block *asked) {
    return record_word(asked->record) & RECORD_MARK;
}

/* Until block_let_go, the block is not resized in place and its slot is not used again, so
 * block_find goes on telling whether it was deleted. */
static inline void block_hold(const block *held) {
    record_set_flag(held->record, RECORD_HELD, true);
}

static inline bool block_is_held(const block *asked) {
    return record_word(asked->record) & RECORD_HELD;
}

/* Whether a byte of any memory is mapped and open. It costs a system call. */
bool host_can_read(const void *address);

#endif
