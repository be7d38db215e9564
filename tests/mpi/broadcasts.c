/* um_mpi_bcast. A good broadcast follows each failure, which shows that the ranks are in step. */
#include <stdlib.h>

#include "ranks.h"

static void every_rank_gets_a_clone(int from, int64_t size) {
    Parcel parcel = {0};
    if (rank == from) parcel_fill(&parcel, 5, size);
    Parcel *clone = um_mpi_bcast(Parcel, rank == from ? &parcel : NULL, from, MPI_COMM_WORLD);
    free(parcel.bytes);
    parcel_take(clone, from, 5, size);
}

static void options_go_to_the_side_that_takes_them(void) {
    const int values[] = {4, 5, 6};
    int *clone = um_mpi_bcast(int, values, 0, MPI_COMM_WORLD, .count = 3, .max_spare = 0);
    CHECK(clone && um_count(clone) == 3 && clone[2] == 6);
    um_delete(clone);
    clone = um_mpi_bcast(int, values, 0, MPI_COMM_SELF);
    CHECK(clone && um_count(clone) == 1 && clone != values);
    um_delete(clone);
}

/* A program that was built with a later release passes a longer struct. */
static void options_may_be_longer_than_this_release_knows(void) {
    UM_ALL_ABSENT_(known);
    static struct {
        um_options known;
        char later[4096];
    } all;
    all.known = *known;
    all.known.size = sizeof all;
    const Other other = {4};
    Other *clone = um_impl_mpi_bcast((um_site){__FILE__, __LINE__}, UM_ROOT_TYPE_(&other), &other,
                                     0, MPI_COMM_WORLD, &all.known);
    CHECK(clone && clone->value == 4);
    um_delete(clone);
}

static void a_graph_that_cannot_be_packed_fails_all(void) {
    const Parcel bad = {.size = -5, .bytes = (unsigned char[]){0}};
    CHECK_FAILED(!um_mpi_bcast(Parcel, &bad, 1, MPI_COMM_WORLD), UM_ERROR_LENGTH,
                 rank == 1 ? "um_mpi_bcast failed: Parcel.bytes" : "rank 1 failed: Parcel.bytes");
    CHECK_FAILED(!um_mpi_bcast(Parcel, NULL, 2, MPI_COMM_WORLD), UM_ERROR_ARGUMENT, "NULL");
}

static void a_rank_that_refuses_the_graph_fails_all(void) {
    Parcel parcel;
    parcel_fill(&parcel, 0, LARGE);
    parcel.size -= SMALL;
    const bool has_failed = rank == 2 ? !um_mpi_bcast(Other, NULL, 0, MPI_COMM_WORLD)
                                      : !um_mpi_bcast(Parcel, &parcel, 0, MPI_COMM_WORLD);
    CHECK_FAILED(has_failed, UM_ERROR_FORMAT, rank == 2 ? "Other" : "rank 2 failed: the image");
    for (int strict = 0; strict < RANK_COUNT; strict++)
        CHECK_FAILED(!um_mpi_bcast(Parcel, &parcel, 0, MPI_COMM_WORLD,
                                   .max_spare = rank == strict ? 0 : SMALL),
                     UM_ERROR_FORMAT, ".max_spare");
    CHECK_FAILED(rank == 1 ? !um_mpi_bcast(Parcel, &parcel, 0, MPI_COMM_WORLD, .timeout_ms = 1)
                           : !um_mpi_bcast(Parcel, &parcel, 0, MPI_COMM_WORLD),
                 UM_ERROR_ARGUMENT, ".timeout_ms");
    free(parcel.bytes);
}

static void ranks_must_name_one_real_rank(void) {
    const Other other = {1};
    CHECK_FAILED(!um_mpi_bcast(Other, &other, rank == 2 ? 9 : 0, MPI_COMM_WORLD), UM_ERROR_ARGUMENT,
                 "from rank 0, and some from rank 9");
    CHECK_FAILED(!um_mpi_bcast(Other, &other, 3, MPI_COMM_WORLD), UM_ERROR_ARGUMENT, "no rank 3");
    CHECK_FAILED(!um_mpi_bcast(Other, &other, -1, MPI_COMM_WORLD), UM_ERROR_ARGUMENT, "no rank -1");
    CHECK_FAILED(!um_mpi_bcast(Other, &other, 0, MPI_COMM_NULL), UM_ERROR_ARGUMENT, "COMM_NULL");
}

void test_broadcasts(void) {
    every_rank_gets_a_clone(0, 0);
    options_go_to_the_side_that_takes_them();
    options_may_be_longer_than_this_release_knows();
    a_graph_that_cannot_be_packed_fails_all();
    every_rank_gets_a_clone(1, LARGE);
    a_rank_that_refuses_the_graph_fails_all();
    every_rank_gets_a_clone(2, SMALL);
    ranks_must_name_one_real_rank();
    every_rank_gets_a_clone(2, LARGE);
}
