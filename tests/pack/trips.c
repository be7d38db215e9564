#include "trips.h"

size_t packed_size;

void assert_same_image(image a, image b, int line) {
    cr_assert(a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0,
              "line %d: images of %zu and %zu bytes differ", line, a.size, b.size);
}
