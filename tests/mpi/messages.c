/* um_mpi_send and um_mpi_recv. After each failure a good graph follows, which shows that nothing
 * was left waiting or half read. */
#include <stdlib.h>
#include <string.h>

#include "mpi/channel.h"
#include "ranks.h"

static Parcel *receive(int from, int tag) {
    return um_mpi_recv(Parcel, from, tag, MPI_COMM_WORLD);
}

static void pass_good_graph(void) {
    if (rank == 1) parcel_send(0, TAG, 99, LARGE / 8);
    if (rank == 0) parcel_take(receive(1, TAG), 1, 99, LARGE / 8);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void images_may_end_anywhere_in_a_message(void) {
    const int64_t ends[] = {OPENING_SIZE, OPENING_SIZE + CHUNK_SIZE, OPENING_SIZE + 5 * CHUNK_SIZE};
    for (int i = 0; i < 3; i++) {
        for (int64_t size = ends[i] - 108; size < ends[i] - 88; size++) {
            if (rank == 0) parcel_send(1, TAG, i, size);
            if (rank == 1) parcel_take(receive(0, TAG), 0, i, size);
        }
    }
}

static void several_senders_share_a_tag(int tag) {
    enum { EACH = 6 };
    int numbers[RANK_COUNT] = {0};
    for (int i = 0; rank > 0 && i < EACH; i++) parcel_send(0, TAG, i, i % 2 ? SMALL : LARGE);
    for (int i = 0; rank == 0 && i < EACH * (RANK_COUNT - 1); i++) {
        Parcel *parcel = receive(MPI_ANY_SOURCE, tag);
        CHECK(parcel && parcel->sender > 0 && parcel->sender < RANK_COUNT);
        const int number = numbers[parcel->sender]++;
        parcel_take(parcel, parcel->sender, number, number % 2 ? SMALL : LARGE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void a_probe_tells_the_sender(void) {
    if (rank > 0) parcel_send(0, TAG + rank, 0, LARGE);
    for (int i = 1; rank == 0 && i < RANK_COUNT; i++) {
        MPI_Status next;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &next);
        parcel_take(receive(next.MPI_SOURCE, next.MPI_TAG), next.MPI_TAG - TAG, 0, LARGE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void options_and_other_communicators_work(void) {
    MPI_Comm own, across;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, 0, &own);
    MPI_Intercomm_create(own, 0, MPI_COMM_WORLD, rank == 0, TAG, &across);
    const double values[] = {1, 2, 3};
    if (rank == 0) CHECK(um_mpi_send(values, 1, TAG, across, .count = 3) == UM_OK);
    if (rank == 2) {
        double *arrived = um_mpi_recv(double, 0, TAG, across, .max_spare = 0);
        CHECK(arrived && um_count(arrived) == 3 && arrived[2] == 3);
        um_delete(arrived);
    }
    CHECK_FAILED(!um_mpi_bcast(double, values, 0, across), UM_ERROR_UNSUPPORTED, "two groups");
    MPI_Comm_free(&across);
    MPI_Comm_free(&own);
}

static void a_failed_send_fails_the_receive(void) {
    const Parcel bad = {.size = -5, .bytes = (unsigned char[]){0}};
    if (rank == 1) {
        CHECK_FAILED(um_mpi_send(&bad, 0, TAG, MPI_COMM_WORLD), UM_ERROR_LENGTH, "um_mpi_send");
        CHECK_FAILED(um_mpi_send((Parcel *)NULL, 0, TAG, MPI_COMM_WORLD), UM_ERROR_ARGUMENT,
                     "NULL");
    }
    if (rank == 0) {
        CHECK_FAILED(!receive(MPI_ANY_SOURCE, TAG), UM_ERROR_LENGTH, "rank 1 failed: Parcel.bytes");
        CHECK_FAILED(!receive(1, TAG), UM_ERROR_ARGUMENT, "rank 1 failed: the root is NULL");
    }
    pass_good_graph();
}

static void a_failed_receive_takes_the_whole_graph(void) {
    for (int i = 0; rank == 1 && i < 2; i++) parcel_send(0, TAG, i, LARGE);
    if (rank == 0) {
        CHECK_FAILED(!um_mpi_recv(Other, 1, TAG, MPI_COMM_WORLD), UM_ERROR_FORMAT, "Other");
        CHECK_FAILED(!um_mpi_recv(Parcel, 1, TAG, MPI_COMM_WORLD, .count = 1), UM_ERROR_ARGUMENT,
                     ".count");
    }
    pass_good_graph();
}

static void other_messages_are_refused_and_used_up(void) {
    const int sizes[] = {0, 4, SMALL, sizeof(notice), OPENING_SIZE, sizeof(opening), LARGE};
    char *zeros = calloc(LARGE, 1);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        if (rank == 1) MPI_Ssend(zeros, sizes[i], MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
        if (rank == 0) CHECK_FAILED(!receive(1, TAG), UM_ERROR_FORMAT, "not from um_mpi_send");
    }
    free(zeros);
    pass_good_graph();
}

static void wrong_ranks_and_tags_are_named(void) {
    const Other other = {1};
    MPI_Comm all = MPI_COMM_WORLD;
    CHECK_FAILED(um_mpi_send(&other, RANK_COUNT, TAG, all), UM_ERROR_ARGUMENT, "no rank 3");
    CHECK_FAILED(um_mpi_send(&other, MPI_ANY_SOURCE, TAG, all), UM_ERROR_ARGUMENT, "no rank");
    CHECK_FAILED(um_mpi_send(&other, 0, MPI_ANY_TAG, all), UM_ERROR_ARGUMENT, "no tag");
    CHECK_FAILED(um_mpi_send(&other, 0, TAG, MPI_COMM_NULL), UM_ERROR_ARGUMENT, "MPI_COMM_NULL");
    CHECK_FAILED(!receive(-77, TAG), UM_ERROR_ARGUMENT, "no rank -77");
    CHECK_FAILED(!receive(0, -77), UM_ERROR_ARGUMENT, "no tag -77");
    CHECK(um_mpi_send(&other, MPI_PROC_NULL, TAG, all) == UM_OK && !receive(MPI_PROC_NULL, TAG));
}

/* MPI's profiling interface lets a test stand in for a call. */
static bool is_mpi_broken;
static int chunks_until_damage = -1, chunks_until_error = -1;

/* What befalls the next opening message: a bit is flipped, or so many bytes are wiped. */
static int bit_to_flip = -1;
static size_t wiped_at, wiped_count;

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return is_mpi_broken ? MPI_ERR_OTHER : PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status *status) {
    if (chunks_until_error-- == 0) return MPI_ERR_OTHER;
    const int code = PMPI_Recv(buffer, count, type, from, tag, comm, status);
    if (chunks_until_damage-- == 0) ((char *)buffer)[count / 2] ^= 1;
    return code;
}

int MPI_Mrecv(void *buffer, int count, MPI_Datatype type, MPI_Message *message,
              MPI_Status *status) {
    const int code = PMPI_Mrecv(buffer, count, type, message, status);
    if (bit_to_flip >= 0) ((unsigned char *)buffer)[bit_to_flip / 8] ^= 1 << bit_to_flip % 8;
    memset((char *)buffer + wiped_at, 0, wiped_count);
    bit_to_flip = -1;
    wiped_count = 0;
    return code;
}

int MPI_Improbe(int from, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status) {
    return is_mpi_broken ? MPI_ERR_OTHER : PMPI_Improbe(from, tag, comm, flag, message, status);
}

static void a_damaged_chunk_is_named(void) {
    const int chunks[] = {0, 9, LARGE / CHUNK_SIZE - 1};
    for (int i = 0; i < 3; i++) {
        if (rank == 1) parcel_send(0, TAG, i, LARGE);
        if (rank != 0) continue;
        chunks_until_damage = chunks[i];
        CHECK_FAILED(!receive(1, TAG), UM_ERROR_FORMAT, "damaged");
    }
    pass_good_graph();
}

static int64_t bytes_for_image_of(size_t wanted) {
    Parcel parcel;
    parcel_fill(&parcel, 0, (int64_t)wanted);
    size_t size = 0;
    free(um_pack(&parcel, &size));
    free(parcel.bytes);
    return (int64_t)(2 * wanted - size);
}

/* The head's size becomes larger or smaller, by less than a chunk or by many, and becomes or ceases
 * to be just that of an opening. */
static void a_damaged_head_leaves_none_waiting(void) {
    const int size_at = 8 * offsetof(image_head, size);
    const int bits[] = {0, 64, size_at, size_at + 11, size_at + 18, size_at + 19, size_at + 63};
    const size_t sizes[] = {OPENING_SIZE, OPENING_SIZE + SMALL, OPENING_SIZE + CHUNK_SIZE,
                            OPENING_SIZE + 3 * CHUNK_SIZE, OPENING_SIZE + 3 * CHUNK_SIZE + SMALL};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t k = 0; k < sizeof bits / sizeof *bits; k++) {
            if (rank == 1) parcel_send(0, TAG, 0, bytes_for_image_of(sizes[i]));
            if (rank != 0) continue;
            bit_to_flip = bits[k];
            const bool is_unknown = sizes[i] == OPENING_SIZE && bits[k] == 0;
            CHECK_FAILED(!receive(1, TAG), UM_ERROR_FORMAT, is_unknown ? "or is damaged" : "image");
        }
        pass_good_graph();
    }
}

static void an_opening_is_known_by_either_of_its_ends(void) {
    const size_t wipes[][2] = {
        {0, 2}, {0, OPENING_SIZE}, {sizeof IMAGE_MAGIC, sizeof(opening) - sizeof IMAGE_MAGIC}};
    for (size_t i = 0; i < sizeof wipes / sizeof *wipes; i++) {
        if (rank == 1) parcel_send(0, TAG, 0, LARGE);
        if (rank != 0) continue;
        wiped_at = wipes[i][0];
        wiped_count = wipes[i][1];
        CHECK_FAILED(!receive(1, TAG), UM_ERROR_FORMAT, "image");
    }
    pass_good_graph();
}

static void an_image_of_any_size_outlives_its_seal(void) {
    for (size_t size = OPENING_SIZE + 1; size <= sizeof(opening) + 1; size++) {
        const int64_t bytes = bytes_for_image_of(size);
        if (rank == 1) parcel_send(0, TAG, 0, bytes);
        if (rank != 0) continue;
        wiped_at = OPENING_SIZE;
        wiped_count = 2;
        parcel_take(receive(1, TAG), 1, 0, bytes);
    }
    pass_good_graph();
}

/* It begins as an opening does, and is as long as one that has chunks to follow. */
static void a_whole_image_in_one_message_is_not_waited_on(void) {
    if (rank == 1) {
        Parcel parcel;
        parcel_fill(&parcel, 0, bytes_for_image_of(sizeof(opening)));
        size_t size = 0;
        void *image = um_pack(&parcel, &size);
        CHECK(size == sizeof(opening));
        MPI_Send(image, (int)size, MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
        free(image);
        free(parcel.bytes);
    }
    if (rank == 0) CHECK_FAILED(!receive(1, TAG), UM_ERROR_FORMAT, "not from um_mpi_send");
    pass_good_graph();
}

static void an_error_of_mpi_ends_a_receive_at_once(void) {
    if (rank == 1) parcel_send(0, TAG, 0, LARGE);
    if (rank == 0) {
        chunks_until_error = 3;
        CHECK_FAILED(!receive(1, TAG), UM_ERROR_DEVICE, "MPI_Recv failed");
        static char chunk[CHUNK_SIZE];
        for (int i = 3; i < LARGE / CHUNK_SIZE; i++)
            MPI_Recv(chunk, CHUNK_SIZE, MPI_BYTE, 1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    /* Also at the empty message that follows a last chunk which is whole. */
    if (rank == 1) parcel_send(0, TAG, 0, bytes_for_image_of(OPENING_SIZE + CHUNK_SIZE));
    if (rank == 0) {
        chunks_until_error = 1;
        CHECK_FAILED(!receive(1, TAG), UM_ERROR_DEVICE, "MPI_Recv failed");
        MPI_Recv(&(char){0}, 0, MPI_BYTE, 1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    pass_good_graph();
}

static void errors_that_mpi_returns_are_reported(void) {
    Parcel parcel;
    parcel_fill(&parcel, 0, LARGE);
    is_mpi_broken = true;
    CHECK_FAILED(um_mpi_send(&parcel, 0, TAG, MPI_COMM_WORLD), UM_ERROR_DEVICE, "MPI_Isend failed");
    CHECK_FAILED(!receive(0, TAG), UM_ERROR_DEVICE, "MPI_Improbe failed");
    is_mpi_broken = false;
    free(parcel.bytes);
}

/* Under um-watch, on two ranks: a length past its block fails both sides, before anything is sent.
 */
void test_watched(void) {
    const char *words = "= 101 unsigned chars, but its block holds 100 (calloc at ";
    const Parcel bad = {.size = SMALL + 1, .room = SMALL + 1, .bytes = calloc(SMALL, 1)};
    if (rank == 1) CHECK_FAILED(um_mpi_send(&bad, 0, TAG, MPI_COMM_WORLD), UM_ERROR_LENGTH, words);
    if (rank == 0) CHECK_FAILED(!receive(1, TAG), UM_ERROR_LENGTH, words);
    CHECK_FAILED(!um_mpi_bcast(Parcel, rank == 0 ? &bad : NULL, 0, MPI_COMM_WORLD), UM_ERROR_LENGTH,
                 words);
    free(bad.bytes);
    pass_good_graph();
}

void test_messages(void) {
    images_may_end_anywhere_in_a_message();
    MPI_Barrier(MPI_COMM_WORLD);
    several_senders_share_a_tag(TAG);
    several_senders_share_a_tag(MPI_ANY_TAG);
    a_probe_tells_the_sender();
    options_and_other_communicators_work();
    a_failed_send_fails_the_receive();
    a_failed_receive_takes_the_whole_graph();
    other_messages_are_refused_and_used_up();
    wrong_ranks_and_tags_are_named();
    a_damaged_chunk_is_named();
    a_damaged_head_leaves_none_waiting();
    an_opening_is_known_by_either_of_its_ends();
    an_image_of_any_size_outlives_its_seal();
    a_whole_image_in_one_message_is_not_waited_on();
    an_error_of_mpi_ends_a_receive_at_once();
    errors_that_mpi_returns_are_reported();
}
