/* Many threads create, clone, pack, mirror, push, launch and pull at once, and each goes on with
 * what another has made, and deletes it. It is written for ThreadSanitizer, and so without
 * Criterion, whose own threads that would report. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "market.um.h"
#include "support/require.h"

enum { THREADS = 32, ROUNDS = 24, STALLS = 16, SMALL_BLOCKS = 64, LARGE_CRATE = 300000 };

/* A lot, its two copies, and small blocks: all belong to whoever holds the deal. */
typedef struct Deal {
    Lot *lot, *clone, *mirror;
    int *small[SMALL_BLOCKS];
} Deal;

static _Atomic(Deal *) stalls[STALLS];
static pthread_barrier_t start;

/* Relaxed, so that counting hides no race from the sanitizer. */
static atomic_int live_lots, reports;
#define ADD(counter, amount) atomic_fetch_add_explicit(&(counter), amount, memory_order_relaxed)

int lot_init(Lot *lot) {
    lot->seller = um_strdup("seller");
    ADD(live_lots, 1);
    return 0;
}

void lot_fini(Lot *lot) {
    REQUIRE(strcmp(lot->seller, "seller") == 0);
    ADD(live_lots, -1);
}

static void count_report(um_status status, const char *message, void *user) {
    (void)user;
    if (status != UM_ERROR_LENGTH) fprintf(stderr, "%s\n", message);
    ADD(reports, 1);
}

static void require_prices(const Lot *lot, int price) {
    for (const Row *crate = lot->crates; crate < lot->crates + lot->n; crate++)
        REQUIRE(crate->v[0] == price && crate->v[crate->n - 1] == price);
}

static void raise_and_wait(Lot *lot, int crates, int by) {
    REQUIRE(um_launch(raise_prices, crates, lot, by) == UM_OK);
    REQUIRE(um_sync() == UM_OK);
}

static Lot *through_image(const Lot *lot) {
    size_t size = 0;
    void *bytes = um_pack(lot, &size);
    REQUIRE(bytes != NULL);
    Lot *clone = um_unpack(Lot, bytes, size);
    free(bytes);
    return clone;
}

/* Every price in the deal is its mark. */
static Deal *make_deal(int mark, bool is_large) {
    Deal *deal = calloc(1, sizeof *deal);
    REQUIRE(deal != NULL);
    const um_space space = mark % 2 ? UM_SPACE_PINNED : UM_SPACE_DEFAULT;
    Lot *lot = deal->lot = um_new_in(space, Lot, .n = 1 + mark % 5, .mark = mark);
    REQUIRE(lot != NULL);
    const int crates = lot->n;
    for (int k = 0; k < crates; k++) {
        const int n = is_large ? LARGE_CRATE : 1 + (mark + k) * 7 % 300;
        REQUIRE(um_construct(&lot->crates[k], .n = n) == UM_OK);
    }
    raise_and_wait(lot, crates, mark);
    deal->clone = is_large || mark % 8 == 0 ? through_image(lot) : um_clone(lot);
    deal->mirror = um_mirror(lot);
    REQUIRE(deal->clone && deal->mirror);
    for (int k = 0; k < SMALL_BLOCKS; k++) {
        deal->small[k] = um_new_array(int, 1 + k % 3 * 8);
        REQUIRE(deal->small[k] && *deal->small[k] == 0);
        *deal->small[k] = mark;
    }
    return deal;
}

/* Each thread gets its own error, and no other's. */
static void fail_on_purpose(Lot *lot) {
    char expected[16];
    const int n = lot->crates->n;
    lot->crates->n = -1 - lot->mark;
    snprintf(expected, sizeof expected, "%d", lot->crates->n);
    REQUIRE(um_check(lot) == UM_ERROR_LENGTH);
    REQUIRE(strstr(um_last_error(), expected) != NULL);
    lot->crates->n = n;
}

static void close_deal(Deal *deal) {
    Lot *lot = deal->lot;
    const int mark = lot->mark;
    const int crates = lot->n;
    require_prices(deal->clone, mark);
    fail_on_purpose(lot);

    Row *first = lot->crates;
    first->v = um_resize(first->v, first->n + 1);
    REQUIRE(first->v != NULL);
    first->v[first->n++] = mark;
    REQUIRE(um_push(deal->mirror) == UM_OK);
    REQUIRE(um_launch(raise_prices, crates, deal->mirror, 3) == UM_OK);
    REQUIRE(um_pull(deal->mirror) == UM_OK);
    require_prices(lot, mark + 3);

    REQUIRE(um_launch(raise_prices, crates, deal->clone, 1) == UM_OK);
    REQUIRE(um_launch(raise_prices, crates, deal->mirror, 1) == UM_OK);
    REQUIRE(um_delete(deal->mirror) == UM_OK);
    REQUIRE(um_delete(deal->clone) == UM_OK);
    REQUIRE(um_delete(lot) == UM_OK);
    for (int k = 0; k < SMALL_BLOCKS; k++) {
        REQUIRE(*deal->small[k] == mark);
        REQUIRE(um_delete(deal->small[k]) == UM_OK);
    }
    free(deal);
}

static void *trade(void *argument) {
    const int self = *(const int *)argument;
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++) {
        const int mark = self * ROUNDS + round;
        Deal *mine = make_deal(mark, mark % 97 == 4);
        Deal *theirs = atomic_exchange(&stalls[(self + round) % STALLS], mine);
        if (theirs) close_deal(theirs);
        if (mark % 101 == 0) um_trim();
        if (mark % 103 == 0) REQUIRE(um_report_leaks(NULL) > 0);
        if (mark % 107 == 0) um_on_error(count_report, NULL);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    int numbers[THREADS];
    um_on_error(count_report, NULL);
    REQUIRE(pthread_barrier_init(&start, NULL, THREADS) == 0);
    for (int k = 0; k < THREADS; k++) {
        numbers[k] = k;
        REQUIRE(pthread_create(&threads[k], NULL, trade, &numbers[k]) == 0);
    }
    for (int k = 0; k < THREADS; k++) REQUIRE(pthread_join(threads[k], NULL) == 0);

    /* What is left has outlived the threads that made it. */
    for (int k = 0; k < STALLS; k++) close_deal(stalls[k]);
    REQUIRE(live_lots == 0 && reports == THREADS * ROUNDS);
    REQUIRE(um_report_leaks(stderr) == 0);
    printf("%d threads closed %d deals on the %s back end\n", THREADS, reports, um_backend());
    return 0;
}
