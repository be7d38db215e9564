/* The recipes of docs/recipes.md that no library's sidecar shows plainly. */
#ifndef LIBRARIES_SHAPES_H
#define LIBRARIES_SHAPES_H

#include <stdbool.h>
#include <um/um.h>

typedef struct Image {
    size_t height, width, pitch;
    float *pixels UM_LEN(height ? (height - 1) * pitch + width : 0);
} Image;
UM_TYPE(Image);

typedef struct Tracks {
    int n_tracks;
    int *lengths UM_LEN(n_tracks);
    float **segments UM_LEN(n_tracks) UM_EACH(UM_LEN(lengths[UM_I]));
} Tracks;
UM_TYPE(Tracks);

typedef struct Layer {
    float *weights UM_LEN(UM_UP(struct Network)->width);
    struct Network *network UM_VIEW;
    float (*activate)(float);
    void (*log)(const char *) UM_HOST;
} Layer;

typedef struct Network {
    int depth, width;
    Layer *layers UM_LEN(depth);
} Network;
UM_TYPE(Network);

typedef struct Names {
    int n_bytes;
    char *all UM_LEN(n_bytes);
    char *current UM_VIEW_OF(all);
} Names;
UM_TYPE(Names);

typedef struct Set {
    int size;
    int members[1] UM_LEN(size);
} Set;
UM_TYPE(Set);

typedef struct Grid {
    bool is_hashed, owns_energies;
    int n_bins, n_energies;
    int *bins UM_IF(is_hashed, UM_LEN(n_bins));
    double *energies UM_IF(owns_energies, UM_LEN(n_energies))
        UM_IF(!owns_energies, UM_LEN(n_energies) UM_BORROWED);
} Grid;
UM_TYPE(Grid);

typedef struct Shape {
    enum { CIRCLE, POLYGON } kind;
} Shape;

typedef struct Circle {
    Shape base;
    float radius;
} Circle;

typedef struct Polygon {
    Shape base;
    int n_sides;
    float *sides UM_LEN(n_sides);
} Polygon;

/* clang-format off */
typedef struct Body {
    Shape *shape UM_IF(shape && shape->kind == CIRCLE, UM_ONE UM_AS(Circle))
                 UM_IF(1, UM_ONE UM_AS(Polygon));
} Body;
UM_TYPE(Body);

typedef struct Page {
    bool is_leaf;
    int n_keys, keys[3];
    void *slots[4] UM_EACH(UM_IF(!is_leaf && UM_I <= n_keys, UM_ONE UM_AS(struct Page))
                           UM_IF(is_leaf && UM_I < n_keys, UM_STR UM_AS(char))
                           UM_IF(is_leaf && UM_I == 3, UM_VIEW));
} Page;
UM_TYPE(Page);
/* clang-format on */

UM_FUNCTION float rectify(float x);

/* Each gives one number that depends on every pointer of its struct. */
UM_KERNEL void last_pixel(size_t i, Image image, float *result);
UM_KERNEL void track_total(size_t i, const Tracks *tracks, float *result);
UM_KERNEL void forward(size_t i, const Network *network, float *result);
UM_KERNEL void current_name(size_t i, const Names *names, float *result);
UM_KERNEL void last_member(size_t i, const Set *set, float *result);
UM_KERNEL void last_energy(size_t i, const Grid *grid, float *result);
UM_KERNEL void extent(size_t i, const Body *bodies UM_LEN(2), float *result);
UM_KERNEL void last_record(size_t i, const Page *page, float *result);

#endif
