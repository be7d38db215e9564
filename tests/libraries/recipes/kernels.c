#include "shapes.um.h"

UM_FUNCTION float rectify(float x) {
    return x > 0 ? x : 0;
}

UM_KERNEL void last_pixel(size_t i, Image image, float *result) {
    result[i] = image.pixels[(image.height - 1) * image.pitch + image.width - 1];
}

UM_KERNEL void track_total(size_t i, const Tracks *tracks, float *result) {
    for (int track = 0; track < tracks->n_tracks; track++)
        for (int k = 0; k < tracks->lengths[track]; k++) result[i] += tracks->segments[track][k];
}

UM_KERNEL void forward(size_t i, const Network *network, float *result) {
    for (const Layer *layer = network->layers; layer < network->layers + network->depth; layer++)
        for (int k = 0; k < layer->network->width; k++)
            result[i] += um_call(layer->activate, layer->weights[k]);
}

UM_KERNEL void current_name(size_t i, const Names *names, float *result) {
    result[i] = (float)(names->current[0] + (names->current - names->all));
}

UM_KERNEL void last_member(size_t i, const Set *set, float *result) {
    const int *members = set->members;
    result[i] = (float)members[set->size - 1];
}

UM_KERNEL void last_energy(size_t i, const Grid *grid, float *result) {
    result[i] = (float)grid->energies[grid->is_hashed ? grid->bins[0] : grid->n_energies - 1];
}

UM_KERNEL void extent(size_t i, const Body *bodies, float *result) {
    const Polygon *polygon = (const Polygon *)bodies[1].shape;
    result[i] = ((const Circle *)bodies[0].shape)->radius + polygon->sides[polygon->n_sides - 1];
}

UM_KERNEL void last_record(size_t i, const Page *page, float *result) {
    while (!page->is_leaf) page = (const Page *)page->slots[0];
    while (page->slots[3]) page = (const Page *)page->slots[3];
    result[i] = (float)((const char *)page->slots[page->n_keys - 1])[1];
}
