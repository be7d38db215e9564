/* Jagged arrays to the device and back, against flattening them by hand. */
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/flat.h"
#include "graphs/rig.h"
#include "harness/process.h"

/* By hand, the buffer goes in one part or in many, and the faster way counts. */
enum { WAYS = 2 };
static const size_t parts_of[WAYS] = {1, DEVICE_MARKS};

static const series *faster(const series *one, const series *other) {
    return series_median(one) < series_median(other) ? one : other;
}

static void time_uploads(rig *set, Jagged *mirror) {
    static const char by_hand[] = "OpenMP flattens into a pinned buffer, copied in parts";
    series hand[WAYS] = {{.name = by_hand}, {.name = by_hand}};
    series fresh = {.name = "um_mirror"}, push = {.name = "um_push"};
    for (size_t round = bench_rounds(10); round > 0; round--) {
        for (size_t way = 0; way < WAYS; way++) {
            rig_edit(set);
            TIMED(&hand[way], rig_push_by_hand(set, parts_of[way]));
            cores_settle();
            rig_verify_flat(set);
        }
        rig_edit(set);
        Jagged *second = NULL;
        TIMED(&fresh, second = um_mirror(set->host));
        rig_verify(set, second);
        REQUIRE_OK(um_delete(second));

        rig_edit(set);
        TIMED(&push, REQUIRE_OK(um_push(mirror)));
        rig_verify(set, mirror);
    }
    report_ratio(TABLE_CORES, "Jagged array: mirror", &fresh, faster(hand, hand + 1), 1.5);
    report_ratio(TABLE_CORES, "Jagged array: push", &push, faster(hand, hand + 1), 1);
}

/* A kernel changes every value before each pull, so that all of them must be written. */
static void time_downloads(rig *set, Jagged *mirror) {
    static const char by_hand[] = "copied to a pinned buffer in parts, OpenMP scatters";
    series hand[WAYS] = {{.name = by_hand}, {.name = by_hand}}, pull = {.name = "um_pull"};
    float *flat_values = jagged_flat_values(set->host, set->device_flat);
    rig_push_by_hand(set, 1);
    cores_settle();
    for (size_t round = bench_rounds(10); round > 0; round--) {
        for (size_t way = 0; way < WAYS; way++) {
            REQUIRE_OK(um_launch(raise_flat, set->value_count, flat_values));
            REQUIRE_OK(um_sync());
            TIMED(&hand[way], rig_pull_by_hand(set, parts_of[way]));
            cores_settle();
            REQUIRE(jagged_holds(set->host, ++set->stamp));
        }
        REQUIRE_OK(um_push(mirror));
        REQUIRE_OK(um_launch(raise_rows, set->host->n_rows, mirror));
        REQUIRE_OK(um_launch(raise_flat, set->value_count, flat_values));
        REQUIRE_OK(um_sync());
        TIMED(&pull, REQUIRE_OK(um_pull(mirror)));
        REQUIRE(jagged_holds(set->host, ++set->stamp));
    }
    report_ratio(TABLE_CORES, "Jagged array: pull", &pull, faster(hand, hand + 1), 1);
}

/* By hand it is a row of the flat copy. Only a call that works makes the two sides equal again. */
static void move_rows(const rig *set, Jagged *mirror, bool is_push, size_t times) {
    static uint32_t turn;
    float *flat_values = jagged_flat_values(set->host, set->device_flat);
    for (size_t k = 0; k < times; k++) {
        const size_t i = scramble(++turn) % set->host->n_rows;
        const Row row = set->host->rows[i];
        float *flat_row = flat_values + set->pinned_flat[i];
        row.values[0] = is_push ? (float)(turn % 512) : -1;
        if (mirror && is_push)
            REQUIRE_OK(um_push(mirror, .part = row.values));
        else if (mirror)
            REQUIRE_OK(um_pull(mirror, .part = row.values));
        else if (is_push)
            device()->upload(flat_row, row.values, (size_t)row.n * sizeof(float));
        else
            device()->download(row.values, flat_row, (size_t)row.n * sizeof(float));
    }
}

