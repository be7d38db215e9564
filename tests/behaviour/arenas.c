/* Objects that lie in an array of bytes of the same graph, and then leave the graph. */
#include "readers.um.h"
#include "support/assertions.h"

static Fence posts[4];
static Yard yard = {sizeof posts, (char *)posts, posts};

static void link_all(Fence *four) {
    for (int k = 0; k < 3; k++) four[k].next = &four[k + 1];
}

static bool are_linked(const Fence *four) {
    return four[1].next == &four[2] && four[2].next == &four[3];
}

TidyTest(arenas, a_node_that_a_kernel_has_unlinked_keeps_its_host_pointer) {
    link_all(posts);
    Yard *mirror = ASSERT_MADE(um_mirror(&yard));
    Fence *on_device = ASSERT_MADE(um_device_address(mirror, &posts[0]));
    for (int skipped = 1; skipped < 3; skipped++) {
        ASSERT_OK(um_launch(link_post, 1, on_device, on_device + skipped + 1));
        for (int round = 0; round < 3; round++) {
            ASSERT_OK(round == 2 ? um_pull_part(mirror, yard.bytes + sizeof *posts + 2, 3)
                                 : um_pull(mirror));
            cr_assert(are_linked(posts), "%d skipped, round %d", skipped, round);
        }
    }

    /* A kernel may link it again, or put its bytes to another use. */
    ASSERT_OK(um_launch(link_post, 1, on_device, on_device + 2));
    ASSERT_OK(um_launch(set_int, 2, (int *)(on_device + 1), 1));
    ASSERT_OK(um_pull(mirror));
    cr_assert(posts[0].next == &posts[2] && posts[2].next == &posts[3]);
    cr_assert_eq((uintptr_t)posts[1].next, UINT64_C(0x100000001));
    ASSERT_OK(um_launch(link_post, 1, on_device + 1, on_device + 2));
    ASSERT_OK(um_pull(mirror));
    cr_assert(are_linked(posts));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(arenas, so_does_one_that_the_push_of_a_part_has_unlinked) {
    link_all(posts);
    Yard *mirror = ASSERT_MADE(um_mirror(&yard));
    posts[0].next = &posts[3];
    ASSERT_OK(um_push_part(mirror, &posts[0], 1));
    ASSERT_OK(um_pull(mirror));
    cr_assert(are_linked(posts));
    ASSERT_OK(um_delete(mirror));
}

TidyTest(arenas, and_one_in_bytes_that_lie_beside_links) {
    Pen *pen = ASSERT_MADE(um_new_in(UM_SPACE_PINNED, Pen));
    pen->first = (Fence *)(void *)pen->bytes;
    link_all(pen->first);
    Pen *mirror = ASSERT_MADE(um_mirror(pen));
    Fence *on_device = ASSERT_MADE(um_device_address(mirror, pen->first));
    ASSERT_OK(um_launch(link_post, 1, on_device, on_device + 3));
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(um_pull(mirror));
        cr_assert(are_linked(pen->first), "round %d", round);
    }
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(pen));
}
