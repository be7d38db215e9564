#include "host.h"

#include <math.h>
#include <stdlib.h>

static void *zeros(int n, size_t size) {
    void *block = calloc((size_t)n, size);
    if (block) return block;
    perror("calloc");
    exit(EXIT_FAILURE);
}

/* A rod of n cells, each tied to its neighbours. */
static Matrix rod_of(int n) {
    Matrix a = {n, 0, zeros(n + 1, sizeof(int)), zeros(3 * n, sizeof(int)),
                zeros(3 * n, sizeof(double))};
    for (int i = 0; i < n; i++) {
        for (int j = i - 1; j <= i + 1; j++)
            if (j >= 0 && j < n) a.columns[a.n_values++] = j;
        a.starts[i + 1] = a.n_values;
    }
    return a;
}

Batch *batch_new(int n_systems) {
    Batch *batch = zeros(1, sizeof *batch);
    *batch = (Batch){n_systems, zeros(n_systems, sizeof(System))};
    for (int k = 0; k < n_systems; k++) {
        const int n = 1000 + 777 * k;
        batch->systems[k] = (System){rod_of(n), zeros(n, sizeof(double)), zeros(n, sizeof(double)),
                                     zeros(n, sizeof(double)), 0};
    }
    return batch;
}

void batch_free(Batch *batch) {
    for (System *s = batch->systems; s < batch->systems + batch->n_systems; s++) {
        free(s->a.starts);
        free(s->a.columns);
        free(s->a.values);
        free(s->x);
        free(s->b);
        free(s->residual);
    }
    free(batch->systems);
    free(batch);
}

void batch_load(Batch *batch, int step) {
    for (System *s = batch->systems; s < batch->systems + batch->n_systems; s++) {
        const int flame = s->a.n * (step % 7 + 1) / 8;
        for (int i = 0; i < s->a.n; i++) {
            s->b[i] = 1 / (1 + 0.1 * abs(i - flame));
            for (int at = s->a.starts[i]; at < s->a.starts[i + 1]; at++)
                s->a.values[at] = s->a.columns[at] == i ? 3 + 0.25 * step : -1;
        }
    }
}

void system_sweep(System *s) {
    double squares = 0;
    for (int i = 0; i < s->a.n; i++) {
        s->residual[i] = s->b[i];
        for (int at = s->a.starts[i]; at < s->a.starts[i + 1]; at++)
            s->residual[i] -= s->a.values[at] * s->x[s->a.columns[at]];
        squares += s->residual[i] * s->residual[i];
    }
    s->norm = sqrt(squares);
    for (int i = 0; i < s->a.n; i++)
        for (int at = s->a.starts[i]; at < s->a.starts[i + 1]; at++)
            if (s->a.columns[at] == i) s->x[i] += s->residual[i] / s->a.values[at];
}

long system_peak(const System *s) {
    long peak = 0;
    for (int i = 1; i < s->a.n; i++)
        if (s->x[i] > s->x[peak]) peak = i;
    return peak;
}

static double worse(double so_far, double a, double b) {
    return isnan(so_far) || so_far > fabs(a - b) ? so_far : fabs(a - b);
}

double system_distance(const System *s, const System *other) {
    double worst = worse(0, s->norm, other->norm);
    for (int i = 0; i < s->a.n; i++)
        worst = worse(worse(worst, s->x[i], other->x[i]), s->residual[i], other->residual[i]);
    return worst;
}
