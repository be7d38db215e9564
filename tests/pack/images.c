#include "images.h"

#define XXH_INLINE_ALL
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Keeps its memory reachable, so that a leak checker sees only what um loses. */
typedef struct keeper {
    void *memory;
    struct keeper *next;
} keeper;

static keeper *keepers;

int early_calls; /* of shapes.h */
const int *lengths_by_kind = (const int[]){1, 2};

void *lasting(size_t size, int filler) {
    keeper *added = malloc(sizeof *added);
    void *memory = malloc(size + (size == 0));
    if (!added || !memory) abort();
    *added = (keeper){memory, keepers};
    keepers = added;
    return memset(memory, filler, size);
}

image image_keep(void *bytes, const size_t *size) {
    const image kept = {memcpy(lasting(*size, 0), bytes, *size), *size};
    free(bytes);
    return kept;
}

uint64_t image_word(image of, size_t offset) {
    uint64_t value = 0;
    memcpy(&value, of.bytes + offset, sizeof value);
    return value;
}

void image_set_word(image of, size_t offset, uint64_t value) {
    memcpy(of.bytes + offset, &value, sizeof value);
}

image image_seal(image of) {
    image_set_word(of, of.size - CHECKSUM_SIZE, XXH3_64bits(of.bytes, of.size - CHECKSUM_SIZE));
    return of;
}

image image_forge(uint64_t fingerprint, const uint64_t *numbers, size_t count, const void *stored,
                  size_t stored_size) {
    unsigned char *bytes = lasting(HEAD_SIZE + 10 * count + stored_size + CHECKSUM_SIZE, 0);
    memcpy(bytes, IMAGE_START, sizeof IMAGE_START);
    size_t end = HEAD_SIZE;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        for (; number > 127; number /= 128) bytes[end++] = (unsigned char)(128 + number % 128);
        bytes[end++] = (unsigned char)number;
    }
    memcpy(bytes + end, stored, stored_size);
    const image made = {bytes, end + stored_size + CHECKSUM_SIZE};
    image_set_word(made, VERSION_AT, 1);
    image_set_word(made, SIZE_AT, made.size);
    image_set_word(made, FINGERPRINT_AT, fingerprint);
    image_set_word(made, TABLE_SIZE_AT, end - HEAD_SIZE);
    return image_seal(made);
}
