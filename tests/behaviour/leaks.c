/* um_report_leaks. */
#include <string.h>

#include "harness/graphs.h"
#include "objects.um.h"

static const char *site_at(int line) {
    static char site[32];
    (void)snprintf(site, sizeof site, "leaks.c:%d", line);
    return site;
}

TidyTest(leaks, none_prints_nothing) {
    cr_assert_str_eq(leak_report(), "");
    ASSERT_OK(um_delete(ASSERT_MADE(um_new(World, .n_cells = 5))));
    cr_assert_str_eq(leak_report(), "");
}

TidyTest(leaks, are_listed_by_type_and_site_with_the_largest_first) {
    const int line = __LINE__;
    Limits *small = um_new(Limits);
    double *large = um_new_array(double, 50000);
    Row *middle = um_new_array(Row, 100);
    const char *report = leak_report();
    const char *at[3];
    for (int k = 0; k < 3; k++) at[k] = ASSERT_MADE(strstr(report, site_at(line + 1 + k)));
    cr_assert(at[1] < at[2] && at[2] < at[0], "%s", report);
    ASSERT_HOLDS(report, "Limits", "double", "Row");
    ASSERT_LIVE(3);
    ASSERT_OK(um_delete(small));
    ASSERT_OK(um_delete(large));
    ASSERT_OK(um_delete(middle));
}

TidyTest(leaks, include_cycles_clones_mirrors_and_device_memory) {
    Node *ring = ASSERT_MADE(um_new(Node, .next = um_new(Node)));
    ring->next->next = ring;
    const void *others[] = {um_clone(tree_of(2)), um_mirror(table_of(2)),
                            um_new_in(UM_SPACE_DEVICE, Limits), ring};
    ASSERT_HOLDS(leak_report(), "Node", "clone", "Tree", "mirror", "Table", "Limits");
    ASSERT_LIVE(5);
    for (int k = 0; k < 4; k++) ASSERT_OK(um_delete(others[k]));
}

TidyTest(leaks, are_reported_from_broken_graphs_without_an_error) {
    Table *table = ASSERT_MADE(um_new(Table, .n = 99, .rows = um_new_array(Row, 2)));
    Node *node = ASSERT_MADE(um_new(Node, .next = garbage()));
    um_set_context(&((Sizes){1}));
    Buffers *buffers = ASSERT_MADE(um_new(Buffers));
    um_set_context(NULL);
    ASSERT_HOLDS(leak_report(), "Table", "Row", "Node", "Buffers");
    cr_assert_eq(um_last_status(), UM_OK, "%s", um_last_error());
    table->n = 2;
    node->next = NULL;
    ASSERT_OK(um_delete(table));
    ASSERT_OK(um_delete(node));
    ASSERT_OK(um_delete(buffers, .context = &((Sizes){1})));
}
