/* The physics and the kernels. This file is compiled for the CPU and for the GPU. */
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
void scatter(Particle *particle) {
    do {
        particle->vx = random_speed(particle);
        particle->vy = random_speed(particle);
    } while (particle->vx * particle->vx + particle->vy * particle->vy > MAX_SPEED * MAX_SPEED);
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

static int cell_at(const World *world, int column, int row) {
    const int band_row = row - world->first_row;
    if (column < 0 || column >= world->size || band_row < 0 || band_row >= world->n_rows) return -1;
    return band_row * world->size + column;
}

int cell_of(const World *world, const Particle *particle) {
    return cell_at(world, particle->x / CELL_WIDTH, particle->y / CELL_WIDTH);
}

UM_KERNEL void move_particles(size_t i, World *world) {
    Cell *cell = &world->cells[i];
    const int n = cell->particles.n;
    cell->particles.n = 0;
    cell->leaving.n = 0;
    for (int k = 0; k < n; k++) {
        Particle particle = cell->particles.items[k];
        if (fly(&particle, world, cell->absorption)) {
            const bool stays = cell_of(world, &particle) == (int)i;
            ParticleList *list = stays ? &cell->particles : &cell->leaving;
            list->items[list->n++] = particle;
        } else {
            cell->n_absorbed++;
        }
    }
}

/* Counts the particles that flew into cell i from those around it, and copies them unless `into` is
 * NULL. A cell writes only to itself, so no kernel needs atomics. */
static int find_arrivals(const World *world, int i, Particle *into) {
    const int column = i % world->size, row = world->first_row + i / world->size;
    int found = 0;
    for (int around = 0; around < 9; around++) {
        const int neighbour = cell_at(world, column - 1 + around % 3, row - 1 + around / 3);
        if (neighbour < 0) continue;
        const ParticleList *leaving = &world->cells[neighbour].leaving;
        for (int k = 0; k < leaving->n; k++) {
            if (cell_of(world, &leaving->items[k]) != i) continue;
            if (into) into[found] = leaving->items[k];
            found++;
        }
    }
    return found;
}

UM_KERNEL void count_arrivals(size_t i, World *world) {
    world->cells[i].n_arriving = find_arrivals(world, (int)i, NULL);
}

UM_KERNEL void take_arrivals(size_t i, World *world) {
    ParticleList *list = &world->cells[i].particles;
    list->n += find_arrivals(world, (int)i, list->items + list->n);
}
