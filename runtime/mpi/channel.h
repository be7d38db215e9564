/* What the three calls share. An image travels in chunks, so no count nears MPI's limit, and each
 * chunk is on its way while later ones are packed and earlier ones unpacked.
 *
 * The lengths of a send's messages tell whether more follow: after an opening with a seal, and
 * after a whole chunk, so the last may be empty. A receiver thus finds the end however the image is
 * damaged, once it knows the opening by its magic number or by its seal. */
#ifndef UM_MPI_CHANNEL_H
#define UM_MPI_CHANNEL_H

#include <um/mpi.h>

#include "base/error.h"
#include "pack/for_mpi.h"
#include "pack/format.h"

enum {
    /* Of the image in a send's first message. It needs no heap, and MPIs send that much without
     * waiting. */
    OPENING_SIZE = 4000,
    CHUNK_SIZE = 256 << 10,
    RING_SIZE = MAX_OPEN_BUFFERS * CHUNK_SIZE
};

#define FAIL(...) (um_impl_services()->fail(__VA_ARGS__))

/* Turns what an MPI function returned into a status. */
um_status channel_check(int code, const char *function);
#define TRY_MPI(function, ...) TRY(channel_check(function(__VA_ARGS__), #function))

/* Fails unless MPI can be called with the communicator. Gives the number of ranks to talk to. */
um_status channel_open(MPI_Comm comm, int *rank_count, bool *is_inter);

/* The same for a message to or from one rank. Wildcards are for a receiver. */
um_status channel_open_to(MPI_Comm comm, int rank, int tag, bool takes_wildcards);

static inline int chunk_size(size_t left) {
    return left < CHUNK_SIZE ? (int)left : CHUNK_SIZE;
}

/* How one rank tells another why it failed. */
#define NOTICE_MAGIC "\x89um\r\n\x1a!"
typedef struct notice {
    char magic[sizeof NOTICE_MAGIC];
    int32_t status;
    char cause[1000];
} notice;

/* Of the current call's failure. */
void notice_fill(notice *made, um_status status);

/* Fails for the reason that the rank gives. */
um_status notice_fail(const notice *given, int rank);

/* A send's first message. It has the seal only if chunks follow, and then never the length of its
 * image: the seal's NUL is left out where it would. */
#define OPENING_SEAL "\x89um\r\n\x1a+"
typedef struct opening {
    union {
        image_head head;
        notice failure;
        char bytes[OPENING_SIZE];
    };
    char seal[sizeof OPENING_SEAL];
} opening;

/* Room for the chunks that are on their way. Starts zeroed. */
typedef struct ring {
    char *chunks;
    image_buffer borrowed;
} ring;

/* For an image that has so many bytes in chunks. */
um_status ring_borrow(ring *made, size_t size);
void ring_give_back(const ring *done);

/* The chunks of an image that are still to come. */
typedef struct inflow inflow;
struct inflow {
    image_port port;
    um_status (*fetch)(inflow *from, char *chunk, int size); /* to room for a whole chunk */
    MPI_Comm comm;
    int rank, tag;
    image_buffer opening; /* what has come before them, if anything */
    size_t left;
    ring room;
    size_t open_count, turn;
};

/* Unpacks, and takes all that is left whatever happens, so that the other side never waits. */
um_status inflow_unpack(inflow *from, const um_type *type, const um_options *options, char **root);

/* Where bytes go that nobody will read, so that dropping them needs no memory. */
extern char dropped_bytes[CHUNK_SIZE];

#endif
