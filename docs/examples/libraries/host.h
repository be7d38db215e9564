/* The batch on the host, in code that knows nothing of a GPU. */
#ifndef HOST_H
#define HOST_H

#include "batch.h"

Batch *batch_new(int n_systems);
void batch_free(Batch *batch);

/* Gives every system new numbers, in the same blocks, and keeps x as the first guess. */
void batch_load(Batch *batch, int step);

/* What the GPU is held against: the residual, its norm, and the correction of x. */
void system_sweep(System *s);
long system_peak(const System *s);

/* The largest difference in x, the residual and the norm; NaN if one of them is. */
double system_distance(const System *s, const System *other);

#endif
