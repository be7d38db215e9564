#include "mpi/channel.h"

#include <string.h>
#include <threads.h>

char dropped_bytes[CHUNK_SIZE];

um_status channel_check(int code, const char *function) {
    if (code == MPI_SUCCESS) return UM_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, cause, &length);
    return FAIL(UM_ERROR_DEVICE, "%s failed: %s", function, cause);
}

/* As much as any MPI writes. */
static char running_mpi[8192];

static void ask_version(void) {
    int length = 0;
    MPI_Get_library_version(running_mpi, &length);
    running_mpi[strcspn(running_mpi, ",\n")] = '\0';
}

/* Handles are pointers in Open MPI, and numbers in MPICH and all that derive from it. This
 * library's calls reach the program's MPI, which comes first. Vendors rename theirs, so a name
 * that is not known counts as the right one. */
static um_status require_same_mpi(void) {
#ifdef OPEN_MPI
    static const char built_with[] = "Open MPI", *const others[] = {"MPICH", "MVAPICH", "Intel"};
#else
    static const char built_with[] = "MPICH or one of its kind", *const others[] = {"Open MPI"};
#endif
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, ask_version);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strstr(running_mpi, others[i]))
            return FAIL(UM_ERROR_UNSUPPORTED,
                        "um::mpi was built with %s, but this program runs with another MPI (%s); "
                        "build um with -DMPI_C_COMPILER set to the program's mpicc",
                        built_with, running_mpi);
    return UM_OK;
}

um_status channel_open(MPI_Comm comm, int *rank_count, bool *is_inter) {
    TRY(require_same_mpi());
    int has_begun = 0;
    int has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    if (!has_begun || has_ended)
        return FAIL(UM_ERROR_ARGUMENT,
                    "MPI is not running; make this call between MPI_Init and MPI_Finalize");
    if (comm == MPI_COMM_NULL)
        return FAIL(UM_ERROR_ARGUMENT,
                    "the communicator is MPI_COMM_NULL; give one with this rank");
    int has_two_groups = 0;
    TRY_MPI(MPI_Comm_test_inter, comm, &has_two_groups);
    *is_inter = has_two_groups;
    return channel_check((*is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, rank_count),
                         "MPI_Comm_size");
}

um_status channel_open_to(MPI_Comm comm, int rank, int tag, bool takes_wildcards) {
    int rank_count = 0;
    bool is_inter = false;
    TRY(channel_open(comm, &rank_count, &is_inter));
    const bool is_special = rank == MPI_PROC_NULL || (takes_wildcards && rank == MPI_ANY_SOURCE);
    if (!is_special && (rank < 0 || rank >= rank_count))
        return FAIL(UM_ERROR_ARGUMENT, "there is no rank %d; give one from 0 to %d", rank,
                    rank_count - 1);
    const int *max_tag = NULL;
    int is_set = 0;
    TRY_MPI(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &max_tag, &is_set);
    if ((tag >= 0 && tag <= *max_tag) || (takes_wildcards && tag == MPI_ANY_TAG)) return UM_OK;
    return FAIL(UM_ERROR_ARGUMENT, "there is no tag %d; give one from 0 to %d", tag, *max_tag);
}

void notice_fill(notice *made, um_status status) {
    *made = (notice){.magic = NOTICE_MAGIC, .status = status};
    strncpy(made->cause, um_impl_services()->cause(), sizeof made->cause - 1);
}

um_status notice_fail(const notice *given, int rank) {
    return FAIL(given->status > 0 ? (um_status)given->status : UM_ERROR_FORMAT,
                "rank %d failed: %.*s", rank, (int)sizeof given->cause, given->cause);
}

/* Between ranks of one machine, the kernel looks up each page of a message. So a whole ring, which
 * is as large as a huge page, is aligned as one. */
um_status ring_borrow(ring *made, size_t size) {
    const size_t align = size < RING_SIZE ? 1 : RING_SIZE;
    made->borrowed.size = size < RING_SIZE ? size + -size % CHUNK_SIZE : 2 * RING_SIZE;
    if (size == 0) return UM_OK;
    TRY(um_impl_services()->borrow(&made->borrowed.bytes, &made->borrowed.size));
    made->chunks = made->borrowed.bytes + -(uintptr_t)made->borrowed.bytes % align;
    return UM_OK;
}

void ring_give_back(const ring *done) {
    if (done->chunks) um_impl_services()->give_back(done->borrowed.bytes, done->borrowed.size);
}

static um_status fetch_next(inflow *from, char *chunk) {
    const int size = chunk_size(from->left);
    const um_status status = from->fetch(from, chunk, size);
    from->left = status == UM_OK ? from->left - (size_t)size : 0;
    return status;
}

static um_status open_inflow(image_port *port, size_t offset, image_buffer *next) {
    inflow *from = (inflow *)port;
    /* One thread needs one chunk at a time, which then stays in its cache. */
    if (from->open_count++ == 0) from->turn = 0;
    *next = from->opening;
    if (offset < from->opening.size) return UM_OK;
    *next = (image_buffer){from->room.chunks + from->turn++ % MAX_OPEN_BUFFERS * CHUNK_SIZE,
                           (size_t)chunk_size(from->left)};
    return fetch_next(from, next->bytes);
}

static um_status close_inflow(image_port *port, image_buffer done) {
    (void)done;
    ((inflow *)port)->open_count--;
    return UM_OK;
}

um_status inflow_unpack(inflow *from, const um_type *type, const um_options *options, char **root) {
    from->port = (image_port){open_inflow, close_inflow, from->opening.size + from->left};
    um_status status = ring_borrow(&from->room, from->left);
    if (status == UM_OK) status = um_impl_services()->unpack_from(type, &from->port, options, root);
    ring_give_back(&from->room);
    while (from->left > 0) fetch_next(from, dropped_bytes);
    return status;
}
