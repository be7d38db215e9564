/* UM_FIRST, in each call. */
#include <stdlib.h>
#include <string.h>

#include "shifts.um.h"
#include "support/assertions.h"

enum { ROWS = 4, CELLS = ROWS * (ROWS + 1) / 2 };

/* The pointer that has `first` at index 1. It is a number, since C's arithmetic may not go there.
 */
#define FROM_ONE(first) ((__typeof__(first))((uintptr_t)(first) - sizeof *(first)))

static Triangle *new_triangle(void) {
    int *widths = ASSERT_MADE(um_new_array(int, ROWS));
    double **rows = ASSERT_MADE(um_new_array(double *, ROWS));
    for (int k = 0; k < ROWS; k++) {
        widths[k] = k + 1;
        double *row = ASSERT_MADE(um_new_array(double, k + 1));
        for (int column = 0; column <= k; column++) row[column] = 1;
        rows[k] = FROM_ONE(row);
    }
    return ASSERT_MADE(
        um_new(Triangle, .n = ROWS, .widths = FROM_ONE(widths), .rows = FROM_ONE(rows)));
}

static int sum_of(const Triangle *triangle) {
    double *sum = ASSERT_MADE(um_new(double));
    ASSERT_OK(um_launch(sum_triangle, 1, triangle, sum));
    ASSERT_OK(um_sync());
    const int found = (int)*sum;
    ASSERT_OK(um_delete(sum));
    return found;
}

TidyTest(shifts, rows_from_one_are_checked_copied_packed_and_deleted) {
    Triangle *triangle = new_triangle();
    size_t size = 0;
    void *image = ASSERT_MADE(um_pack(triangle, &size));
    Triangle *const all[] = {triangle, ASSERT_MADE(um_clone(triangle)),
                             ASSERT_MADE(um_mirror(triangle)),
                             ASSERT_MADE(um_unpack(Triangle, image, size))};
    free(image);
    for (int k = 0; k < 4; k++) {
        ASSERT_OK(um_check(all[k]));
        ASSERT_OK(um_prefetch(all[k], UM_TO_DEVICE));
        cr_assert_eq(sum_of(all[k]), CELLS, "%d", k);
    }
    ASSERT_OK(um_pull(all[2]));
    for (int k = 0; k < 4; k++) ASSERT_OK(um_delete(all[k]));
}

TidyTest(shifts, a_path_has_the_programs_own_indices) {
    Triangle *triangle = new_triangle();
    triangle->widths[3]++;
    ASSERT_FAILS(um_check(triangle), UM_ERROR_LENGTH, "Triangle.rows[3]");
    triangle->widths[3]--;
    Triangle *mirror = ASSERT_MADE(um_mirror(triangle));
    triangle->widths[2]--;
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Triangle.rows[2]");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(triangle));
}

TidyTest(shifts, a_part_moves_with_its_shifted_pointers) {
    Triangle *triangle = new_triangle();
    Triangle *mirror = ASSERT_MADE(um_mirror(triangle));
    double *longer = ASSERT_MADE(um_new_array(double, 100));
    longer[1] = 5;
    ASSERT_OK(um_delete(&triangle->rows[2][1]));
    triangle->rows[2] = FROM_ONE(longer);
    ASSERT_OK(um_push_part(mirror, &triangle->rows[2], 1));
    cr_assert_eq(sum_of(mirror), CELLS - 2 + 5);
    longer[1] = 0;
    ASSERT_OK(um_pull_part(mirror, &triangle->rows[2], 1));
    cr_assert(longer[1] == 5 && triangle->rows[2] == FROM_ONE(longer));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(triangle));
}

