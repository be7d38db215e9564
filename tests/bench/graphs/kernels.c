#include "graphs.um.h"

UM_KERNEL void sum_rows(size_t i, const Jagged *jagged, float *sums) {
    sums[i] = weighted_sum(jagged->rows[i].values, jagged->rows[i].n);
}

UM_KERNEL void sum_flat(size_t i, const uint32_t *offsets, const float *values, float *sums) {
    sums[i] = weighted_sum(values + offsets[i], (int)(offsets[i + 1] - offsets[i]));
}

UM_KERNEL void raise_rows(size_t i, Jagged *jagged) {
    for (int k = 0; k < jagged->rows[i].n; k++) jagged->rows[i].values[k]++;
}

UM_KERNEL void raise_flat(size_t i, float *values) {
    values[i]++;
}

static UM_FUNCTION Node *find(const Node *node, uint32_t key) {
    while (node && node->key != key) node = key < node->key ? node->left : node->right;
    return (Node *)node;
}

UM_KERNEL void search_tree(size_t i, const Node *root, uint32_t *found) {
    const Node *node = find(root, scramble((uint32_t)i));
    found[i] = node ? node->value : 0;
}

UM_KERNEL void search_flat(size_t i, const FlatNode *nodes, uint32_t *found) {
    const uint32_t key = scramble((uint32_t)i);
    uint32_t at = 0;
    while (nodes[at].key != key) {
        at = key < nodes[at].key ? nodes[at].left : nodes[at].right;
        if (at == 0) break;
    }
    found[i] = nodes[at].key == key ? nodes[at].value : 0;
}

UM_KERNEL void raise_tree(size_t i, Node *root) {
    find(root, scramble((uint32_t)i))->value++;
}

UM_KERNEL void read_root(size_t i, const Node *root, uint32_t *found) {
    found[i] = root->value;
}

UM_KERNEL void invert_array(size_t i, Array *array) {
    array->words[i] = ~array->words[i];
}

UM_KERNEL void invert_words(size_t i, uint64_t *words) {
    words[i] = ~words[i];
}

static UM_FUNCTION uint32_t sum_and_raise(uint32_t *values, long n) {
    uint32_t sum = 0;
    for (long k = 0; k < n; k++) sum += values[k]++;
    return sum;
}

UM_KERNEL void visit_energy(size_t i, Grids *grids, uint32_t *sums) {
    const size_t points = (size_t)grids->n_gridpoints;
    const GridPoint point = grids->energy_grid[i];
    sums[i] = (uint32_t)(point.energy - grids->nuclide_grids[i / points][i % points].energy) +
              sum_and_raise(point.xs_ptrs, grids->n_isotopes);
}

UM_KERNEL void visit_flux(size_t i, Params *params, Input input, uint32_t *sums) {
    const size_t height = (size_t)input.z_stacked, angles = (size_t)input.n_polar_angles;
    const size_t stack = i / 2 / height;
    const Track *track = &params->tracks[stack / angles][stack % angles][i / 2 % height];
    sums[i] = (uint32_t)(i % 2 ? track->rank_out : track->rank_in) +
              sum_and_raise(i % 2 ? track->b_psi : track->f_psi, input.n_egroups);
}

UM_KERNEL void add_one(size_t i, uint32_t *counts) {
    counts[i]++;
}
