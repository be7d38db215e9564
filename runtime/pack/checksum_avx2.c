/* Compiled with -mavx2, which makes xxHash twice as fast. Its state is the same. */
#include "pack/checksum_avx2.h"

void checksum_add_avx2(XXH3_state_t *state, const char *bytes, size_t size) {
    XXH3_64bits_update(state, bytes, size);
}
