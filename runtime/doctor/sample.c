/* The host's side of the sample graph. */
#include "doctor.h"

sample *sample_make(um_space space, size_t height, size_t width) {
    sample *table = um_new_in(space, sample, .height = height, .width = width);
    for (size_t y = 0; table && y < height; y++) {
        unsigned *values = um_new_array_in(space, unsigned, width);
        if (!values) {
            (void)um_delete(table);
            return NULL;
        }
        for (size_t x = 0; x < width; x++) values[x] = (unsigned)(y * width + x);
        table->rows[y] = (sample_row){width, values};
    }
    return table;
}

void sample_advance_here(sample *table) {
    const unsigned step = table->step;
    for (size_t y = 0; y < table->height; y++) {
        const sample_row row = table->rows[y];
        for (size_t x = 0; x < row.width; x++) row.values[x] += step;
    }
}

bool sample_has_advanced(const sample *table, unsigned times) {
    for (size_t y = 0; y < table->height; y++)
        for (size_t x = 0; x < table->width; x++)
            if (table->rows[y].values[x] != y * table->width + x + times * table->step)
                return false;
    return table->step != 0;
}