static void time_rows(rig *set, Jagged *mirror, bool is_push, const char *title) {
    const size_t times = bench_size(500, 3);
    series hand = {.name = "one cudaMemcpy of the row", .operations = times};
    series part = {.name = "with .part", .operations = times};
    rig_push_by_hand(set, 1);
    cores_settle();
    for (size_t round = bench_rounds(8); round > 0; round--)
        TIMED(&hand, move_rows(set, NULL, is_push, times));
    rig_verify_flat(set);
    REQUIRE_OK(um_push(mirror));
    for (size_t round = bench_rounds(8); round > 0; round--)
        TIMED(&part, move_rows(set, mirror, is_push, times));
    rig_verify(set, mirror);
    report_ratio(TABLE_CORES, title, &part, &hand, 2);
}

/* The same rows, each in a pinned block of um's, against the bytes alone. */
static void time_pinned_rows(rig *set) {
    series link = {.name = "cudaMemcpy of the flat bytes, pinned"}, push = {.name = "um_push"};
    const size_t n = set->host->n_rows;
    rig pinned = *set;
    pinned.host = um_new_in(UM_SPACE_PINNED, Jagged, .n_rows = n,
                            .rows = um_new_array_in(UM_SPACE_PINNED, Row, n));
    REQUIRE(pinned.host && pinned.host->rows);
    for (size_t i = 0; i < n; i++) {
        const int length = set->host->rows[i].n;
        pinned.host->rows[i] = (Row){length, um_new_array_in(UM_SPACE_PINNED, float, length)};
        REQUIRE(pinned.host->rows[i].values);
    }
    Jagged *mirror = um_mirror(pinned.host);
    rig_edit(set);
    flat_push(set->host, (flat_buffers){set->pinned_flat, NULL, 1});
    cores_settle();
    for (size_t round = bench_rounds(10); round > 0; round--) {
        device()->clear(set->device_flat, set->flat_size);
        TIMED(&link, device()->upload(set->device_flat, set->pinned_flat, set->flat_size));
        rig_verify_flat(set);

        rig_edit(&pinned);
        TIMED(&push, REQUIRE_OK(um_push(mirror)));
        rig_verify(&pinned, mirror);
    }
    report_ratio(TABLE_CORES, "Jagged array of pinned blocks: push", &push, &link,
                 cores_target(5, 2, 1.5));
    REQUIRE_OK(um_delete(mirror));
    REQUIRE_OK(um_delete(pinned.host));
}

void case_jagged(void) {
    rig set = rig_make(jagged_rows());
    rig_add_flat(&set);
    Jagged *mirror = um_mirror(set.host);
    REQUIRE(mirror);
    time_uploads(&set, mirror);
    time_downloads(&set, mirror);
    time_rows(&set, mirror, true, "Jagged array: push of one row");
    time_rows(&set, mirror, false, "Jagged array: pull of one row");
    REQUIRE_OK(um_delete(mirror));
    time_pinned_rows(&set);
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
    flat_push(set->host, (flat_buffers){flat, NULL, 1});
    cores_settle();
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

    rig_push_by_hand(&set, 1);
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
    report_ratio(TABLE_GPU, "10 small blocks: push", &push, faster(&pinned, &pageable), 1.5);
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
    TIMED(&hand, rig_add_flat(&set), rig_push_by_hand(&set, DEVICE_MARKS));
    cores_settle();
    rig_verify(&set, mirror);
    rig_verify_flat(&set);

    Object *object = NULL;
    TIMED(&made, object = um_new(Object, .words[7] = 7));
    REQUIRE(object && object->words[0] == 0 && object->words[7] == 7);

    report_ratio(TABLE_COLD, "Jagged array: first mirror", &mirrored, &hand, NO_TARGET);
    report_ratio(TABLE_COLD, "64 bytes: first object", &made, &start, NO_TARGET);
    REQUIRE_OK(um_delete(object));
    REQUIRE_OK(um_delete(mirror));
    rig_free(&set);
}
