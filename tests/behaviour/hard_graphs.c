/* Graphs and callers that could make a copy wrong, endless or fatal. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/pulls.h"
#include "mirrors.um.h"

/* ---- One object under two UM_UP parents ---- */

static Scene *scene_of(int coarse, int fine) {
    Scene *scene = TAKE(Scene, 1);
    Attribute *shared = TAKE(Attribute, 1);
    shared->v = ints(40);
    *scene = (Scene){TAKE(Mesh, 1), TAKE(Mesh, 1)};
    *scene->coarse = (Mesh){coarse, shared};
    *scene->fine = (Mesh){fine, shared};
    return scene;
}

TidyTest(hard_graphs, an_object_that_two_parents_measure_differently_is_not_copied) {
    for (int coarse = 4; coarse <= 40; coarse += 36) {
        Scene *scene = scene_of(coarse, 44 - coarse);
        size_t size = 0;
        ASSERT_REFUSED(um_mirror(scene), UM_ERROR_LENGTH, "attribute", "UM_UP");
        ASSERT_REFUSED(um_clone(scene), UM_ERROR_LENGTH, "attribute", "UM_UP");
        ASSERT_REFUSED(um_pack(scene, &size), UM_ERROR_LENGTH, "attribute", "UM_UP");
    }
}

TidyTest(hard_graphs, an_object_that_two_parents_measure_differently_fails_a_check) {
    heap_use_um();
    Scene *scene = scene_of(4, 41);
    ASSERT_FAILS(um_check(scene), UM_ERROR_LENGTH, "attribute", "UM_UP");
    scene->fine->n = 4;
    ASSERT_OK(um_check(scene));
    ASSERT_OK(um_delete(scene));
}

TidyTest(hard_graphs, parents_that_come_to_disagree_stop_a_push_or_pull) {
    Scene *scene = scene_of(8, 8);
    Scene *mirror = ASSERT_MADE(um_mirror(scene));
    scene->fine->n = 40;
    ASSERT_FAILS(um_push(mirror), UM_ERROR_LENGTH, "attribute", "UM_UP");
    scene->fine->n = 8;
    RUN(set_fine_size, 1, mirror, 40);
    ASSERT_PULL_FAILS(mirror, UM_ERROR_LENGTH, "attribute", "UM_UP");
    ASSERT_PULLS(set_fine_size, mirror, scene, 8);
    ASSERT_OK(um_delete(mirror));
}

/* At a cost for each pair of them, this would outlast the timeout many times. */
TidyTestWith(hard_graphs, many_pointers_to_the_array_that_holds_them_are_copied, .timeout = 100) {
    enum { BODIES = 300000 };
    Body *bodies = TAKE(Body, BODIES);
    for (int k = 0; k < BODIES; k++) bodies[k] = (Body){BODIES, bodies};
    Body *mirror = ASSERT_MADE(um_mirror(bodies));
    bodies[1].n--;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_pull(mirror));
    cr_assert_eq(um_by_value(mirror).all, mirror);
    Body *clone = ASSERT_MADE(um_clone(bodies));
    cr_assert(clone[BODIES - 1].all == clone && clone[1].n == BODIES - 1);
    ASSERT_OK(um_delete(clone));
    ASSERT_OK(um_delete(mirror));
}

/* ---- Memory that has gone since the last push ---- */

enum { MAPPED = 1 << 20 };

/* Far from where other mappings go, so that none of them fills a hole in it. */
static void *map(void) {
    void *bytes = mmap((void *)0x200000000000, MAPPED, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(bytes, MAP_FAILED);
    return bytes;
}

static void unmap_second_page(char *bytes) {
    cr_assert_eq(munmap(bytes + 4096, 4096), 0);
}

TidyTest(hard_graphs, a_push_or_pull_names_a_row_that_has_been_unmapped) {
    for (int rows = 3; rows <= 30000; rows *= 10000) {
        char *mapped = map();
        Table *table = table_of(rows);
        table->rows[1] = (Row){100, (int *)(mapped + 4096)};
        Table *mirror = ASSERT_MADE(um_mirror(table));
        ASSERT_OK(um_push(mirror));
        unmap_second_page(mapped);
        ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "Table.rows[1].v");
        ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Table.rows[1].v");
        ASSERT_FAILS(um_push_part(mirror, table->rows, 2), UM_ERROR_DANGLING, "Table.rows[1].v");
        ASSERT_REFUSED(um_mirror(table), UM_ERROR_DANGLING, "Table.rows[1].v");
        ASSERT_OK(um_delete(mirror));
        cr_assert_eq(munmap(mapped, MAPPED), 0);
    }
}

