/* No call recurses: each takes a list of five million nodes. */
#include <stdlib.h>
#include <string.h>

#include "harness/graphs.h"

enum { NODES = 5000000 };

static Node *last_of(Node *list) {
    while (list->next) list = list->next;
    return list;
}

static void assert_path_is_a_line(void) {
    cr_assert_null(strchr(um_last_error(), '\n'));
    cr_assert_lt(strlen(um_last_error()), 400, "%s", um_last_error());
    ASSERT_HOLDS(um_last_error(), "Node", "next", "5000000");
}

TidyTest(huge, a_list_of_objects_is_checked_hinted_reported_and_deleted) {
    Node *last = ASSERT_MADE(um_new(Node));
    Node *list = last;
    for (int k = 1; k < NODES; k++) list = ASSERT_MADE(um_new(Node, .value = k, .next = list));
    RUN(link_nodes, 1, list, 0, 1);
    ASSERT_OK(um_prefetch(list, UM_TO_HOST));
    ASSERT_HOLDS(leak_report(), "Node", "5000000");
    last->next = garbage();
    ASSERT_FAILS(um_check(list), UM_ERROR_HOST_POINTER);
    assert_path_is_a_line();
    last->next = NULL;
    ASSERT_OK(um_delete(list));
}

/* Every other node of an array, so that no two touch. */
static Node *foreign_list(void) {
    Node *nodes = TAKE(Node, 2 * NODES);
    for (long k = 0; k < NODES; k++)
        nodes[2 * k] = (Node){(int)k, k + 1 < NODES ? &nodes[2 * k + 2] : NULL};
    return nodes;
}

TidyTest(huge, a_foreign_list_is_cloned) {
    Node *list = foreign_list();
    Node *clone = ASSERT_MADE(um_clone(list));
    cr_assert_eq(ON_HOST(Node, clone, 0), ON_HOST(Node, list, 0));
    ASSERT_OK(um_check(clone));
    ASSERT_OK(um_delete(clone));
}

TidyTest(huge, a_foreign_list_is_packed_and_unpacked) {
    Node *list = foreign_list();
    size_t size = 0;
    void *image = ASSERT_MADE(um_pack(list, &size));
    Node *unpacked = ASSERT_MADE(um_unpack(Node, image, size));
    free(image);
    cr_assert_eq(ON_HOST(Node, unpacked, 0), ON_HOST(Node, list, 0));
    ASSERT_OK(um_delete(unpacked));
}

TidyTest(huge, a_foreign_list_is_mirrored_pushed_and_pulled) {
    Node *list = foreign_list();
    Node *last = last_of(list);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    last->value = -1;
    ASSERT_OK(um_push(mirror));
    last->value = 0;
    RUN(link_nodes, 1, mirror, 0, 2);
    last->next = list_of(1);
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_STALE);
    assert_path_is_a_line();
    last->next = NULL;
    ASSERT_OK(um_pull(mirror));
    cr_assert(list->next == &list[4] && last->value == -1);
    ASSERT_OK(um_delete(mirror));
}
