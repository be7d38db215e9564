/* A bad length or pointer fails alike in every call that walks, and changes nothing. */
#include "faulty.um.h"
#include "harness/graphs.h"
#include "links.um.h"

/* Makes a mirror of the sound graph, runs `damage`, and expects each call to fail. */
#define ASSERT_ALL_REFUSE(root, damage, ...)                                                       \
    do {                                                                                           \
        ASSERT_OK(um_check(root));                                                                 \
        __typeof__(root) mirror = ASSERT_MADE(um_mirror(root));                                    \
        damage;                                                                                    \
        const size_t live = um_report_leaks(NULL);                                                 \
        ASSERT_FAILS(um_check(root), __VA_ARGS__);                                                 \
        ASSERT_REFUSED(um_clone(root), __VA_ARGS__);                                               \
        ASSERT_REFUSED(um_mirror(root), __VA_ARGS__);                                              \
        ASSERT_FAILS(um_push(mirror), __VA_ARGS__);                                                \
        ASSERT_LIVE(live);                                                                         \
        ASSERT_OK(um_delete(mirror));                                                              \
    } while (0)

TestSuite(bad_graphs, .init = heap_use_um);

static void assert_row_refused(Row bad, um_status status, const char *cause) {
    Table *table = table_of(4);
    const Row sound = table->rows[2];
    ASSERT_ALL_REFUSE(table, table->rows[2] = bad, status, "Table.rows[2].v", cause);
    table->rows[2] = sound;
    ASSERT_OK(um_delete(table));
}

TidyTest(bad_graphs, a_negative_length) {
    int *v = ints(2);
    assert_row_refused((Row){-7, v}, UM_ERROR_LENGTH, "-7");
    ASSERT_OK(um_delete(v));
}

TidyTest(bad_graphs, a_length_one_beyond_what_was_asked_for_within_its_size_class) {
    int *v = ints(25);
    assert_row_refused((Row){26, v}, UM_ERROR_LENGTH, "25");
    assert_row_refused((Row){6, v + 20}, UM_ERROR_LENGTH, "5");
    ASSERT_OK(um_delete(v));
}

TidyTest(bad_graphs, a_length_of_one_in_an_empty_block) {
    int *v = ints(0);
    assert_row_refused((Row){1, v}, UM_ERROR_LENGTH, "0");
    ASSERT_OK(um_delete(v));
}

TidyTest(bad_graphs, a_deleted_target) {
    Table *table = table_of(3);
    ASSERT_ALL_REFUSE(table, ASSERT_OK(um_delete(table->rows[1].v)), UM_ERROR_DANGLING,
                      "Table.rows[1].v", "deleted");
    ASSERT_OK(um_delete(table));
}

TidyTest(bad_graphs, a_deleted_root) {
    Node *list = list_of(2);
    ASSERT_ALL_REFUSE(list, ASSERT_OK(um_delete(list)), UM_ERROR_DANGLING, "Node", "deleted");
}

static void assert_stack_refused(long n, long room, const char *cause) {
    Stack *stack = stack_of(2, 4);
    ASSERT_ALL_REFUSE(stack, (stack->n = n, stack->room = room), UM_ERROR_LENGTH, "Stack.v", cause);
    ASSERT_OK(um_delete(stack));
}

TidyTest(bad_graphs, a_length_beyond_its_capacity) {
    assert_stack_refused(4, 3, "3");
}

TidyTest(bad_graphs, a_capacity_that_is_negative_or_beyond_its_block_or_the_limit) {
    assert_stack_refused(0, -5, "-5");
    assert_stack_refused(2, 5, "5");
    assert_stack_refused(1, 1L << 44, "limit");
}

TidyTest(bad_graphs, a_length_whose_bytes_overflow_or_that_is_small_in_32_bits) {
    assert_stack_refused((1L << 62) + 1, (1L << 62) + 1, "4611686018427387905");
    assert_stack_refused((1L << 32) + 1, (1L << 32) + 1, "4294967297");
}

TidyTest(bad_graphs, a_product_that_overflows_64_bits) {
    Product *product = ASSERT_MADE(um_new(Product, .a = 1, .b = 2, .v = ints(2)));
    ASSERT_ALL_REFUSE(product, product->a = product->b = 1L << 32, UM_ERROR_LENGTH, "Product.v",
                      "overflow");
    ASSERT_OK(um_delete(product));
}

