#include "data.h"

#include <string.h>

#include "resources.h"
#include "support/require.h"
#include "sweep.h"

user_data data;

int cell_init(Cell *cell) {
    cell->cursor = cell->values + 1;
    data.live_cells++;
    return 0;
}

void cell_fini(Cell *cell) {
    (void)cell;
    data.live_cells--;
}

void twig_fini(Twig *twig) {
    REQUIRE(twig->n > 0 && twig->leaves[0] == twig->n);
    twig->leaves[0] = 0;
    data.finished_twigs++;
}

static void make(int n_cells, long n_bulk) {
    World *world = data.world = um_new(World, .n_cells = n_cells, .n_bulk = n_bulk);
    REQUIRE(world != NULL);
    for (int i = 0; i < n_cells; i++) world->cells[i].neighbour = &world->cells[(i + 1) % n_cells];
    REQUIRE(KEEP(world->cells[0].name, um_strdup("first")) == UM_OK);
    REQUIRE(KEEP(world->cells[1].next, um_new(Cell, .neighbour = world->cells)) == UM_OK);
}

void make_world(void) {
    make(100, 1000);
}

void make_large_world(void) {
    make(1024, 3 << 19);
}

World *static_world(void) {
    static int values[3][3], bulk[6];
    static Cell extra = {.n = 3, .values = values[2], .cursor = values[2] + 1};
    static Cell cells[] = {{3, values[0], "first", NULL, &cells[1], values[0] + 1},
                           {3, values[1], NULL, &extra, &cells[0], values[1] + 1}};
    static World world = {2, cells, 6, bulk};
    return &world;
}

void require_age(const World *world, int years) {
    bool is_right = strcmp(world->cells[0].name, "first") == 0 && world->cells[1].next->n == 3;
    for (int i = 0; i < world->n_cells; i++) {
        const Cell *cell = &world->cells[i];
        is_right &= cell->neighbour == &world->cells[(i + 1) % world->n_cells] &&
                    cell->cursor == cell->values + 1 && cell->n >= 3;
        for (int k = 0; k < cell->n; k++) is_right &= cell->values[k] == years;
    }
    for (long k = 0; k < world->n_bulk; k++) is_right &= world->bulk[k] == years;
    REQUIRE(is_right);
}

static uint64_t mix(uint64_t hash, const void *start, size_t size) {
    for (size_t at = 0; at + sizeof(unsigned) <= size; at += sizeof(unsigned)) {
        unsigned word = 0;
        memcpy(&word, (const char *)start + at, sizeof word);
        hash = hash * 1000003 + word;
    }
    return hash;
}

static uint64_t mix_values(uint64_t hash, const int *values, long count) {
    for (long i = 0; i < count; i++)
        hash = hash * 1000003 + ((unsigned)values[i] & ~data.ignored_bits);
    return hash;
}

static uint64_t mix_cell(uint64_t hash, const Cell *cell) {
    for (; cell; cell = cell->next)
        hash = mix_values(mix(hash, cell, sizeof *cell), cell->values, cell->n);
    return hash;
}

static uint64_t mix_world(uint64_t hash, const World *world) {
    if (!world) return hash;
    hash = mix_values(mix(hash, world, sizeof *world), world->bulk, world->n_bulk);
    for (int i = 0; i < world->n_cells; i++) hash = mix_cell(hash, &world->cells[i]);
    return hash;
}

static uint64_t mix_tree(uint64_t hash, const Tree *tree) {
    hash = mix_values(mix(hash, tree, sizeof *tree), tree->rings, tree->n);
    for (const Twig *twig = tree->twigs; twig; twig = twig->next)
        hash = mix_values(mix(hash, twig, sizeof *twig), twig->leaves, twig->n);
    return hash;
}

uint64_t data_digest(void) {
    const long counts = (data.live_cells * 1009 + data.finished_twigs) * 1009 + data.foreign_blocks;
    uint64_t hash = mix((uint64_t)counts, data.image, data.image_size);
    for (int i = 0; data.trees && i < TREES; i++) hash = mix_tree(hash, &data.trees[i]);
    return mix_world(mix_world(mix_world(hash, static_world()), data.world), data.copy);
}

void data_delete(void) {
    void *const all[] = {data.pages, data.mirror, data.copy, data.other, data.world, data.trees};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) REQUIRE(um_delete(all[i]) == UM_OK);
    REQUIRE(data.live_cells == 0 && data.foreign_blocks == 0);
    resource_free(data.image);
}
