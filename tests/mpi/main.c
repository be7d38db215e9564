/* The tests of um::mpi, for RANK_COUNT ranks. With "large" or "huge" it tests sizes instead, on
 * two. The latter takes 7 GiB of memory, and is run by hand: tests/mpi/on-ranks 2 test_mpi huge. */
#include <stdlib.h>
#include <string.h>

#include "ranks.h"

int rank;
static int reports;

void check(bool holds, const char *file, int line, const char *condition) {
    if (holds) return;
    fprintf(stderr, "%s:%d: rank %d: failed: %s\n  the last error: %s\n", file, line, rank,
            condition, um_last_error());
    abort();
}

static void count_report(um_status status, const char *message, void *user) {
    (void)status;
    (void)message;
    (void)user;
    reports++;
}

bool was_reported(um_status status, const char *text) {
    const int count = reports;
    reports = 0;
    return count == 1 && um_last_status() == status && strstr(um_last_error(), text);
}

static unsigned char byte_at(int sender, int number, int64_t index) {
    return (unsigned char)(index % 251 + 7 * sender + number);
}

void parcel_fill(Parcel *made, int number, int64_t size) {
    *made = (Parcel){rank, number, size, size, malloc(size + 1), made};
    CHECK(made->bytes);
    for (int64_t i = 0; i < size; i++) made->bytes[i] = byte_at(rank, number, i);
}

void parcel_take(Parcel *parcel, int sender, int number, int64_t size) {
    CHECK(parcel && parcel->self == parcel && parcel->bytes);
    CHECK(parcel->sender == sender && parcel->number == number && parcel->size == size);
    int64_t same = 0;
    for (int64_t i = 0; i < size; i++) same += parcel->bytes[i] == byte_at(sender, number, i);
    CHECK(same == size);
    CHECK(um_delete(parcel) == UM_OK);
}

void parcel_send(int to, int tag, int number, int64_t size) {
    Parcel parcel;
    parcel_fill(&parcel, number, size);
    CHECK(um_mpi_send(&parcel, to, tag, MPI_COMM_WORLD) == UM_OK);
    free(parcel.bytes);
}

#ifdef OPEN_MPI
/* A vendor's Open MPI may go by another name. */
int MPI_Get_library_version(char *version, int *resultlen) {
    *resultlen = (int)(stpcpy(version, "Vendor's MPI Library 1.0") - version);
    return MPI_SUCCESS;
}
#endif

static void calls_need_mpi_to_be_running(void) {
    CHECK_FAILED(!um_mpi_recv(Other, 0, TAG, MPI_COMM_WORLD), UM_ERROR_ARGUMENT, "MPI_Init");
}

int main(int argc, char **argv) {
    um_on_error(count_report, NULL);
    calls_need_mpi_to_be_running();
    MPI_Init(&argc, &argv);
    int count = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    if (argc > 1 && strcmp(argv[1], "watched") == 0) {
        test_watched();
    } else if (argc > 1) {
        (strcmp(argv[1], "huge") == 0 ? test_huge : test_large)();
    } else {
        CHECK(count == RANK_COUNT);
        test_messages();
        test_broadcasts();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    int is_message_left = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &is_message_left, MPI_STATUS_IGNORE);
    CHECK(!is_message_left && reports == 0 && um_report_leaks(NULL) == 0);
    MPI_Finalize();
    calls_need_mpi_to_be_running();
    return EXIT_SUCCESS;
}
