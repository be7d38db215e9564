/* Kernels of SOURCES that have more to do with the host than their arguments. */
#ifndef UM_SOURCES_LAUNCHES_H
#define UM_SOURCES_LAUNCHES_H

#include <stdatomic.h>

#include "support/everyday.h"

typedef struct Settings {
    const char *path UM_HOST;
    double step;
    Row *row UM_ONE;
} Settings;

enum { CURVE_POINTS = 1000, PROBES = 50000 };

extern double gain, curve[CURVE_POINTS];
extern Settings settings;
extern const int defined_in_the_test;
extern const char *labels[2];

void set_offset(int value);
void set_private_row(float *values);
void set_probe(size_t k, float *values);

UM_KERNEL void read_globals(size_t i, double *out);
UM_KERNEL void read_curve(size_t i, double *out);
UM_KERNEL void read_settings(size_t i, double *out);
UM_KERNEL void read_private_row(size_t i, double *out);
UM_KERNEL void read_last_probe(size_t i, double *out);
UM_KERNEL void read_labels(size_t i, double *out);

typedef struct Shape {
    double size, result;
    double (*area)(const struct Shape *);
} Shape;

double square_area(const Shape *shape);
double logged_area(const Shape *shape); /* which the GPU cannot run */
void make_disc(Shape *shape);           /* with a static function */

UM_KERNEL void measure(size_t i, Shape *shapes);
UM_KERNEL void make_discs(size_t i, Shape *shapes);

typedef struct Tally {
    int hits, least, tickets, locked;
    unsigned most;
    long long sum;
    uint64_t bits;
    float weight, faint, lowest;
    double mass, highest, by_pragma;
    atomic_int counter, lock;
    _Atomic double total;
    unsigned char bytes[4];
} Tally;

UM_KERNEL void tally(size_t i, Tally *into, char *taken);
UM_KERNEL void tally_under_lock(size_t i, Tally *into);

UM_KERNEL void print(size_t i, double x);
UM_KERNEL void insist(size_t i, size_t limit);
UM_KERNEL void give_up(size_t i);
UM_KERNEL void overrun(size_t i, float *values, size_t distance);

/* Runs until the host opens the latch; or, so that it cannot hang a GPU, for that many turns. */
UM_KERNEL void linger(size_t i, uintptr_t latch, long turns);

#endif
