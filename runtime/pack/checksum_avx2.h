#ifndef UM_PACK_CHECKSUM_AVX2_H
#define UM_PACK_CHECKSUM_AVX2_H

/* Compiled in, so that um needs no further library at run time. */
#define XXH_INLINE_ALL
#include <xxhash.h>

/* XXH3_64bits_update for a processor that has AVX2. */
void checksum_add_avx2(XXH3_state_t *state, const char *bytes, size_t size);

#endif
