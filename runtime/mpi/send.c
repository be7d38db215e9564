/* um_mpi_send: the opening message, then chunks on the same tag; or else a notice. */
#include "mpi/channel.h"

typedef struct sending {
    image_port port;
    const um_type *type;
    const void *root;
    const um_options *options;
    MPI_Comm comm;
    int to, tag;

    ring room;
    size_t opened, sent; /* messages */
    MPI_Request requests[MAX_OPEN_BUFFERS];
    opening first;
} sending;

/* Message n has request n % MAX_OPEN_BUFFERS, and after the opening, place n - 1 in the ring. */
static um_status open_outflow(image_port *port, size_t offset, image_buffer *next) {
    sending *job = (sending *)port;
    if (offset == 0) {
        *next = (image_buffer){job->first.bytes,
                               port->total < OPENING_SIZE ? port->total : OPENING_SIZE};
        TRY(ring_borrow(&job->room, port->total - next->size));
    } else {
        *next = (image_buffer){job->room.chunks + (job->opened - 1) % MAX_OPEN_BUFFERS * CHUNK_SIZE,
                               (size_t)chunk_size(port->total - offset)};
        TRY_MPI(MPI_Wait, &job->requests[job->opened % MAX_OPEN_BUFFERS], MPI_STATUS_IGNORE);
    }
    job->opened++;
    return UM_OK;
}

static um_status close_outflow(image_port *port, image_buffer done) {
    sending *job = (sending *)port;
    if (job->sent == 0 && port->total > OPENING_SIZE)
        done.size = sizeof job->first - (port->total == sizeof job->first);
    TRY_MPI(MPI_Isend, done.bytes, (int)done.size, MPI_BYTE, job->to, job->tag, job->comm,
            &job->requests[job->sent++ % MAX_OPEN_BUFFERS]);
    return UM_OK;
}

static um_status send_graph(void *state) {
    sending *job = state;
    TRY(channel_open_to(job->comm, job->to, job->tag, false));
    if (job->to == MPI_PROC_NULL) return UM_OK;
    for (int i = 0; i < MAX_OPEN_BUFFERS; i++) job->requests[i] = MPI_REQUEST_NULL;
    const um_status status =
        um_impl_services()->pack_to(job->type, job->root, job->options, &job->port);
    if (job->opened == 0) {
        notice failure;
        notice_fill(&failure, status);
        MPI_Send(&failure, sizeof failure, MPI_BYTE, job->to, job->tag, job->comm);
        return status;
    }
    MPI_Status outcomes[MAX_OPEN_BUFFERS];
    const int code = MPI_Waitall(MAX_OPEN_BUFFERS, job->requests, outcomes);
    ring_give_back(&job->room);
    TRY(channel_check(code, "MPI_Waitall"));
    if (status == UM_OK && job->sent > 1 && (job->port.total - OPENING_SIZE) % CHUNK_SIZE == 0)
        TRY_MPI(MPI_Send, &job->first, 0, MPI_BYTE, job->to, job->tag, job->comm);
    return status;
}

um_status um_impl_mpi_send(um_site site, const um_type *type, const void *root, int to, int tag,
                           MPI_Comm comm, const um_options *options) {
    sending job = {.port = {.open = open_outflow, .close = close_outflow},
                   .type = type,
                   .root = root,
                   .options = options,
                   .comm = comm,
                   .to = to,
                   .tag = tag,
                   .first.seal = OPENING_SEAL};
    return um_impl_services()->call(site, "um_mpi_send", send_graph, &job);
}
