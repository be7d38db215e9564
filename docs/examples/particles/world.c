/* Builds a world and steps it. Host and kernels use the same structs, so nothing is copied here. */
#include "world.um.h"

/* For a cell's lists once every particle has split twice, with their spare room and the shorter
 * arrays that they have outgrown. */
static size_t room_for_cell(const World *world) {
    return 4 * sizeof(Particle) * (MASS_AT_START * world->per_cell + 16);
}

World *world_new(int size, int first_row, int n_rows) {
    const int n_cells = size * n_rows;
    World *world = um_new(World, .size = size, .first_row = first_row, .n_rows = n_rows);
    if (world && um_reserve(NULL, n_cells * room_for_cell(world)) == UM_OK &&
        um_launch(fill_cells, n_cells, world) == UM_OK && um_sync() == UM_OK)
        return world;
    um_delete(world); /* with the cells, and the lists made so far */
    return NULL;
}

/* The kernels grow their own lists, so the host only queues them. */
bool world_run(World *world, int n_steps) {
    const int n_cells = world->size * world->n_rows;
    for (int step = 0; step < n_steps; step++) {
        if (um_launch(move_particles, n_cells, world) != UM_OK) return false;
        if (um_launch(take_arrivals, n_cells, world) != UM_OK) return false;
    }
    return um_sync() == UM_OK;
}
