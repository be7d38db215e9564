/* um_mpi_recv. The opening message settles the sender and the tag, and as MPI keeps one sender's
 * messages in order, its chunks come next whatever others send. */
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "mpi/channel.h"

static const double spin_seconds = 1e-3;
static const struct timespec nap = {.tv_nsec = 50000};

typedef struct receiving {
    inflow from;
    const um_type *type;
    const um_options *options;
    char *root;
    bool has_more; /* of the sender's messages */
} receiving;

static um_status fetch_message(inflow *from, char *chunk, int size) {
    receiving *job = (receiving *)from;
    job->has_more = false;
    MPI_Status found;
    TRY_MPI(MPI_Recv, chunk, CHUNK_SIZE, MPI_BYTE, from->rank, from->tag, from->comm, &found);
    int count = 0;
    MPI_Get_count(&found, MPI_BYTE, &count);
    job->has_more = count == CHUNK_SIZE;
    if (count == size) return UM_OK;
    return FAIL(UM_ERROR_FORMAT, "the image is damaged: it has not the size that its head says");
}

static um_status refuse_foreign(const inflow *from) {
    return FAIL(UM_ERROR_FORMAT,
                "the message from rank %d with tag %d is not from um_mpi_send, or is damaged; "
                "give graphs a tag of their own",
                from->rank, from->tag);
}

/* Its sender waits until it is taken. Where it has no room, MPI's error handler hears of it. */
static void drop_message(MPI_Message *message, int size) {
    char *bytes = size > 0 ? malloc((size_t)size) : NULL;
    MPI_Mrecv(bytes ? bytes : dropped_bytes, bytes ? size : CHUNK_SIZE, MPI_BYTE, message,
              MPI_STATUS_IGNORE);
    free(bytes);
}

/* MPI's own wait spins, and slows a sender that shares the core or its threads' cores while it
 * packs. So a wait that has lasted a while naps between looks. */
static um_status await_message(const inflow *from, MPI_Message *message, MPI_Status *found) {
    const double start = MPI_Wtime();
    for (;;) {
        int has_come = 0;
        TRY_MPI(MPI_Improbe, from->rank, from->tag, from->comm, &has_come, message, found);
        if (has_come) return UM_OK;
        if (MPI_Wtime() - start > spin_seconds) thrd_sleep(&nap, NULL);
    }
}

/* Whether it is from um_mpi_send, though perhaps damaged. A whole image that the program sent by
 * itself may be as long as an opening with a seal, but has no chunks to wait for. */
static bool is_opening(const opening *first, size_t size) {
    const bool has_magic = memcmp(first->head.magic, IMAGE_MAGIC, sizeof IMAGE_MAGIC) == 0;
    if (size <= OPENING_SIZE) return has_magic;
    return size >= sizeof *first - 1 &&
           (memcmp(first->seal, OPENING_SEAL, sizeof OPENING_SEAL - 1) == 0 ||
            (has_magic && first->head.size != size));
}

static um_status take_opening(receiving *job, opening *first) {
    inflow *from = &job->from;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status found;
    TRY(await_message(from, &message, &found));
    from->rank = found.MPI_SOURCE;
    from->tag = found.MPI_TAG;
    int size = 0;
    MPI_Get_count(&found, MPI_BYTE, &size);
    if (size < FRAME_SIZE || size > (int)sizeof *first) {
        drop_message(&message, size);
        return refuse_foreign(from);
    }
    TRY_MPI(MPI_Mrecv, first, size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    if (size == sizeof(notice) && memcmp(first, NOTICE_MAGIC, sizeof NOTICE_MAGIC) == 0)
        return notice_fail(&first->failure, from->rank);
    if (!is_opening(first, (size_t)size)) return refuse_foreign(from);
    job->has_more = size > OPENING_SIZE;
    from->opening = (image_buffer){first->bytes, job->has_more ? OPENING_SIZE : (size_t)size};
    if (job->has_more && first->head.size > OPENING_SIZE)
        from->left = first->head.size - OPENING_SIZE;
    return UM_OK;
}

static um_status receive_graph(void *state) {
    receiving *job = state;
    TRY(channel_open_to(job->from.comm, job->from.rank, job->from.tag, true));
    if (job->from.rank == MPI_PROC_NULL) return UM_OK;
    opening first;
    TRY(take_opening(job, &first));
    um_status status = inflow_unpack(&job->from, job->type, job->options, &job->root);
    while (job->has_more) {
        const um_status end = fetch_message(&job->from, dropped_bytes, 0);
        if (status == UM_OK) status = end;
    }
    if (status == UM_OK) return UM_OK;
    um_delete(job->root);
    job->root = NULL;
    return status;
}

void *um_impl_mpi_recv(um_site site, const um_type *type, int from, int tag, MPI_Comm comm,
                       const um_options *options) {
    receiving job = {.from = {.fetch = fetch_message, .comm = comm, .rank = from, .tag = tag},
                     .type = type,
                     .options = options};
    um_impl_services()->call(site, "um_mpi_recv", receive_graph, &job);
    return job.root;
}
