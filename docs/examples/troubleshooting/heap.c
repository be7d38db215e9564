/* "A pull damages other data": a length or a pointer does not fit its malloc block. */
#include <stdlib.h>

#include "scenes.h"
#include "stories.um.h"

void long_length(bool is_cured) {
    const int bytes = 100 * sizeof(float);
    Signal signal = {.n = is_cured ? 100 : bytes, .samples = calloc(bytes, 1)};
    Signal *d_signal = um_mirror(&signal);
    if (d_signal) printf("mirrored %d samples\n", signal.n);
    um_delete(d_signal);
    free(signal.samples);
}

void moved_block(bool is_cured) {
    float *buffer = calloc(100, sizeof *buffer);
    Signal signal = {100, buffer};
    float *larger = realloc(buffer, 1000 * sizeof *buffer);
    if (!larger) abort();
    if (is_cured) signal = (Signal){1000, larger};
    Signal *d_signal = um_mirror(&signal);
    if (d_signal) printf("mirrored %d samples\n", signal.n);
    um_delete(d_signal);
    free(larger);
}
