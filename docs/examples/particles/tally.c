#include "tally.h"

static void count_alive(Tally *tally, const Particle *particle) {
    const int32_t state[] = {particle->x, particle->y, particle->vx, particle->vy, particle->mass};
    uint64_t hash = particle->random;
    for (int k = 0; k < 5; k++) {
        uint64_t stream = hash ^ (uint32_t)state[k];
        hash = random_next(&stream);
    }
    tally->alive++;
    tally->digest += hash;
}

Tally tally_world(const World *world) {
    Tally tally = {0};
    for (int i = 0; i < world->size * world->n_rows; i++) {
        const Cell *cell = &world->cells[i];
        tally.absorbed += cell->n_absorbed;
        for (int k = 0; k < cell->particles.n; k++) {
            count_alive(&tally, &cell->particles.items[k]);
            tally.misplaced += cell_of(world, &cell->particles.items[k]) != i;
        }
    }
    return tally;
}

static void replay_particle(Tally *tally, const World *world, Particle particle, int n_steps) {
    for (int step = 0; step < n_steps; step++) {
        const int column = particle.x / CELL_WIDTH, row = particle.y / CELL_WIDTH;
        if (!fly(&particle, world, absorption_at(world, column, row))) {
            tally->absorbed++;
            return;
        }
        Particle fragment;
        if (split(&particle, world, &fragment))
            replay_particle(tally, world, fragment, n_steps - step - 1);
    }
    count_alive(tally, &particle);
}

Tally tally_replay(const World *world, int n_steps) {
    Tally tally = {0};
    for (int row = world->first_row; row < world->first_row + world->n_rows; row++)
        for (int column = 0; column < world->size; column++)
            for (int k = 0; k < world->per_cell; k++)
                replay_particle(&tally, world, particle_at_start(world, column, row, k), n_steps);
    return tally;
}

bool tally_equal(Tally a, Tally b) {
    return a.alive == b.alive && a.absorbed == b.absorbed && a.misplaced == b.misplaced &&
           a.digest == b.digest;
}
