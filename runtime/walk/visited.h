/* A set of (type, address) pairs. It keeps a bitmap for each stretch of memory that holds any, so
 * the set of a million nodes stays in the processor's cache. */
#ifndef UM_WALK_VISITED_H
#define UM_WALK_VISITED_H

#include "base/vector.h"

enum { STRETCH_SHIFT = 14, STRETCH_WORDS = (1 << STRETCH_SHIFT) / 8 / 64 };

/* A bit stands for 8 bytes. So the key holds the address's lowest 3 bits as well as its highest. */
typedef struct stretch {
    uintptr_t key;
    const um_type *type; /* NULL in a free entry of the table */
    size_t first_word;
} stretch;

typedef struct visited {
    VECTOR(stretch) table;
    VECTOR(uint64_t) words;
    stretch last;
    stretch first_table[8];
    uint64_t first_words[4 * STRETCH_WORDS];
} visited;

static inline void visited_begin(visited *set) {
    VECTOR_ON(set->table, set->first_table);
    VECTOR_ON(set->words, set->first_words);
    set->last = (stretch){0};
}

static inline void visited_end(visited *set) {
    VECTOR_RELEASE(set->table);
    VECTOR_RELEASE(set->words);
}

/* Empties the set, and keeps its memory. */
void visited_clear(visited *set);

/* Makes the stretch the set's last, adding it if it is new. */
um_status visited_turn_to(visited *set, const um_type *type, uintptr_t key);

static inline stretch *visited_first_try(const visited *set, const um_type *type, uintptr_t key) {
    const uint64_t hash = (key ^ (uintptr_t)type) * UINT64_C(0x9E3779B97F4A7C15);
    return &set->table.at[hash >> (64 - __builtin_ctzl(set->table.count))];
}

/* The word that holds the pair's bit, until the set's next use; NULL after a failure. */
static inline uint64_t *visited_word(visited *set, const um_type *type, uintptr_t address) {
    const uintptr_t key = address & ~(((uintptr_t)1 << STRETCH_SHIFT) - 8);
    const stretch *found = set->table.count ? visited_first_try(set, type, key) : &set->last;
    if (found->key != key || found->type != type) {
        if (visited_turn_to(set, type, key) != UM_OK) return NULL;
        found = &set->last;
    }
    return &set->words.at[found->first_word + (address / 8 / 64) % STRETCH_WORDS];
}

static inline uint64_t visited_bit(uintptr_t address) {
    return UINT64_C(1) << (address / 8 % 64);
}

/* Adds `count` objects in a row, and gives how many of them are new. */
um_status visited_add_all(visited *set, const um_type *type, uintptr_t address, size_t count,
                          size_t *added);

#endif
