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

UM_KERNEL void add_one(size_t i, uint32_t *counts) {
    counts[i]++;
}
