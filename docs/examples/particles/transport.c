/* The physics and the kernels. This file is compiled for the CPU and for the GPU. */
#include <string.h>

#include "world.um.h"

/* SplitMix64. */
uint64_t random_next(uint64_t *stream) {
    uint64_t bits = *stream += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* A float holds 24 bits exactly, so no compiler can round this differently. */
static bool happens(Particle *particle, float chance) {
    return (float)(random_next(&particle->random) >> 40) < chance * (float)(1 << 24);
}

static int32_t random_speed(Particle *particle) {
    return (int32_t)(random_next(&particle->random) % (2 * MAX_SPEED + 1)) - MAX_SPEED;
}

/* Drawing from a disc favours no direction. */
static void scatter(Particle *particle) {
    do {
        particle->vx = random_speed(particle);
        particle->vy = random_speed(particle);
    } while (particle->vx * particle->vx + particle->vy * particle->vy > MAX_SPEED * MAX_SPEED);
}

float absorption_at(const World *world, int column, int row) {
    const int dx = column - world->size / 2, dy = row - world->size / 2, radius = world->size / 4;
    return dx * dx + dy * dy < radius * radius ? 0.05f : 0.002f;
}

Particle particle_at_start(const World *world, int column, int row, int k) {
    uint64_t number = ((uint64_t)row * world->size + column) * world->per_cell + k;
    Particle particle = {.random = random_next(&number), .mass = MASS_AT_START};
    particle.x = column * CELL_WIDTH + (int32_t)(random_next(&particle.random) % CELL_WIDTH);
    particle.y = row * CELL_WIDTH + (int32_t)(random_next(&particle.random) % CELL_WIDTH);
    scatter(&particle);
    return particle;
}

/* Along one axis, between walls that reflect. */
static void advance(int32_t *position, int32_t *speed, int32_t length) {
    *position += *speed;
    if (*position < 0 || *position >= length) {
        *position = (*position < 0 ? 0 : 2 * length) - 1 - *position;
        *speed = -*speed;
    }
}

bool fly(Particle *particle, const World *world, float absorption) {
    if (happens(particle, absorption)) return false;
    if (happens(particle, world->scattering)) scatter(particle);
    advance(&particle->x, &particle->vx, world->size * CELL_WIDTH);
    advance(&particle->y, &particle->vy, world->size * CELL_WIDTH);
    return true;
}

bool split(Particle *particle, const World *world, Particle *fragment) {
    if (particle->mass == 1 || !happens(particle, world->fission)) return false;
    particle->mass /= 2;
    *fragment = *particle;
    fragment->random = random_next(&particle->random);
    scatter(fragment);
    return true;
}

static int cell_at(const World *world, int column, int row) {
    const int band_row = row - world->first_row;
    if (column < 0 || column >= world->size || band_row < 0 || band_row >= world->n_rows) return -1;
    return band_row * world->size + column;
}

int cell_of(const World *world, const Particle *particle) {
    return cell_at(world, particle->x / CELL_WIDTH, particle->y / CELL_WIDTH);
}

bool list_add(ParticleList *list, Particle particle) {
    if (list->n == list->capacity) {
        const int capacity = list->n > 0 ? 2 * list->n : 16;
        Particle *items = um_new_array(Particle, capacity);
        if (!items) return false;
        if (list->n > 0) memcpy(items, list->items, list->n * sizeof *items);
        um_delete(list->items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->n++] = particle;
    return true;
}

void cell_take(World *world, int i, const ParticleList *list) {
    for (int k = 0; k < list->n; k++)
        if (cell_of(world, &list->items[k]) == i)
            list_add(&world->cells[i].particles, list->items[k]);
}

UM_KERNEL void fill_cells(size_t i, World *world) {
    const int column = (int)i % world->size, row = world->first_row + (int)i / world->size;
    Cell *cell = &world->cells[i];
    cell->absorption = absorption_at(world, column, row);
    for (int k = 0; k < world->per_cell; k++)
        list_add(&cell->particles, particle_at_start(world, column, row, k));
}

/* Those that stay close ranks in their list, so a fragment waits among those that leave. */
UM_KERNEL void move_particles(size_t i, World *world) {
    Cell *cell = &world->cells[i];
    const int n = cell->particles.n;
    cell->particles.n = 0;
    cell->leaving.n = 0;
    for (int k = 0; k < n; k++) {
        Particle particle = cell->particles.items[k], fragment;
        if (fly(&particle, world, cell->absorption)) {
            if (split(&particle, world, &fragment)) list_add(&cell->leaving, fragment);
            const bool stays = cell_of(world, &particle) == (int)i;
            list_add(stays ? &cell->particles : &cell->leaving, particle);
        } else {
            cell->n_absorbed++;
        }
    }
}

/* From the cell itself and those around it. A cell writes only to itself, so no kernel needs
 * atomics. */
UM_KERNEL void take_arrivals(size_t i, World *world) {
    const int column = (int)i % world->size, row = world->first_row + (int)i / world->size;
    for (int around = 0; around < 9; around++) {
        const int neighbour = cell_at(world, column - 1 + around % 3, row - 1 + around / 3);
        if (neighbour >= 0) cell_take(world, (int)i, &world->cells[neighbour].leaving);
    }
}