TidyTest(bad_graphs, a_product_of_ints_that_would_wrap_to_zero) {
    SmallProduct *product = ASSERT_MADE(um_new(SmallProduct, .a = 1, .b = 2, .v = ints(2)));
    ASSERT_ALL_REFUSE(product, product->a = product->b = 1 << 16, UM_ERROR_LENGTH, "SmallProduct.v",
                      "4294967296");
    ASSERT_OK(um_delete(product));
}

TidyTest(bad_graphs, a_division_by_zero) {
    Quotient *quotient = ASSERT_MADE(um_new(Quotient, .a = 4, .b = 2, .v = ints(2)));
    ASSERT_ALL_REFUSE(quotient, quotient->b = 0, UM_ERROR_LENGTH, "Quotient.v", "zero");
    *quotient = (Quotient){INT64_MIN, -1, quotient->v};
    ASSERT_FAILS(um_check(quotient), UM_ERROR_LENGTH, "Quotient.v", "overflow");
    ASSERT_OK(um_delete(quotient));
}

TidyTest(bad_graphs, an_unsigned_length_below_zero_or_above_63_bits) {
    Unsigned *sized = ASSERT_MADE(um_new(Unsigned, .n = 3, .v = ints(2)));
    ASSERT_ALL_REFUSE(sized, sized->n = 0, UM_ERROR_LENGTH, "Unsigned.v");
    sized->n = SIZE_MAX;
    ASSERT_FAILS(um_check(sized), UM_ERROR_LENGTH, "Unsigned.v");
    ASSERT_OK(um_delete(sized));
}

TidyTest(bad_graphs, an_index_outside_a_fixed_array) {
    Selector *selector = ASSERT_MADE(um_new(Selector, .lengths[0] = 2, .v = ints(2)));
    ASSERT_ALL_REFUSE(selector, selector->which = 1 << 28, UM_ERROR_LENGTH, "Selector.v");
    ASSERT_OK(um_delete(selector));
}

static void assert_matrix_refused(void (*damage)(Compressed *), um_status status,
                                  const char *path) {
    Compressed *matrix = TAKE(Compressed, 1);
    *matrix = (Compressed){.i = ints(2), .p = ints(2), .last = rows_of(1), .n = 1};
    matrix->p[1] = matrix->last->v[0] = 2;
    ASSERT_ALL_REFUSE(matrix, damage(matrix), status, path);
    ASSERT_OK(um_delete(matrix));
}

static void delete_starts(Compressed *matrix) {
    ASSERT_OK(um_delete(matrix->p));
}

static void drop_starts(Compressed *matrix) {
    delete_starts(matrix);
    matrix->p = NULL;
}

static void overstate_columns(Compressed *matrix) {
    matrix->n = 1 << 30;
}

TidyTest(bad_graphs, a_length_read_through_a_bad_pointer_or_out_of_bounds) {
    assert_matrix_refused(delete_starts, UM_ERROR_DANGLING, "Compressed.p");
    assert_matrix_refused(drop_starts, UM_ERROR_LENGTH, "Compressed.i");
    assert_matrix_refused(overstate_columns, UM_ERROR_LENGTH, "Compressed.p");
}

TidyTest(bad_graphs, a_condition_read_through_null) {
    Row *tag = rows_of(1);
    Condition *condition = ASSERT_MADE(um_new(Condition, .tag = tag, .v = ints(1)));
    ASSERT_ALL_REFUSE(condition, condition->tag = NULL, UM_ERROR_LENGTH, "Condition.v");
    condition->tag = tag;
    ASSERT_OK(um_delete(condition));
}

TidyTest(bad_graphs, a_string_with_no_end_in_its_block) {
    Label *label = ASSERT_MADE(um_new(Label, .text = um_strdup("four")));
    ASSERT_ALL_REFUSE(label, label->text[4] = '!', UM_ERROR_LENGTH, "Label.text");
    ASSERT_OK(um_delete(label));
}

