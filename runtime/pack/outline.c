#include "pack/outline.h"

size_t outline_search(const outline *in, size_t position) {
    size_t low = 0;
    for (size_t count = in->parts.count; count > 1; count -= count / 2)
        if (in->parts.at[low + count / 2].position <= position) low += count / 2;
    return low;
}

void outline_release(outline *done) {
    VECTOR_RELEASE(done->parts);
    VECTOR_RELEASE(done->spares);
}
