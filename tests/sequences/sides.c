#include "sides.h"

#include <stdlib.h>
#include <string.h>

#include "trial.h"

enum { PAGE = 4096, BUCKETS = 1021 };

typedef struct page {
    struct page *next;
    uintptr_t number;
    unsigned char bytes[SIDE_COUNT][PAGE];
} page;

static page *buckets[BUCKETS];

static unsigned char *bytes_at(side of, uintptr_t address) {
    page **link = &buckets[address / PAGE % BUCKETS];
    while (*link && (*link)->number != address / PAGE) link = &(*link)->next;
    if (!*link) {
        *link = calloc(1, sizeof **link);
        REQUIRE(*link, "the model ran out of memory");
        (*link)->number = address / PAGE;
    }
    return &(*link)->bytes[of][address % PAGE];
}

/* How many of the bytes from address + done to address + size lie in one page. */
static size_t stretch(uintptr_t address, size_t done, size_t size) {
    const size_t rest = PAGE - (address + done) % PAGE;
    return rest < size - done ? rest : size - done;
}

void side_read(side from, uintptr_t address, void *bytes, size_t size) {
    for (size_t done = 0, n; (n = stretch(address, done, size)) > 0; done += n)
        memcpy((char *)bytes + done, bytes_at(from, address + done), n);
}

void side_write(side to, uintptr_t address, const void *bytes, size_t size) {
    for (size_t done = 0, n; (n = stretch(address, done, size)) > 0; done += n)
        memcpy(bytes_at(to, address + done), (const char *)bytes + done, n);
}

void side_copy(side to, side from, uintptr_t address, size_t size) {
    for (size_t done = 0, n; (n = stretch(address, done, size)) > 0; done += n)
        memcpy(bytes_at(to, address + done), bytes_at(from, address + done), n);
}

void side_clear(side to, uintptr_t address, size_t size) {
    for (size_t done = 0, n; (n = stretch(address, done, size)) > 0; done += n)
        memset(bytes_at(to, address + done), 0, n);
}

/* A value is aligned to its size, so it lies in one page. */
uint64_t load(side from, uintptr_t address, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes_at(from, address - address % 8), 8);
    return word >> address % 8 * 8 & UINT64_MAX >> (64 - size * 8);
}

void store(side to, uintptr_t address, size_t size, uint64_t value) {
    side_write(to, address, &value, size);
}

size_t side_mismatch(side from, uintptr_t address, const void *bytes, size_t size) {
    const unsigned char *found = bytes;
    for (size_t done = 0, n; (n = stretch(address, done, size)) > 0; done += n) {
        const unsigned char *expected = bytes_at(from, address + done);
        if (memcmp(expected, found + done, n) == 0) continue;
        while (*expected++ == found[done]) done++;
        return done;
    }
    return size;
}

void sides_forget(void) {
    for (size_t k = 0; k < BUCKETS; k++) {
        while (buckets[k]) {
            page *first = buckets[k];
            buckets[k] = first->next;
            free(first);
        }
    }
}
