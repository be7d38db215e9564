/* The one kernel that several ranks add to the model's. */
#include "ranks.um.h"

UM_KERNEL void take_border(size_t column, World *band, int row, const Border *border) {
    for (int from = (int)column - 1; from <= (int)column + 1; from++)
        if (from >= 0 && from < border->n_cells)
            cell_take(band, row * band->size + (int)column, &border->leaving[from]);
}
