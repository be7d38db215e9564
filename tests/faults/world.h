/* The graph on which calls are made to fail: owned, shared and viewed parts, with hooks. */
#ifndef UM_FAULTS_WORLD_H
#define UM_FAULTS_WORLD_H

#include <um/um.h>

typedef struct Cell {
    int n UM_DEFAULT(3);
    int *values UM_LEN(n) UM_ALLOC;
    char *name UM_STR;
    struct Cell *next UM_ONE;
    struct Cell *neighbour UM_ONE UM_BORROWED;
    int *cursor UM_VIEW;
} Cell;

int cell_init(Cell *cell);
void cell_fini(Cell *cell);
UM_TYPE(Cell, UM_INIT(cell_init) UM_FINI(cell_fini));

typedef struct World {
    int n_cells;
    Cell *cells UM_LEN(n_cells) UM_ALLOC;
    long n_bulk;
    int *bulk UM_LEN(n_bulk) UM_ALLOC;
} World;
UM_TYPE(World);

typedef struct Point {
    int x UM_DEFAULT(7);
} Point;
UM_TYPE(Point);

/* It moves when um_new learns its length. */
typedef struct Packet {
    int n;
    Point points[] UM_LEN(n);
} Packet;
UM_TYPE(Packet);

/* Cards from 1, under a condition, and a length that a global of the graph holds. */
typedef struct Deck {
    int n, is_open;
    int *cards UM_IF(is_open, UM_FIRST(1) UM_LEN(n));
    int *top UM_IF(is_open, UM_VIEW_OF(&cards[1]));
    struct Deck *below UM_ONE;
} Deck;

extern int jokers;
typedef struct Casino {
    int n;
    Deck *decks UM_LEN(n);
    int *count UM_ONE;
    int *spare UM_LEN(jokers);
} Casino;
UM_TYPE(Casino);

/* Its UM_INIT returns `fails`. */
typedef struct Twig {
    int fails, n;
    int *leaves UM_LEN(n) UM_ALLOC;
    struct Twig *next UM_ONE;
} Twig;

UM_FUNCTION int twig_init(Twig *twig);
void twig_fini(Twig *twig);
UM_TYPE(Twig, UM_INIT(twig_init) UM_FINI(twig_fini));

typedef struct Tree {
    int n;
    int *rings UM_LEN(n);
    Twig *twigs UM_ONE;
} Tree;
UM_TYPE(Tree);

/* Adds a ring by way of a larger array. Unless `fails` is -1, it also deletes the two twigs, makes
 * two with as many leaves as there are rings, and makes and deletes one more. If it is 1, another
 * is abandoned. */
UM_KERNEL void grow_tree(size_t i, Tree *trees, int fails);
UM_KERNEL void grow_near(size_t i, Tree *trees, const Tree *forest);

/* Swaps the first and the last deck, closes the last, and unlinks what lies below the second. */
UM_KERNEL void shuffle(size_t i, Casino *casino);

/* Adds 1 to the values of cell i, and to its share of the bulk. */
UM_KERNEL void age(size_t i, World *world);
UM_KERNEL void copy_x(size_t i, int *to UM_LEN(UM_N), const Point *from UM_LEN(UM_N));

#endif
