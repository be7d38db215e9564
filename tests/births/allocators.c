/* What .release gets, and what um learns of the host's blocks from malloc or from .block_size. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "stage.h"

static bool has_headers(void) {
    void *probe = malloc(32);
    const size_t size = malloc_usable_size(probe);
    free(probe);
    return size == 40 || size == 4080;
}

/* The row is the second half of a block, whose first half stays. */
TidyTest(deleting, gives_free_nothing_that_malloc_cannot_have_given) {
    static Cell variable;
    float *values = calloc(8, sizeof *values);
    Slot slots[3] = {
        {.list = calloc(1, sizeof(Link))}, {.row = {4, values}}, {.row = {4, values + 4}}};
    slots[0].list->cell = slots[1].borrowed = &variable;
    World world = {3, slots}, *mirror = um_mirror(&world, .release = free);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(
        um_launch(act, 1, mirror, 0, DELETE_ADDRESS, (long)um_device_address(mirror, &variable)));
    ASSERT_FAILS(um_sync(), UM_ERROR_ARGUMENT, "a variable");
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(!slots[0].list && slots[1].borrowed == &variable);
    if (has_headers()) {
        ASSERT_OK(um_launch(act, 1, mirror, 2, DELETE_ALL, 0));
        ASSERT_FAILS(um_sync(), UM_ERROR_ARGUMENT, "act at kernels.c:", "larger block");
        slots[2] = (Slot){.list = calloc(1, sizeof(Link))};
        slots[2].list->cell = (Cell *)(values + 4);
        ASSERT_OK(um_push(mirror));
        ASSERT_OK(um_launch(act, 1, mirror, 2, DELETE_ALL, 0));
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "slots[2].list.cell", "UM_BORROWED");
        free(slots[2].list);
    }
    ASSERT_OK(um_delete(mirror));
    free(values);
}

static void assert_owner_is_refused(float *values) {
    Row *rows = um_new(Row, .n = 1, .values = values);
    Yard yard = {.crate = um_new(Crate, .n_rows = 1, .rows = rows)};
    Yard *mirror = um_mirror(&yard, .release = free);
    ASSERT_OK(um_reserve(mirror, 0));
    TEND(DELETE_CRATE, 0);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "rows[0].values", "UM_BORROWED");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(yard.crate));
}

TidyTest(deleting, refuses_an_owner_that_is_not_aligned_as_a_block_is) {
    float *values = calloc(8, sizeof *values);
    assert_owner_is_refused(values + 1);
    free(values);
}

/* The row lies in a block of the main heap, or in a mapping. The word before it is no size, or one
 * that does not fit its flags, leads out of the memory, or leads to no next block. */
TidyTest(deleting, refuses_an_owner_inside_a_block_where_malloc_shows_it) {
    if (!has_headers()) cr_skip_test("this malloc has no size before its blocks");
    enum { IN_USE = 1, MAPPED = 2, OTHER_ARENA = 4 };
    const size_t far = (size_t)1 << 40, one = UINT64_C(0x3FF0000000000000); /* as a double */
    const struct {
        size_t before, next;
    } cases[] = {{0, 0},
                 {56, 32 | IN_USE},
                 {far, 0},
                 {one, 0},
                 {32, 32},
                 {32, IN_USE},
                 {32, 40 | IN_USE},
                 {32 | OTHER_ARENA, 32},
                 {32 | MAPPED, 32 | IN_USE},
                 {far | MAPPED, 0}};
    for (int is_large = 0; is_large < 2; is_large++) {
        size_t *words = calloc(is_large ? 1 << 23 : 16, sizeof *words);
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
            words[1] = cases[k].before;
            words[5] = cases[k].next;
            assert_owner_is_refused((float *)&words[2]);
        }
        free(words);
    }
}

enum { ROW_KINDS = 20 };

static void *make_rows(void *rows) {
    for (int k = 0; k < ROW_KINDS; k++) {
        void *values = NULL;
        cr_assert_eq(posix_memalign(&values, k % 2 ? 8192 : 16, (size_t)4 << k), 0);
        ((Row *)rows)[k] = (Row){1 << k, memset(values, 0, (size_t)4 << k)};
    }
    return NULL;
}

