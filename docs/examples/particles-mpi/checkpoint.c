#include <stdlib.h>

#include "ranks.um.h"

static bool complain(const char *name, int rank, const char *cause) {
    fprintf(stderr, "particles-mpi: %s.%d %s\n", name, rank, cause);
    return false;
}

static FILE *open_part(const char *name, int rank, const char *mode) {
    char path[FILENAME_MAX];
    const int length = snprintf(path, sizeof path, "%s.%d", name, rank);
    return length < (int)sizeof path ? fopen(path, mode) : NULL;
}

bool checkpoint_save(const char *name, int rank, const Snapshot *snapshot) {
    size_t size;
    void *bytes = um_pack(snapshot, &size);
    if (!bytes) return false;
    FILE *file = open_part(name, rank, "wb");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    free(bytes);
    if (file && fclose(file) != 0) is_written = false;
    return is_written || complain(name, rank, "cannot be written");
}

static Snapshot *read_part(const char *name, int rank) {
    FILE *file = open_part(name, rank, "rb");
    const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
    Snapshot *snapshot = NULL;
    if (bytes && fread(bytes, 1, size, file) == (size_t)size)
        snapshot = um_unpack(Snapshot, bytes, size);
    free(bytes);
    if (file) fclose(file);
    if (!snapshot) complain(name, rank, "cannot be read");
    return snapshot;
}

/* The saved band may have other rows, so the particles of those that both have are copied. */
static bool take_cells(World *band, const World *saved) {
    const int shift = (saved->first_row - band->first_row) * band->size;
    for (int i = 0; i < saved->size * saved->n_rows; i++) {
        if (i + shift < 0 || i + shift >= band->size * band->n_rows) continue;
        const ParticleList *list = &saved->cells[i].particles;
        band->cells[i + shift].n_absorbed = saved->cells[i].n_absorbed;
        band->cells[i + shift].particles.n = 0;
        for (int k = 0; k < list->n; k++)
            if (cell_of(band, &list->items[k]) != i + shift ||
                !list_add(&band->cells[i + shift].particles, list->items[k]))
                return false;
    }
    return true;
}

bool checkpoint_load(const char *name, World *band, int *step) {
    for (int rank = 0, n_ranks = 1; rank < n_ranks; rank++) {
        Snapshot *snapshot = read_part(name, rank);
        if (!snapshot) return false;
        if (rank == 0) {
            n_ranks = snapshot->n_ranks;
            *step = snapshot->step;
        }
        const bool fits = snapshot->n_ranks == n_ranks && snapshot->step == *step &&
                          snapshot->band && snapshot->band->size == band->size &&
                          take_cells(band, snapshot->band);
        um_delete(snapshot);
        if (!fits) return complain(name, rank, "belongs to another run, or a box of another size");
    }
    return true;
}
