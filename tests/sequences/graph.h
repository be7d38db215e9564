/* The types of the graphs, and the kernels through which the model reads and edits a mirror. */
#ifndef SEQUENCES_GRAPH_H
#define SEQUENCES_GRAPH_H

#include <stdint.h>
#include <um/um.h>

/* um takes short cuts for types that lack some words, so the test is also built without them. */
#define HAS_SCOPES (WORDS >= 1) /* UM_UP, UM_CONTEXT and UM_HOST */
#define HAS_VIEWS (WORDS >= 2)  /* and unions */
#define HAS_SHIFTS (WORDS >= 3) /* UM_FIRST */

#if HAS_SHIFTS
#define FROM(first) UM_FIRST(first)
#else
#define FROM(first)
#endif

typedef struct Settings {
    int width;
} Settings;

typedef struct Row {
    int n, value;
    int *v UM_LEN(n);
#if HAS_VIEWS
    int *end UM_VIEW_OF(v);
#endif
} Row;

typedef struct Layer {
    int *v UM_LEN(UM_UP(struct Node)->depth);
} Layer;

enum { HOLDS_NOTHING = 1, HOLDS_NUMBER, HOLDS_NODE, HOLDS_BRIEF, HOLDS_ROWS };

typedef struct Node {
#if HAS_SCOPES
    long visits UM_HOST; /* belongs to the second thread */
    int note UM_HOST;
    int *weights FROM(-2) UM_LEN(UM_CONTEXT(Settings)->width);
    Layer *layer UM_ONE;
#else
    long visits;
#endif
    int value, depth, holds;
    struct Node *next UM_ONE;
    int n_kids, kid_room;
    struct Node **kids FROM(1) UM_LEN(n_kids) UM_CAP(kid_room) UM_EACH(UM_ONE);
    int n_group, n_rows;
    struct Node *group FROM(-1) UM_LEN(n_group);
    Row *rows FROM(1000) UM_LEN(n_rows);
    Row row;
    int n_stack, stack_room;
#if HAS_SHIFTS
    int stack_first;
#endif
    int *stack FROM(stack_first) UM_LEN(n_stack) UM_CAP(stack_room);
#if HAS_VIEWS
    char *mark UM_VIEW;
    /* Each length lies over a part of another arm's pointer. */
    union {
        long number UM_IF(holds == HOLDS_NUMBER);
        struct Node *other UM_IF(holds == HOLDS_NODE, UM_ONE);
        struct {
            unsigned short n;
            int *v FROM(1) UM_LEN(n);
        } brief UM_IF(holds == HOLDS_BRIEF);
        struct {
            Row *rows UM_LEN(n);
            int n;
        } table UM_IF(holds == HOLDS_ROWS);
    };
#endif
} Node;
UM_TYPE(Node);
UM_TYPE(Layer);
UM_TYPE(Settings);

typedef enum kind { INTS, ROWS, LAYERS, LINKS, NODES } kind;

/* Copies `size` bytes to out + to, from `lead` bytes past where the pointer at out + pointer leads.
 */
typedef struct Read {
    uint32_t pointer, to, size;
    int32_t lead;
} Read;

typedef struct Write {
    uint64_t address, value, size;
} Write;

/* Each runs for one index, since its items depend on those before them. */
UM_KERNEL void read_all(size_t i, const Read *reads UM_LEN(n), size_t n, char *out);
UM_KERNEL void write_all(size_t i, const Write *writes UM_LEN(n), size_t n);

/* In the mirror. The second deletes each address as a pointer to the kind that its value is. */
UM_KERNEL void make_one(size_t i, Node *mirror UM_DEVICE, kind of, size_t count, Write *made);
UM_KERNEL void delete_all(size_t i, Node *mirror UM_DEVICE, const Write *blocks UM_LEN(n),
                          size_t n);

#endif