/* Those of the main heap and of a thread's, and mappings, each also with a wide alignment. */
TidyTest(deleting, gives_free_every_kind_of_block_that_malloc_makes) {
    Row *rows = um_new_array(Row, 2 * ROW_KINDS);
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, make_rows, rows + ROW_KINDS), 0);
    make_rows(rows);
    pthread_join(other, NULL);
    Yard yard = {.crate = um_new(Crate, .n_rows = 2 * ROW_KINDS, .rows = rows)};
    Yard *mirror = um_mirror(&yard, .release = counted_free, .block_size = malloc_usable_size);
    tally = (Tally){.allocated = 2L * ROW_KINDS};
    ASSERT_OK(um_reserve(mirror, 0));
    TEND(DELETE_CRATE, 0);
    ASSERT_OK(um_sync());
    /* Looking at them needs no file descriptor. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    const bool has_gpu = strcmp(um_backend(), "cuda") == 0;
    if (!has_gpu) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
    const um_status status = um_pull(mirror);
    setrlimit(RLIMIT_NOFILE, &files);
    ASSERT_OK(status);
    yard_close(mirror);
}

TidyTest(deleting, refuses_an_owner_of_a_mapping_before_which_nothing_can_be_read) {
    if (!has_headers()) cr_skip_test("this malloc has no size before its blocks");
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_eq(mprotect(pages, page, PROT_NONE), 0);
    assert_owner_is_refused((float *)(pages + page));
}

/* A pool of two blocks, which touch: six floats, and two. */
static _Alignas(Cell) float pool[8];
static int pool_releases;

static void release_to_pool(void *block) {
    cr_assert(block == pool || block == pool + 6);
    pool_releases++;
}

static size_t size_in_pool(void *block) {
    return block == pool ? 6 * sizeof *pool : block == pool + 6 ? 2 * sizeof *pool : 0;
}

/* The second row touches the first or lies a little after it, in the same block. */
TidyTest(deleting, refuses_a_link_into_the_rest_of_a_block_that_the_allocator_measures) {
    for (int apart = 2; apart < 4; apart++)
        for (int is_restored = 0; is_restored < 2; is_restored++) {
            Slot slots[3] = {
                {.row = {2, pool}}, {.row = {2, pool + apart}}, {.row = {2, pool + 6}}};
            World world = {3, slots}, *mirror = um_mirror(&world, .release = release_to_pool,
                                                          .block_size = size_in_pool);
            pool_releases = 0;
            ASSERT_OK(um_reserve(mirror, 0));
            ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
            if (is_restored) ASSERT_OK(um_launch(act, 1, mirror, 1, FORGET_ROW, 0));
            if (is_restored) ASSERT_OK(um_push_part(mirror, &slots[1], 1));
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[1].row.values", "kernels.c:");
            cr_assert(pool_releases == 0 && slots[0].row.values == pool);
            ASSERT_OK(um_launch(act, 1, mirror, 1, FORGET_ROW, 0));
            ASSERT_OK(um_pull(mirror));
            cr_assert(pool_releases == 1 && slots[2].row.values == pool + 6);
            ASSERT_OK(um_delete(mirror));
        }
}

/* The cell touches the row, or lies a little after it. Only the pool knows in whose block. */
TidyTest(deleting, refuses_a_borrowed_link_that_may_lead_into_an_unmeasured_block) {
    for (int n = 1; n < 3; n++) {
        Slot slots[2] = {{.row = {n, pool}}, {.borrowed = (Cell *)(pool + 2)}};
        World world = {2, slots}, *mirror = um_mirror(&world, .release = release_to_pool);
        pool_releases = 0;
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[1].borrowed",
                     "kernels.c:", "may point", ".block_size");
        cr_assert(pool_releases == 0 && slots[0].row.values == pool);
        ASSERT_OK(um_launch(act, 1, mirror, 1, BORROW_CELL, 0));
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(pool_releases, 1);
        ASSERT_OK(um_delete(mirror));
    }
}

static void release_nothing(void *block) {
    (void)block;
    pool_releases++;
}

/* Each cell lies before the deleted row, in or after another's block, or in other memory. */
TidyTest(deleting, needs_no_size_where_a_borrowed_link_cannot_lead_into_the_block) {
    static Cell cells[4];
    Cell on_stack = {0}, *on_heap = calloc(1, sizeof *on_heap), *ums = um_new(Cell);
    Cell *borrowed[] = {&cells[0], &cells[2], &cells[3], &on_stack, on_heap, ums};
    for (size_t i = 0; i < sizeof borrowed / sizeof borrowed[0]; i++) {
        Slot slots[2] = {{.row = {1, (float *)&cells[1]}}, {.borrowed = borrowed[i]}};
        if (i == 1 || i == 2) slots[1].row = (Row){1, (float *)&cells[2]};
        World world = {2, slots}, *mirror = um_mirror(&world, .release = release_nothing);
        pool_releases = 0;
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        ASSERT_OK(um_pull(mirror));
        cr_assert(pool_releases == 1 && slots[1].borrowed == borrowed[i]);
        ASSERT_OK(um_delete(mirror));
    }
    free(on_heap);
    ASSERT_OK(um_delete(ums));
}

