/* The structs that the benchmark moves, and the kernels that show that they arrived.
 * The published figures are of these very shapes, so they are not the tests' everyday ones. */
#ifndef BENCH_GRAPHS_H
#define BENCH_GRAPHS_H

#include <stdint.h>
#include <um/um.h>

typedef struct Row {
    int n;
    float *values UM_LEN(n);
} Row;

typedef struct Jagged {
    size_t n_rows;
    Row *rows UM_LEN(n_rows);
} Jagged;
UM_TYPE(Jagged);

/* A Jagged whose rows are equally long, and do not read their own n. */
typedef struct UpRow {
    int n;
    float *values UM_LEN(UM_UP(struct UpGrid)->width);
} UpRow;

typedef struct UpGrid {
    size_t n_rows;
    UpRow *rows UM_LEN(n_rows);
    int width;
} UpGrid;
UM_TYPE(UpGrid);

typedef struct Width {
    int width;
} Width;

typedef struct ContextRow {
    int n;
    float *values UM_LEN(UM_CONTEXT(Width)->width);
} ContextRow;

typedef struct ContextGrid {
    size_t n_rows;
    ContextRow *rows UM_LEN(n_rows);
} ContextGrid;
UM_TYPE(ContextGrid);

typedef struct Node {
    uint32_t key, value;
    struct Node *left UM_ONE;
    struct Node *right UM_ONE;
} Node;
UM_TYPE(Node);

/* A tree flattened by hand. The root is node 0, so 0 also stands for no child. */
typedef struct FlatNode {
    uint32_t key, value, left, right;
} FlatNode;
UM_TYPE(FlatNode);

typedef struct Array {
    size_t n;
    uint64_t *words UM_LEN(n);
} Array;
UM_TYPE(Array);

/* XSBench's tables: an index into each nuclide's grid, for each point of a grid of all energies. */
typedef struct GridPoint {
    double energy;
    uint32_t *xs_ptrs UM_LEN(UM_UP(struct Grids)->n_isotopes);
} GridPoint;

typedef struct NuclidePoint {
    double energy, cross_sections[5];
} NuclidePoint;

typedef struct Grids {
    long n_isotopes, n_gridpoints;
    GridPoint *energy_grid UM_LEN(n_isotopes *n_gridpoints);
    NuclidePoint **nuclide_grids UM_LEN(n_isotopes) UM_EACH(UM_LEN(n_gridpoints));
} Grids;
UM_TYPE(Grids);

/* SimpleMOC's tracks. Their fluxes are integers here, so that sums of them are exact. */
typedef struct Input {
    long ntracks_2D, n_polar_angles, z_stacked, n_egroups;
} Input;

typedef struct Track {
    float p_weight, z_height;
    long rank_in, rank_out;
    uint32_t *f_psi UM_LEN(UM_CONTEXT(Input)->n_egroups);
    uint32_t *b_psi UM_LEN(UM_CONTEXT(Input)->n_egroups);
} Track;

typedef struct Params {
    Track ***tracks UM_LEN(UM_CONTEXT(Input)->ntracks_2D)
        UM_EACH(UM_LEN(UM_CONTEXT(Input)->n_polar_angles)
                    UM_EACH(UM_LEN(UM_CONTEXT(Input)->z_stacked)));
} Params;
UM_TYPE(Params);

typedef struct Object {
    uint64_t words[8];
} Object;
UM_TYPE(Object);

/* A bijection that looks random. */
static inline UM_FUNCTION uint32_t scramble(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x9e3779b1U;
    x = (x ^ (x >> 15)) * 0x85ebca6bU;
    return x ^ (x >> 16);
}

/* Exact for the benchmark's rows, whose values are small integers. */
static inline UM_FUNCTION float weighted_sum(const float *values, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += values[k] * (float)(k + 1);
    return sum;
}

UM_KERNEL void sum_rows(size_t i, const Jagged *jagged, float *sums UM_LEN(UM_N));
UM_KERNEL void sum_flat(size_t i, const uint32_t *offsets, const float *values, float *sums);
UM_KERNEL void raise_rows(size_t i, Jagged *jagged);
UM_KERNEL void raise_flat(size_t i, float *values UM_LEN(UM_N));

/* These give the value under the key scramble(i), or 0. */
UM_KERNEL void search_tree(size_t i, const Node *root, uint32_t *found UM_LEN(UM_N));
UM_KERNEL void search_flat(size_t i, const FlatNode *nodes, uint32_t *found UM_LEN(UM_N));
UM_KERNEL void raise_tree(size_t i, Node *root);
UM_KERNEL void read_root(size_t i, const Node *root, uint32_t *found UM_LEN(UM_N));

UM_KERNEL void invert_array(size_t i, Array *array);
UM_KERNEL void invert_words(size_t i, uint64_t *words UM_LEN(UM_N));

/* These give the sum of a row and its number, and then raise each of its values by one. */
UM_KERNEL void visit_energy(size_t i, Grids *grids, uint32_t *sums UM_LEN(UM_N));
UM_KERNEL void visit_flux(size_t i, Params *params, Input input, uint32_t *sums UM_LEN(UM_N));

UM_KERNEL void add_one(size_t i, uint32_t *counts UM_LEN(UM_N));

#endif
