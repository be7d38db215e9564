#include "plain.um.h"

#include <complex.h>
#include <math.h>

void triad(size_t i, Work *work, double factor) {
    work->out[i] = work->in[i] + factor * work->other[i];
}

void resonances(size_t i, Work *work) {
    const double energy = work->in[i];
    double complex sum = 0;
    for (int k = 0; k < POLES; k++) {
        const Pole pole = work->poles[k];
        const double complex wave =
            cexp(__builtin_complex(-pole.width * energy, pole.phase * energy));
        const double complex term = wave / __builtin_complex(pole.centre - energy, pole.width);
        sum += term * term * (pole.strength * sin(energy + pole.phase) * exp(-energy / 8));
    }
    work->out[i] = creal(sum) + cimag(sum);
}

void histogram(size_t i, Work *work) {
    const unsigned bin = (unsigned)(work->in[i] * (BINS / 8.0));
    um_atomic_add(&work->bins[bin], work->other[i]);
    um_atomic_add(&work->counts[bin], 1);
}

void make_body(size_t i, Crowd *crowd) {
    crowd->bodies[i] = um_new(Body, .id = i, .at[2] = 1);
}

void replace_track(size_t i, Track *tracks, size_t step) {
    const size_t n = 1 + ((i + step * 4099) * UINT64_C(0x9e3779b97f4a7c15) >> 56);
    float *points = um_new_array(float, n);
    if (!points) return;
    points[0] = 1 + (tracks[i].points ? tracks[i].points[0] : 0);
    um_delete(tracks[i].points);
    tracks[i] = (Track){n, points};
}
