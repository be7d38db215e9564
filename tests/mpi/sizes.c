/* Large graphs from rank 0 to rank 1. Few of their pages are ever written, so that they cost the
 * sender little. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "mpi/channel.h"
#include "ranks.h"

enum { MARK_COUNT = 16, BEYOND_SPARE_MEMORY = 64 << 20 };
static const int64_t over_2_gib = (INT64_C(1) << 31) + 12345;

static int64_t mark_at(int64_t size, int mark) {
    return size - 1 - size / MARK_COUNT * mark;
}

static Parcel make_sparse(int64_t size) {
    const Parcel made = {.size = size,
                         .room = size,
                         .bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)};
    CHECK(made.bytes != MAP_FAILED);
    madvise(made.bytes, size, MADV_HUGEPAGE);
    for (int mark = 0; mark < MARK_COUNT; mark++) made.bytes[mark_at(size, mark)] = mark + 1;
    return made;
}

static void take_sparse(Parcel *parcel, int64_t size) {
    CHECK(parcel && parcel->size == size);
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        const unsigned char *at = &parcel->bytes[mark_at(size, mark)];
        CHECK(at[0] == mark + 1 && at[-1] == 0);
    }
    CHECK(um_delete(parcel) == UM_OK);
}

static void send_sparse(int64_t size) {
    const Parcel parcel = make_sparse(size);
    CHECK(um_mpi_send(&parcel, 1, TAG, MPI_COMM_WORLD) == UM_OK);
    munmap(parcel.bytes, size);
}

static void graphs_arrive(int64_t size) {
    if (rank == 0) send_sparse(size);
    if (rank == 1) take_sparse(um_mpi_recv(Parcel, MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD), size);
    const Parcel parcel = make_sparse(size);
    take_sparse(um_mpi_bcast(Parcel, &parcel, 0, MPI_COMM_WORLD), size);
    munmap(parcel.bytes, size);
}

/* The receiver names the type only if the checksum is right, and it needs no room for the graph. */
static void every_byte_over_2_gib_comes_intact(void) {
    if (rank == 0) send_sparse(over_2_gib);
    if (rank == 1)
        CHECK_FAILED(!um_mpi_recv(Other, 0, TAG, MPI_COMM_WORLD), UM_ERROR_FORMAT, "fingerprint");
}

static void a_rank_without_memory_leaves_none_waiting(void) {
    const Parcel parcel = make_sparse(BEYOND_SPARE_MEMORY);
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_DATA, &usual) == 0);
    if (rank == 0) CHECK(um_mpi_send(&parcel, 1, TAG, MPI_COMM_WORLD) == UM_OK);
    if (rank == 1) {
        CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){1, usual.rlim_max}) == 0);
        CHECK_FAILED(!um_mpi_recv(Parcel, 0, TAG, MPI_COMM_WORLD), UM_ERROR_MEMORY, "memory");
    }
    for (int from = 0; from < 2; from++)
        CHECK_FAILED(!um_mpi_bcast(Parcel, &parcel, from, MPI_COMM_WORLD), UM_ERROR_MEMORY,
                     "memory");
    CHECK(setrlimit(RLIMIT_DATA, &usual) == 0);
    munmap(parcel.bytes, BEYOND_SPARE_MEMORY);
}

void test_large(void) {
    graphs_arrive(LARGE);
    a_rank_without_memory_leaves_none_waiting();
    graphs_arrive(3 * RING_SIZE + SMALL);
    every_byte_over_2_gib_comes_intact();
}

void test_huge(void) {
    graphs_arrive(over_2_gib);
}
