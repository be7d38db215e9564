/* The search tree, against code by hand. */
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/tree.h"

/* A kernel raises the values of so many nodes, and the rest are pulled as they are. */
static void time_pull(tree *host, Node *mirror, size_t changed, series *timed) {
    REQUIRE_OK(um_launch(raise_tree, changed, mirror));
    REQUIRE_OK(um_sync());
    TIMED(timed, REQUIRE_OK(um_pull(mirror)));
    for (size_t i = 0; i < changed; i++) host->nodes[i]->value--;
    REQUIRE(tree_holds_stamp(host));
}

void case_tree(void) {
    series hand = {.name = "a queue with prefetch on one thread, copied in parts"};
    series fresh = {.name = "um_mirror"}, push = {.name = "um_push"};
    series pull_one = {.name = "um_pull"}, pull_all = {.name = "um_pull"};
    tree host = tree_make(tree_nodes());
    const Node **queue = BENCH_ARRAY(const Node *, host.n + 1);
    FlatNode *pinned = device()->allocate_pinned(host.n * sizeof *pinned);
    FlatNode *flat = device()->allocate(host.n * sizeof *flat);
    Node *mirror = um_mirror(host.root);
    for (size_t round = bench_rounds(6); round > 0; round--) {
        tree_edit(&host);
        TIMED(&hand, tree_push_by_hand(host.root, queue, pinned, flat));
        REQUIRE_OK(um_launch(search_flat, host.n, flat, host.device_found));
        tree_verify_found(&host);

        tree_edit(&host);
        Node *second = NULL;
        TIMED(&fresh, second = um_mirror(host.root));
        tree_verify(&host, second);
        time_pull(&host, second, host.n, &pull_all);
        REQUIRE_OK(um_delete(second));

        tree_edit(&host);
        TIMED(&push, REQUIRE_OK(um_push(mirror)));
        tree_verify(&host, mirror);
        time_pull(&host, mirror, 1, &pull_one);
    }
    report_ratio(TABLE_CORES, "Search tree: mirror", &fresh, &hand, cores_target(4, 1.5, 1));
    report_ratio(TABLE_CORES, "Search tree: push", &push, &hand, NO_TARGET);
    report_ratio(TABLE_CORES, "Search tree: pull, one value changed", &pull_one, &push, 1.5);
    report_ratio(TABLE_CORES, "Search tree: pull, all values changed", &pull_all, &push, NO_TARGET);
    REQUIRE_OK(um_delete(mirror));
    device()->release(flat);
    device()->release_pinned(pinned);
    free(queue);
    tree_free(&host);
}

void case_clone(void) {
    series hand = {.name = "recursive copy with malloc"}, cloned = {.name = "um_clone"};
    tree host = tree_make(tree_nodes());
    const uint64_t digest = tree_digest(host.root);
    /* Keeps malloc from giving the copy's pages back between rounds. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    for (size_t round = bench_rounds(8); round > 0; round--) {
        Node *copy = NULL;
        TIMED(&hand, copy = tree_copy(host.root));
        REQUIRE(tree_digest(copy) == digest);
        tree_free_copy(copy);
        /* A large request makes malloc join its small free blocks, so the next copy is in order. */
        free(BENCH_ARRAY(char, 1 << 16));

        TIMED(&cloned, copy = um_clone(host.root));
        REQUIRE(copy != host.root && tree_digest(copy) == digest);
        REQUIRE_OK(um_delete(copy));
    }
    report_ratio(TABLE_CPU, "Search tree: clone", &cloned, &hand, 1.5);
    tree_free(&host);
}

static void keep_quiet(um_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
}

/* Success proves little of a check, so it must also find a fault at the bottom of the tree. */
static void verify_check(Node *root) {
    Node stray = {0}, *last = root;
    while (last->right) last = last->right;
    last->right = &stray;
    um_on_error(keep_quiet, NULL);
    const um_status status = um_check(root);
    um_on_error(NULL, NULL);
    REQUIRE(status == UM_ERROR_HOST_POINTER);
    last->right = NULL;
}

void case_check(void) {
    series hand = {.name = "recursive visit"}, checked = {.name = "um_check"};
    tree host = tree_make(tree_nodes());
    const uint64_t expected = tree_digest(host.root);
    Node *root = tree_in_um(&host);
    for (size_t round = bench_rounds(8); round > 0; round--) {
        TIMED(&hand, REQUIRE(tree_digest(root) == expected));
        TIMED(&checked, REQUIRE_OK(um_check(root)));
    }
    verify_check(root);
    report_ratio(TABLE_CPU, "A million um objects: check", &checked, &hand, 1.5);
    REQUIRE_OK(um_delete(root));
    tree_free(&host);
}
