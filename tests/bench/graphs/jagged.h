/* The jagged array: malloc'ed rows of 1 to 128 floats. It needs neither um's runtime nor a GPU. */
#ifndef BENCH_JAGGED_H
#define BENCH_JAGGED_H

#include "graphs/graphs.h"

/* 100,000, or few under --tiny. */
size_t jagged_rows(void);

/* Its values are those of stamp 0. */
Jagged *jagged_make(size_t n_rows);
Jagged *jagged_make_even(size_t n_rows, uint32_t length);
void jagged_free(Jagged *jagged);

size_t jagged_value_count(const Jagged *jagged);

/* Each value is a small integer plus the stamp, so every round can carry new data. A stamp is below
 * 512. */
void jagged_fill(Jagged *jagged, size_t stamp);
bool jagged_holds(const Jagged *jagged, size_t stamp);

/* Whether these are the weighted sums of its rows. */
bool jagged_has_sums(const Jagged *jagged, const float *sums);

/* The flat form is one buffer: n_rows + 1 offsets, then the values. */
size_t jagged_flat_size(const Jagged *jagged);
float *jagged_flat_values(const Jagged *jagged, uint32_t *flat);

#endif
