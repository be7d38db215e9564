/* um's own arenas: a bit for each page, and the lowest place that fits. */
#include <stdlib.h>

#include "memory/arena.h"

struct arena {
    char *start;
    size_t pages;
    size_t lowest;    /* no page before this one is free */
    uint64_t taken[]; /* 64 pages to a word */
};

static arena *create(char *start, size_t size) {
    const size_t pages = size / ARENA_PAGE;
    arena *made = calloc(1, sizeof *made + pages / 8);
    if (made) *made = (arena){.start = start, .pages = pages};
    return made;
}

static void destroy(arena *doomed) {
    free(doomed);
}

/* The first page from `page` on that is in that state; or `end`, if none before it is. */
static size_t find(const arena *in, size_t page, size_t end, bool is_taken) {
    for (; page < end; page = (page | 63) + 1) {
        const uint64_t word = in->taken[page / 64];
        const uint64_t found = (is_taken ? word : ~word) >> (page % 64);
        if (!found) continue;
        page += (size_t)__builtin_ctzll(found);
        break;
    }
    return page < end ? page : end;
}

static void flip(arena *in, size_t first, size_t count) {
    for (size_t page = first; page < first + count; page++)
        in->taken[page / 64] ^= (uint64_t)1 << (page % 64);
}

static char *take(arena *from, size_t size, size_t align) {
    const size_t count = size / ARENA_PAGE;
    size_t first = from->lowest = find(from, from->lowest, from->pages, false);
    for (;;) {
        first += (-((uintptr_t)from->start + first * ARENA_PAGE) & (align - 1)) / ARENA_PAGE;
        if (first + count > from->pages) return NULL;
        const size_t obstacle = find(from, first, first + count, true);
        if (obstacle == first + count) break;
        first = find(from, obstacle, from->pages, false);
    }
    flip(from, first, count);
    return from->start + first * ARENA_PAGE;
}

static void give(arena *to, char *taken, size_t size) {
    const size_t first = (size_t)(taken - to->start) / ARENA_PAGE;
    flip(to, first, size / ARENA_PAGE);
    if (first < to->lowest) to->lowest = first;
}

const arena_calls bitmap_arenas = {create, destroy, take, give};
