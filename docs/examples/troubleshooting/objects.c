/* "My managed object is not initialised, and its methods crash." */
#include <string.h>

#include "scenes.h"
#include "stories.um.h"

static float host_triangle_area(float side) {
    return side * side / 2;
}

void methods(bool is_cured) {
    Shape *shapes = um_new_array(Shape, 2);
    float *areas = um_new_array(float, 3);
    if (!shapes || !areas) return;
    shapes[1].area = is_cured ? triangle_area : host_triangle_area;
    um_launch(measure, 2, shapes, areas);
    um_launch(measure_new, 1, areas + 2);
    um_sync();
    printf("areas: %g, %g, %g\n", areas[0], areas[1], areas[2]);
    um_delete(areas);
    um_delete(shapes);
}

void shallow_copy(bool is_cured) {
    Shape *source = um_new(Shape, .n_marks = 4, .marks = um_new_array(float, 4));
    Shape *copy = is_cured ? um_clone(source) : um_new(Shape);
    if (!source || !copy) return;
    if (!is_cured) memcpy(copy, source, sizeof *copy);
    um_delete(source);
    if (um_check(copy) == UM_OK) printf("the copy is whole\n");
    um_delete(copy);
}

void leaks(bool is_cured) {
    for (int i = 0; i < 3; i++) {
        char *title = um_strdup("square");
        Shape *shape = um_new(Shape, .n_marks = 1000);
        if (shape) shape->marks = um_new_array(float, 1000);
        if (!is_cured) continue;
        um_delete(shape);
        um_delete(title);
    }
    printf("%zu blocks are live\n", um_report_leaks(NULL));
}
