/* A pull changes what a kernel changed, and nothing else: no other pointer, no remains of one, no
 * UM_HOST field, and nothing that a later call can do. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

#include "harness/pulls.h"
#include "mirrors.um.h"

/* ---- Empty pointers ---- */

TidyTest(pull, keeps_the_bits_of_empty_pointers_wherever_they_lead) {
    enum { LEAVES = 6 };
    Twig *root = TAKE(Twig, 1);
    Twig *leaves = TAKE(Twig, 2 * LEAVES);
    *root = (Twig){.n = LEAVES, .kids = TAKE(Twig *, LEAVES)};
    Twig **const empties[LEAVES] = {TAKE(Twig *, 4),          (Twig **)&leaves[3],
                                    (Twig **)&leaves[5].mass, root->kids + LEAVES,
                                    root->kids + 1,           garbage()};
    for (size_t k = 0; k < LEAVES; k++) {
        root->kids[k] = &leaves[2 * k];
        root->kids[k]->kids = empties[k];
    }
    Twig *mirror = ASSERT_MADE(um_mirror(root));
    for (int round = 0; round < 3; round++) {
        RUN(swap_first_kids, 1, mirror);
        ASSERT_OK(round == 1 ? um_pull(mirror, .part = root->kids) : um_pull(mirror));
        cr_assert_eq(root->kids[0], &leaves[round % 2 ? 0 : 2]);
        for (size_t k = 0; k < LEAVES; k++) cr_assert_eq(leaves[2 * k].kids, empties[k], "%zu", k);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, gives_an_empty_pointer_that_a_kernel_moved_its_bits_from_the_host) {
    Table *table = table_of(4);
    const Row empties[] = {{0, ints(5)}, {0, table->rows[1].v + table->rows[1].n}};
    table->rows[0] = empties[0];
    table->rows[2] = empties[1];
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(swap_row_pairs, 2, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(table->rows[1].v == empties[0].v && table->rows[3].v == empties[1].v);
    ASSERT_OK(um_delete(mirror));
}

/* No gap follows a twig on the device, so one of these empty pointers lies at the last one's end.
 */
TidyTest(pull, takes_no_empty_pointer_that_has_left_a_part_for_the_end_of_a_node) {
    for (int k = 0; k < 4; k++) {
        Twig *root = TAKE(Twig, 1), **const empty = TAKE(Twig *, 4) + 1 + k % 2;
        *root = (Twig){.n = 2, .kids = TAKE(Twig *, 2)};
        Twig *giver = root->kids[0] = TAKE(Twig, 1), *taker = root->kids[1] = TAKE(Twig, 1);
        giver->kids = empty;
        Twig *mirror = ASSERT_MADE(um_mirror(root));
        RUN(pass_on_grandchildren, 1, mirror);
        if (k < 2) {
            ASSERT_FAILS(um_pull_part(mirror, giver, 1), UM_ERROR_STALE, "kids[1].kids");
            ASSERT_OK(um_pull(mirror));
            cr_assert_eq(taker->kids, empty);
        } else {
            giver->kids = NULL;
            ASSERT_OK(um_push_part(mirror, giver, 1));
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "kids[1].kids");
        }
        ASSERT_OK(um_delete(mirror));
    }
}

TidyTest(pull, keeps_an_empty_pointer_whose_range_has_left_the_mirror) {
    Table *table = table_of(4);
    int *const inside = table->rows[1].v + 1;
    table->rows[0] = (Row){0, inside};
    Table *mirror = ASSERT_MADE(um_mirror(table));
    table->rows[1] = row_of(table->rows[1].n);
    ASSERT_OK(um_push(mirror));
    ASSERT_PULLS(set_row_length, mirror, table, 3, 1);
    cr_assert_eq(table->rows[0].v, inside);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, and_clone_keep_pointers_to_the_end_of_an_um_array_out_of_the_next_block) {
    heap_use_um();
    for (int n = 4; n <= 4096; n *= 2) {
        Tape *tape = TAKE(Tape, 1);
        *tape = (Tape){.n = n, .buffer = ints(n), .out = ints(n)};
        tape->next = tape->end = tape->buffer + n;
        Tape *mirror = ASSERT_MADE(um_mirror(tape));
        Tape *clone = ASSERT_MADE(um_clone(tape));
        const Tape copies[] = {um_by_value(mirror), *clone};
        for (const Tape *copy = copies; copy < copies + 2; copy++)
            cr_assert(copy->next == copy->buffer + n && copy->end == copy->next, "%d ints", n);
        ASSERT_OK(um_pull(mirror));
        cr_assert(tape->next == tape->buffer + n && tape->end == tape->next);
        ASSERT_OK(um_delete(clone));
        ASSERT_OK(um_delete(mirror));
        ASSERT_OK(um_delete(tape));
    }
}

/* ---- Room ---- */

TidyTest(pull, half_way_leaves_a_cursor_its_whole_range) {
    int *v = ints(8);
    Queue *queue = TAKE(Queue, 1);
    *queue = (Queue){8, v, v};
    Queue *mirror = ASSERT_MADE(um_mirror(queue));
    static const int moves[] = {1, 1, 6, -8, 3};
    for (int k = 0; k < 5; k++) ASSERT_PULLS(pop_queue, mirror, queue, moves[k]);
    cr_assert(queue->next == v + 3 && queue->begin == v);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, lets_a_row_grow_back_to_its_length_at_the_last_push) {
    Table *table = table_of(6);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    static const int lengths[] = {1, 2, 0, 7};
    for (int k = 0; k < 4; k++) ASSERT_PULLS(set_row_length, mirror, table, 5, lengths[k]);
    RUN(set_row_length, 1, mirror, 5, 8);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Table.rows[5].v");
    ASSERT_OK(um_delete(mirror));
}

/* The host may have freed the row, and been given a smaller block at the same address. */
TidyTest(pull, holds_a_row_to_its_length_at_the_last_push) {
    Table *table = table_of(6);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    ASSERT_PULLS(set_row_length, mirror, table, 5, 1);
    ASSERT_OK(um_push(mirror));
    RUN(set_row_length, 1, mirror, 5, 2);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "Table.rows[5].v");
    ASSERT_OK(um_delete(mirror));
}

