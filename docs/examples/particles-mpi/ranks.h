/* What passes between ranks and into files. These descriptions are all the packing code there is.
 */
#ifndef RANKS_H
#define RANKS_H

#include "world.h"

typedef struct Settings {
    int size, last_step;
    char *load_from UM_STR; /* the names of checkpoints, or NULL */
    char *save_to UM_STR;
} Settings;
UM_TYPE(Settings);

/* The `leaving` list of each cell in a band's first or last row. */
typedef struct Border {
    int n_cells;
    ParticleList *leaving UM_LEN(n_cells);
} Border;
UM_TYPE(Border);

/* One rank's part of a checkpoint. */
typedef struct Snapshot {
    int step, n_ranks;
    const World *band UM_ONE;
} Snapshot;
UM_TYPE(Snapshot);

/* border.c: each cell of the band's row takes its own from the other rank's border. */
UM_KERNEL void take_border(size_t column, World *band, int row, const Border *border);

/* Each returns false after printing the cause. */

/* gpu.c: shares a node's GPUs among its ranks. It comes before any call of um. */
bool pick_gpu(void);

/* exchange.c: after a step, hands particles to the ranks above and below, and takes theirs. */
bool exchange_particles(World *band, int rank, int n_ranks);

/* checkpoint.c: each rank writes the file name.RANK. Any number of ranks can load them. */
bool checkpoint_save(const char *name, int rank, const Snapshot *snapshot);
bool checkpoint_load(const char *name, World *band, int *step);

#endif
