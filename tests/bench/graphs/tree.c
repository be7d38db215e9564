#include "graphs/tree.h"

#include <stdlib.h>

#include "device/device.h"
#include "harness/harness.h"

/* NOLINTBEGIN(misc-no-recursion): recursion is the baseline, and a random tree is shallow. */

size_t tree_nodes(void) {
    return bench_size(1000000, 1000);
}

static uint32_t value_at(const tree *made, size_t i) {
    return (uint32_t)i + made->stamp + 1;
}

static void insert(Node **link, Node *node) {
    while (*link) link = node->key < (*link)->key ? &(*link)->left : &(*link)->right;
    *link = node;
}

/* Key 0 is the smallest, so it comes last, and the root splits the others. */
static Node *link_nodes(Node *const *nodes, size_t n) {
    Node *root = NULL;
    for (size_t i = 1; i <= n; i++) insert(&root, nodes[i % n]);
    return root;
}

static void make_node(tree *made, size_t i) {
    made->nodes[i] = BENCH_ARRAY(Node, 1);
    *made->nodes[i] = (Node){.key = scramble((uint32_t)i), .value = value_at(made, i)};
}

static void allocate_found(tree *made) {
    made->device_found = device()->allocate(made->n * sizeof(uint32_t));
    device()->clear(made->device_found, made->n * sizeof(uint32_t));
}

tree tree_make(size_t n) {
    tree made = {.n = n, .nodes = BENCH_ARRAY(Node *, n)};
    for (size_t i = 0; i < n; i++) make_node(&made, i);
    made.root = link_nodes(made.nodes, n);
    allocate_found(&made);
    return made;
}

void tree_add_node(tree *made) {
    const size_t last = made->n++;
    made->nodes = reallocarray(made->nodes, made->n, sizeof(Node *));
    REQUIRE(made->nodes);
    make_node(made, last);
    insert(&made->root, made->nodes[last]);
    device()->release(made->device_found);
    allocate_found(made);
}

void tree_free(tree *made) {
    device()->release(made->device_found);
    for (size_t i = 0; i < made->n; i++) free(made->nodes[i]);
    free(made->nodes);
}

void tree_edit(tree *made) {
    made->stamp++;
    for (size_t i = 0; i < made->n; i++) made->nodes[i]->value = value_at(made, i);
}

bool tree_holds_stamp(const tree *made) {
    for (size_t i = 0; i < made->n; i++)
        if (made->nodes[i]->value != value_at(made, i)) return false;
    return true;
}

void tree_verify_found(const tree *made) {
    uint32_t *found = BENCH_ARRAY(uint32_t, made->n);
    REQUIRE_OK(um_sync());
    device()->download(found, made->device_found, made->n * sizeof *found);
    for (size_t i = 0; i < made->n; i++) REQUIRE(found[i] == value_at(made, i));
    device()->clear(made->device_found, made->n * sizeof *found);
    free(found);
}

void tree_verify(const tree *made, const Node *on_device) {
    REQUIRE(on_device);
    REQUIRE_OK(um_launch(search_tree, made->n, on_device, made->device_found));
    tree_verify_found(made);
}

uint64_t tree_digest(const Node *root) {
    if (!root) return 1;
    const uint64_t own = (uint64_t)root->key << 32 | root->value;
    return own + 3 * tree_digest(root->left) + 5 * tree_digest(root->right);
}

/* A node's value tells its index, which is far quicker than inserting the keys again. */
static Node *twin_of(const tree *made, Node *const *twins, const Node *node) {
    return node ? twins[node->value - value_at(made, 0)] : NULL;
}

Node *tree_in_um(const tree *made) {
    Node **twins = BENCH_ARRAY(Node *, made->n);
    for (size_t i = 0; i < made->n; i++) {
        twins[i] = um_new(Node, .key = made->nodes[i]->key, .value = made->nodes[i]->value);
        REQUIRE(twins[i]);
    }
    for (size_t i = 0; i < made->n; i++) {
        twins[i]->left = twin_of(made, twins, made->nodes[i]->left);
        twins[i]->right = twin_of(made, twins, made->nodes[i]->right);
    }
    Node *root = twin_of(made, twins, made->root);
    free(twins);
    return root;
}

Node *tree_copy(const Node *root) {
    if (!root) return NULL;
    Node *copy = malloc(sizeof *copy);
    REQUIRE(copy);
    copy->key = root->key;
    copy->value = root->value;
    copy->left = tree_copy(root->left);
    copy->right = tree_copy(root->right);
    return copy;
}

void tree_free_copy(Node *root) {
    if (!root) return;
    tree_free_copy(root->left);
    tree_free_copy(root->right);
    free(root);
}

/* NOLINTEND(misc-no-recursion) */

void tree_push_by_hand(const Node *root, const Node **queue, FlatNode *pinned,
                       FlatNode *on_device) {
    enum { AHEAD = 32, PART = 1 << 16 };
    uint32_t sent = 0, end = 1;
    queue[0] = root;
    for (uint32_t i = 0; i < end; i++) {
        if (i + AHEAD < end) {
            __builtin_prefetch(queue[i + AHEAD]);
            __builtin_prefetch(&queue[i + AHEAD]->right);
        }
        const Node node = *queue[i];
        const uint32_t left = end, right = left + (node.left != NULL);
        queue[left] = node.left;
        queue[right] = node.right;
        end = right + (node.right != NULL);
        pinned[i] = (FlatNode){node.key, node.value, left * (right - left), right * (end - right)};
        if (i - sent < PART) continue;
        device()->queue_upload(on_device + sent, pinned + sent, PART * sizeof *pinned);
        sent = i;
    }
    device()->upload(on_device + sent, pinned + sent, (end - sent) * sizeof *pinned);
}