TidyTest(bad_graphs, a_sentinel_that_is_missing_from_its_block) {
    Samples *samples = ASSERT_MADE(um_new(Samples, .count = 1, .rows = TAKE(Feature *, 1)));
    Feature *row = samples->rows[0] = TAKE(Feature, 3);
    row[2].index = -1;
    ASSERT_ALL_REFUSE(samples, row[2].index = 0, UM_ERROR_LENGTH, "Samples.rows[0]");
    ASSERT_OK(um_delete(samples));
}

TidyTest(bad_graphs, a_trailing_array_longer_than_its_block) {
    Mailbox *mailbox = ASSERT_MADE(um_new(Mailbox, .packets[1] = um_new(Packet, .n = 5)));
    Packet *packet = mailbox->packets[1];
    ASSERT_ALL_REFUSE(mailbox, packet->n = 6, UM_ERROR_LENGTH, "Mailbox.packets[1].v", "6");
    packet->n = -1;
    ASSERT_FAILS(um_check(packet), UM_ERROR_LENGTH, "Packet.v", "-1");
    packet->n = 5;
    ASSERT_OK(um_delete(mailbox));
}

TidyTest(bad_graphs, a_fixed_array_used_beyond_its_end) {
    Page *page = TAKE(Page, 1);
    ASSERT_ALL_REFUSE(page, page->used = 6, UM_ERROR_LENGTH, "Page.keys", "6", "5");
    page->used = -2;
    ASSERT_FAILS(um_check(page), UM_ERROR_LENGTH, "Page.keys", "-2");
    page->used = 0;
    ASSERT_OK(um_delete(page));
}

TidyTest(bad_graphs, a_single_object_in_too_small_a_block) {
    Node *node = list_of(1);
    Node *small = (Node *)TAKE(char, sizeof(Node) - 1);
    ASSERT_ALL_REFUSE(node, node->next = small, UM_ERROR_LENGTH, "Node.next");
    node->next = NULL;
    ASSERT_OK(um_delete(node));
    ASSERT_OK(um_delete(small));
}

TidyTest(bad_graphs, end_pointers_in_the_wrong_order) {
    int *v = ints(4);
    Vector *vector = ASSERT_MADE(um_new(Vector, .begin = v, .end = v + 2, .limit = v + 4));
    ASSERT_ALL_REFUSE(vector, vector->limit = v + 1, UM_ERROR_LENGTH, "Vector.begin");
    ASSERT_OK(um_delete(vector));
}

TidyTest(bad_graphs, an_enclosing_object_that_the_walk_never_came_through) {
    Coefficients *alone = TAKE(Coefficients, 1);
    ASSERT_ALL_REFUSE(alone, alone->c = ints(1), UM_ERROR_ARGUMENT, "Coefficients.c", "Spline");
    ASSERT_OK(um_delete(alone));
}

TidyTest(bad_graphs, a_view_out_of_the_graph_cannot_be_copied) {
    heap_use_malloc();
    int *v = ints(8);
    Cursor cursor = {{3, v + 1}, v + 4};
    Cursor *mirror = ASSERT_MADE(um_mirror(&cursor));
    int *const outside[] = {v, v + 5, garbage()};
    for (int k = 0; k < 3; k++) {
        cursor.at = outside[k];
        ASSERT_REFUSED(um_clone(&cursor), UM_ERROR_DANGLING, "Cursor.at");
        ASSERT_REFUSED(um_mirror(&cursor), UM_ERROR_DANGLING, "Cursor.at");
        ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "Cursor.at");
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(bad_graphs, a_view_into_another_range_than_it_names_cannot_be_copied) {
    heap_use_malloc();
    Neighbours neighbours = {row_of(4), row_of(4), NULL, NULL};
    neighbours.end = neighbours.second.v + 1;
    ASSERT_REFUSED(um_clone(&neighbours), UM_ERROR_DANGLING, "Neighbours.end");
    ASSERT_REFUSED(um_mirror(&neighbours), UM_ERROR_DANGLING, "Neighbours.end");
}

TidyTest(bad_graphs, a_length_that_wraps_round_the_address_space) {
    heap_use_malloc();
    Stack stack = {.n = (1L << 61) - 1, .room = (1L << 61) - 1, .v = ints(1)};
    ASSERT_REFUSED(um_clone(&stack), UM_ERROR_LENGTH, "Stack.v");
    ASSERT_REFUSED(um_mirror(&stack), UM_ERROR_LENGTH, "Stack.v");
}

TidyTest(bad_graphs, a_long_length_that_runs_out_of_the_hosts_memory) {
    static int few[4];
    Stack stack = {.n = 1L << 36, .room = 1L << 36, .v = few};
    ASSERT_REFUSED(um_clone(&stack), UM_ERROR_LENGTH, "Stack.v");
    ASSERT_REFUSED(um_clone(&((Row){1, garbage()})), UM_ERROR_DANGLING, "Row.v");
    ASSERT_REFUSED(um_mirror(&((Node){1, garbage()})), UM_ERROR_DANGLING, "Node.next");
}

TidyTest(bad_graphs, a_length_that_is_read_from_device_memory) {
    int *starts = ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 2));
    Compressed *matrix = ASSERT_MADE(um_new(Compressed, .i = ints(1), .p = starts, .n = 1));
    ASSERT_FAILS(um_check(matrix), UM_ERROR_ARGUMENT, "Compressed.i", "closed to the host");
    ASSERT_OK(um_delete(matrix));
}

