#include "pack/checksum.h"

#include <stdlib.h>

#include "base/error.h"
#include "pack/checksum_avx2.h"

_Static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 gave other values before xxHash 0.8");

struct checksum {
    XXH3_state_t state;
};

um_status checksum_create(checksum **made) {
    *made = aligned_alloc(_Alignof(checksum), sizeof(checksum));
    if (!*made) return fail_no_memory();
    XXH3_64bits_reset(&(*made)->state);
    return UM_OK;
}

void checksum_add(checksum *sum, const char *bytes, size_t size) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        checksum_add_avx2(&sum->state, bytes, size);
        return;
    }
#endif
    XXH3_64bits_update(&sum->state, bytes, size);
}

uint64_t checksum_value(const checksum *sum) {
    return XXH3_64bits_digest(&sum->state);
}
