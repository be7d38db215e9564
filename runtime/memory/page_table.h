/* The table from pages to runs. It is read with no lock. Ranges are whole pages. */
#ifndef UM_MEMORY_PAGE_TABLE_H
#define UM_MEMORY_PAGE_TABLE_H

#include <stdatomic.h>
#include <um/um.h>

typedef struct slot_run slot_run;

enum { PAGE_BITS = 12, LEAF_BITS = 18, ADDRESS_BITS = 48 };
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

/* Makes room for the range's entries, so that the calls below cannot fail. */
um_status page_table_reserve(const char *start, size_t size);

void page_table_set(const char *start, size_t size, slot_run *to);

/* Changes only the entries that are `from`: after a reset, the others may have a new owner. */
void page_table_replace(const char *start, size_t size, slot_run *from, slot_run *to);

#endif
