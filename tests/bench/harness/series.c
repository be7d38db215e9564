#include "harness/series.h"

#include <time.h>

#include "harness/harness.h"

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void series_add(series *timed, double seconds) {
    if (timed->timings++ == 0 && !timed->keeps_first) return;
    REQUIRE(timed->count < MAX_SAMPLES);
    if (timed->operations) seconds /= (double)timed->operations;
    size_t at = timed->count++;
    for (; at > 0 && timed->seconds[at - 1] > seconds; at--)
        timed->seconds[at] = timed->seconds[at - 1];
    timed->seconds[at] = seconds;
}

void series_start(series *timed) {
    timed->started = clock_seconds();
}

void series_stop(series *timed) {
    series_add(timed, clock_seconds() - timed->started);
}

static double quantile(const series *timed, double share) {
    REQUIRE(timed->count > 0);
    const double position = share * (double)(timed->count - 1);
    const size_t below = (size_t)position;
    const size_t above = below + 1 < timed->count ? below + 1 : below;
    const double gap = timed->seconds[above] - timed->seconds[below];
    return timed->seconds[below] + gap * (position - (double)below);
}

double series_median(const series *timed) {
    return quantile(timed, 0.5);
}

double series_spread(const series *timed) {
    return (quantile(timed, 0.75) - quantile(timed, 0.25)) / 2 / series_median(timed);
}
