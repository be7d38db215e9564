/* um_mpi_bcast. Every rank makes the same collective calls whatever fails, and all end alike. */
#include <stdlib.h>
#include <string.h>

#include "mpi/channel.h"

typedef struct broadcast {
    const um_type *type;
    const void *root;
    const um_options *options;
    MPI_Comm comm;
    int from, rank, rank_count;

    char *image; /* on the rank that has the graph */
    size_t size; /* 0 if there is none */
    char *clone;
} broadcast;

static um_status fetch_broadcast(inflow *from, char *chunk, int size) {
    TRY_MPI(MPI_Bcast, chunk, size, MPI_BYTE, from->rank, from->comm);
    return UM_OK;
}

/* A program that was built with another release has fewer or more of them. */
static um_options copy_options(const um_options *given) {
    um_options copy = {0};
    memcpy(&copy, given, given->size < sizeof copy ? given->size : sizeof copy);
    return copy;
}

static um_status pack_root(broadcast *job) {
    um_options options = copy_options(job->options);
    options.max_spare = UM_NO_COUNT_;
    return um_impl_services()->pack_bytes(job->type, job->root, &options, &job->image, &job->size);
}

/* Tells all ranks the size, unless they differ on who has the graph. */
static um_status agree_on_image(broadcast *job) {
    int64_t most[] = {job->from, -(int64_t)job->from, (int64_t)job->size};
    TRY_MPI(MPI_Allreduce, MPI_IN_PLACE, most, 3, MPI_INT64_T, MPI_MAX, job->comm);
    job->size = (size_t)most[2];
    if (most[0] != -most[1])
        return FAIL(UM_ERROR_ARGUMENT,
                    "some ranks expect the graph from rank %d, and some from rank %d; give all the "
                    "same",
                    (int)-most[1], (int)most[0]);
    if (job->from >= 0 && job->from < job->rank_count) return UM_OK;
    return FAIL(UM_ERROR_ARGUMENT, "there is no rank %d; give one from 0 to %d", job->from,
                job->rank_count - 1);
}

static um_status share_image(broadcast *job) {
    um_options options = copy_options(job->options);
    options.count = UM_NO_COUNT_;
    inflow from = {
        .fetch = fetch_broadcast, .comm = job->comm, .rank = job->from, .left = job->size};
    if (job->rank != job->from) return inflow_unpack(&from, job->type, &options, &job->clone);
    for (size_t done = 0; done < job->size; done += CHUNK_SIZE)
        TRY(fetch_broadcast(&from, job->image + done, chunk_size(job->size - done)));
    return um_impl_services()->unpack_bytes(job->type, job->image, job->size, &options,
                                            &job->clone);
}

/* The lowest rank that failed tells the others why. */
static um_status agree_on_outcome(const broadcast *job, um_status status) {
    int first = status == UM_OK ? job->rank_count : job->rank;
    TRY_MPI(MPI_Allreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, job->comm);
    if (first == job->rank_count) return UM_OK;
    notice failure;
    notice_fill(&failure, status);
    TRY_MPI(MPI_Bcast, &failure, sizeof failure, MPI_BYTE, first, job->comm);
    return notice_fail(&failure, first);
}

static um_status run_rounds(broadcast *job) {
    um_status status = job->rank == job->from ? pack_root(job) : UM_OK;
    TRY(agree_on_image(job));
    if (job->size > 0) status = share_image(job);
    return agree_on_outcome(job, status);
}

static um_status broadcast_graph(void *state) {
    broadcast *job = state;
    bool is_inter = false;
    TRY(channel_open(job->comm, &job->rank_count, &is_inter));
    if (is_inter)
        return FAIL(UM_ERROR_UNSUPPORTED, "the communicator joins two groups; merge them with "
                                          "MPI_Intercomm_merge, or use um_mpi_send");
    MPI_Comm_rank(job->comm, &job->rank);
    const um_status status = run_rounds(job);
    free(job->image);
    if (status == UM_OK) return UM_OK;
    um_delete(job->clone);
    job->clone = NULL;
    return status;
}

void *um_impl_mpi_bcast(um_site site, const um_type *type, const void *root, int from,
                        MPI_Comm comm, const um_options *options) {
    broadcast job = {.type = type, .root = root, .options = options, .comm = comm, .from = from};
    um_impl_services()->call(site, "um_mpi_bcast", broadcast_graph, &job);
    return job.clone;
}