TidyTest(shifts, ghost_cells_are_allocated_swapped_by_a_kernel_and_pulled) {
    Bar *bar = ASSERT_MADE(um_new(Bar, .n = 3));
    int *const heat = bar->heat, *const next = bar->next;
    cr_assert_eq(um_count(heat - 2), 7);
    heat[-2] = 40;
    Bar *mirror = ASSERT_MADE(um_mirror(bar));
    ASSERT_OK(um_launch(shift_heat, 1, mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert(bar->heat == next && bar->next == heat && next[0] == 41);
    ASSERT_OK(um_launch(shift_heat, 1, mirror));
    ASSERT_OK(um_pull_part(mirror, bar, 1));
    cr_assert(bar->heat == heat && heat[2] == 42);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(bar));
}

TidyTest(shifts, arrays_of_them_are_resized) {
    Bar *bars = ASSERT_MADE(um_new_array(Bar, 3));
    ASSERT_OK(um_delete(bars[0].heat - 2));
    bars[0].heat = bars[2].heat;
    bars = ASSERT_MADE(um_resize(bars, 1));
    cr_assert_eq(um_count(bars[0].heat - 2), 4);
    ASSERT_OK(um_delete(bars));
}

static Queue *new_queue(void) {
    int *items = ASSERT_MADE(um_new_array(int, 8));
    return ASSERT_MADE(um_new(Queue, .n = 6, .room = 8, .items = items));
}

TidyTest(shifts, a_kernel_moves_the_first_index_and_the_pointer_still_owns_its_block) {
    Queue *queue = new_queue();
    int *const items = queue->items;
    Queue *mirror = ASSERT_MADE(um_mirror(queue));
    ASSERT_OK(um_launch(pop, 1, mirror, 2));
    ASSERT_OK(um_pull(mirror));
    cr_assert(queue->head == 2 && queue->n == 4 && queue->items == items);
    ASSERT_OK(um_launch(pop, 1, mirror, -1000));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Queue.items");
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(queue));
    queue = new_queue();
    queue->head = 8;
    queue->n = 0;
    ASSERT_OK(um_delete(queue));
}

TidyTest(shifts, a_new_first_index_for_the_same_range_is_a_new_shape) {
    Queue *queue = new_queue();
    Queue *mirror = ASSERT_MADE(um_mirror(queue));
    *queue = (Queue){-3, 6, 5, queue->items + 3};
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Queue.items");
    ASSERT_FAILS(um_push_part(mirror, &queue->head, 1), UM_ERROR_STALE, "Queue.items");
    ASSERT_OK(um_push(mirror));
    cr_assert_eq(um_by_value(mirror).items, um_device_address(mirror, queue->items));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(queue));
}

TidyTest(shifts, no_device_address_comes_home_in_one_that_is_dead_or_unlinked) {
    Depot *depot = ASSERT_MADE(um_new(Depot, .open = 2, .queue = new_queue()));
    Queue *const queue = depot->queue;
    const Depot before = *depot;
    int *const items = queue->items;
    Depot *mirror = ASSERT_MADE(um_mirror(depot));
    ASSERT_OK(um_launch(set_open, 1, mirror, 1));
    ASSERT_OK(um_launch(unlink_queue, 1, mirror));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_pull(mirror));
        cr_assert(depot->open == 1 && depot->bars[1].heat == before.bars[1].heat);
        cr_assert(!depot->queue && queue->items == items + 1 && queue->head == -1);
    }
    ASSERT_OK(um_launch(set_open, 1, mirror, 2));
    ASSERT_OK(um_pull(mirror));
    cr_assert(depot->open == 2 && depot->bars[1].next == before.bars[1].next);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(depot));
    ASSERT_OK(um_delete(queue));
}

TidyTest(shifts, one_that_a_kernel_swaps_out_of_use_comes_home) {
    Depot *depot = ASSERT_MADE(um_new(Depot, .open = 2));
    const Depot before = *depot;
    Depot *mirror = ASSERT_MADE(um_mirror(depot));
    ASSERT_OK(um_launch(retire_first_bar, 1, mirror));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_pull(mirror));
        cr_assert_eq(depot->bars[0].heat, before.bars[1].heat);
        cr_assert_eq(depot->bars[1].heat, before.bars[0].heat);
    }
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(depot));
}

