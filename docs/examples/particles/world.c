/* Builds a world and steps it. Host and kernels use the same structs, so nothing is copied here. */
#include "world.um.h"

float absorption_at(const World *world, int column, int row) {
    const int dx = column - world->size / 2, dy = row - world->size / 2, radius = world->size / 4;
    return dx * dx + dy * dy < radius * radius ? 0.05f : 0.002f;
}

Particle particle_at_start(const World *world, int column, int row, int k) {
    uint64_t number = ((uint64_t)row * world->size + column) * world->per_cell + k;
    Particle particle = {.random = random_next(&number)};
    particle.x = column * CELL_WIDTH + (int32_t)(random_next(&particle.random) % CELL_WIDTH);
    particle.y = row * CELL_WIDTH + (int32_t)(random_next(&particle.random) % CELL_WIDTH);
    scatter(&particle);
    return particle;
}

bool list_reserve(ParticleList *list, int n) {
    if (n <= list->capacity) return true;
    const int capacity = n + n / 2;
    Particle *items = um_resize(list->items, capacity);
    if (!items) return false;
    list->items = items;
    list->capacity = capacity;
    return true;
}

static bool cell_reserve(Cell *cell, int n) {
    return list_reserve(&cell->particles, n) && list_reserve(&cell->leaving, n);
}

bool world_add(World *world, Particle particle) {
    Cell *cell = &world->cells[cell_of(world, &particle)];
    if (!cell_reserve(cell, cell->particles.n + 1)) return false;
    cell->particles.items[cell->particles.n++] = particle;
    return true;
}

World *world_new(int size, int first_row, int n_rows) {
    World *world = um_new(World, .size = size, .first_row = first_row, .n_rows = n_rows);
    if (!world) return NULL;
    for (int i = 0; i < size * n_rows; i++) {
        const int column = i % size, row = first_row + i / size;
        Cell *cell = &world->cells[i];
        cell->absorption = absorption_at(world, column, row);
        if (!cell_reserve(cell, world->per_cell)) {
            um_delete(world); /* with the cells, and the lists made so far */
            return NULL;
        }
        cell->particles.n = world->per_cell;
        for (int k = 0; k < world->per_cell; k++)
            cell->particles.items[k] = particle_at_start(world, column, row, k);
    }
    return world;
}

bool world_step(World *world) {
    const int n_cells = world->size * world->n_rows;
    if (um_launch(move_particles, n_cells, world) != UM_OK) return false;
    if (um_launch(count_arrivals, n_cells, world) != UM_OK) return false;
    if (um_sync() != UM_OK) return false;

    /* Kernels cannot allocate, so the host grows the few lists that are about to overflow. */
    for (int i = 0; i < n_cells; i++) {
        Cell *cell = &world->cells[i];
        if (!cell_reserve(cell, cell->particles.n + cell->n_arriving)) return false;
    }
    return um_launch(take_arrivals, n_cells, world) == UM_OK && um_sync() == UM_OK;
}
