/* One large array, against the rate of the link. */
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/words.h"

void case_array(void) {
    const size_t size = bench_size(1 << 30, 1 << 16);
    plain_copies plain = plain_copies_make(size);
    words mirrored = words_make(bench_allocate(size, 1), size, "um_push", "um_pull");
    Array *mirror = um_mirror(&mirrored.array);
    for (size_t round = bench_rounds(4); round > 0; round--) {
        plain_copies_time(&plain);
        words_travel_by_mirror(&mirrored, mirror);
    }
    report_ratio(TABLE_CORES, "1 GiB array: push", &mirrored.up, &plain.pinned.up,
                 cores_target(NO_TARGET, NO_TARGET, 1.17));
    report_ratio(TABLE_CORES, "1 GiB array: pull", &mirrored.down, &plain.pinned.down,
                 cores_target(NO_TARGET, NO_TARGET, 1.33));
    report_ratio(TABLE_CORES, "1 GiB array: push, against plain cudaMemcpy", &mirrored.up,
                 &plain.pageable.up, NO_TARGET);
    report_ratio(TABLE_CORES, "1 GiB array: pull, against plain cudaMemcpy", &mirrored.down,
                 &plain.pageable.down, NO_TARGET);
    REQUIRE_OK(um_delete(mirror));
    plain_copies_free(&plain);
    free(mirrored.array.words);
}