TidyTest(bad_graphs, a_length_read_through_a_view_outside_its_block_or_into_a_dead_one) {
    int *lengths = TAKE(int, 2);
    Peeker *peeker = ASSERT_MADE(um_new(Peeker, .lengths = lengths, .v = ints(1)));
    static const int outside[] = {INT32_MIN, 2, -1, 1 << 30};
    for (int k = 0; k < 4; k++) {
        peeker->at = outside[k];
        ASSERT_FAILS(um_check(peeker), UM_ERROR_LENGTH, "Peeker.v", "outside");
    }
    peeker->at = 0;
    ASSERT_OK(um_delete(lengths));
    ASSERT_REFUSED(um_clone(peeker), UM_ERROR_DANGLING, "Peeker.v", "deleted");
    ASSERT_OK(um_delete(peeker));
}

TidyTest(bad_graphs, a_sentinel_or_a_views_base_read_through_null) {
    int *v = ints(2);
    Search *search = ASSERT_MADE(um_new(Search, .v = v));
    ASSERT_FAILS(um_check(search), UM_ERROR_LENGTH, "Search.v", "NULL");
    *search = (Search){.end = v};
    ASSERT_REFUSED(um_clone(search), UM_ERROR_LENGTH, "Search.end", "NULL");
    search->v = v;
    ASSERT_OK(um_delete(search));
}

TidyTest(bad_graphs, a_trailing_array_that_passes_the_limit_only_with_its_struct) {
    Scroll *scroll = ASSERT_MADE(um_new(Scroll, .n = 3));
    ASSERT_ALL_REFUSE(scroll, scroll->n = (1L << 40) - 4, UM_ERROR_LENGTH, "Scroll.letters");
    ASSERT_OK(um_delete(scroll));
}

TidyTest(bad_graphs, a_length_error_quotes_only_the_word_that_gave_the_value) {
    int **rows = TAKE(int *, 2);
    char *text = text_of("four");
    int *v = ints(2);
    const struct {
        Wordy bad;
        const char *message;
    } cases[] = {{{.n = 3, .rows = rows}, "length 3 by UM_LEN(n), but"},
                 {{.n = -1, .rows = rows}, "correct what UM_LEN(n) reads"},
                 {{.first = INT64_MAX, .rows = rows}, "correct what UM_FIRST(first) reads"},
                 {{.n = 1, .room = 3, .spare = v}, "length 3 by UM_CAP(room), but"},
                 {{.room = -1, .spare = v}, "correct what UM_CAP(room) reads"},
                 {{.n = 2, .room = 1, .spare = v}, "correct what UM_LEN(n) or UM_CAP(room) reads"},
                 {{.text = text}, "has UM_CAP(room / parts), which cannot"},
                 {{.room = 4, .parts = 1, .text = text},
                  "what UM_UNTIL(UM_IT == ')' || UM_IT == '\\'') or UM_CAP(room / parts) reads"}};
    Wordy *wordy = TAKE(Wordy, 1);
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        *wordy = cases[k].bad;
        ASSERT_FAILS(um_check(wordy), UM_ERROR_LENGTH, cases[k].message);
    }
    ASSERT_OK(um_delete(wordy));
    ASSERT_OK(um_delete(rows));
    ASSERT_OK(um_delete(text));
    ASSERT_OK(um_delete(v));
}