/* The row of the second slot has left the graph, and the host has made its place part of another.
 */
TidyTest(deleting, takes_no_retired_room_for_the_end_of_an_unmeasured_block) {
    Slot slots[3] = {[1].row = {1, pool + 1}};
    World world = {3, slots}, *mirror = um_mirror(&world, .release = release_to_pool);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 1, FORGET_ROW, 0));
    ASSERT_OK(um_pull_part(mirror, &slots[1], 1));
    slots[0].row = (Row){1, pool};
    slots[2].borrowed = (Cell *)(pool + 4);
    ASSERT_OK(um_push_part(mirror, slots, 3));
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[2].borrowed", ".block_size");
    ASSERT_OK(um_delete(mirror));
}

/* The cell was only borrowed when the host last saw it. */
TidyTest(deleting, takes_a_kernels_word_for_where_an_unmeasured_block_starts) {
    Slot slots[2] = {{.row = {1, pool}}, {.borrowed = (Cell *)(pool + 2)}};
    World world = {2, slots}, *mirror = um_mirror(&world, .release = release_to_pool);
    slots[1].stash = (size_t)um_device_address(mirror, slots[1].borrowed);
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(act, 1, mirror, 1, LINK_STASH, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(pool_releases == 1 && slots[1].list->cell == slots[1].borrowed);
    ASSERT_OK(um_delete(mirror));
    slots[1].list->cell = NULL;
    ASSERT_OK(um_delete(slots[1].list));
}

TidyTest(deleting, refuses_a_link_out_of_use_that_may_lead_into_an_unmeasured_block) {
    Depot depot = {.queues = {{0, 1, (Token *)pool}}, .shelf = {1, NULL, {(Cell *)(pool + 2)}}};
    Depot *mirror = um_mirror(&depot, .release = release_to_pool);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(clear_depot, 1, mirror, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Cell that is out of use", ".block_size");
    cr_assert_eq(pool_releases, 0);
    ASSERT_OK(um_delete(mirror));
}

/* It lies at the end of the deleted row, or a little after it. */
TidyTest(deleting, refuses_an_empty_pointer_into_the_rest_of_a_block) {
    for (int k = 0; k < 6; k++) {
        const bool is_borrowed = k >= 2, has_size = k < 4;
        Slot slots[2] = {{.row = {2, pool}}};
        *(is_borrowed ? &slots[1].nothing : &slots[1].row.values) = pool + 2 + k % 2;
        World world = {2, slots}, *mirror = um_mirror(&world, .release = release_to_pool,
                                                      .block_size = has_size ? size_in_pool : NULL);
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING,
                     is_borrowed ? "slots[1].nothing" : "slots[1].row.values", "kernels.c:");
        ASSERT_OK(um_delete(mirror));
    }
}

/* The second row has a block of its own, which starts where the deleted one ends. */
TidyTest(deleting, leaves_a_view_of_an_empty_neighbour) {
    Cell *view = (Cell *)(pool + 6);
    Slot slots[2] = {{.row = {6, pool}}, {.row = {0, pool + 6}, .views = &view}};
    World world = {2, slots},
          *mirror = um_mirror(&world, .release = release_to_pool, .block_size = size_in_pool);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(pool_releases == 1 && view == (Cell *)(pool + 6));
    ASSERT_OK(um_delete(mirror));
}

static size_t surplus, skipped; /* bytes of the block that um's hook gives */
static int blocks_left = 1000;

static void *take_from_um(size_t size) {
    if (blocks_left-- <= 0) return NULL;
    return um_new_array(char, skipped + size + surplus) + skipped;
}

static void give_to_um(void *block) {
    ASSERT_OK(um_delete((char *)block - skipped));
}

TidyTest(pulling, takes_whole_blocks_of_ums_from_the_allocator_and_no_pieces) {
    Slot slot = {0};
    World world = {1, &slot},
          *mirror = um_mirror(&world, .allocate = take_from_um, .release = give_to_um);
    ASSERT_OK(um_launch(act, 1, mirror, 0, GROW_ROW, 3));
    skipped = 16;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, ".allocate", "no whole block", "kernels.c:");
    skipped = 0, surplus = 4096;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, ".allocate", "no whole block");
    surplus = 4;
    for (int n = 3; n < 12; n += 3) {
        ASSERT_OK(um_pull(mirror));
        assert_row(&slot.row, n, 1);
        ASSERT_OK(um_launch(act, 1, mirror, 0, GROW_ROW, 3));
    }
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(slot.row.values));
}

