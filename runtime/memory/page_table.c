#include "memory/page_table.h"

#include <stdlib.h>

#include "base/error.h"

page_entry *_Atomic page_leaves[LEAF_COUNT];

static size_t page_of(const char *address) {
    return (uintptr_t)address >> PAGE_BITS;
}

static page_entry *entry_of(size_t page) {
    page_entry *leaf = atomic_load_explicit(&page_leaves[page / LEAF_PAGES], memory_order_acquire);
    return &leaf[page % LEAF_PAGES];
}

um_status page_table_reserve(const char *start, size_t size) {
    /* Linux gives no address beyond ADDRESS_BITS to a process that does not ask for one. */
    const size_t last = page_of(start + size - 1) / LEAF_PAGES;
    for (size_t i = page_of(start) / LEAF_PAGES; i <= last; i++) {
        if (atomic_load(&page_leaves[i])) continue;
        page_entry *leaf = calloc(LEAF_PAGES, sizeof *leaf), *absent = NULL;
        if (!leaf) return fail_no_memory();
        if (!atomic_compare_exchange_strong(&page_leaves[i], &absent, leaf)) free(leaf);
    }
    return UM_OK;
}

void page_table_set(const char *start, size_t size, slot_run *to) {
    for (size_t page = page_of(start); page < page_of(start + size); page++)
        atomic_store_explicit(entry_of(page), to, memory_order_release);
}

void page_table_replace(const char *start, size_t size, slot_run *from, slot_run *to) {
    for (size_t page = page_of(start); page < page_of(start + size); page++) {
        slot_run *expected = from;
        atomic_compare_exchange_strong(entry_of(page), &expected, to);
    }
}
