#include "stage.h"

#include <stdlib.h>

Tally tally;
int token_ids;

void *counted_malloc(size_t size) {
    if (tally.fails_after-- == 0) return NULL;
    tally.allocated++;
    void *made = NULL;
    cr_assert_eq(posix_memalign(&made, _Alignof(Wide), size + tally.slack), 0);
    return made;
}

void counted_free(void *block) {
    tally.released++;
    free(block);
}

void stamp_end(Stamp *stamp) {
    cr_assert(stamp->serial == 7 && stamp->scratch && stamp->scratch[1] == 41);
    tally.finished++;
    if (tally.pulled) {
        ASSERT_FAILS(um_pull(tally.pulled), UM_ERROR_UNSUPPORTED, "after the pull");
        ASSERT_FAILS(um_delete(tally.pulled), UM_ERROR_UNSUPPORTED, "after the pull");
    }
    if (tally.hook == LEAVES_SCRATCH) return;
    if (tally.allocated > 0)
        counted_free(stamp->scratch);
    else
        ASSERT_OK(um_delete(stamp->scratch));
    if (tally.hook == TAKES_SCRATCH) stamp->scratch = NULL;
}

void token_end(Token *token) {
    token_ids += token->id;
}

void ledger_end(Ledger *ledger) {
    for (int k = 0; k < ledger->n; k++) token_ids += ledger->ids[k];
}

int lane_count(const Sprint *of) {
    return of->lanes;
}

int score_count(int n) {
    return n;
}

void scorer_end(Scorer *scorer) {
    for (int k = 0; k < scorer->n; k++) token_ids += scorer->ids[k];
}

void roll_end(Roll *roll) {
    for (int k = 0; k < roll->shape->n; k++) token_ids += roll->ids[k];
}

void stage_use_spares(const Stage *of) {
    if (of->place == IN_MIRROR_OF_MALLOC) ACT(*of, USE_SPARES, 0);
}

um_status stage_reserve(const Stage *of, size_t bytes) {
    return um_reserve(of->place == IN_DEFAULT_SPACE ? NULL : of->given, bytes);
}

Stage stage_open(Place place, int n) {
    tally = (Tally){.fails_after = -1};
    World *host = ASSERT_MADE(um_new(World, .n = n));
    Stage made = {place, host, host, n};
    if (place == IN_MIRROR) made.given = ASSERT_MADE(um_mirror(host));
    if (place == IN_MIRROR_OF_MALLOC)
        made.given =
            ASSERT_MADE(um_mirror(host, .allocate = counted_malloc, .release = counted_free));
    ASSERT_OK(stage_reserve(&made, (1 << 16) + (size_t)n * 8192));
    return made;
}

um_status stage_wait(const Stage *of) {
    return of->place == IN_DEFAULT_SPACE ? um_sync() : um_pull(of->given);
}

void stage_close(Stage *done) {
    ACT(*done, DELETE_ALL, 0);
    ASSERT_OK(stage_wait(done));
    cr_assert_eq(tally.released, tally.allocated, "%ld of %ld", tally.released, tally.allocated);
    if (done->given != done->host) ASSERT_OK(um_delete(done->given));
    ASSERT_LIVE(2);
    ASSERT_OK(um_delete(done->host));
}

Yard *yard_open(Yard *host) {
    tally = (Tally){.fails_after = -1};
    token_ids = 0;
    if (!host->crate) host->crate = um_new(Crate);
    Yard *mirror = um_mirror(host, .allocate = counted_malloc, .release = counted_free);
    ASSERT_OK(um_reserve(mirror, 1 << 12));
    return mirror;
}

void yard_close(Yard *mirror) {
    TEND(DELETE_CRATE, 0);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(tally.released, tally.allocated);
    ASSERT_OK(um_delete(mirror));
}

void assert_row(const Row *row, int n, float factor) {
    cr_assert_eq(row->n, n, "%d, not %d", row->n, n);
    for (int k = 0; k < n; k++)
        if (row->values[k] != (float)k * factor) cr_assert_fail("%d is %f", k, row->values[k]);
}
