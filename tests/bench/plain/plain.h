/* Three kernels, each in C for SOURCES and in CUDA C++ for nvcc. Two that allocate share their
 * file, and must not slow them down. */
#ifndef BENCH_PLAIN_H
#define BENCH_PLAIN_H

#include <um/um.h>

enum { POLES = 24, BINS = 4096 };

typedef struct Pole {
    double centre, width, strength, phase;
} Pole;

typedef struct Work {
    size_t n;
    double *in UM_LEN(n), *other UM_LEN(n), *out UM_LEN(n);
    Pole poles[POLES];
    double bins[BINS];
    unsigned counts[BINS];
} Work;

UM_KERNEL void triad(size_t i, Work *work, double factor);
UM_KERNEL void resonances(size_t i, Work *work);
UM_KERNEL void histogram(size_t i, Work *work);

UM_GLOBAL void triad_by_nvcc(Work *work, size_t n, double factor);
UM_GLOBAL void resonances_by_nvcc(Work *work, size_t n);
UM_GLOBAL void histogram_by_nvcc(Work *work, size_t n);

typedef struct Body {
    uint64_t id;
    double at[3];
} Body;

typedef struct Crowd {
    size_t n;
    Body **bodies UM_LEN(n) UM_EACH(UM_ONE);
} Crowd;

typedef struct Track {
    size_t n;
    float *points UM_LEN(n);
} Track;

UM_KERNEL void make_body(size_t i, Crowd *crowd);

/* By one of another length, whose first point counts the steps. */
UM_KERNEL void replace_track(size_t i, Track *tracks, size_t step);

#endif