/* Each failed pull keeps the first row's block, which the second has reused for a shorter row. */
TidyTest(pulling, uses_a_larger_block_of_ums_that_a_failed_pull_has_kept) {
    Slot slots[2] = {0};
    World world = {2, slots}, *mirror = um_mirror(&world, .allocate = take_from_um);
    ASSERT_OK(um_launch(act, 2, mirror, 0, GROW_ROW, 1000));
    blocks_left = 1;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_MEMORY, "gave NULL");
    ASSERT_OK(um_launch(act, 2, mirror, 0, REPLACE_ROW, 10));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_MEMORY, "gave NULL");
    blocks_left = 2;
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    for (int i = 0; i < 2; i++) ASSERT_OK(um_delete(slots[i].row.values));
}

TidyTest(deleting, releases_nothing_that_the_allocator_disowns) {
    Slot slots[2] = {{.row = {1, pool + 1}}, {.list = um_new(Link, .cell = (Cell *)(pool + 2))}};
    World world = {2, slots};
    ASSERT_REFUSED(um_mirror(&world, .block_size = size_in_pool), UM_ERROR_ARGUMENT, ".release");
    World *mirror = um_mirror(&world, .release = release_to_pool, .block_size = size_in_pool);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "act at kernels.c:", ".block_size");
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_launch(act, 1, mirror, 1, DELETE_ALL, 0));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_ARGUMENT, "slots[1].list.cell", "UM_BORROWED");
    cr_assert_eq(pool_releases, 0);
    ASSERT_OK(um_delete(mirror));
    slots[1].list->cell = NULL;
    ASSERT_OK(um_delete(slots[1].list));
}

/* The second row is emptied in place, so a later kernel could lengthen it again. */
TidyTest(deleting, refuses_an_emptied_row_in_the_rest_of_a_block) {
    for (int is_ums = 0; is_ums < 2; is_ums++) {
        float *values = is_ums ? um_new_array(float, 6) : pool;
        Slot slots[2] = {{.row = {2, values}}, {.row = {2, values + 3}}};
        World world = {2, slots},
              *mirror = um_mirror(&world, .release = release_to_pool, .block_size = size_in_pool);
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 1, RESIZE_ROW, 0));
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "slots[1].row.values", "kernels.c:");
        ASSERT_OK(um_launch(act, 1, mirror, 1, FORGET_ROW, 0));
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(pool_releases, 1);
        ASSERT_OK(um_delete(mirror));
    }
}

static size_t size_by_malloc(void *block) {
    return malloc_usable_size(block);
}

/* Under um-watch, the empty block has the size 0. */
TidyTest(deleting, frees_an_empty_block_and_no_variable_however_free_is_measured) {
    static Cell variable;
    for (int has_hook = 0; has_hook < 2; has_hook++) {
        /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI) */
        Slot slot = {.row.values = malloc(has_hook), .list = um_new(Link, .cell = &variable)};
        World world = {1, &slot},
              *mirror = um_mirror(&world, .release = free,
                                  .block_size = has_hook ? size_by_malloc : NULL);
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        ASSERT_OK(um_pull(mirror));
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(pushing, undoes_the_deletion_of_a_block_that_the_host_has_freed_since) {
    for (int is_ums = 0; is_ums < 2; is_ums++) {
        float *values = is_ums ? um_new_array(float, 2) : calloc(2, sizeof *values);
        Slot slot = {.row = {2, values}};
        World world = {1, &slot}, *mirror = um_mirror(&world, .release = free);
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(act, 1, mirror, 0, DELETE_ALL, 0));
        if (is_ums) ASSERT_OK(um_delete(values));
        if (!is_ums) free(values);
        slot.row = (Row){0};
        ASSERT_OK(um_push(mirror));
        ASSERT_OK(um_pull(mirror));
        ASSERT_OK(um_delete(mirror));
    }
}

