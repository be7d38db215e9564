/* The fixed parts of an image, which docs/format.md describes. Stored images must open in every
 * later release, so nothing here changes without a new version. */
#ifndef UM_PACK_FORMAT_H
#define UM_PACK_FORMAT_H

#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "images are those of 64-bit little-endian machines");

/* A transfer that changes line ends, or clears the high bit, spoils it. */
#define IMAGE_MAGIC "\x89um\r\n\x1a\n"

enum { IMAGE_VERSION = 1, MAX_NUMBER_SIZE = 9 };

/* The table, the stored bytes and the checksum follow it. */
typedef struct image_head {
    char magic[sizeof IMAGE_MAGIC];
    uint64_t version;
    uint64_t size; /* of the whole image */
    uint64_t fingerprint;
    uint64_t table_size;
} image_head;

typedef uint64_t image_checksum;

enum { FRAME_SIZE = sizeof(image_head) + sizeof(image_checksum) };

#define MAX_POSITION ((size_t)1 << 39)
#define MAX_ALIGN ((size_t)1 << 30)

#endif
