#include "launches.um.h"

#include <assert.h>
#include <stdlib.h>

double gain = 1, curve[CURVE_POINTS];
Settings settings;
const char *labels[2] = {"left", "right"};
static int offset;
static float *private_row;
static struct {
    int id;
    struct {
        float *sides[2];
    };
} probes[PROBES];

void set_offset(int value) {
    offset = value;
}

void set_private_row(float *values) {
    private_row = values;
}

void set_probe(size_t k, float *values) {
    probes[k].sides[1] = values;
}

static __attribute__((noinline)) double amplified(double x) {
    return x * gain;
}

void read_globals(size_t i, double *out) {
    out[i] = amplified(10) + offset + defined_in_the_test;
}

void read_curve(size_t i, double *out) {
    out[i] = curve[CURVE_POINTS - 1 - i];
}

void read_settings(size_t i, double *out) {
    out[i] = settings.step * settings.row->v[i];
}

void read_private_row(size_t i, double *out) {
    out[i] = private_row[i];
}

void read_last_probe(size_t i, double *out) {
    out[i] = probes[PROBES - 1].sides[1][i];
}

void read_labels(size_t i, double *out) {
    out[i] = labels[i][0];
}

double square_area(const Shape *shape) {
    return shape->size * shape->size;
}

double logged_area(const Shape *shape) {
    fputs("measuring\n", stderr);
    return shape->size;
}

static double disc_area(const Shape *shape) {
    return 3 * gain * square_area(shape);
}

void make_disc(Shape *shape) {
    shape->area = disc_area;
}

void measure(size_t i, Shape *shapes) {
    shapes[i].result = shapes[i].area(&shapes[i]);
}

void make_discs(size_t i, Shape *shapes) {
    if (shapes[i].area == square_area) make_disc(&shapes[i]);
}

void tally(size_t i, Tally *into, char *taken) {
    um_atomic_add(&into->hits, 1);
    um_atomic_min(&into->least, 5 - (int)i);
    um_atomic_max(&into->most, (unsigned)i * 40000U);
    um_atomic_add(&into->sum, -(long long)i);
    um_atomic_add(&into->weight, 0.5F);
    um_atomic_add(&into->mass, 0.25);
    um_atomic_min(&into->lowest, -(float)i);
    um_atomic_max(&into->highest, (double)i);
    taken[__sync_fetch_and_add(&into->tickets, 1)] = 1;
    __atomic_fetch_or(&into->bits, UINT64_C(1) << i % 63, __ATOMIC_RELAXED);
    into->counter++;
    into->total -= 2;
#ifdef _OPENMP
#pragma omp atomic
    into->by_pragma += 1.5;
#endif
    if (i >= 1001) return;
    um_atomic_add(&into->faint, 0x1p-149F);
    __atomic_fetch_add(&into->bytes[i % 4], 1, __ATOMIC_RELAXED);
}

void tally_under_lock(size_t i, Tally *into) {
    (void)i;
    for (int tries = 0; atomic_exchange_explicit(&into->lock, 1, memory_order_acquire); tries++)
        if (tries == 20 * 1000 * 1000) return; /* so that a broken lock cannot hang the GPU */
    into->locked++;
    atomic_store_explicit(&into->lock, 0, memory_order_release);
}

void print(size_t i, double x) {
    char word[] = "local";
    word[i] = 'L';
    printf("%zu|%5.2f|%s|%-*d|%hhd|%lld|%c|100%%|%.*e|%#x\n", i + 7, x, word, 4, -3, (char)-2,
           -(1LL << 40), 'z', 1, x, 255U);
    puts(labels[1]);
    putchar('!');
}

void insist(size_t i, size_t limit) {
    assert(i < limit);
}

void give_up(size_t i) {
    if (i == 3) abort();
}

void overrun(size_t i, float *values, size_t distance) {
    values[i + distance] = 1;
}

void linger(size_t i, uintptr_t latch, long turns) {
    const int *is_open = (const int *)latch; /* NOLINT(performance-no-int-to-ptr) */
    while (!__atomic_load_n(is_open + i, __ATOMIC_RELAXED) && turns > 0) turns--;
}
