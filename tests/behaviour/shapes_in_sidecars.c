/* Types whose words stand in another header, through every call. */
#include <string.h>

#include "harness/journey.h"
#include "sidecar.um.h"

static lib_sparse *matrix_of(int nz, int starts) {
    lib_sparse *matrix = TAKE(lib_sparse, 1);
    *matrix = (lib_sparse){20, 4, .p = ints(starts), .i = ints(20), .x = ints(20), .nz = nz};
    return matrix;
}

ShapeTest(sidecars, a_star_rule_for_compressed_columns, lib_sparse) {
    lib_sparse *matrix = matrix_of(-1, 5);
    matrix->p[4] = 13;
    return matrix;
}

ShapeTest(sidecars, a_star_rule_for_triplets, lib_sparse) {
    return matrix_of(7, 20);
}

ShapeTest(sidecars, aligned_and_empty_views_into_one_buffer, lib_model) {
    lib_model *model = TAKE(lib_model, 1);
    AlignedBytes *buffer = TAKE(AlignedBytes, 3);
    int *numbers = fill((int *)buffer, 48);
    *model = (lib_model){192, 5, numbers, numbers + 32, numbers + 32, numbers + 48, buffer};
    return model;
}

ShapeTest(sidecars, paths_into_unions_and_over_an_inner_types_words, lib_node) {
    lib_node *sequence = TAKE(lib_node, 1);
    lib_node *items = TAKE(lib_node, 2);
    *sequence = (lib_node){.type = LIB_SEQUENCE, .data.sequence = {items, items + 2}};
    for (int k = 0; k < 2; k++) {
        items[k] = (lib_node){.type = LIB_SCALAR, .tag_length = 5, .line = k};
        items[k].tag.chars = memcpy(TAKE(char, 5), (char[]){'a', 0, 'b', 0, 'c'}, 5);
        items[k].anchor.chars = text_of("anchor");
        items[k].data.scalar.value = text_of("value");
        items[k].data.scalar.length = 5;
    }
    return sequence;
}