/* ---- Hooks ---- */

static int releases;
static const void *last_released;

/* Any later read of what it frees crashes. */
void sheet_end(Sheet *sheet) {
    if (!sheet->head) return;
    cr_assert(munmap(sheet->rows, 1) == 0 && munmap(sheet->head, 1) == 0);
    sheet->rows = NULL;
    sheet->head = NULL;
}

static void count_release(void *block) {
    last_released = block;
    releases++;
}

static size_t size_of_page(void *block) {
    return (uintptr_t)block % 4096 == 0 ? 4096 : 0;
}

static void *map_page(void) {
    return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

TidyTest(deleting, reads_nothing_in_a_block_that_a_hook_has_freed) {
    Token *tokens = map_page();
    Row *rows = map_page();
    rows[0] = (Row){1, (float *)(tokens + 8)};
    Depot depot = {.sheet = um_new(Sheet, .n = 1, .rows = rows, .before = tokens + 2,
                                   .head = tokens, .after = tokens + 4)};
    Depot *mirror = um_mirror(&depot, .release = count_release, .block_size = size_of_page);
    ASSERT_OK(um_reserve(mirror, 0));
    ASSERT_OK(um_launch(clear_depot, 1, mirror, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(releases, 0);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(deleting, ends_what_a_kernel_has_made_in_ums_bytes) {
    Depot depot = {0}, *mirror = um_mirror(&depot, .allocate = take_from_um, .release = give_to_um);
    ASSERT_OK(um_launch(fill_queue, 1, mirror, 0, 4));
    ASSERT_OK(um_pull(mirror));
    for (int k = 0; k < 4; k++) depot.queues[0].tokens[k].id = 1 << k;
    depot.queues[0].head = 1, depot.queues[0].n = 2;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(clear_depot, 1, mirror, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(token_ids, 6);
    ASSERT_OK(um_delete(mirror));
}

/* ---- Pointers with UM_FIRST ---- */

static Token stock_of_tokens[2112], *const queued = stock_of_tokens + 64;

/* On the device, the queue's pointer comes to lie in, at and before whatever is before it. */
TidyTest(deleting, ends_the_live_elements_of_a_queue_and_nothing_that_lies_before_it) {
    float *values = (float *)stock_of_tokens;
    Token *others = stock_of_tokens + 32;
    for (int k = 0; k < 2048; k++) queued[k].id = 1 << k % 30;
    int ambiguous = 0;
    for (int head = 0; head < 2046; head += head < 60 ? 2 : 1000) {
        Depot depot = {.row = {8, values}, .queues = {{0, 8, others}, {head, 2, queued}}};
        Depot *mirror = um_mirror(&depot, .release = count_release, .dense = true);
        const bool is_ambiguous = (Token *)um_device_address(mirror, queued + head) - head ==
                                  um_device_address(mirror, others);
        token_ids = releases = 0;
        ASSERT_OK(um_reserve(mirror, 0));
        ASSERT_OK(um_launch(clear_depot, 1, mirror, 1));
        if (is_ambiguous) {
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_UNSUPPORTED, "queues[1].tokens", "not clear");
            ASSERT_OK(um_push(mirror));
            ASSERT_OK(um_launch(clear_depot, 1, mirror, 0));
        }
        ambiguous += is_ambiguous;
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(token_ids, is_ambiguous ? 0 : 3 << head % 30, "at %d", head);
        cr_assert(releases == 1 && last_released == (is_ambiguous ? others : queued));
        ASSERT_OK(um_delete(mirror));
    }
    cr_assert_eq(ambiguous, 1);
}

/* The push leaves the first queue only its live end, so the second could be made at its start. */
TidyTest(deleting, takes_no_new_block_for_the_start_of_a_queue_that_has_moved_on) {
    Depot depot = {0}, *mirror = um_mirror(&depot, .allocate = malloc, .release = free);
    ASSERT_OK(um_reserve(mirror, 1024));
    ASSERT_OK(um_launch(fill_queue, 1, mirror, 0, 120));
    ASSERT_OK(um_pull(mirror));
    depot.queues[0].head = 100, depot.queues[0].n = 20;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(fill_queue, 1, mirror, 1, 80));
    ASSERT_OK(um_launch(clear_depot, 1, mirror, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(!depot.queues[0].tokens && malloc_usable_size(depot.queues[1].tokens) >= 320);
    free(depot.queues[1].tokens);
    ASSERT_OK(um_delete(mirror));
}
