/* XXH3, 64 bits and no seed, of bytes that come piece by piece. */
#ifndef UM_PACK_CHECKSUM_H
#define UM_PACK_CHECKSUM_H

#include <um/um.h>

typedef struct checksum checksum;

/* Release it with free. */
um_status checksum_create(checksum **made);
void checksum_add(checksum *sum, const char *bytes, size_t size);
uint64_t checksum_value(const checksum *sum);

#endif