/* ---- Unions ---- */

/* An odd round's mirror has grown. In the last arm, the device's pointer itself is the number. */
#define ASSERT_PULLS_EACH_ARM(T, kernel)                                                           \
    int *store = ints(40000);                                                                      \
    for (int round = 0; round < 200; round++) {                                                    \
        const int holds = SLOT_SHORT_LIST + round / 2 % 4;                                         \
        const unsigned n = 90 * (unsigned)round + 1;                                               \
        __typeof__(T) *slot = TAKE(T, 1);                                                          \
        __typeof__(T) *mirror = round % 2 ? ASSERT_MADE(um_mirror(slot)) : NULL;                   \
        slot->four = ints(4);                                                                      \
        slot->store = (Row){20000 + 100 * round, store};                                           \
        if (mirror) ASSERT_OK(um_push(mirror));                                                    \
        if (!mirror) mirror = ASSERT_MADE(um_mirror(slot));                                        \
        const uintptr_t on_device = um_by_value(mirror).number;                                    \
        RUN(kernel, 1, mirror, holds, n);                                                          \
        for (int pull = 0; pull < 2; pull++) {                                                     \
            ASSERT_OK(um_pull(mirror));                                                            \
            const uintptr_t found[] = {slot->short_n, slot->halves[0], slot->halves[1],            \
                                       slot->number};                                              \
            cr_assert_eq(found[holds - 1], holds == SLOT_NUMBER ? on_device : n, "%d", round);     \
            cr_assert_eq(slot->list, holds == SLOT_NUMBER ? NULL : slot->store.v);                 \
        }                                                                                          \
        ASSERT_OK(um_delete(mirror));                                                              \
    }

TidyTest(pull, takes_the_remains_of_a_pointer_under_another_arm_for_data){
    ASSERT_PULLS_EACH_ARM(Slot, change_slot)}

TidyTest(pull, takes_the_remains_of_an_unaligned_pointer_under_another_arm_for_data){
    ASSERT_PULLS_EACH_ARM(PackedSlot, change_packed_slot)}

