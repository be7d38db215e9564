#include <stdlib.h>
#include <um/mpi.h>

#include "ranks.um.h"

enum { BORDER_TAG = 1 };

static bool send_border(const World *band, int row, int to) {
    Border border = {band->size, malloc(band->size * sizeof(ParticleList))};
    if (!border.leaving) {
        perror("particles-mpi");
        return false;
    }
    for (int column = 0; column < band->size; column++) {
        ParticleList list = band->cells[row * band->size + column].leaving;
        list.capacity = list.n; /* the receiver needs no spare room */
        border.leaving[column] = list;
    }
    const um_status status = um_mpi_send(&border, to, BORDER_TAG, MPI_COMM_WORLD);
    free(border.leaving);
    return status == UM_OK;
}

/* The border arrives where a kernel can read it. */
static bool receive_border(World *band, int row, int from) {
    Border *border = um_mpi_recv(Border, from, BORDER_TAG, MPI_COMM_WORLD);
    const bool is_taken = border &&
                          um_launch(take_border, band->size, band, row, border) == UM_OK &&
                          um_sync() == UM_OK;
    um_delete(border);
    return is_taken;
}

/* A send may wait for its receive, so the lower rank of a pair speaks first. */
static bool swap_borders(World *band, int rank, int other) {
    const int row = rank < other ? band->n_rows - 1 : 0;
    if (rank < other) return send_border(band, row, other) && receive_border(band, row, other);
    return receive_border(band, row, other) && send_border(band, row, other);
}

bool exchange_particles(World *band, int rank, int n_ranks) {
    for (int round = 0; round < 2; round++) {
        const int other = rank % 2 == round ? rank + 1 : rank - 1;
        if (other >= 0 && other < n_ranks && !swap_borders(band, rank, other)) return false;
    }
    return true;
}
