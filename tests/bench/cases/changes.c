/* What a mirror costs as its graph changes: by one node, by one row, and for a long time. */
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/rig.h"
#include "graphs/tree.h"

void case_grow(void) {
    series same = {.name = "um_push of the same shape"}, grown = {.name = "um_push"};
    tree host = tree_make(tree_nodes());
    Node *mirror = um_mirror(host.root);
    for (size_t round = bench_rounds(16); round > 0; round--) {
        tree_edit(&host);
        TIMED(&same, REQUIRE_OK(um_push(mirror)));
        tree_verify(&host, mirror);

        tree_add_node(&host);
        tree_edit(&host);
        TIMED(&grown, REQUIRE_OK(um_push(mirror)));
        tree_verify(&host, mirror);
    }
    report_ratio(TABLE_GPU, "Search tree: push with one more node", &grown, &same, 1.3);
    REQUIRE_OK(um_delete(mirror));
    tree_free(&host);
}

/* ---- One row among many ---- */

typedef enum part_call { PUSH_ROW, PUSH_OPTION, PUSH_NEW_ROW, PULL_ROW, PART_CALLS } part_call;

static void replace_row(Row *row, int n) {
    float *values = BENCH_ARRAY(float, (size_t)n);
    for (int k = 0; k < n; k++) values[k] = row->values[k % row->n];
    free(row->values);
    *row = (Row){n, values};
}

/* Only a call that works makes the two sides equal again. */
static void move_rows(part_call call, Jagged *host, Jagged *mirror, size_t times) {
    static uint32_t turn;
    for (size_t i = 0; i < times; i++) {
        Row *row = &host->rows[scramble(++turn) % host->n_rows];
        if (call == PUSH_NEW_ROW) replace_row(row, row->n);
        row->values[0] = call == PULL_ROW ? -1 : (float)(turn % 512);
        REQUIRE_OK(call == PULL_ROW      ? um_pull_part(mirror, row, 1)
                   : call == PUSH_OPTION ? um_push(mirror, .part = row->values)
                                         : um_push_part(mirror, row, 1));
    }
}

void case_part(void) {
    static const char *const titles[PART_CALLS] = {
        "One row of a million: push", "One row of a million: push by .part",
        "One row of a million: push, reallocated", "One row of a million: pull"};
    const size_t times = bench_size(500, 3);
    rig sets[] = {rig_make(bench_size(10000, 300)), rig_make(bench_size(1000000, 900))};
    Jagged *mirrors[] = {um_mirror(sets[0].host), um_mirror(sets[1].host)};
    for (part_call call = PUSH_ROW; call < PART_CALLS; call++) {
        series timed[] = {{.name = "one of 10,000", .operations = times},
                          {.name = "one of a million", .operations = times}};
        for (size_t round = bench_rounds(10); round > 0; round--)
            for (size_t k = 0; k < 2; k++)
                TIMED(&timed[k], move_rows(call, sets[k].host, mirrors[k], times));
        for (size_t k = 0; k < 2; k++) rig_verify(&sets[k], mirrors[k]);
        report_ratio(TABLE_GPU, titles[call], &timed[1], &timed[0], 2);
    }
    for (size_t k = 0; k < 2; k++) {
        REQUIRE_OK(um_delete(mirrors[k]));
        rig_free(&sets[k]);
    }
}

/* ---- A long life ---- */

/* Each round reallocates one row at another length, and makes one push and one pull. */
static void churn(Jagged *host, Jagged *mirror, size_t rounds) {
    static uint32_t turn;
    for (size_t i = 0; i < rounds; i++) {
        const uint32_t roll = scramble(++turn);
        Row *row = &host->rows[roll % host->n_rows];
        replace_row(row, 1 + (int)(roll >> 8) % 128);
        const float first = row->values[0] = (float)(turn % 512);
        REQUIRE_OK(turn & 1 ? um_push(mirror) : um_push_part(mirror, row, 1));
        row->values[0] = -1;
        REQUIRE_OK(turn & 2 ? um_pull(mirror) : um_pull_part(mirror, row, 1));
        REQUIRE(row->values[0] == first);
    }
}

/* A young mirror takes turns with the old one, so that a machine that slows down slows both. */
void case_endure(void) {
    const size_t rounds = bench_size(200000, 40), stretch = rounds / 200 + 1;
    series young = {.name = "a new mirror", .operations = stretch};
    series old = {.name = "after 200,000 of each", .operations = stretch};
    rig set = rig_make(64), other = rig_make(64);
    Jagged *mirror = um_mirror(set.host);
    churn(set.host, mirror, rounds / 10);
    device_used_bytes();
    const double before = device_used_bytes();
    churn(set.host, mirror, rounds);
    const double growth = device_used_bytes() - before;
    for (size_t round = bench_rounds(12); round > 0; round--) {
        Jagged *fresh = um_mirror(other.host);
        TIMED(&young, churn(other.host, fresh, stretch));
        TIMED(&old, churn(set.host, mirror, stretch));
        rig_verify(&other, fresh);
        rig_verify(&set, mirror);
        REQUIRE_OK(um_delete(fresh));
    }
    report_ratio(TABLE_GPU, "64 changing rows: a push and a pull, after 200,000", &old, &young,
                 1.2);
    report_amount("Growth over 200,000 pushes and pulls of changing rows", growth / 1024, "KiB",
                  64);
    REQUIRE_OK(um_delete(mirror));
    rig_free(&other);
    rig_free(&set);
}
