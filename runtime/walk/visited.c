#include "walk/visited.h"

#include <string.h>

#include "base/error.h"

static stretch *entry_for(const visited *set, const um_type *type, uintptr_t key) {
    stretch *entry = visited_first_try(set, type, key);
    while (entry->type && (entry->key != key || entry->type != type))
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
        if (entry->type) *entry_for(set, entry->type, entry->key) = *entry;
    VECTOR_RELEASE(old);
    return UM_OK;
}

um_status visited_turn_to(visited *set, const um_type *type, uintptr_t key) {
    stretch *entry = set->table.count ? entry_for(set, type, key) : NULL;
    if (!entry || !entry->type) {
        const size_t first_word = set->words.count;
        if (first_word / STRETCH_WORDS >= set->table.count / 2) TRY(enlarge_table(set));
        TRY(VECTOR_RESERVE(set->words, first_word + STRETCH_WORDS));
        memset(&set->words.at[first_word], 0, STRETCH_WORDS * sizeof(uint64_t));
        set->words.count += STRETCH_WORDS;
        entry = entry_for(set, type, key);
        *entry = (stretch){key, type, first_word};
    }
    set->last = *entry;
    return UM_OK;
}

void visited_clear(visited *set) {
    memset(set->table.at, 0, set->table.count * sizeof(stretch));
    set->words.count = 0;
    set->last = (stretch){0};
}

um_status visited_add_all(visited *set, const um_type *type, uintptr_t address, size_t count,
                          size_t *added) {
    const size_t size = type->size;
    *added = 0;
    while (count > 0) {
        uint64_t *word = visited_word(set, type, address);
        if (!word) return UM_ERROR_MEMORY;
        const uintptr_t first = address;
        uint64_t bits = 0;
        do {
            *added += !(*word & visited_bit(address));
            bits |= visited_bit(address);
            address += size;
        } while (--count > 0 && ((address ^ first) & ~(uintptr_t)(63 * 8)) == 0);
        *word |= bits;
    }
    return UM_OK;
}
