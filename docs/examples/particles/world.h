/* The model: particles fly through a square box of cells, scatter, and are absorbed.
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

typedef struct Particle {
    uint64_t random;
    int32_t x, y, vx, vy;
} Particle;

typedef struct ParticleList {
    int n, capacity;
    Particle *items UM_LEN(n) UM_CAP(capacity);
} ParticleList;

typedef struct Cell {
    float absorption; /* the chance in one step */
    int n_absorbed;
    int n_arriving;
    ParticleList particles;
    ParticleList leaving; /* those that flew out in the last step; it has room for all */
} Cell;

/* A band of whole rows of the box. One process has them all. */
typedef struct World {
    int size; /* the box has size * size cells */
    int first_row, n_rows;
    int per_cell UM_DEFAULT(64);       /* particles at the start */
    float scattering UM_DEFAULT(0.3f); /* the chance in one step */
    Cell *cells UM_LEN(size *n_rows) UM_ALLOC;
} World;
UM_TYPE(World);

/* ---- transport.c: for the CPU and the GPU ---- */

/* The next number of a random stream. */
uint64_t random_next(uint64_t *stream);

/* Gives the particle a random velocity. */
void scatter(Particle *particle);

/* One step of one particle; false if it was absorbed. */
bool fly(Particle *particle, const World *world, float absorption);

/* The index of the particle's cell, or -1 if that lies outside this world's rows. */
int cell_of(const World *world, const Particle *particle);

/* The three parts of a step, each with one index for each cell. */
UM_KERNEL void move_particles(size_t i, World *world);
UM_KERNEL void count_arrivals(size_t i, World *world);
UM_KERNEL void take_arrivals(size_t i, World *world);

/* ---- world.c: for the host. On failure, um has printed the cause. ---- */

/* A disc in the middle of the box absorbs strongly. */
float absorption_at(const World *world, int column, int row);

/* Particle k of those that start in a cell. */
Particle particle_at_start(const World *world, int column, int row, int k);

/* Rows first_row to first_row + n_rows - 1, filled with particles; or NULL. */
World *world_new(int size, int first_row, int n_rows);

/* Adds a particle that lies in this world's rows. */
bool world_add(World *world, Particle particle);

/* One step, complete when it returns. A particle that flew out of this world's rows is then only in
 * the `leaving` list of its old cell. */
bool world_step(World *world);

/* Makes room for n particles. */
bool list_reserve(ParticleList *list, int n);

#endif
