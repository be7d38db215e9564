/* Each call that walks, on a search tree and on one of ten times its size. */

/* Makes the launches of this file deep. */
#undef NDEBUG

#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/tree.h"

typedef enum call {
    VISIT,
    CHECK,
    LAUNCH,
    PAGES_OF,
    PREFETCH,
    ADVISE,
    DELETE,
    CLONE,
    MIRROR,
    PUSH,
    PULL,
    PACK,
    UNPACK,
    CALL_COUNT
} call;

static const char *const titles[CALL_COUNT] = {"A recursive visit by hand",
                                               "um_check",
                                               "um_launch, deep",
                                               "um_pages_of",
                                               "um_prefetch",
                                               "um_advise",
                                               "um_delete",
                                               "um_clone",
                                               "um_mirror",
                                               "um_push",
                                               "um_pull",
                                               "um_pack",
                                               "um_unpack"};

static void launch_deep(const tree *host, const Node *root, series *timed) {
    uint32_t found = 0;
    TIMED(timed, REQUIRE_OK(um_launch(read_root, 1, root, host->device_found)));
    REQUIRE_OK(um_sync());
    device()->download(&found, host->device_found, sizeof found);
    REQUIRE(found == host->root->value);
}

static void walk_objects(const tree *host, uint64_t digest, series *timed) {
    Node *root = tree_in_um(host);
    um_pages *pages = NULL;
    TIMED(&timed[CHECK], REQUIRE_OK(um_check(root)));
    launch_deep(host, root, &timed[LAUNCH]);
    TIMED(&timed[PAGES_OF], pages = um_pages_of(root));
    REQUIRE(pages);
    REQUIRE_OK(um_delete(pages));
    TIMED(&timed[PREFETCH], REQUIRE_OK(um_prefetch(root, UM_TO_HOST)));
    TIMED(&timed[ADVISE], REQUIRE_OK(um_advise(root, UM_NO_ADVICE)));
    TIMED(&timed[VISIT], REQUIRE(tree_digest(root) == digest));
    const size_t live = um_report_leaks(NULL);
    TIMED(&timed[DELETE], REQUIRE_OK(um_delete(root)));
    REQUIRE(um_report_leaks(NULL) == live - host->n);
}

static void verify_and_delete(Node *copy, uint64_t digest) {
    REQUIRE(tree_digest(copy) == digest);
    REQUIRE_OK(um_delete(copy));
}

static void walk_copies(const tree *host, uint64_t digest, series *timed) {
    Node *copy = NULL;
    TIMED(&timed[CLONE], copy = um_clone(host->root));
    verify_and_delete(copy, digest);
    size_t size = 0;
    char *image = NULL;
    TIMED(&timed[PACK], image = um_pack(host->root, &size));
    TIMED(&timed[UNPACK], copy = um_unpack(Node, image, size));
    verify_and_delete(copy, digest);
    free(image);
}

/* The values that come back show that the mirror, the push and the pull all worked. */
static void walk_mirror(tree *host, series *timed) {
    Node *mirror = NULL;
    TIMED(&timed[MIRROR], mirror = um_mirror(host->root));
    tree_edit(host);
    TIMED(&timed[PUSH], REQUIRE_OK(um_push(mirror)));
    REQUIRE_OK(um_launch(raise_tree, host->n, mirror));
    REQUIRE_OK(um_sync());
    TIMED(&timed[PULL], REQUIRE_OK(um_pull(mirror)));
    host->stamp++;
    REQUIRE(tree_holds_stamp(host));
    REQUIRE_OK(um_delete(mirror));
}

static void time_walks(const char *name, size_t n, size_t rounds, series *timed) {
    for (call each = VISIT; each < CALL_COUNT; each++)
        timed[each] = (series){.name = name, .operations = n};
    tree host = tree_make(n);
    for (size_t round = bench_rounds(rounds); round > 0; round--) {
        const uint64_t digest = tree_digest(host.root);
        walk_objects(&host, digest, timed);
        walk_copies(&host, digest, timed);
        walk_mirror(&host, timed);
    }
    tree_free(&host);
}

void case_scaling(void) {
    series small[CALL_COUNT], large[CALL_COUNT];
    time_walks("each of 100,000 nodes", tree_nodes() / 10, 8, small);
    time_walks("each of 1,000,000 nodes", tree_nodes(), 4, large);
    for (call each = VISIT; each < CALL_COUNT; each++)
        report_ratio(TABLE_SCALING, titles[each], &large[each], &small[each],
                     each == VISIT ? NO_TARGET : 2);
}
