#include "walk/visited.h"

#include <string.h>

#include "base/error.h"

static stretch *entry_for(const visited *set, uintptr_t tag, uintptr_t key) {
    stretch *entry = visited_first_try(set, tag, key);
    while (entry->tag && (entry->key != key || entry->tag != tag))
        if (++entry == set->table.at + set->table.count) entry = set->table.at;
    return entry;
}

static um_status enlarge_table(visited *set) {
    const size_t old_count = set->table.count;
    if (old_count == 0) return VECTOR_ZEROS(set->table, sizeof set->first_table / sizeof(stretch));
    __typeof__(set->table) old = set->table;
    __typeof__(set->table) larger = {0};
    TRY(VECTOR_ZEROS(larger, 4 * old_count));
    set->table = larger;
    for (const stretch *entry = old.at; entry < old.at + old_count; entry++)
        if (entry->tag) *entry_for(set, entry->tag, entry->key) = *entry;
    VECTOR_RELEASE(old);
    return UM_OK;
}

stretch *visited_find(visited *set, uintptr_t tag, uintptr_t key) {
    stretch *entry = set->table.count ? entry_for(set, tag, key) : NULL;
    if (entry && entry->tag) return entry;
    const size_t first_word = set->words.count;
    if (first_word / STRETCH_WORDS >= set->table.count / 2 && enlarge_table(set) != UM_OK)
        return NULL;
    if (VECTOR_RESERVE(set->words, first_word + STRETCH_WORDS) != UM_OK) return NULL;
    memset(&set->words.at[first_word], 0, STRETCH_WORDS * sizeof(uint64_t));
    set->words.count += STRETCH_WORDS;
    entry = entry_for(set, tag, key);
    *entry = (stretch){.key = key, .tag = tag, .first_word = first_word};
    return entry;
}

static uint64_t *find_word(const visited *set, uintptr_t tag, uintptr_t address) {
    const stretch *found = set->table.count ? entry_for(set, tag, visited_key(address)) : NULL;
    return found && found->tag ? &set->words.at[found->first_word + address / WORD_SPAN % BIT_WORDS]
                               : NULL;
}

bool visited_has(const visited *set, uintptr_t tag, uintptr_t address) {
    const uint64_t *word = find_word(set, tag, address);
    return word && *word & visited_bit(address);
}

void visited_remove(visited *set, uintptr_t tag, uintptr_t address) {
    uint64_t *word = find_word(set, tag, address);
    if (word) *word &= ~visited_bit(address);
}

void visited_clear(visited *set) {
    memset(set->table.at, 0, set->table.count * sizeof(stretch));
    set->words.count = 0;
}

/* The bits of objects in a row from the start of a word; 0 if they do not lie at whole bits. */
static uint64_t comb_for(size_t size) {
    uint64_t comb = 0;
    for (size_t at = 0; size % 8 == 0 && at < WORD_SPAN; at += size) comb |= visited_bit(at);
    return comb;
}

/* Those of one word, for objects from *address on, which it moves past them. */
static uint64_t take_bits(uintptr_t *address, uintptr_t end, size_t size, uint64_t comb) {
    const uintptr_t word = *address & ~(uintptr_t)(WORD_SPAN - 8);
    uint64_t bits = visited_bit(*address);
    if (comb) bits *= comb;
    if (end - word < WORD_SPAN && comb) bits &= visited_bit(end) - 1;
    *address = word + 8 * (size_t)(63 - __builtin_clzl(bits)) + size;
    return bits;
}

um_status visited_claim(visited *set, uintptr_t tag, uintptr_t address, size_t size,
                        elements *claimed) {
    const uintptr_t start = address;
    const uintptr_t end = start + claimed->end * size;
    uintptr_t first_new = end;
    uintptr_t last_new = 0;
    const uint64_t comb = claimed->end > 8 ? comb_for(size) : 0;
    set->claims++;
    while (address < end) {
        stretch *in = visited_find(set, tag, visited_key(address));
        if (!in) return UM_ERROR_MEMORY;
        const uintptr_t entry = address;
        uint64_t *words = &set->words.at[in->first_word];
        const size_t run_size = words[RUN_END] - words[RUN_START];
        const bool can_skip = run_size > 0 && words[RUN_CLAIM] != set->claims &&
                              (intptr_t)(entry - words[RUN_START]) % (intptr_t)size == 0;

        while (address < end && visited_key(address) == in->key) {
            if (can_skip && address - words[RUN_START] < run_size) {
                address = words[RUN_END];
                continue;
            }
            const uintptr_t first = address & ~(uintptr_t)(WORD_SPAN - 8);
            uint64_t *word = &words[address / WORD_SPAN % BIT_WORDS];
            const uint64_t added = take_bits(&address, end, size, comb) & ~*word;
            if (!added) continue;
            *word |= added;
            if (first_new == end) first_new = first + 8 * (size_t)__builtin_ctzl(added);
            last_new = first + 8 * (size_t)(63 - __builtin_clzl(added));
        }
        if (end - entry > run_size) {
            words[RUN_START] = entry;
            words[RUN_END] = end;
            words[RUN_CLAIM] = set->claims;
        }
    }
    *claimed = last_new ? (elements){(first_new - start) / size, (last_new - start) / size + 1}
                        : (elements){0};
    return UM_OK;
}
