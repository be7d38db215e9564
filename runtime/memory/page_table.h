/* Writing the table from pages to runs, which records.h reads. Ranges are whole pages. */
#ifndef UM_MEMORY_PAGE_TABLE_H
#define UM_MEMORY_PAGE_TABLE_H

#include "memory/memory.h"

static inline size_t round_up(size_t size, size_t power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* Makes room for the range's entries, so that the calls below cannot fail. */
um_status page_table_reserve(const char *start, size_t size);

void page_table_set(const char *start, size_t size, slot_run *to);

/* Changes only the entries that are `from`: after a reset, the others may have a new owner. */
void page_table_replace(const char *start, size_t size, slot_run *from, slot_run *to);

#endif
