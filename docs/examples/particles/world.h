/* The model: particles fly through a square box of cells, scatter, split, and are absorbed.
 *
 * Each particle carries its own random stream and moves in whole numbers. So the result is the same
 * to the bit on every back end, however the cells are shared among threads or processes. */
#ifndef WORLD_H
#define WORLD_H

#include <stdbool.h>
#include <stdint.h>
#include <um/um.h>

/* A particle cannot fly past a neighbouring cell in one step. */
enum { CELL_WIDTH = 1 << 16, MAX_SPEED = CELL_WIDTH / 4 };

/* A fission halves the mass, down to 1. */
enum { MASS_AT_START = 4 };

typedef struct Particle {
    uint64_t random;
    int32_t x, y, vx, vy, mass;
} Particle;

typedef struct ParticleList {
    int n, capacity;
    Particle *items UM_LEN(n) UM_CAP(capacity);
} ParticleList;

typedef struct Cell {
    float absorption; /* the chance in one step */
    int n_absorbed;
    ParticleList particles;
    ParticleList leaving; /* those that flew out or split off in the last step */
} Cell;

/* A band of whole rows of the box. One process has them all. */
typedef struct World {
    int size; /* the box has size * size cells */
    int first_row, n_rows;
    int per_cell UM_DEFAULT(64);       /* particles at the start */
    float scattering UM_DEFAULT(0.3f); /* the chance in one step */
    float fission UM_DEFAULT(0.02f);   /* likewise */
    Cell *cells UM_LEN(size *n_rows) UM_ALLOC;
} World;
UM_TYPE(World);

/* ---- transport.c: for the CPU and the GPU ---- */

/* The next number of a random stream. */
uint64_t random_next(uint64_t *stream);

/* A disc in the middle of the box absorbs strongly. */
float absorption_at(const World *world, int column, int row);

/* Particle k of those that start in a cell. */
Particle particle_at_start(const World *world, int column, int row, int k);

/* One step of one particle; false if it was absorbed. */
bool fly(Particle *particle, const World *world, float absorption);

/* Follows each step. If true, the particle has lost half of its mass to the fragment. */
bool split(Particle *particle, const World *world, Particle *fragment);

/* The index of the particle's cell, or -1 if that lies outside this world's rows. */
int cell_of(const World *world, const Particle *particle);

/* Grows the list if it is full. Where that fails in a kernel, the next um_sync says why. */
bool list_add(ParticleList *list, Particle particle);

/* Adds to cell i those of the list that lie in it. */
void cell_take(World *world, int i, const ParticleList *list);

/* Each has one index for each cell. The last two are a step. */
UM_KERNEL void fill_cells(size_t i, World *world);
UM_KERNEL void move_particles(size_t i, World *world);
UM_KERNEL void take_arrivals(size_t i, World *world);

/* ---- world.c: for the host. On failure, um has printed the cause. ---- */

/* Rows first_row to first_row + n_rows - 1, filled with particles; or NULL. */
World *world_new(int size, int first_row, int n_rows);

/* So many steps, complete when it returns. A particle that flew out of this world's rows in the
 * last of them is then only in the `leaving` list of its old cell. */
bool world_run(World *world, int n_steps);

#endif
