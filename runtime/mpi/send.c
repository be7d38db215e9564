/* um_mpi_send: the opening message, then chunks on the same tag; or else a notice. */
#include "mpi/channel.h"

/* So many chunks may be on their way while the next is filled. */
enum { RING_SIZE = 4 };

typedef struct sending {
    image_sink sink;
    const um_type *type;
    const void *root;
    const um_options *options;
    MPI_Comm comm;
    int to, tag;

    size_t turns;
    char *ring;
    size_t ring_size;
    MPI_Request requests[RING_SIZE];
    char opening[OPENING_SIZE];
} sending;

static um_status begin_image(sending *job, size_t size) {
    job->sink.size = size < OPENING_SIZE ? size : OPENING_SIZE;
    const size_t rest = size - job->sink.size;
    job->ring_size = rest < RING_SIZE * CHUNK_SIZE ? rest : RING_SIZE * CHUNK_SIZE;
    TRY(um_impl_services()->borrow(&job->ring, &job->ring_size));
    job->sink.buffer = job->opening;
    return UM_OK;
}

/* Message n has request n % RING_SIZE, and after the opening, place n - 1 in the ring. */
static um_status turn_outflow(image_sink *sink, size_t left) {
    sending *job = (sending *)sink;
    if (!sink->buffer) return begin_image(job, left);
    TRY_MPI(MPI_Isend, sink->buffer, (int)sink->size, MPI_BYTE, job->to, job->tag, job->comm,
            &job->requests[job->turns % RING_SIZE]);
    if (left == 0) return UM_OK;
    sink->buffer = job->ring + job->turns % RING_SIZE * CHUNK_SIZE;
    sink->size = (size_t)chunk_size(left);
    job->turns++;
    TRY_MPI(MPI_Wait, &job->requests[job->turns % RING_SIZE], MPI_STATUS_IGNORE);
    return UM_OK;
}

static um_status send_graph(void *state) {
    sending *job = state;
    TRY(channel_open_to(job->comm, job->to, job->tag, false));
    if (job->to == MPI_PROC_NULL) return UM_OK;
    for (int i = 0; i < RING_SIZE; i++) job->requests[i] = MPI_REQUEST_NULL;
    const um_status status =
        um_impl_services()->pack_to(job->type, job->root, job->options, &job->sink);
    if (!job->sink.buffer) {
        notice failure;
        notice_fill(&failure, status);
        MPI_Send(&failure, sizeof failure, MPI_BYTE, job->to, job->tag, job->comm);
        return status;
    }
    MPI_Status outcomes[RING_SIZE];
    const int code = MPI_Waitall(RING_SIZE, job->requests, outcomes);
    um_impl_services()->give_back(job->ring, job->ring_size);
    return channel_check(code, "MPI_Waitall");
}

um_status um_impl_mpi_send(um_site site, const um_type *type, const void *root, int to, int tag,
                           MPI_Comm comm, const um_options *options) {
    sending job = {.sink.turn = turn_outflow,
                   .type = type,
                   .root = root,
                   .options = options,
                   .comm = comm,
                   .to = to,
                   .tag = tag};
    return um_impl_services()->call(site, "um_mpi_send", send_graph, &job);
}
