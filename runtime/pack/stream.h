/* Passes an image through its port in order, either way, and takes the checksum of each buffer
 * while that is in cache. Threads fill or read some buffers while the caller sends or receives
 * others. */
#ifndef UM_PACK_STREAM_H
#define UM_PACK_STREAM_H

#include "memory/memory.h"
#include "pack/checksum.h"
#include "pack/format.h"
#include "pack/port.h"

/* Starts zeroed but for its port. Its sum is the caller's to free. */
typedef struct stream {
    image_port *port;
    checksum *sum;
    size_t passed;       /* bytes of the image */
    image_buffer buffer; /* the last that was opened */
    size_t used;         /* of that */
    um_status failure;   /* of the port, after which no pass starts */
} stream;

/* Fills or reads `bytes`, which are that span of a pass. Any thread may run it. */
typedef void move_fn(void *job, char *bytes, span of);

/* What to do with the bytes of a pass. Either may be NULL. */
typedef struct pass_work {
    move_fn *move;
    /* Needs none of them, so a worker does it meanwhile. The pass goes on if it fails. */
    um_status (*chore)(void *job);
    void *job;
} pass_work;

/* Passes the next `size` bytes. */
um_status stream_pass(stream *through, size_t size, pass_work work);

/* An image is written as its head, its other bytes, and its checksum. */
um_status stream_put_head(stream *out, const image_head *head);
um_status stream_put(stream *out, const void *bytes, size_t size);
um_status stream_put_checksum(stream *out);

/* Checks the magic number, version and size. */
um_status stream_take_head(stream *in, image_head *head);
um_status stream_take(stream *in, void *bytes, size_t size);

/* Skips what is left before the checksum, and checks that. Damage replaces the call's earlier
 * failure, which it explains. */
um_status stream_take_checksum(stream *in);

/* The size of the buffer at an offset, for a port whose image lies in memory. */
size_t stream_step(const image_port *port, size_t offset);

#endif
