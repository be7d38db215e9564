/* An image as a series of buffers. */
#ifndef UM_PACK_BUFFERS_H
#define UM_PACK_BUFFERS_H

#include <um/um.h>

/* Where an image goes, one buffer at a time. */
typedef struct image_sink image_sink;
struct image_sink {
    /* Takes the buffer, which is full, and sets another of 1 to `left` bytes. It is first called
     * with no buffer, when nothing else can fail any more; and last with 0 left. */
    um_status (*turn)(image_sink *sink, size_t left);
    char *buffer;
    size_t size;
};

/* Where an image comes from. It starts with a buffer that holds the head, unless all of it is
 * shorter. */
typedef struct image_source image_source;
struct image_source {
    /* Sets the next buffer. It is not called after the last. */
    um_status (*turn)(image_source *source);
    const char *buffer;
    size_t size;
    size_t total; /* of all its buffers */
};

#endif
