/* A loop in which the host and the GPU take turns on one graph, tuned with hints. */
#include <math.h>
#include <stdlib.h>

#include "field.um.h"

enum { RODS = 10000, LONGEST_ROD = 128, ROUNDS = 10, STEPS_PER_ROUND = 5 };

/* um has already said why. */
static void require(bool has_worked) {
    if (!has_worked) exit(EXIT_FAILURE);
}

static Field *new_field(void) {
    Field *field = um_new(Field, .n_rods = RODS);
    require(field);
    for (int i = 0; i < RODS; i++) {
        Rod *rod = &field->rods[i];
        rod->n = 2 + i % (LONGEST_ROD - 1);
        rod->heat = um_new_array(float, rod->n);
        require(rod->heat);
    }
    return field;
}

static void heat_first_ends(Field *field) {
    for (int i = 0; i < field->n_rods; i++) field->rods[i].heat[0] += 1;
}

static void simulate(Field *field, const Material *material) {
    /* The graph keeps its shape, so it is checked and its pages are listed only once. */
    require(um_check(field) == UM_OK);
    um_pages *pages = um_pages_of(field);
    require(pages);
    um_advise(material, UM_READ_MOSTLY);

    for (int round = 0; round < ROUNDS; round++) {
        heat_first_ends(field);
        um_prefetch(pages, UM_TO_DEVICE);
        for (int step = 0; step < STEPS_PER_ROUND; step++)
            um_launch(conduct, field->n_rods, field, material);
        um_prefetch(pages, UM_TO_HOST);
        require(um_sync() == UM_OK);
    }
    um_delete(pages);
}

/* Each rod holds all the heat that it was given, and some has left its first end. */
static int count_right_rods(const Field *field) {
    int right = 0;
    for (const Rod *rod = field->rods; rod < field->rods + field->n_rods; rod++) {
        double sum = 0;
        for (int k = 0; k < rod->n; k++) sum += rod->heat[k];
        right += fabs(sum - ROUNDS) < 1e-3 && rod->heat[1] > 0;
    }
    return right;
}

int main(void) {
    Field *field = new_field();
    Material *material = um_new(Material, .n = LONGEST_ROD);
    require(material);
    for (int k = 0; k < material->n; k++) material->conductance[k] = 0.5f / (float)(1 + k % 3);

    simulate(field, material);
    const int right = count_right_rods(field);
    printf("%s back end: %d of %d rods have kept their heat\n", um_backend(), right, RODS);
    um_delete(material);
    um_delete(field);
    return right == RODS && um_last_status() == UM_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
