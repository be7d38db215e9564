/* One large array, against the rate of the link. */
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs.um.h"

/* Word i of a buffer is i + stamp. A round trip inverts it on the device, so one pass on the host
 * shows that both directions worked, and writes the next stamp. */
typedef struct buffer {
    Array array;
    uint64_t stamp;
    series up, down;
} buffer;

static buffer buffer_make(uint64_t *words, size_t n, const char *name_up, const char *name_down) {
    for (size_t i = 0; i < n; i++) words[i] = i;
    return (buffer){.array = {n, words},
                    .up = {.name = name_up, .bytes = n * sizeof *words},
                    .down = {.name = name_down, .bytes = n * sizeof *words}};
}

static void verify_and_edit(buffer *trip) {
    uint64_t *words = trip->array.words, wrong = 0;
    const uint64_t stamp = trip->stamp++;
    for (size_t i = 0, n = trip->array.n; i < n; i++) {
        wrong |= ~words[i] ^ (i + stamp);
        words[i] = i + stamp + 1;
    }
    REQUIRE(wrong == 0);
}

static void travel_by_hand(buffer *trip, uint64_t *on_device) {
    TIMED(&trip->up, device()->upload(on_device, trip->array.words, trip->up.bytes));
    REQUIRE_OK(um_launch(invert_words, trip->array.n, on_device));
    REQUIRE_OK(um_sync());
    TIMED(&trip->down, device()->download(trip->array.words, on_device, trip->down.bytes));
    verify_and_edit(trip);
}

static void travel_by_mirror(buffer *trip, Array *mirror) {
    TIMED(&trip->up, REQUIRE_OK(um_push(mirror)));
    REQUIRE_OK(um_launch(invert_array, trip->array.n, mirror));
    REQUIRE_OK(um_sync());
    TIMED(&trip->down, REQUIRE_OK(um_pull(mirror)));
    verify_and_edit(trip);
}

void case_array(void) {
    static const char from_pinned[] = "cudaMemcpy, pinned", plain[] = "cudaMemcpy, pageable";
    const size_t size = bench_size(1 << 30, 1 << 16), n = size / sizeof(uint64_t);
    buffer pinned = buffer_make(device()->allocate_pinned(size), n, from_pinned, from_pinned);
    buffer pageable = buffer_make(BENCH_ARRAY(uint64_t, n), n, plain, plain);
    buffer mirrored = buffer_make(BENCH_ARRAY(uint64_t, n), n, "um_push", "um_pull");
    uint64_t *on_device = device()->allocate(size);
    Array *mirror = um_mirror(&mirrored.array);
    for (size_t round = bench_rounds(6); round > 0; round--) {
        travel_by_hand(&pinned, on_device);
        travel_by_hand(&pageable, on_device);
        travel_by_mirror(&mirrored, mirror);
    }
    report_ratio(TABLE_GPU, "1 GiB array: push", &mirrored.up, &pinned.up, PERCENT_OF_RATE, 75);
    report_ratio(TABLE_GPU, "1 GiB array: pull", &mirrored.down, &pinned.down, PERCENT_OF_RATE, 60);
    report_ratio(TABLE_GPU, "1 GiB array: push, against plain cudaMemcpy", &mirrored.up,
                 &pageable.up, TIMES_FASTER, NO_TARGET);
    report_ratio(TABLE_GPU, "1 GiB array: pull, against plain cudaMemcpy", &mirrored.down,
                 &pageable.down, TIMES_FASTER, NO_TARGET);
    REQUIRE_OK(um_delete(mirror));
    device()->release(on_device);
    device()->release_pinned(pinned.array.words);
    free(pageable.array.words);
    free(mirrored.array.words);
}
