/* Where an image goes to or comes from, as a series of buffers. */
#ifndef UM_PACK_PORT_H
#define UM_PACK_PORT_H

#include <um/um.h>

enum { MAX_OPEN_BUFFERS = 8 };

typedef struct image_buffer {
    char *bytes;
    size_t size;
} image_buffer;

/* Only the thread that packs or unpacks calls its functions. */
typedef struct image_port image_port;
struct image_port {
    /* Gives the buffer for 1 or more of the bytes from `offset` on. The first holds the head and a
     * checksum, unless the image is shorter; a packer asks for it when nothing else can fail. */
    um_status (*open)(image_port *port, size_t offset, image_buffer *next);
    /* Takes back the oldest that is open, which is now filled or read. May be NULL. */
    um_status (*close)(image_port *port, image_buffer done);
    size_t total; /* the image's size, which a packer sets */
};

#endif
