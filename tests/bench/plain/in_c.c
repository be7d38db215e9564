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
