#include "ledger.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 8192 };

/* The address is inverted, so that the ledger itself leads to nothing. */
typedef struct entry {
    uintptr_t hidden_start;
    size_t size;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry entries[MOST_ENTRIES];
static size_t count, reached; /* the reached ones come first */
static bool is_open;

void ledger_open(void) {
    is_open = true;
}

void *ledger_add(void *start, size_t size) {
    if (!is_open || !start) return start;
    pthread_mutex_lock(&lock);
    if (count == MOST_ENTRIES) abort();
    entries[count++] = (entry){~(uintptr_t)start, size};
    pthread_mutex_unlock(&lock);
    return start;
}

void ledger_remove(const void *start) {
    if (!is_open) return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++)
        if (entries[i].hidden_start == ~(uintptr_t)start) entries[i] = entries[--count];
    pthread_mutex_unlock(&lock);
}

static void reach(uintptr_t address) {
    for (size_t i = reached; i < count; i++) {
        const entry found = entries[i];
        if (address - ~found.hidden_start > found.size) continue;
        entries[i] = entries[reached];
        entries[reached++] = found;
    }
}

/* It reads padding and red zones. */
__attribute__((no_sanitize("address", "thread"))) static void scan(uintptr_t start, size_t size) {
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (size_t i = reached; i < count; i++) {
        const uintptr_t first = ~entries[i].hidden_start;
        if (first < lowest) lowest = first;
        if (first + entries[i].size > highest) highest = first + entries[i].size;
    }
    const uintptr_t *words = (const uintptr_t *)start;
    for (size_t i = 0; i < size / sizeof *words && reached < count; i++)
        if (words[i] >= lowest && words[i] <= highest) reach(words[i]);
}

/* The segment that holds the ledger holds all of um's variables. */
static int scan_variables(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        const uintptr_t start = library->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && (uintptr_t)entries - start < part->p_memsz)
            scan(start, part->p_memsz);
    }
    return 0;
}

size_t ledger_leaked_bytes(void) {
    size_t leaked = 0;
    pthread_mutex_lock(&lock);
    reached = 0;
    dl_iterate_phdr(scan_variables, NULL);
    for (size_t i = 0; i < reached; i++) scan(~entries[i].hidden_start, entries[i].size);
    for (size_t i = reached; i < count; i++) leaked += entries[i].size;
    pthread_mutex_unlock(&lock);
    return leaked;
}
