/* Sends the jagged array from rank 0 to rank 1, against packing it by hand and one MPI_Send. */
#include <stdlib.h>
#include <um/mpi.h>

#include "graphs.um.h"
#include "graphs/flat.h"
#include "harness/cores.h"
#include "harness/harness.h"
#include "harness/report.h"

enum { TAG = 1 };

/* From a barrier: until the send returns, and until the receiver has rows that it can use. */
typedef struct timings {
    series sent, delivered;
} timings;

/* Both sides keep their buffers warm, and know the size in advance. */
typedef struct hand_buffers {
    uint32_t *flat;
    int size;
    Jagged rebuilt;
} hand_buffers;

static void send_by_hand(const Jagged *jagged, const hand_buffers *hand) {
    flat_push(jagged, (flat_buffers){hand->flat, NULL, 1});
    MPI_Send(hand->flat, hand->size, MPI_BYTE, 1, TAG, MPI_COMM_WORLD);
}

static Jagged *receive_by_hand(hand_buffers *hand) {
    MPI_Recv(hand->flat, hand->size, MPI_BYTE, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    float *values = jagged_flat_values(&hand->rebuilt, hand->flat);
    for (size_t i = 0; i < hand->rebuilt.n_rows; i++)
        hand->rebuilt.rows[i] =
            (Row){(int)(hand->flat[i + 1] - hand->flat[i]), values + hand->flat[i]};
    return &hand->rebuilt;
}

/* With no buffers, um does it. */
static void time_once(int rank, Jagged *jagged, size_t stamp, hand_buffers *hand, timings *timed) {
    if (rank == 0) jagged_fill(jagged, stamp);
    Jagged *arrived = NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    series_start(&timed->delivered);
    if (rank == 1)
        arrived = hand ? receive_by_hand(hand) : um_mpi_recv(Jagged, 0, TAG, MPI_COMM_WORLD);
    else if (hand)
        TIMED(&timed->sent, send_by_hand(jagged, hand));
    else
        TIMED(&timed->sent, REQUIRE_OK(um_mpi_send(jagged, 1, TAG, MPI_COMM_WORLD)));
    MPI_Barrier(MPI_COMM_WORLD);
    series_stop(&timed->delivered);
    if (hand) cores_settle();
    if (rank == 0) return;
    REQUIRE(arrived && arrived->n_rows == jagged->n_rows && jagged_holds(arrived, stamp));
    REQUIRE(jagged_value_count(arrived) == jagged_value_count(jagged));
    if (!hand) REQUIRE_OK(um_delete(arrived));
}

static void case_send(void) {
    int rank = 0, rank_count = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    REQUIRE(rank_count == 2);
    Jagged *jagged = jagged_make(jagged_rows());
    const size_t size = jagged_flat_size(jagged);
    hand_buffers hand = {BENCH_ARRAY(uint32_t, size / sizeof(uint32_t)), (int)size,
                         (Jagged){jagged->n_rows, BENCH_ARRAY(Row, jagged->n_rows)}};
    timings by_hand = {{.name = "OpenMP flattens, one MPI_Send"},
                       {.name = "the same, MPI_Recv, set the row pointers"}};
    timings by_um = {{.name = "um_mpi_send"}, {.name = "um_mpi_send and um_mpi_recv"}};
    for (size_t round = bench_rounds(12); round > 0; round--) {
        time_once(rank, jagged, 2 * round, &hand, &by_hand);
        time_once(rank, jagged, 2 * round + 1, NULL, &by_um);
    }
    if (rank == 0) {
        report_ratio(TABLE_MPI, "Jagged array: send", &by_um.sent, &by_hand.sent, 1.5);
        report_ratio(TABLE_MPI, "Jagged array: until the receiver can use it", &by_um.delivered,
                     &by_hand.delivered, 2);
    }
    free(hand.rebuilt.rows);
    free(hand.flat);
    jagged_free(jagged);
}

int main(int argc, char **argv) {
    static const bench_case send = {"mpi", case_send, "100,000 rows to another rank; needs two"};
    int rank = 0, granted = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const bench_suite suite = {
        .on_cores = &send, .on_cores_count = 1, .is_parallel = true, .rank = (size_t)rank};
    const int status = bench_main(argc, argv, &suite);
    MPI_Finalize();
    return status;
}
