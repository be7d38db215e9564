/* Compiled with -mavx2, which makes xxHash twice as fast. Its state is the same. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pack/checksum.h"

void checksum_add_avx2(checksum *sum, const char *bytes, size_t size) {
    XXH3_64bits_update((XXH3_state_t *)sum, bytes, size);
}