TidyTest(pull, translates_no_number_in_what_a_kernel_has_unlinked) {
    Chain *first = TAKE(Chain, 1);
    Chain *second = first->next = TAKE(Chain, 1);
    second->payload = (Variant){HOLDS_TEXT, .text = text_of("text")};
    Chain *mirror = ASSERT_MADE(um_mirror(first));
    RUN(drop_second_as_number, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(!first->next && second->payload.holds == HOLDS_NUMBER);
    cr_assert_eq(second->payload.number, (long)(uintptr_t)mirror);
    ASSERT_OK(um_delete(mirror));
}

/* ---- UM_HOST ---- */

typedef struct traffic {
    Service *services;
    atomic_bool should_stop;
    atomic_long requests;
} traffic;

/* It naps, so that it cuts in at any point of a pull even on one core. */
static void *count_requests(void *shared) {
    traffic *in = shared;
    while (!in->should_stop) {
        for (int k = 0; k < SERVICES; k++)
            __atomic_fetch_add(&in->services[k].requests, 1, __ATOMIC_SEQ_CST);
        in->requests++;
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    }
    return NULL;
}

TidyTest(pull, of_any_kind_loses_nothing_that_another_thread_counts_in_a_host_field) {
    Service *services = TAKE(Service, SERVICES);
    services[0] = (Service){.row = row_of(1 << 18), .next = &services[1]};
    services[1].next = &services[2];
    Service *mirror = ASSERT_MADE(um_mirror(services));
    traffic in = {.services = services};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, count_requests, &in), 0);
    int steps = 0;
    for (; steps < 60 || in.requests < 200; steps++) {
        RUN(serve, 1, mirror, steps % 2);
        ASSERT_OK(steps % 3 == 0   ? um_pull(mirror)
                  : steps % 3 == 1 ? um_pull(mirror, .part = services)
                                   : um_pull_part(mirror, services, 1));
    }
    in.should_stop = true;
    cr_assert_eq(pthread_join(thread, NULL), 0);
    for (int k = 0; k < SERVICES; k++) {
        cr_assert_eq(services[k].step, steps);
        cr_assert_eq(services[k].requests, in.requests);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, stores_to_no_host_field_that_is_closed_to_stores) {
    Ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(ledger, MAP_FAILED);
    cr_assert_eq(mprotect(ledger, LEDGER_PAGE, PROT_READ), 0);
    Ledger *mirror = ASSERT_MADE(um_mirror(ledger));
    RUN(scrawl, LEDGER_PAGE, mirror);
    ASSERT_OK(um_pull(mirror));
    RUN(scrawl, LEDGER_PAGE, mirror);
    ASSERT_OK(um_pull_part(mirror, ledger, 1));
    cr_assert_eq(ledger->total, 2);
    ASSERT_OK(um_delete(mirror));
    cr_assert_eq(munmap(ledger, sizeof *ledger), 0);
}

TidyTest(pull, translates_a_pointer_that_a_kernel_has_put_out_of_use) {
    Row *rows = rows_of(3);
    Hand hand = {3, {&rows[0], &rows[1], &rows[2]}};
    Hand *mirror = ASSERT_MADE(um_mirror(&hand));
    RUN(discard_first, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(hand.n == 2 && hand.cards[0] == &rows[2] && hand.cards[2] == &rows[0]);

    /* The program has disposed of it, and no later pull brings it back. */
    hand.cards[2] = NULL;
    RUN(discard_first, 1, mirror);
    ASSERT_OK(um_pull(mirror));
    cr_assert(hand.cards[0] == &rows[1] && hand.cards[1] == &rows[2] && !hand.cards[2]);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, translates_what_a_kernel_stores_in_a_pointer_that_is_out_of_use) {
    Row *rows = rows_of(2);
    Hand hand = {2, {&rows[0], &rows[1]}};
    Hand *mirror = ASSERT_MADE(um_mirror(&hand));
    RUN(set_aside, 1, mirror, 0);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(hand.cards[2], &rows[0]);
    RUN(set_aside, 1, mirror, 1);
    ASSERT_OK(um_pull_part(mirror, &hand, 1));
    cr_assert_eq(hand.cards[2], &rows[1]);
    ASSERT_OK(um_delete(mirror));
}

TidyTest(pull, of_a_new_shape_leaves_a_push_to_find_a_deleted_device_block) {
    Outpost post = {row_of(3), ASSERT_MADE(um_new_array_in(UM_SPACE_DEVICE, int, 1))};
    Outpost *mirror = ASSERT_MADE(um_mirror(&post));
    RUN(copy_ints, 1, um_device_address(mirror, &post.row.n), post.far);
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(post.row.n, 0);
    ASSERT_OK(um_delete(post.far));
    ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "Outpost.far");
    ASSERT_OK(um_delete(mirror));
}
