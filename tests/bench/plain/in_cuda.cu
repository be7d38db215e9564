#include "plain.um.h"

#include <cuda/std/complex>

static __device__ size_t own_index() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

UM_GLOBAL void triad_by_nvcc(Work *work, size_t n, double factor) {
    const size_t i = own_index();
    if (i < n) work->out[i] = work->in[i] + factor * work->other[i];
}

UM_GLOBAL void resonances_by_nvcc(Work *work, size_t n) {
    using number = cuda::std::complex<double>;
    const size_t i = own_index();
    if (i >= n) return;
    const double energy = work->in[i];
    number sum = 0;
    for (int k = 0; k < POLES; k++) {
        const Pole pole = work->poles[k];
        const number wave = cuda::std::exp(number(-pole.width * energy, pole.phase * energy));
        const number term = wave / number(pole.centre - energy, pole.width);
        sum += term * term * (pole.strength * sin(energy + pole.phase) * exp(-energy / 8));
    }
    work->out[i] = sum.real() + sum.imag();
}

UM_GLOBAL void histogram_by_nvcc(Work *work, size_t n) {
    const size_t i = own_index();
    if (i >= n) return;
    const unsigned bin = (unsigned)(work->in[i] * (BINS / 8.0));
    atomicAdd(&work->bins[bin], work->other[i]);
    atomicAdd(&work->counts[bin], 1U);
}
