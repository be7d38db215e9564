/* The particle simulation on several MPI ranks. Each has a band of rows, and the result is the same
 * however many there are. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <um/mpi.h>

#include "ranks.um.h"
#include "tally.h"

enum { MAX_SIZE = 4096, MAX_STEPS = 1000000 };

static bool parse_between(const char *text, int least, int most, int *number) {
    char *end;
    const long value = strtol(text, &end, 10);
    *number = (int)value;
    return *text && !*end && value >= least && value <= most;
}

/* The size is 0 after a mistake. */
static Settings parse_settings(char **words, int n_ranks) {
    Settings settings = {.size = 64, .last_step = 50};
    bool is_good = true;
    for (; words[0] && is_good; words += 2) {
        if (words[1] && strcmp(words[0], "--size") == 0)
            is_good = parse_between(words[1], 1, MAX_SIZE, &settings.size);
        else if (words[1] && strcmp(words[0], "--steps") == 0)
            is_good = parse_between(words[1], 0, MAX_STEPS, &settings.last_step);
        else if (words[1] && strcmp(words[0], "--load") == 0)
            settings.load_from = words[1];
        else if (words[1] && strcmp(words[0], "--save") == 0)
            settings.save_to = words[1];
        else
            break;
    }
    if (is_good && !words[0] && settings.size >= n_ranks) return settings;
    fprintf(stderr,
            "usage: particles-mpi [--size CELLS] [--steps LAST] [--load NAME] [--save NAME]\n"
            "  --size   cells along a side: from the number of ranks to %d\n"
            "  --steps  the step to stop at: from that of a loaded checkpoint to %d\n",
            MAX_SIZE, MAX_STEPS);
    return (Settings){0};
}

/* A rank that merely returned would leave its neighbours waiting. */
static void require(bool holds) {
    if (!holds) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static Tally sum_over_ranks(Tally own) {
    uint64_t sums[] = {own.alive, own.absorbed, own.misplaced, own.digest};
    MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return (Tally){sums[0], sums[1], sums[2], sums[3]};
}

static bool simulate(const Settings *settings, int rank, int n_ranks) {
    const int first_row = settings->size * rank / n_ranks;
    const int end_row = settings->size * (rank + 1) / n_ranks;
    World *band = world_new(settings->size, first_row, end_row - first_row);
    require(band);
    int step = 0;
    if (settings->load_from) require(checkpoint_load(settings->load_from, band, &step));
    const int first_step = step;

    const double start = MPI_Wtime();
    for (; step < settings->last_step; step++)
        require(world_run(band, 1) && exchange_particles(band, rank, n_ranks));
    const double milliseconds = (MPI_Wtime() - start) * 1e3;
    if (settings->save_to)
        require(checkpoint_save(settings->save_to, rank, &(Snapshot){step, n_ranks, band}));

    const Tally result = sum_over_ranks(tally_world(band));
    const bool is_right = tally_equal(result, sum_over_ranks(tally_replay(band, step)));
    um_delete(band);
    if (rank > 0) return is_right;
    printf("back end:  %s, on %d ranks\n", um_backend(), n_ranks);
    printf("simulate:  %.1f ms from step %d to %d\n", milliseconds, first_step, step);
    printf("result:    %" PRIu64 " alive, %" PRIu64 " absorbed, %" PRIu64
           " misplaced, digest %016" PRIx64 "\n",
           result.alive, result.absorbed, result.misplaced, result.digest);
    printf("check:     %s\n", is_right ? "passed, the result equals the replay"
                                       : "FAILED, the result differs from the replay");
    return is_right;
}

int main(int argc, char **argv) {
    int rank, n_ranks, thread_level;
    /* um has threads of its own, which make no MPI call. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    require(pick_gpu());

    const Settings given = rank == 0 ? parse_settings(argv + 1, n_ranks) : (Settings){0};
    Settings *settings = um_mpi_bcast(Settings, &given, 0, MPI_COMM_WORLD);
    const bool is_right = settings && settings->size > 0 && simulate(settings, rank, n_ranks);
    um_delete(settings);
    const bool is_clean = um_report_leaks(NULL) == 0;
    if (!is_clean) um_report_leaks(stderr);
    MPI_Finalize();
    return is_right && is_clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
