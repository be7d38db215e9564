#include "graphs/jagged.h"

#include <stdlib.h>

#include "harness/harness.h"

enum { LONGEST_ROW = 128, VALUE_RANGE = 512 };

static float value_at(size_t row, int k, size_t stamp) {
    return (float)((row * 7 + (size_t)k) % VALUE_RANGE + stamp + 1);
}

size_t jagged_rows(void) {
    return bench_size(100000, 300);
}

/* A length of 0 asks for rows of every length. */
Jagged *jagged_make_even(size_t n_rows, uint32_t length) {
    Jagged *jagged = BENCH_ARRAY(Jagged, 1);
    *jagged = (Jagged){n_rows, BENCH_ARRAY(Row, n_rows)};
    for (size_t i = 0; i < n_rows; i++) {
        const uint32_t n = length ? length : 1 + scramble((uint32_t)i + 1) % LONGEST_ROW;
        jagged->rows[i] = (Row){(int)n, BENCH_ARRAY(float, n)};
    }
    jagged_fill(jagged, 0);
    return jagged;
}

Jagged *jagged_make(size_t n_rows) {
    return jagged_make_even(n_rows, 0);
}

void jagged_free(Jagged *jagged) {
    for (size_t i = 0; i < jagged->n_rows; i++) free(jagged->rows[i].values);
    free(jagged->rows);
    free(jagged);
}

size_t jagged_value_count(const Jagged *jagged) {
    size_t count = 0;
    for (size_t i = 0; i < jagged->n_rows; i++) count += (size_t)jagged->rows[i].n;
    return count;
}

void jagged_fill(Jagged *jagged, size_t stamp) {
    REQUIRE(stamp < VALUE_RANGE);
    for (size_t i = 0; i < jagged->n_rows; i++)
        for (int k = 0; k < jagged->rows[i].n; k++)
            jagged->rows[i].values[k] = value_at(i, k, stamp);
}

bool jagged_holds(const Jagged *jagged, size_t stamp) {
    for (size_t i = 0; i < jagged->n_rows; i++)
        for (int k = 0; k < jagged->rows[i].n; k++)
            if (jagged->rows[i].values[k] != value_at(i, k, stamp)) return false;
    return true;
}

bool jagged_has_sums(const Jagged *jagged, const float *sums) {
    for (size_t i = 0; i < jagged->n_rows; i++)
        if (sums[i] != weighted_sum(jagged->rows[i].values, jagged->rows[i].n)) return false;
    return true;
}

size_t jagged_flat_size(const Jagged *jagged) {
    return (jagged->n_rows + 1) * sizeof(uint32_t) + jagged_value_count(jagged) * sizeof(float);
}

float *jagged_flat_values(const Jagged *jagged, uint32_t *flat) {
    return (float *)(flat + jagged->n_rows + 1);
}
