/* A jagged array with the buffers to flatten it by hand, and to verify any copy on the device. */
#ifndef BENCH_RIG_H
#define BENCH_RIG_H

#include "graphs.um.h"
#include "graphs/jagged.h"

typedef struct rig {
    Jagged *host;
    size_t stamp, flat_size, value_count;
    uint32_t *pinned_flat, *device_flat;
    float *device_sums;
} rig;

/* Without the flat buffers, which rig_add_flat allocates. */
rig rig_make(size_t n_rows);
rig rig_around(Jagged *host);
void rig_add_flat(rig *set);
void rig_free(rig *set);

/* Changes every value on the host. */
void rig_edit(rig *set);

void rig_push_by_hand(const rig *set, size_t parts);
void rig_pull_by_hand(const rig *set, size_t parts);

/* Each requires that the device holds what the host does. The first looks at device_sums, and
 * clears them; the others run a kernel for it. */
void rig_verify_sums(const rig *set);
void rig_verify(const rig *set, const Jagged *on_device);
void rig_verify_flat(const rig *set);

#endif
