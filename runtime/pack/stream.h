/* Writes and reads an image's bytes in order, and takes their checksum while they are in cache. */
#ifndef UM_PACK_STREAM_H
#define UM_PACK_STREAM_H

#include <string.h>

#include "pack/buffers.h"
#include "pack/checksum.h"
#include "pack/format.h"

typedef struct outlet {
    image_sink *sink;
    checksum *sum;
    char *next, *end;
    size_t left; /* of the image, after this buffer */
} outlet;

/* The outlet starts with its sink and sum, and writes the head first. */
um_status outlet_open(outlet *out, const image_head *head);
um_status outlet_put_across(outlet *out, const char *bytes, size_t size);

static inline um_status outlet_put(outlet *out, const char *bytes, size_t size) {
    if (size > (size_t)(out->end - out->next)) return outlet_put_across(out, bytes, size);
    memcpy(out->next, bytes, size);
    out->next += size;
    return UM_OK;
}

/* Adds the checksum, and hands over the last buffer. */
um_status outlet_close(outlet *out);

typedef struct inlet {
    image_source *source;
    checksum *sum;
    const char *next, *end;
    size_t received; /* up to the end of this buffer */
} inlet;

/* The inlet starts zeroed but for its source and sum. Checks the head's magic number, version and
 * size. */
um_status inlet_open(inlet *in, image_head *head);
um_status inlet_take_across(inlet *in, char *bytes, size_t size);

static inline um_status inlet_take(inlet *in, char *bytes, size_t size) {
    if (size > (size_t)(in->end - in->next)) return inlet_take_across(in, bytes, size);
    memcpy(bytes, in->next, size);
    in->next += size;
    return UM_OK;
}

/* Skips what is left before the checksum, and checks that. Damage replaces the call's earlier
 * failure, which it explains. */
um_status inlet_close(inlet *in);

#endif
