/* One block of words that makes round trips to the device, which tell the rate of the link. */
#ifndef BENCH_WORDS_H
#define BENCH_WORDS_H

#include "graphs.um.h"
#include "harness/series.h"

/* Word i is i + stamp. A round trip inverts it on the device, so one pass on the host shows that
 * both directions worked, and writes the next stamp. */
typedef struct words {
    Array array;
    uint64_t stamp;
    series up, down;
} words;

/* In so many bytes of the caller's. */
words words_make(uint64_t *memory, size_t size, const char *name_up, const char *name_down);

void words_travel_by_hand(words *trip, uint64_t *on_device);
void words_travel_by_mirror(words *trip, Array *mirror);

/* What a graph of as many bytes is held against: cudaMemcpy of a pinned and a pageable block. */
typedef struct plain_copies {
    words pinned, pageable;
    uint64_t *on_device;
} plain_copies;

plain_copies plain_copies_make(size_t size);
void plain_copies_time(plain_copies *both);
void plain_copies_free(plain_copies *both);

#endif
