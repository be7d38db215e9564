/* Jagged arrays to the device and back, against flattening them by hand. */
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/rig.h"
#include "harness/process.h"

static const char by_hand[] = "flatten into a pinned buffer, one copy";

static void time_uploads(rig *set, Jagged *mirror) {
    series hand = {.name = by_hand}, fresh = {.name = "um_mirror"}, push = {.name = "um_push"};
    for (size_t round = bench_rounds(16); round > 0; round--) {
        rig_edit(set);
        TIMED(&hand, rig_push_by_hand(set));
        rig_verify_flat(set);

        rig_edit(set);
        Jagged *second = NULL;
        TIMED(&fresh, second = um_mirror(set->host));
        rig_verify(set, second);
        REQUIRE_OK(um_delete(second));

        rig_edit(set);
        TIMED(&push, REQUIRE_OK(um_push(mirror)));
        rig_verify(set, mirror);
    }
    report_ratio(TABLE_GPU, "Jagged array: mirror", &fresh, &hand, TIMES_AS_LONG, 1);
    report_ratio(TABLE_GPU, "Jagged array: push", &push, &hand, TIMES_FASTER, 3);
}

/* A kernel changes every value before each pull, so that all of them must be written. */
static void time_downloads(rig *set, Jagged *mirror) {
    series hand = {.name = "one copy to a pinned buffer, scatter"}, pull = {.name = "um_pull"};
    float *flat_values = jagged_flat_values(set->host, set->device_flat);
    for (size_t round = bench_rounds(16); round > 0; round--) {
        rig_push_by_hand(set);
        REQUIRE_OK(um_launch(raise_flat, set->value_count, flat_values));
        REQUIRE_OK(um_sync());
        TIMED(&hand, rig_pull_by_hand(set));
        REQUIRE(jagged_holds(set->host, ++set->stamp));

        REQUIRE_OK(um_push(mirror));
        REQUIRE_OK(um_launch(raise_rows, set->host->n_rows, mirror));
        REQUIRE_OK(um_sync());
        TIMED(&pull, REQUIRE_OK(um_pull(mirror)));
        REQUIRE(jagged_holds(set->host, ++set->stamp));
    }
    report_ratio(TABLE_GPU, "Jagged array: pull", &pull, &hand, TIMES_FASTER, 2);
}

void case_jagged(void) {
    rig set = rig_make(jagged_rows());
    rig_add_flat(&set);
    Jagged *mirror = um_mirror(set.host);
    REQUIRE(mirror);
    time_uploads(&set, mirror);
    time_downloads(&set, mirror);
    REQUIRE_OK(um_delete(mirror));
    rig_free(&set);
}

/* ---- Ten blocks: the root, its array, and eight rows ---- */

static void upload_often(const rig *set, const uint32_t *flat, size_t times) {
    for (size_t i = 0; i < times; i++) device()->upload(set->device_flat, flat, set->flat_size);
}

/* One value changes each time, so no push is idle. */
static void push_often(const rig *set, Jagged *mirror, size_t times) {
    for (size_t i = 0; i < times; i++) {
        set->host->rows[0].values[0] = (float)(i % 2);
        REQUIRE_OK(um_push(mirror));
    }
}

static void time_upload(rig *set, uint32_t *flat, series *timed) {
    rig_edit(set);
    jagged_flatten(set->host, flat);
    TIMED(timed, upload_often(set, flat, timed->operations));
    rig_verify_flat(set);
}

void case_small(void) {
    const size_t times = bench_size(1000, 3);
    series pinned = {.name = "one cudaMemcpy, pinned, and a sync", .operations = times};
    series pageable = {.name = "one cudaMemcpy, pageable, and a sync", .operations = times};
    series push = {.name = "um_push", .operations = times};
    rig set = rig_make(8);
    rig_add_flat(&set);
    uint32_t *pageable_flat = BENCH_ARRAY(uint32_t, set.flat_size / sizeof(uint32_t));

    rig_push_by_hand(&set);
    const size_t threads_before = process_threads();
    Jagged *mirror = um_mirror(set.host);
    REQUIRE_OK(um_pull(mirror));
    push_often(&set, mirror, times);
    const double threads_started = (double)process_threads() - (double)threads_before;

    for (size_t round = bench_rounds(16); round > 0; round--) {
        time_upload(&set, set.pinned_flat, &pinned);
        time_upload(&set, pageable_flat, &pageable);
        rig_edit(&set);
        TIMED(&push, push_often(&set, mirror, times));
        rig_verify(&set, mirror);
    }
    const series *best = series_median(&pinned) < series_median(&pageable) ? &pinned : &pageable;
    report_ratio(TABLE_GPU, "10 small blocks: push", &push, best, TIMES_AS_LONG, 1.5);
    report_amount("Threads that a mirror of 10 blocks starts", threads_started, "threads", 0);
    REQUIRE_OK(um_delete(mirror));
    free(pageable_flat);
    rig_free(&set);
}

/* ---- The first calls ---- */

/* um goes first, so whatever the driver sets up on its first copy is charged to um. */
void case_cold(void) {
    series start = {.name = "creating the context", .keeps_first = true};
    series mirrored = {.name = "the first um_mirror", .keeps_first = true};
    series hand = {.name = "allocate both buffers, flatten, copy", .keeps_first = true};
    series made = {.name = "the first um_new", .keeps_first = true};
    TIMED(&start, device()->start());
    rig set = rig_make(jagged_rows());

    Jagged *mirror = NULL;
    TIMED(&mirrored, mirror = um_mirror(set.host));
    TIMED(&hand, rig_add_flat(&set), rig_push_by_hand(&set));
    rig_verify(&set, mirror);
    rig_verify_flat(&set);

    Object *object = NULL;
    TIMED(&made, object = um_new(Object, .words[7] = 7));
    REQUIRE(object && object->words[0] == 0 && object->words[7] == 7);

    report_ratio(TABLE_COLD, "Jagged array: first mirror", &mirrored, &hand, TIMES_AS_LONG,
                 NO_TARGET);
    report_ratio(TABLE_COLD, "64 bytes: first object", &made, &start, TIMES_AS_LONG, NO_TARGET);
    REQUIRE_OK(um_delete(object));
    REQUIRE_OK(um_delete(mirror));
    rig_free(&set);
}
