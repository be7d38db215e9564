#include "world.um.h"

UM_KERNEL void age(size_t i, World *world) {
    for (int k = 0; k < world->cells[i].n; k++) world->cells[i].values[k]++;
    const long share = world->n_bulk / world->n_cells;
    for (long k = 0; k < share; k++) world->bulk[(long)i * share + k]++;
}

UM_KERNEL void copy_x(size_t i, int *to, const Point *from) {
    to[i] = from[i].x;
}

UM_KERNEL void shuffle(size_t i, Casino *casino) {
    Deck *decks = casino[i].decks;
    const Deck first = decks[0];
    decks[0] = decks[2];
    decks[2] = first;
    decks[2].is_open = 0;
    decks[1].below = NULL;
}

UM_FUNCTION int twig_init(Twig *twig) {
    for (int k = 0; k < twig->n; k++) twig->leaves[k] = twig->n;
    return twig->fails;
}

UM_KERNEL void grow_tree(size_t i, Tree *trees, int fails) {
    Tree *tree = &trees[i];
    int *rings = um_new_array(int, tree->n + 1);
    for (int k = 0; k <= tree->n; k++) rings[k] = k < tree->n ? tree->rings[k] : k;
    um_delete(tree->rings);
    tree->rings = rings;
    tree->n++;
    if (fails < 0) return;
    um_delete(tree->twigs);
    um_delete(um_new(Twig, .n = 1));
    if (fails > 0) um_delete(um_new(Twig, .n = 1, .fails = fails));
    tree->twigs = um_new(Twig, .n = tree->n, .next = um_new(Twig, .n = tree->n));
}

UM_KERNEL void grow_near(size_t i, Tree *trees, const Tree *forest) {
    (void)forest;
    grow_tree(i, trees, 0);
}
