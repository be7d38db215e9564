/* What um keeps besides the user's data, as the growth of the process's resident memory. */
#include <stdlib.h>
#include <string.h>

#include "cases/cases.h"
#include "graphs/objects.h"
#include "graphs/tree.h"
#include "harness/process.h"

/* On the host back end, where only the pages in use are resident. A pinned chunk is so as a whole,
 * and its free part would pass for records. */
void case_records(void) {
    REQUIRE(setenv("UM_BACKEND", "host", 1) == 0);
    const size_t n = bench_size(2000000, 1000);
    Object **slots = BENCH_ARRAY(Object *, n);
    memset(slots, 1, n * sizeof(Object *));
    objects_cycle(WITH_UM, slots, 1, 1);
    const double before = process_resident_bytes();
    objects_fill(WITH_UM, slots, n);
    const double each = (process_resident_bytes() - before) / (double)n;
    objects_empty(WITH_UM, slots, n);
    report_amount("Records for each object of 64 bytes", each - sizeof(Object), "bytes", 32);
    free(slots);
}

/* The first mirror also pays for what all of them share: stages, threads and scratch space. */
void case_table(void) {
    enum { MIRRORS = 4 };
    tree host = tree_make(tree_nodes());
    Node *mirrors[1 + MIRRORS];
    double before = 0;
    for (size_t i = 0; i <= MIRRORS; i++) {
        if (i == 1) before = process_resident_bytes();
        mirrors[i] = um_mirror(host.root);
        REQUIRE_OK(um_push(mirrors[i]));
        REQUIRE_OK(um_pull(mirrors[i]));
    }
    const double each = (process_resident_bytes() - before) / MIRRORS / (double)host.n;
    for (size_t i = 0; i <= MIRRORS; i++) {
        tree_verify(&host, mirrors[i]);
        REQUIRE_OK(um_delete(mirrors[i]));
    }
    const double copy_on_host = bench_has_gpu() ? 0 : sizeof(Node);
    report_amount("A mirror's table, for each range", each - copy_on_host, "bytes", 64);
    tree_free(&host);
}

void case_steady(void) {
    const size_t n = objects_live(), pairs = 500 * n;
    Object **slots = BENCH_ARRAY(Object *, n);
    double resident = 0;
    objects_fill(WITH_UM, slots, n);
    for (int warm_up = 0; warm_up < 2; warm_up++) {
        objects_replace(WITH_UM, slots, n, pairs / 2);
        resident = process_resident_bytes();
    }
    objects_replace(WITH_UM, slots, n, pairs);
    const double growth = process_resident_bytes() - resident;
    objects_empty(WITH_UM, slots, n);
    report_amount("Growth over 5 million more um_new and um_delete", growth / 1024, "KiB", 0);
    free(slots);
}
