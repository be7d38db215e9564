/* Images for tests: packed ones, and ones written by hand from docs/format.md. */
#ifndef PACK_IMAGES_H
#define PACK_IMAGES_H

#include <stdint.h>
#include <um/um.h>

#define IMAGE_START "\211um\r\n\032\n"

enum { HEAD_SIZE = 40, CHECKSUM_SIZE = 8 };
enum { VERSION_AT = 8, SIZE_AT = 16, FINGERPRINT_AT = 24, TABLE_SIZE_AT = 32 };

typedef struct image {
    unsigned char *bytes;
    size_t size;
} image;

/* Memory that lasts until the process ends, with `filler` in every byte. */
void *lasting(size_t size, int filler);

/* A lasting copy of bytes from malloc, which it frees. */
image image_keep(void *bytes, const size_t *size);

uint64_t image_word(image of, size_t offset);
void image_set_word(image of, size_t offset, uint64_t value);

/* Makes the checksum right. */
image image_seal(image of);

/* A sealed image whose table is these numbers. A letter of a name is a number too. */
image image_forge(uint64_t fingerprint, const uint64_t *numbers, size_t count, const void *stored,
                  size_t stored_size);

#define FINGERPRINT(T) (UM_ROOT_TYPE_((T *)0)->fingerprint)

#endif
