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

static bool receive_border(World *band, int from) {
    Border *border = um_mpi_recv(Border, from, BORDER_TAG, MPI_COMM_WORLD);
    if (!border) return false;
    bool has_room = true;
    for (int column = 0; column < border->n_cells; column++) {
        const ParticleList *list = &border->leaving[column];
        for (int k = 0; k < list->n && has_room; k++)
            if (cell_of(band, &list->items[k]) >= 0) has_room = world_add(band, list->items[k]);
    }
    um_delete(border);
    return has_room;
}

/* A send may wait for its receive, so the lower rank of a pair speaks first. */
static bool swap_borders(World *band, int rank, int other) {
    if (rank < other)
        return send_border(band, band->n_rows - 1, other) && receive_border(band, other);
    return receive_border(band, other) && send_border(band, 0, other);
}

bool exchange_particles(World *band, int rank, int n_ranks) {
    for (int round = 0; round < 2; round++) {
        const int other = rank % 2 == round ? rank + 1 : rank - 1;
        if (other >= 0 && other < n_ranks && !swap_borders(band, rank, other)) return false;
    }
    return true;
}
