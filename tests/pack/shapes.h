/* Small types, each for one question about images. */
#ifndef PACK_SHAPES_H
#define PACK_SHAPES_H

#include <string.h>

#include "support/everyday.h"
#include "version1.h"

/* A Row in all but its words. */
typedef struct HostRow {
    int n;
    int *values UM_HOST;
} HostRow;
UM_TYPE(HostRow);

/* Its live nodes lie in its spare room. */
typedef struct Pool {
    int64_t room;
    Node *nodes UM_LEN(0) UM_CAP(room);
    Node *head UM_ONE;
    Row *rows UM_LEN(0) UM_CAP(room);
    int64_t *numbers UM_LEN(0) UM_CAP(room);
} Pool;
UM_TYPE(Pool);

typedef struct Mixed {
    unsigned flag : 1;
    Choice choice;
    Node *pair[2] UM_EACH(UM_ONE);
    Entry entry;
} Mixed;

typedef struct MixedPool {
    int64_t room;
    Mixed *all UM_LEN(0) UM_CAP(room);
    Mixed *one UM_ONE;
    Node *node UM_ONE;
} MixedPool;
UM_TYPE(MixedPool);

typedef struct Pools {
    int64_t n;
    Pool *pools UM_LEN(n);
} Pools;
UM_TYPE(Pools);

/* As MuJoCo has its arrays. */
typedef struct Model {
    int64_t size;
    void *buffer UM_LEN(size);
    float *near UM_VIEW_OF(buffer);
    double *far UM_VIEW_OF(buffer);
    void *raw UM_VIEW;
} Model;
UM_TYPE(Model);

typedef struct Aliases {
    Node *node UM_ONE;
    int *number UM_ONE;
    Choice *choice UM_ONE;
    Entry *entry UM_ONE;
    unsigned char *bytes UM_LEN(16);
    Node **link UM_ONE UM_EACH(UM_ONE);
    HostRow *host UM_ONE;
} Aliases;
UM_TYPE(Aliases);

typedef struct Callback {
    rule *apply;
} Callback;
UM_TYPE(Callback);

typedef struct Text {
    char *chars UM_STR;
} Text;
UM_TYPE(Text);

typedef struct Cursor {
    int64_t n;
    float *values UM_LEN(n);
    float *at UM_VIEW_OF(values);
} Cursor;
UM_TYPE(Cursor);

/* The length of `values` is read through a pointer that may be dead. */
typedef struct Sparse {
    int n, has_starts;
    int *starts UM_IF(has_starts, UM_LEN(n < 2 ? n + 1 : 2));
    float *values UM_LEN(starts[n]);
} Sparse;
UM_TYPE(Sparse);

/* As GSL's splines choose their state. */
typedef struct Method {
    Text *name UM_ONE;
    void *state UM_IF(strcmp(name->chars, "row") == 0, UM_ONE UM_AS(Row));
} Method;
UM_TYPE(Method);

/* True only for the first call after a test has set this to 0. */
extern int early_calls;
static inline int is_early(void) {
    return early_calls++ == 0;
}

typedef struct Fickle {
    Entry *early UM_IF(is_early(), UM_ONE);
    Entry *always UM_IF(!is_early(), UM_ONE);
} Fickle;
UM_TYPE(Fickle);

typedef struct Fading {
    float *early UM_IF(is_early(), UM_ONE);
} Fading;
UM_TYPE(Fading);

typedef struct Grid {
    int64_t n;
    float **rows UM_LEN(n) UM_EACH(UM_LEN(n - n));
} Grid;

typedef struct Grids {
    int64_t n;
    Grid *grids UM_LEN(n);
} Grids;
UM_TYPE(Grids);

typedef struct Sizes {
    int n;
} Sizes;

typedef struct Sized {
    float *values UM_LEN(UM_CONTEXT(Sizes)->n);
} Sized;
UM_TYPE(Sized);

extern const int *lengths_by_kind;
typedef struct Kinded {
    int kind;
    int *v UM_LEN(lengths_by_kind[kind]);
} Kinded;
UM_TYPE(Kinded);

typedef struct __attribute__((packed)) Packed {
    char tag;
    struct Packed *next UM_ONE;
} Packed;
UM_TYPE(Packed);

typedef struct __attribute__((packed)) Counted {
    char tag;
    int count;
} Counted;

typedef struct Counts {
    Counted *all UM_LEN(2);
    Counted *second UM_VIEW;
    float *values UM_LEN(second->count);
} Counts;
UM_TYPE(Counts);

typedef struct __attribute__((aligned(512))) Wide {
    int n;
    char bytes[] UM_LEN(n);
} Wide;
UM_TYPE(Wide);

typedef struct RowFromOne {
    int n;
    float *values UM_FIRST(1) UM_LEN(n);
} RowFromOne;
UM_TYPE(RowFromOne);

typedef struct LinkFromOne {
    int (*apply)(int);
    float *values UM_FIRST(1) UM_LEN(1);
} LinkFromOne;
UM_TYPE(LinkFromOne);

#endif
