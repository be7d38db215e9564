/* Pointers to where one range ends and another starts, and to where a range has been. */
#include "readers.um.h"
#include "support/assertions.h"

/* The soil joins the mirror after the sown part that it touches. */
static struct {
    int sown[4];
    float soil[4];
} field;
static char *const boundary = (char *)field.soil;
static Acre acre = {field.sown, NULL};
static Plough plough = {field.sown + 4, NULL};

TidyTest(boundaries, a_view_goes_with_the_one_of_two_ranges_that_it_names) {
    Acre *mirror = ASSERT_MADE(um_mirror(&acre));
    Furrow furrow = {0, 4, field.sown + 4, field.soil, boundary + 4, boundary, &plough};
    acre.furrow = &furrow;
    ptrdiff_t *leads = ASSERT_MADE(um_new_array(ptrdiff_t, 3));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_push(mirror));
        cr_assert_neq((void *)um_device_address(mirror, &field.soil[0]),
                      (void *)(um_device_address(mirror, &field.sown[0]) + 4));
        ASSERT_OK(um_launch(read_furrow, 1, um_device_address(mirror, &furrow), leads));
        ASSERT_OK(um_sync());
        cr_assert(leads[0] == 4 - 4 * round && leads[1] == 0 && leads[2] == 0, "%td %td %td",
                  leads[0], leads[1], leads[2]);
        furrow.at_soil = boundary;
    }
    plough.share = boundary;
    ASSERT_FAILS(um_push(mirror), UM_ERROR_STALE, "plough.share", "two ranges that lie apart");
    ASSERT_OK(um_delete(leads));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(boundaries, a_view_follows_its_base_when_that_becomes_empty) {
    Acre *mirror = ASSERT_MADE(um_mirror(&acre));
    Furrow furrow = {1, 4, field.sown + 4, field.soil, boundary, boundary, &plough};
    acre.furrow = &furrow;
    ptrdiff_t *leads = ASSERT_MADE(um_new_array(ptrdiff_t, 3));
    /* It stays apart from the seeds that it touches. */
    ASSERT_MADE(um_device_address(mirror, &field.sown[0]));
    for (int round = 0; round < 3; round++, furrow.length = !furrow.length) {
        ASSERT_OK(um_push(mirror));
        ASSERT_OK(um_launch(read_furrow, 1, um_device_address(mirror, &furrow), leads));
        ASSERT_OK(um_sync());
        cr_assert(leads[0] == 0 && leads[1] == 0 && leads[2] == 0, "%d", round);
    }
    ASSERT_OK(um_delete(leads));
    ASSERT_OK(um_delete(mirror));
}

enum { TIMBER = 500 };

/* Replaces the timber by turns, so that each push drops as much as the graph has. */
static void replace_timber(Paddock *mirror, Paddock *paddock, int times) {
    static Fence stacks[2][2 * TIMBER];
    for (int k = 0; k < times; k++) {
        paddock->timber = stacks[paddock->timber == stacks[0]];
        paddock->size = TIMBER;
        ASSERT_OK(um_push_part(mirror, &paddock->size, 4));
    }
}

TidyTest(boundaries, what_a_part_drops_is_not_used_again_while_a_kernels_link_leads_there) {
    static Fence left, right, dropped[2 * TIMBER];
    Paddock paddock = {&left, &right, TIMBER, dropped, NULL, NULL};
    Paddock *mirror = ASSERT_MADE(um_mirror(&paddock));
    Fence *const old_place = ASSERT_MADE(um_device_address(mirror, &dropped[TIMBER / 2]));
    ASSERT_OK(um_launch(link_post, 1, um_device_address(mirror, &left), old_place));
    for (int k = 0; k < 20; k++) {
        replace_timber(mirror, &paddock, 1);
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Paddock.left.next");
    }
    ASSERT_OK(um_launch(link_post, 1, um_device_address(mirror, &left), NULL));
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(boundaries, a_push_checks_a_device_pointer_that_a_kernel_has_stored) {
    static int on_host;
    Well well = {NULL};
    Well *mirror = ASSERT_MADE(um_mirror(&well));
    ASSERT_OK(um_launch(dig, 1, mirror, &on_host));
    ASSERT_OK(um_pull(mirror));
    ASSERT_FAILS(um_push(mirror), UM_ERROR_HOST_POINTER, "Well.water");
    ASSERT_OK(um_delete(mirror));
}

TidyTest(boundaries, a_link_to_dropped_room_keeps_just_that_from_being_used_again) {
    static Fence left, right, gate, dropped[2 * TIMBER];
    Paddock paddock = {&left, &right, TIMBER, dropped, &gate, NULL};
    Paddock *mirror = ASSERT_MADE(um_mirror(&paddock));
    Fence *const spare = (Fence *)um_device_address(mirror, &paddock.spare);
    ASSERT_OK(um_launch(link_post, 1, spare, um_device_address(mirror, &dropped[1])));
    replace_timber(mirror, &paddock, 100);
    const size_t bytes = um_stats_of(mirror).bytes;
    replace_timber(mirror, &paddock, 400);
    cr_assert_leq(um_stats_of(mirror).bytes, 2 * bytes);
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}

/* A survey confirms nodes many at a time, so the one that changes is at each place in turn. */
TidyTest(boundaries, a_change_to_any_node_of_a_wide_tree_is_found) {
    enum { NODES = 1023, FIRST = 300, TRIED = 70 };
    static Branch all[NODES], other;
    for (int k = 1; k < NODES; k++)
        if (k % 7) *(k % 2 ? &all[k / 2].left : &all[k / 2 - 1].right) = &all[k];
    Branch *mirror = ASSERT_MADE(um_mirror(all));
    for (Branch *node = &all[FIRST]; node < &all[FIRST + TRIED]; node++) {
        bool is_linked = true;
        for (ptrdiff_t k = node - all; k > 0; k = (k - 1) / 2) is_linked &= k % 7 != 0;
        const Branch was = *node;
        const Branch changes[] = {{&other, was.right}, {was.right, was.left}, {was.left, NULL}};
        for (int k = 0; is_linked && k < 3; k++) {
            if (changes[k].left == was.left && changes[k].right == was.right) continue;
            *node = changes[k];
            ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE, "Branch");
            *node = was;
        }
    }
    ASSERT_OK(um_pull(mirror));
    ASSERT_OK(um_delete(mirror));
}
