/* Repeated timings of one contender. */
#ifndef BENCH_SERIES_H
#define BENCH_SERIES_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_SAMPLES = 64 };

/* Fill in the first three fields, and leave the rest zero. */
typedef struct series {
    const char *name;
    size_t operations; /* in one timing, if more than one */
    bool keeps_first;  /* the first timing is otherwise a warm-up */

    size_t timings, count;
    double started;
    double seconds[MAX_SAMPLES]; /* for one operation, in rising order */
} series;

double clock_seconds(void);

void series_add(series *timed, double seconds);
void series_start(series *timed);
void series_stop(series *timed);

/* Times one run of a statement. */
#define TIMED(timed, ...)                                                                          \
    do {                                                                                           \
        series_start(timed);                                                                       \
        __VA_ARGS__;                                                                               \
        series_stop(timed);                                                                        \
    } while (0)

double series_median(const series *timed);

/* Half the distance between the quartiles, as a share of the median. */
double series_spread(const series *timed);

#endif