TidyTest(hard_graphs, a_push_or_pull_names_a_node_that_has_been_unmapped) {
    char *mapped = map();
    Node *list = list_of(2);
    list->next->next = (Node *)(mapped + 4096);
    Node *mirror = ASSERT_MADE(um_mirror(list));
    unmap_second_page(mapped);
    ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "Node.next.next");
    ASSERT_FAILS(um_pull(mirror), UM_ERROR_DANGLING, "Node.next.next");
    ASSERT_REFUSED(um_mirror(list), UM_ERROR_DANGLING, "Node.next.next");
    ASSERT_OK(um_delete(mirror));
    cr_assert_eq(munmap(mapped, MAPPED), 0);
}

TidyTest(hard_graphs, a_push_names_a_new_pointer_to_unmapped_or_device_memory) {
    Table *table = table_of(3);
    Table *mirror = ASSERT_MADE(um_mirror(table));
    int *const wild[] = {garbage(), um_device_address(mirror, table->rows[2].v)};
    for (int k = 0; k < 2; k++) {
        table->rows[1].v = wild[k];
        watch_errors();
        const Table *refused = um_mirror(table);
        cr_assert_null(refused);
        const um_status status = um_last_status();
        ASSERT_FAILS(um_push(mirror), status, "Table.rows[1].v");
        ASSERT_FAILS(um_push_part(mirror, &table->rows[1], 1), status, "Table.rows[1].v");
    }
    ASSERT_OK(um_delete(mirror));
}

/* ---- A small stack ---- */

static void *use_every_walk(void *root) {
    Table *table = root;
    Table *mirror = ASSERT_MADE(um_mirror(table));
    RUN(swap_row_pairs, 10, mirror);
    ASSERT_OK(um_pull_part(mirror, table->rows, 20));
    RUN(swap_row_pairs, 100, mirror);
    ASSERT_OK(um_pull(mirror));
    table->rows[1].n--;
    ASSERT_OK(um_push_part(mirror, &table->rows[1], 1));
    table->rows[2].n--;
    ASSERT_OK(um_push(mirror));
    ASSERT_OK(um_delete(mirror));

    size_t size = 0;
    void *image = ASSERT_MADE(um_pack(table, &size));
    Table *const copies[] = {um_unpack(Table, image, size), um_clone(table)};
    free(image);
    for (int k = 0; k < 2; k++) {
        ASSERT_OK(um_check(ASSERT_MADE(copies[k])));
        ASSERT_OK(um_prefetch(copies[k], UM_TO_HOST));
        ASSERT_SAME(Table, copies[k], table);
        ASSERT_OK(um_delete(copies[k]));
    }
    table->rows[3].n = -1;
    ASSERT_REFUSED(um_mirror(table), UM_ERROR_LENGTH, "Table.rows[3].v");
    return root;
}

TidyTest(hard_graphs, a_thread_with_a_stack_of_32_kib_can_make_every_call_that_walks) {
    if (sysconf(_SC_THREAD_STACK_MIN) > 32 << 10) cr_skip_test("no stack is so small here");
    skip_under_asan("every frame is much larger");
    pthread_attr_t attributes;
    cr_assert_eq(pthread_attr_init(&attributes), 0);
    cr_assert_eq(pthread_attr_setstacksize(&attributes, 32 << 10), 0);
    /* No frame can step over this guard. */
    cr_assert_eq(pthread_attr_setguardsize(&attributes, 4 << 20), 0);
    Table *table = table_of(40000);
    pthread_t thread;
    void *result = NULL;
    cr_assert_eq(pthread_create(&thread, &attributes, use_every_walk, table), 0);
    cr_assert_eq(pthread_join(thread, &result), 0);
    cr_assert_eq(result, table);
    cr_assert_eq(pthread_attr_destroy(&attributes), 0);
}

TidyTest(hard_graphs, a_push_does_not_part_a_view_from_the_row_that_it_has_run_on_into) {
    int *v = ints(12);
    Ribbon ribbon = {{{4, v}, {4, v + 4}, {4, v + 8}}, v + 10};
    Ribbon *mirror = ASSERT_MADE(um_mirror(&ribbon));
    for (int round = 0; round < 2; round++) {
        ribbon.rows[2].n = 1;
        ASSERT_FAILS(um_push(mirror), UM_ERROR_DANGLING, "Ribbon.at");
        ribbon.rows[2] = row_of(4);
        ASSERT_FAILS(um_push_part(mirror, &ribbon.rows[2].v, 1), UM_ERROR_DANGLING, "Ribbon.at");
        ribbon.rows[2] = (Row){3, v + 8};
        ASSERT_OK(um_push(mirror));

        /* The second time, the view comes to cross in a push. */
        ribbon = (Ribbon){{{4, v}, {4, v + 4}, {4, v + 8}}, v + 1};
        ASSERT_OK(um_push(mirror));
        ribbon.at = v + 10;
        ASSERT_OK(um_push(mirror));
    }
    ASSERT_OK(um_delete(mirror));
}
