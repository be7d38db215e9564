/* One type for each shape of descriptor that umgen writes. */
#ifndef SHAPES_H
#define SHAPES_H

#include <um/um.h>

typedef struct Cell {
    int n;
    float *mass UM_LEN(n);
} Cell;

typedef struct World {
    int n_cells;
    float decay UM_DEFAULT(0.5F);
    Cell *cells UM_LEN(n_cells) UM_ALLOC;
    const char *name UM_STR UM_BORROWED;
} World;
UM_TYPE(World);

typedef float operation(float x);
UM_FUNCTION float halve(float x);
UM_FUNCTION float negate(float x);

typedef enum Mode { MODE_OFF, MODE_ON } Mode;

typedef struct {
    int x UM_DEFAULT(3), y;
} Point;

typedef struct Settings {
    const int version UM_DEFAULT(7);
    Mode mode UM_DEFAULT(1);
    unsigned low : 3, high : 7 UM_DEFAULT(100), : 2, top : 1;
    char label[8] UM_DEFAULT("a\"b*/");
    float weights[3] UM_DEFAULT({1, 2, 3});
    Point corners[2][2], origin UM_DEFAULT({8, 9}), moved;
    operation *apply UM_DEFAULT(halve);
    operation *steps[2] UM_DEFAULT({negate, halve});
    void *handle UM_HOST UM_DEFAULT(NULL);
    struct {
        int depth UM_DEFAULT(4);
    } nested, several[2];
    enum { SLOW, FAST } pace UM_DEFAULT(SLOW + FAST * FAST);
} Settings;
UM_TYPE(Settings);
UM_FIELD(Settings, moved.y, UM_DEFAULT(-1));

typedef struct Entry {
    int index;
    double value;
} Entry;

typedef struct Rows {
    size_t count, room;
    int *widths UM_LEN(count);
    float **rows UM_LEN(count) UM_CAP(room) UM_EACH(UM_LEN(widths[UM_I]));
    Entry **sparse UM_LEN(count) UM_EACH(UM_UNTIL(UM_IT.index == -1));
    char *grid[2][3] UM_EACH(UM_EACH(UM_LEN(10 * UM_I + UM_J)));
    float (*xyz)[3] UM_LEN(count);
    int used;
    int slots[8] UM_LEN(used);
    float *cursor UM_VIEW_OF(rows);
    struct Rows *parent UM_VIEW;
    float *uploaded UM_DEVICE;
    void *bytes UM_LEN(room);
    long double precise UM_HOST;
} Rows;
UM_TYPE(Rows);

typedef struct Value {
    int kind;
    void *state UM_IF(kind == 1, UM_AS(Cell))
        UM_IF(kind == 2, UM_AS(struct Entry) UM_BORROWED) UM_ONE;
    union {
        double number;
        struct {
            size_t length;
            char *text UM_LEN(length + 1);
        } string UM_IF(kind == 3) UM_IF(kind == 4);
        struct Value *other UM_IF(kind == 5, UM_ONE);
    } as;
    union {
        int plain;
        struct {
            float *first UM_ONE;
        } UM_IF(kind == 6);
    };
} Value;
UM_TYPE(Value);

typedef struct Packet {
    short length, room;
    int data[] UM_LEN(length) UM_CAP(room);
} Packet;
UM_TYPE(Packet);

typedef struct OldPacket {
    int length;
    Cell *cells[1] UM_LEN(length) UM_EACH(UM_ONE);
} OldPacket;
UM_TYPE(OldPacket);

/* As a library has them, with its words in rules. */
typedef struct Span {
    double *begin, *end;
} Span;
typedef struct Model {
    long pad;
    int n;
    Span bodies;
    char *buffer;
    float *a, *b;
    struct {
        int count;
        int *items;
    } * lists;
} Model;
UM_TYPE(Model);
UM_FIELD(Model, *, UM_VIEW_OF(buffer));
UM_FIELD(Model, buffer, UM_LEN(n));
UM_FIELD(Model, lists, UM_ONE);
UM_FIELD(__typeof__(*((Model *)0)->lists), items, UM_LEN(count));
UM_FIELD(Model, bodies.begin, UM_LEN(2 * n));
UM_FIELD(Span, begin, UM_LEN(end - begin));
UM_FIELD(Span, end, UM_VIEW_OF(begin));
UM_TYPE(Span);

typedef struct Sizes {
    int n;
    const int *widths;
} Sizes;

typedef struct Leaf {
    float *by_tree UM_LEN(UM_UP(struct Tree)->width);
    float *by_caller UM_LEN(UM_CONTEXT(Sizes)->n + UM_CONTEXT(Sizes)->widths[1]);
} Leaf;

typedef struct Tree {
    int width;
    struct Tree *next UM_ONE;
    Leaf leaf;
} Tree;
UM_TYPE(Tree);

typedef struct Guard {
    int state;
} Guard;
static inline int guard_open(Guard *guard) {
    return guard->state++;
}
static inline void guard_close(Guard *guard) {
    guard->state = -1;
}
UM_TYPE(Guard, UM_INIT(guard_open) UM_FINI(guard_close));

typedef struct Guarded {
    int plain;
    Guard guard;
} Guarded;
typedef struct Keeper {
    Guarded *kept UM_ONE;
} Keeper;
UM_TYPE(Keeper);

typedef struct __attribute__((packed)) Packed {
    char tag;
    int *counts UM_LEN(2);
    float *values UM_LEN(counts[1]);
    int seven UM_DEFAULT(7);
} Packed;
UM_TYPE(Packed);

typedef struct __attribute__((aligned(128))) Aligned {
    char byte;
} Aligned;
UM_TYPE(Aligned);

UM_KERNEL void scale(size_t i, float *values UM_LEN(stride *UM_N), int stride, Point by);
UM_KERNEL void configure(size_t i, Settings *settings, float out[] UM_LEN(UM_N), operation last);
UM_KERNEL void norm(size_t i); /* CUDA has a function of this name */
UM_KERNEL void never_defined(size_t i, World *, char **names, void *anything);
UM_GLOBAL void fill(float *values UM_LEN(n), int n);

#endif
