/* "The copy after my kernel fails": the kernel got a host array in place of its device twin. */
#include "scenes.h"
#include "stories.um.h"

void twin(bool is_cured) {
    float heights[] = {1, 2, 3};
    float *d_heights = um_mirror(heights, .count = 3);
    um_launch(scale, 3, is_cured ? d_heights : heights, 10.0f);
    um_pull(d_heights);
    printf("heights[2] = %g\n", heights[2]);
    um_delete(d_heights);
}

void by_value(bool is_cured) {
    float samples[] = {1, 2, 3};
    Signal signal = {3, samples};
    Signal *d_signal = um_mirror(&signal);
    um_launch(amplify, 3, is_cured ? um_by_value(d_signal) : signal, 10.0f);
    um_pull(d_signal);
    printf("samples[2] = %g\n", samples[2]);
    um_delete(d_signal);
}
