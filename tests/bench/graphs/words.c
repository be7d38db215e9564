#include "graphs/words.h"

#include <stdlib.h>

#include "device/device.h"
#include "harness/harness.h"

words words_make(uint64_t *memory, size_t size, const char *name_up, const char *name_down) {
    const size_t n = size / sizeof *memory;
    for (size_t i = 0; i < n; i++) memory[i] = i;
    return (words){.array = {n, memory}, .up = {.name = name_up}, .down = {.name = name_down}};
}

static void verify_and_edit(words *trip) {
    uint64_t *memory = trip->array.words, wrong = 0;
    const uint64_t stamp = trip->stamp++;
    for (size_t i = 0, n = trip->array.n; i < n; i++) {
        wrong |= ~memory[i] ^ (i + stamp);
        memory[i] = i + stamp + 1;
    }
    REQUIRE(wrong == 0);
}

void words_travel_by_hand(words *trip, uint64_t *on_device) {
    const size_t size = trip->array.n * sizeof *on_device;
    TIMED(&trip->up, device()->upload(on_device, trip->array.words, size));
    REQUIRE_OK(um_launch(invert_words, trip->array.n, on_device));
    REQUIRE_OK(um_sync());
    TIMED(&trip->down, device()->download(trip->array.words, on_device, size));
    verify_and_edit(trip);
}

void words_travel_by_mirror(words *trip, Array *mirror) {
    TIMED(&trip->up, REQUIRE_OK(um_push(mirror)));
    REQUIRE_OK(um_launch(invert_array, trip->array.n, mirror));
    REQUIRE_OK(um_sync());
    TIMED(&trip->down, REQUIRE_OK(um_pull(mirror)));
    verify_and_edit(trip);
}

plain_copies plain_copies_make(size_t size) {
    static const char pinned[] = "cudaMemcpy, pinned", pageable[] = "cudaMemcpy, pageable";
    return (plain_copies){words_make(device()->allocate_pinned(size), size, pinned, pinned),
                          words_make(bench_allocate(size, 1), size, pageable, pageable),
                          device()->allocate(size)};
}

void plain_copies_time(plain_copies *both) {
    words_travel_by_hand(&both->pinned, both->on_device);
    words_travel_by_hand(&both->pageable, both->on_device);
}

void plain_copies_free(plain_copies *both) {
    device()->release(both->on_device);
    device()->release_pinned(both->pinned.array.words);
    free(both->pageable.array.words);
}
