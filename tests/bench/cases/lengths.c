/* The same rows, with their length in a sibling, in the struct above them, or in a context. */
#include "cases/cases.h"
#include "graphs/rig.h"

enum { WIDTH = 16 };

typedef enum source { SIBLING, UP, CONTEXT, SOURCES } source;
typedef enum call { MIRROR, PUSH, PULL, CALLS } call;

/* All kinds of row have one layout, so the kernels for a Jagged serve for each. */
static void time_calls(rig *set, source from, series *timed) {
    static const Width context = {WIDTH};
    Jagged *host = set->host;
    UpGrid up = {host->n_rows, (UpRow *)host->rows, WIDTH};
    ContextGrid in_context = {host->n_rows, (ContextRow *)host->rows};
    void *mirror = NULL;
    rig_edit(set);
    TIMED(&timed[MIRROR], mirror = from == SIBLING ? (void *)um_mirror(host)
                                   : from == UP
                                       ? (void *)um_mirror(&up)
                                       : (void *)um_mirror(&in_context, .context = &context));
    REQUIRE(mirror);
    const Jagged root = {host->n_rows, um_device_address(mirror, host->rows)};
    Jagged *on_device = device()->allocate(sizeof root);
    device()->upload(on_device, &root, sizeof root);
    rig_verify(set, on_device);

    rig_edit(set);
    TIMED(&timed[PUSH], REQUIRE_OK(um_push(mirror)));
    REQUIRE_OK(um_launch(raise_rows, host->n_rows, on_device));
    REQUIRE_OK(um_sync());
    TIMED(&timed[PULL], REQUIRE_OK(um_pull(mirror)));
    REQUIRE(jagged_holds(host, ++set->stamp));
    device()->release(on_device);
    REQUIRE_OK(um_delete(mirror));
}

void case_lengths(void) {
    static const char *const titles[SOURCES][CALLS] = {
        [UP] = {"Lengths by UM_UP: mirror", "Lengths by UM_UP: push", "Lengths by UM_UP: pull"},
        [CONTEXT] = {"Lengths by UM_CONTEXT: mirror", "Lengths by UM_CONTEXT: push",
                     "Lengths by UM_CONTEXT: pull"}};
    static series timed[SOURCES][CALLS];
    for (source from = SIBLING; from < SOURCES; from++)
        for (call each = MIRROR; each < CALLS; each++)
            timed[from][each].name = from == SIBLING ? "lengths in a sibling" : titles[from][each];
    rig set = rig_around(jagged_make_even(bench_size(500000, 300), WIDTH));
    for (size_t round = bench_rounds(12); round > 0; round--)
        for (source from = SIBLING; from < SOURCES; from++) time_calls(&set, from, timed[from]);
    for (source from = UP; from < SOURCES; from++)
        for (call each = MIRROR; each < CALLS; each++)
            report_ratio(TABLE_GPU, titles[from][each], &timed[from][each], &timed[SIBLING][each],
                         1.3);
    rig_free(&set);
}
