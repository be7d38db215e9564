/* The search tree, against recursions by hand. */
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/tree.h"

static void flatten_and_copy(const tree *host, FlatNode *pinned, FlatNode *on_device) {
    tree_flatten(host->root, pinned);
    device()->upload(on_device, pinned, host->n * sizeof *pinned);
}

void case_tree(void) {
    series hand = {.name = "recursive flattening, pinned, one copy"};
    series fresh = {.name = "um_mirror"}, push = {.name = "um_push"};
    tree host = tree_make(tree_nodes());
    FlatNode *pinned = device()->allocate_pinned(host.n * sizeof *pinned);
    FlatNode *flat = device()->allocate(host.n * sizeof *flat);
    Node *mirror = um_mirror(host.root);
    for (size_t round = bench_rounds(8); round > 0; round--) {
        tree_edit(&host);
        TIMED(&hand, flatten_and_copy(&host, pinned, flat));
        REQUIRE_OK(um_launch(search_flat, host.n, flat, host.device_found));
        tree_verify_found(&host);

        tree_edit(&host);
        Node *second = NULL;
        TIMED(&fresh, second = um_mirror(host.root));
        tree_verify(&host, second);
        REQUIRE_OK(um_delete(second));

        tree_edit(&host);
        TIMED(&push, REQUIRE_OK(um_push(mirror)));
        tree_verify(&host, mirror);
    }
    report_ratio(TABLE_GPU, "Search tree: mirror", &fresh, &hand, TIMES_AS_LONG, 1.5);
    report_ratio(TABLE_GPU, "Search tree: push", &push, &hand, TIMES_FASTER, 3);
    REQUIRE_OK(um_delete(mirror));
    device()->release(flat);
    device()->release_pinned(pinned);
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
    report_ratio(TABLE_CPU, "Search tree: clone", &cloned, &hand, TIMES_AS_LONG, 1.5);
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
    report_ratio(TABLE_CPU, "A million um objects: check", &checked, &hand, TIMES_AS_LONG, 1.5);
    REQUIRE_OK(um_delete(root));
    tree_free(&host);
}
