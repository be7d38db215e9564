/* A set of (tag, address) pairs, where a tag is mostly a type. It keeps a bitmap for each stretch
 * of memory that holds any, so the set of a million nodes stays in the processor's cache. */
#ifndef UM_WALK_VISITED_H
#define UM_WALK_VISITED_H

#include "walk/graph.h"

enum { STRETCH_SHIFT = 14, WORD_SPAN = 8 * 64, BIT_WORDS = (1 << STRETCH_SHIFT) / WORD_SPAN };

/* After its bits, a stretch has the longest array that has passed through it, and the number of the
 * claim that added that. */
enum { RUN_START = BIT_WORDS, RUN_END, RUN_CLAIM, STRETCH_WORDS };

/* A bit stands for 8 bytes. So the key holds the address's lowest 3 bits as well as its highest. */
typedef struct stretch {
    uintptr_t key;
    uintptr_t tag; /* 0 in a free entry of the table */
    size_t first_word;
} stretch;

typedef struct visited {
    VECTOR(stretch) table;
    VECTOR(uint64_t) words;
    size_t claims;
    stretch first_table[8];
    uint64_t first_words[4 * STRETCH_WORDS];
} visited;

static inline void visited_begin(visited *set) {
    VECTOR_ON(set->table, set->first_table);
    VECTOR_ON(set->words, set->first_words);
    set->claims = 0;
}

static inline void visited_end(visited *set) {
    VECTOR_RELEASE(set->table);
    VECTOR_RELEASE(set->words);
}

/* Empties the set, and keeps its memory. */
void visited_clear(visited *set);

/* Adds the stretch if it is new. NULL after a failure. */
stretch *visited_find(visited *set, uintptr_t tag, uintptr_t key);

static inline stretch *visited_first_try(const visited *set, uintptr_t tag, uintptr_t key) {
    const uint64_t hash = (key ^ tag) * UINT64_C(0x9E3779B97F4A7C15);
    return &set->table.at[hash >> (64 - __builtin_ctzl(set->table.count))];
}

static inline uintptr_t visited_key(uintptr_t address) {
    return address & ~(((uintptr_t)1 << STRETCH_SHIFT) - 8);
}

/* The word that holds the pair's bit, until the set's next use; NULL after a failure. */
static inline uint64_t *visited_word(visited *set, uintptr_t tag, uintptr_t address) {
    const uintptr_t key = visited_key(address);
    const stretch *found = set->table.count ? visited_first_try(set, tag, key) : NULL;
    if (!found || found->key != key || found->tag != tag) found = visited_find(set, tag, key);
    return found ? &set->words.at[found->first_word + address / WORD_SPAN % BIT_WORDS] : NULL;
}

/* The first fetches the pair's stretch, and the second, some time later, its word. */
static inline void visited_prefetch(const visited *set, uintptr_t tag, uintptr_t address) {
    if (set->table.count > 0) prefetch(visited_first_try(set, tag, visited_key(address)));
}

static inline void visited_prefetch_word(const visited *set, uintptr_t tag, uintptr_t address) {
    if (set->table.count == 0) return;
    const stretch *likely = visited_first_try(set, tag, visited_key(address));
    prefetch(&set->words.at[likely->first_word + address / WORD_SPAN % BIT_WORDS]);
}

static inline uint64_t visited_bit(uintptr_t address) {
    return UINT64_C(1) << (address / 8 % 64);
}

/* It may miss a pair that is there. */
static inline bool visited_surely_has(const visited *set, uintptr_t tag, uintptr_t address) {
    const stretch *found =
        set->table.count ? visited_first_try(set, tag, visited_key(address)) : NULL;
    return found && found->key == visited_key(address) && found->tag == tag &&
           set->words.at[found->first_word + address / WORD_SPAN % BIT_WORDS] &
               visited_bit(address);
}

static inline um_status visited_add(visited *set, uintptr_t tag, uintptr_t address, bool *is_new) {
    uint64_t *word = visited_word(set, tag, address);
    if (!word) return UM_ERROR_MEMORY;
    *is_new = !(*word & visited_bit(address));
    *word |= visited_bit(address);
    return UM_OK;
}

bool visited_has(const visited *set, uintptr_t tag, uintptr_t address);

/* Not for a set that visited_claim adds to. */
void visited_remove(visited *set, uintptr_t tag, uintptr_t address);

/* Adds objects in a row, and narrows *claimed to those from the first new one to the last. What an
 * earlier array has covered is skipped in one step, so n pointers into one array cost O(n). */
um_status visited_claim(visited *set, uintptr_t tag, uintptr_t address, size_t size,
                        elements *claimed);

#endif
