/* um's own arenas, against a model that tries every place. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "memory/arena.h"
#include "memory/blocks.h"

enum { PAGES = ARENA_MIN_SIZE / ARENA_PAGE, HELD = 40, STEPS = 20000 };

static _Alignas(ARENA_PAGE) char range[ARENA_MIN_SIZE];
static bool is_taken[PAGES];

static char *lowest_fit(size_t count, size_t align) {
    for (size_t first = 0; first + count <= PAGES; first++) {
        char *start = range + first * ARENA_PAGE;
        if ((uintptr_t)start % align == 0 && !memchr(is_taken + first, true, count)) return start;
    }
    return NULL;
}

static void note(page_run run, bool is_now_taken) {
    memset(is_taken + (run.start - range) / ARENA_PAGE, is_now_taken, run.size / ARENA_PAGE);
}

Test(bitmap_arena, gives_the_lowest_aligned_place_that_fits) {
    arena *tried = bitmap_arenas.create(range, sizeof range);
    page_run held[HELD] = {0};
    size_t refusals = 0;
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        page_run *run = &held[rand_r(&seed) % HELD];
        if (run->start) {
            bitmap_arenas.give(tried, run->start, run->size);
            note(*run, false);
        }
        const size_t count = 1 + rand_r(&seed) % (step % 4 ? 8 : 150);
        const size_t align = (size_t)1 << rand_r(&seed) % 18;
        run->size = count * ARENA_PAGE;
        run->start = bitmap_arenas.take(tried, run->size, align);
        if (run->start != lowest_fit(count, align)) cr_assert_fail("step %d differs", step);
        if (run->start) note(*run, true);
        refusals += !run->start;
    }
    cr_assert(refusals > 0 && refusals < STEPS / 2);
    bitmap_arenas.destroy(tried);
}
