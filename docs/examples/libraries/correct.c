#include "batch.um.h"

UM_KERNEL void correct(size_t i, Batch *batch, int k) {
    const System *s = &batch->systems[k];
    for (int at = s->a.starts[i]; at < s->a.starts[i + 1]; at++)
        if (s->a.columns[at] == (int)i) s->x[i] += s->residual[i] / s->a.values[at];
}
