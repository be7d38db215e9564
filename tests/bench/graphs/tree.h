/* A search tree whose keys arrived in random order, so its links jump all over the heap; and the
 * code that a programmer writes for it. */
#ifndef BENCH_TREE_H
#define BENCH_TREE_H

#include "graphs.um.h"

typedef struct tree {
    size_t n;
    uint32_t stamp;
    Node *root;
    Node **nodes;           /* node i has the key scramble(i) and the value i + stamp + 1 */
    uint32_t *device_found; /* for the search kernels */
} tree;

/* A million, or few under --tiny. */
size_t tree_nodes(void);

tree tree_make(size_t n);
void tree_add_node(tree *made);
void tree_free(tree *made);

/* Changes every value, and whether every value is that of the stamp. */
void tree_edit(tree *made);
bool tree_holds_stamp(const tree *made);

/* Each requires that the device holds what the host does. The first looks at device_found, and
 * clears it; the second runs a kernel for it. */
void tree_verify_found(const tree *made);
void tree_verify(const tree *made, const Node *on_device);

/* Of the keys, the values and the shape. */
uint64_t tree_digest(const Node *root);

/* The same tree from um_new, with its nodes allocated in the same order. */
Node *tree_in_um(const tree *made);

Node *tree_copy(const Node *root);
void tree_free_copy(Node *root);

/* Flattens it level by level, with no test for sharing, and copies each part while it fills the
 * next. The queue has room for one more than the nodes. */
void tree_push_by_hand(const Node *root, const Node **queue, FlatNode *pinned, FlatNode *on_device);

#endif
