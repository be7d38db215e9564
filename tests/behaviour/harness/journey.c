#include "harness/journey.h"

#include <stdlib.h>
#include <string.h>

#include "harness/shown.h"

enum { MOST_BLOCKS_TO_SWAP = 16 };

static void delete_graph(void *root) {
    ASSERT_OK(um_delete(root));
    heap_delete_lent();
    ASSERT_LIVE(0);
}

/* Edits the graph on the host, and leaves the result in the photo rather than in the graph. */
static uint64_t photograph_edited(const shape *calls, void *root, int add) {
    heap_photograph();
    const uint64_t hash = calls->on_host(root, add);
    heap_swap_with_photo();
    return hash;
}

static void run_in_place(const shape *calls, void *root) {
    ASSERT_OK(calls->check(root));
    ASSERT_OCCURS(DUMP(root), "\n!", 0);
    const uint64_t hash = photograph_edited(calls, root, 3);
    cr_assert_eq(calls->on_device(root, 3), hash);
    ASSERT_AS_PHOTOGRAPHED();
}

static void run_on_clone(const shape *calls, void *root) {
    const size_t live = um_report_leaks(NULL);
    heap_photograph();
    void *clone = ASSERT_MADE(calls->clone(root));
    ASSERT_LIVE(live + 1);
    ASSERT_OK(calls->check(clone));
    const uint64_t hash = calls->on_device(clone, 5);
    ASSERT_AS_PHOTOGRAPHED();
    cr_assert_eq(hash, calls->on_host(root, 5));

    void *second = ASSERT_MADE(calls->clone(clone));
    void *mirror = ASSERT_MADE(calls->mirror(clone));
    ASSERT_OCCURS(DRAWING(clone), "=red", 0);
    const char *dump = DUMP(mirror);
    cr_assert_eq(strtoul(strchr(dump, ':') + 1, NULL, 10), um_stats_of(mirror).ranges);
    cr_assert_eq(um_stats_of(clone).ranges, um_stats_of(mirror).ranges);
    ASSERT_OK(um_delete(clone));
    cr_assert_eq(calls->on_host(second, 0), calls->on_host(root, 0));
    cr_assert_eq(calls->on_device(mirror, 0), calls->on_host(root, 0));
    ASSERT_OK(um_delete(second));
    ASSERT_OK(um_delete(mirror));
    ASSERT_LIVE(live);
}

static void run_on_unpacked_image(const shape *calls, void *root) {
    size_t size = 0;
    void *image = ASSERT_MADE(calls->pack(root, &size));
    void *unpacked = ASSERT_MADE(calls->unpack(image, size));
    free(image);
    ASSERT_OK(calls->check(unpacked));
    cr_assert_eq(calls->on_device(unpacked, 13), calls->on_host(root, 13));
    ASSERT_OK(um_delete(unpacked));
}

static void run_on_mirror(const shape *calls, void *root) {
    heap_photograph();
    void *mirror = ASSERT_MADE(calls->mirror(root));
    ASSERT_OK(um_pull(mirror));
    ASSERT_AS_PHOTOGRAPHED();

    for (int round = 1; round <= 2; round++) {
        const uint64_t before = calls->on_host(root, 0);
        calls->on_host(root, 7);
        cr_assert_neq(calls->on_host(root, 0), before, "the visit edits nothing");
        cr_assert_eq(calls->on_device(mirror, 0), before, "the mirror shares data with the host");
        ASSERT_OK(um_push(mirror));

        const uint64_t pushed = photograph_edited(calls, root, 11);
        cr_assert_eq(calls->on_device(mirror, 11), pushed);
        ASSERT_OK(um_pull(mirror));
        ASSERT_AS_PHOTOGRAPHED();
    }
    ASSERT_OK(um_delete(mirror));
}

static void run_with_a_foreign_block(const shape *calls, size_t block) {
    heap_use_um_except(block);
    void *root = calls->build();
    ASSERT_FAILS(calls->check(root), UM_ERROR_HOST_POINTER);
    ASSERT_HOLDS(DUMP(root), "! points to host memory");
    run_on_clone(calls, root);
    delete_graph(root);
}

void journey(const shape *calls) {
    heap_use_um();
    void *root = calls->build();
    const size_t blocks = heap_block_count();
    run_in_place(calls, root);
    run_on_clone(calls, root);
    run_on_unpacked_image(calls, root);
    run_on_mirror(calls, root);
    delete_graph(root);

    heap_use_malloc();
    root = calls->build();
    ASSERT_FAILS(calls->check(root), UM_ERROR_HOST_POINTER);
    run_on_clone(calls, root);
    run_on_unpacked_image(calls, root);
    run_on_mirror(calls, root);
    ASSERT_LIVE(0);

    const size_t stride = 1 + blocks / MOST_BLOCKS_TO_SWAP;
    for (size_t block = 1; block < blocks; block += stride) run_with_a_foreign_block(calls, block);
}
