/* The short paths of um_new and um_delete, which a site takes only once it is warm. */
#include <assert.h>
#include <string.h>

#include "graphs.um.h"
#include "support/assertions.h"
#include "table.um.h"

/* Enough for memory to be reused, and for the thread to win its heap's bias. */
enum { ROUNDS = 5000 };

TidyTest(warm_objects, are_constructed_like_the_first) {
    for (int i = 0; i < ROUNDS; i++) {
        Dial *one = um_new(Dial, .id = i), *three = um_new_array(Dial, 3);
        Row *row = um_new(Row, .n = 2);
        assert(one->id == i && one->level == 7 && three[2].id == 0 && three[2].level == 7 &&
               um_count(three) == 3 && um_count(row->v) == 2 && row->v[1] == 0);
        memset(one, 0xff, sizeof *one);
        memset(three, 0xff, 3 * sizeof *three);
        row->v[1] = 1;
        um_delete(one), um_delete(three), um_delete(row);
    }
}

TidyTest(warm_objects, free_what_they_own_and_no_more) {
    Row *lent = um_new(Row);
    for (int i = 0; i < ROUNDS; i++) {
        Node *pair = um_new_array(Node, 2);
        pair[1].next = um_new(Node, .next = i % 2 ? um_new(Node) : NULL);
        um_delete(pair), um_delete(um_new(Desk, .lent = lent));
    }
    ASSERT_LIVE(1);
    ASSERT_OK(um_delete(lent));
}

TidyTest(warm_objects, are_refused_like_the_first) {
    for (int i = 0; i < ROUNDS; i++) {
        const bool is_last = i == ROUNDS - 1;
        Dial *dials = um_new_array(Dial, 2);
        if (is_last) {
            ASSERT_FAILS(um_delete(dials + 1), UM_ERROR_ARGUMENT, "interior");
            ASSERT_FAILS(um_delete(dials, .stream = NULL), UM_ERROR_ARGUMENT, ".stream");
            ASSERT_FAILS(um_delete(dials, .part = dials), UM_ERROR_ARGUMENT, ".part");
            ASSERT_FAILS(um_delete(dials, .timeout_ms = 1), UM_ERROR_ARGUMENT, ".timeout_ms");
            ASSERT_FAILS(um_delete(dials, .max_spare = 1), UM_ERROR_ARGUMENT, ".max_spare");
        }
        um_delete(dials);
        if (is_last) ASSERT_FAILS(um_delete(dials), UM_ERROR_DANGLING, "deleted at objects_test.c");
    }
}

TidyTest(warm_objects, keep_an_alignment_beyond_that_of_slots) {
    for (int i = 0; i < ROUNDS; i++) {
        Line *line = um_new(Line);
        assert(line && (uintptr_t)line % 128 == 0);
        um_delete(line);
    }
}

TidyTest(objects, an_array_that_changes_by_one_moves_each_element_a_few_times) {
    skip_under_asan("every block moves");
    enum { COUNT = 200000 };
    size_t moved = 0;
    double *numbers = NULL;
    for (size_t step = 1; step < 2 * COUNT; step++) {
        const size_t count = step <= COUNT ? step : 2 * COUNT - step;
        const double *old = numbers;
        numbers = ASSERT_MADE(um_resize(numbers, count));
        if (numbers != old) moved += count;
    }
    cr_assert_lt(moved, 5 * COUNT);
    ASSERT_OK(um_delete(numbers));
}

static int tokens_ended;

void token_fini(Token *token) {
    (void)token;
    tokens_ended++;
}

TidyTest(objects, empty_structs_are_counted_and_each_gets_its_fini) {
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(Token))));
    cr_assert_eq(tokens_ended, 1);
    Token *tokens = ASSERT_MADE(um_resize(um_new_array(Token, 3), 40));
    cr_assert_eq(um_count(tokens), 40);
    tokens = ASSERT_MADE(um_resize(tokens, 38));
    cr_assert_eq(tokens_ended, 3);
    ASSERT_OK(um_delete(tokens));
    cr_assert_eq(tokens_ended, 41);
}
