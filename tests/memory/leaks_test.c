/* What um_report_leaks says, also of graphs that are broken. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "graphs.um.h"
#include "support/assertions.h"
#include "table.um.h"

/* The report without line numbers. */
static const char *report(void) {
    static char kept[2000];
    char *to = kept;
    for (const char *from = leak_report(); *from; from++) {
        *to++ = *from;
        if (to - kept >= 2 && strncmp(to - 2, ".c", 2) == 0)
            from += 1 + strspn(from + 2, "0123456789");
    }
    *to = '\0';
    return kept;
}

static Table *new_table(int rows) {
    Table *table = ASSERT_MADE(um_new(Table, .n = rows));
    for (int i = 0; i < rows; i++) table->rows[i] = (Row){100, um_new_array(int, 100)};
    return table;
}

Test(leaks, roots_come_largest_first_over_what_they_own) {
    um_new_array(char, 500);
    new_table(2), new_table(1);
    um_new_array(double, 1024);
    cr_assert_eq(um_report_leaks(NULL), 9);
    cr_assert_str_eq(report(),
                     "um: 9 live blocks, 9.7 KiB\n"
                     "  1 block of double from leaks_test.c: 8.0 KiB\n"
                     "  2 blocks of Table from leaks_test.c: 32 bytes, and 1.2 KiB owned\n"
                     "    3 blocks of int from leaks_test.c: 1.2 KiB\n"
                     "    2 blocks of Row from leaks_test.c: 48 bytes\n"
                     "  1 block of char from leaks_test.c: 500 bytes\n");
}

Test(leaks, a_long_list_has_one_root_whichever_end_was_made_first) {
    Node *head = NULL;
    for (int i = 0; i < 30000; i++) head = um_new(Node, .next = head);
    ASSERT_HOLDS(report(), "\n  1 block of Node", "\n    29999 blocks of Node");
    ASSERT_OK(um_delete(head));
    um_trim();
    for (int i = 0; i < 30000; i++) {
        Node *tail = um_new(Node);
        if (i > 0) head->next = tail;
        head = tail;
    }
    ASSERT_HOLDS(report(), "\n  1 block of Node", "\n    29999 blocks of Node");
}

Test(leaks, a_ring_has_one_root) {
    Node *first = ASSERT_MADE(um_new(Node));
    first->next = um_new(Node, .next = first);
    ASSERT_HOLDS(report(), "\n  1 block of Node", "\n    1 block of Node");
}

Test(leaks, borrowed_blocks_are_roots_of_their_own) {
    um_new(Desk, .lent = um_new(Row));
    Index *index = um_new(Index, .n = 1);
    index->links[0] = um_new(Node);
    ASSERT_HOLDS(report(), "\n  1 block of Row", "\n  1 block of Node from",
                 "\n    1 block of Node * from");
}

Test(leaks, an_array_of_pointers_owns_its_targets) {
    Node **links = um_new_array(Node *, 2);
    links[1] = um_new(Node);
    ASSERT_HOLDS(report(), "\n  1 block of Node * from", "\n    1 block of Node from");
}

Test(leaks, clones_mirrors_and_pages_count_once_each) {
    Desk *desk = ASSERT_MADE(um_new(Desk, .table.n = 1));
    Table *table = &desk->table;
    table->rows[0] = (Row){100, um_new_array(int, 100)};
    Desk *clone = um_clone(desk), *mirror = um_mirror(desk);
    um_pages_of(desk);
    clone->name = um_strdup("added since");
    table->rows[0].v = um_resize(table->rows[0].v, 1 << 18);
    table->rows[0].n = 1 << 18;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_delete(desk));
    ASSERT_LIVE(4);
    ASSERT_HOLDS(report(), "um: 4 live blocks", "\n  1 mirror of Desk from leaks_test.c: 1.",
                 "\n  1 clone of Desk", "\n    1 block of char", "\n  1 block of um_pages");
}

Test(leaks, a_corrupt_graph_is_listed_without_harm) {
    Table *too_long = new_table(1), *negative = new_table(1), *wild = new_table(1);
    too_long->n = 1 << 30;
    negative->n = -1;
    ASSERT_OK(um_delete(wild->rows));
    Desk *desk = ASSERT_MADE(um_new(Desk));
    memset(&desk->name, 0x5a, sizeof desk->name);
    Node *freed = malloc(sizeof *freed);
    um_new(Node, .next = freed);
    free(freed);
    ASSERT_HOLDS(report(), "um: 9 live blocks", "3 blocks of Table", "Desk", "\n  1 block of Row");
    cr_assert_eq(um_last_status(), UM_OK);
}

Test(leaks, blocks_of_an_unloaded_library_keep_their_names) {
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    cr_assert_not_null(plugin, "%s", dlerror());
    double *numbers = *(double **)dlsym(plugin, "plugin_numbers");
    void *deleted = *(void **)dlsym(plugin, "plugin_deleted");
    ASSERT_HOLDS(report(), "\n    1 block of double from plugin.c: 32 bytes");
    dlclose(plugin);
    cr_assert_null(dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));

    ASSERT_HOLDS(report(), "1 block of Guest from plugin.c", "1 block of Guest * from plugin.c");
    ASSERT_FAILS(um_check(deleted), UM_ERROR_DANGLING, "Guest", "deleted at plugin.c");
    cr_assert_eq(um_count(numbers), 100);
    ASSERT_OK(um_delete(numbers));
}

Test(leaks, kernels_of_a_library_make_its_types_each_time_that_it_is_loaded) {
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen(PLUGIN, RTLD_NOW);
        cr_assert_not_null(plugin, "%s", dlerror());
        size_t (*invite)(void);
        *(void **)&invite = dlsym(plugin, "plugin_invite");
        cr_assert_eq(invite(), 3);
        dlclose(plugin);
    }
}

TidyTest(leaks, blocks_outlive_a_library_without_a_generated_file) {
    void *plugin = dlopen(BARE_PLUGIN, RTLD_NOW);
    cr_assert_not_null(plugin, "%s", dlerror());
    void *rows = *(void **)dlsym(plugin, "plugin_rows");
    void *mirror = *(void **)dlsym(plugin, "plugin_mirror");
    void *actions = *(void **)dlsym(plugin, "plugin_actions");
    dlclose(plugin);
    cr_assert_null(dlopen(BARE_PLUGIN, RTLD_NOW | RTLD_NOLOAD));

    ASSERT_HOLDS(report(), "1 block of float * from bare_plugin.c", "    1 block of float from");
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(um_count(actions), 3);
    ASSERT_OK(um_delete(actions));
    ASSERT_OK(um_delete(mirror));
    ASSERT_OK(um_delete(rows));
}