TidyTest(shifts, a_row_that_a_kernel_drops_comes_home_or_is_refused_by_name) {
    Triangle *triangle = new_triangle();
    double **const rows = triangle->rows;
    double *const first = rows[1], *const last = rows[ROWS];
    Triangle *mirror = ASSERT_MADE(um_mirror(triangle));
    ASSERT_OK(um_launch(retire_first_row, 1, mirror, -1));
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Triangle.rows[4]", "out of use");
    cr_assert_eq(triangle->n, ROWS);

    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(retire_first_row, 1, mirror, 2));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(rows[ROWS], last + 2);

    rows[++triangle->n] = last;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_launch(retire_first_row, 1, mirror, 0));
    ASSERT_OK(um_pull(mirror));
    cr_assert(rows[1] == last && rows[ROWS] == first);
    triangle->n = ROWS;
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(triangle));
}

TidyTest(shifts, no_device_address_comes_home_in_one_that_shares_its_bytes) {
    int items[3] = {0}, either[3] = {0};
    Leaf full = {.has_items = 1, .items = items}, bare = {.number = 7};
    Tree tree = {.first = 1, .kind = 1, .leaves = {&full, &bare}, .either = either};
    Tree *mirror = ASSERT_MADE(um_mirror(&tree));
    ASSERT_OK(um_launch(fell, 1, mirror));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_pull(mirror));
        cr_expect_eq(full.items, &items[0]);
        cr_expect(bare.has_items && bare.items == items);
        cr_expect(tree.kind == 0 && tree.either == either);
    }
    ASSERT_OK(um_delete(mirror));
}

TidyTest(shifts, part_pushes_reuse_room_beside_pointers_that_are_swapped_or_dead) {
    enum { PUSHES = 600, LENGTH = 1000 };
    static int pool[PUSHES][LENGTH + 1];
    Queue queue = {0};
    Depot *depot = ASSERT_MADE(um_new(Depot, .open = 2, .queue = &queue));
    Depot *mirror = ASSERT_MADE(um_mirror(depot));
    ASSERT_OK(um_launch(set_open, 1, mirror, 1));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_launch(shift_heat, 1, um_device_address(mirror, &depot->bars[0])));
    for (int k = 0; k < PUSHES; k++) {
        queue = (Queue){.n = LENGTH, .room = LENGTH, .items = pool[k]};
        ASSERT_OK(um_push_part(mirror, &queue, 1));
    }
    cr_assert_lt(um_stats_of(mirror).bytes, sizeof pool / 4);
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(depot));
}

TidyTest(shifts, a_parameter_may_have_one) {
    int *v = ASSERT_MADE(um_new_array(int, 4));
    ASSERT_OK(um_launch(number_from_one, 4, FROM_ONE(v)));
    ASSERT_FAILS(um_launch(number_from_one, 4, v), UM_ERROR_LENGTH, "v: ");
    ASSERT_OK(um_sync());
    cr_assert(v[0] == 1 && v[3] == 4);
    ASSERT_OK(um_delete(v));
}

TidyTest(shifts, what_cannot_be_is_refused_by_name) {
    Queue *queue = new_queue();
    queue->head = INT64_MAX / 2;
    ASSERT_REFUSED(um_clone(queue), UM_ERROR_LENGTH, "Queue.items", "first index");
    ASSERT_FAILS(um_delete(queue), UM_ERROR_LENGTH, "Queue.items");
    queue->head = 0;
    ASSERT_OK(um_delete(queue));

    Yardarm *arm = ASSERT_MADE(um_new(Yardarm, .head = 1, .bars = um_new_array(Bar, 2)));
    ASSERT_FAILS(um_delete(arm), UM_ERROR_UNSUPPORTED, "Yardarm.bars", "before its first");
    arm->head = 0;
    ASSERT_OK(um_delete(arm));
}

TidyTest(shifts, one_that_lands_on_the_start_of_its_clone_has_its_own_room) {
    struct {
        _Alignas(256) Yardarm arms[3]; /* so they start the clone's block */
        Bar bar;
    } both = {0};
    both.arms[0] = (Yardarm){3 * sizeof(Yardarm) / sizeof(Bar), (Bar *)&both};
    Yardarm *clone = ASSERT_MADE(um_clone(both.arms, .count = 3));
    cr_assert_eq(clone->bars, (Bar *)clone);
    ASSERT_OK(um_delete(clone));
}
