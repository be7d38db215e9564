/* Graphs with the shapes and sizes of two real programs', against plain copies of as many bytes. In
 * each, most pointers lead to rows of one block that no field names. */
#include <stdlib.h>

#include "cases/cases.h"
#include "graphs/words.h"

typedef struct program {
    const char *titles[3];
    size_t size; /* of the whole graph */
    size_t rows, width;
    uint32_t *block; /* value i is i + stamp */
    uint32_t stamp;
    void *(*mirror)(const struct program *of);
    um_status (*visit)(const struct program *of, void *mirror, uint32_t *sums);
    const void *root;
    const Input *input;
} program;

static uint32_t *make_block(program *of) {
    of->block = BENCH_ARRAY(uint32_t, of->rows * of->width);
    for (size_t i = 0; i < of->rows * of->width; i++) of->block[i] = (uint32_t)i;
    of->size += of->rows * of->width * sizeof *of->block;
    return of->block;
}

/* Requires that a kernel's visits have raised the values by so much, and changes them all. */
static void verify_and_edit(program *of, uint32_t raised) {
    uint32_t *block = of->block, wrong = 0;
    const uint32_t before = of->stamp + raised, after = of->stamp += 3;
    for (size_t i = 0, n = of->rows * of->width; i < n; i++) {
        wrong |= block[i] ^ ((uint32_t)i + before);
        block[i] = (uint32_t)i + after;
    }
    REQUIRE(wrong == 0);
}

static void verify_on_device(const program *of, void *mirror, uint32_t *device_sums) {
    uint32_t *sums = BENCH_ARRAY(uint32_t, of->rows);
    REQUIRE(mirror);
    REQUIRE_OK(of->visit(of, mirror, device_sums));
    REQUIRE_OK(um_sync());
    device()->download(sums, device_sums, of->rows * sizeof *sums);
    const size_t width = of->width;
    for (size_t i = 0; i < of->rows; i++)
        REQUIRE(sums[i] ==
                (uint32_t)(i + width * (i * width + of->stamp) + width * (width - 1) / 2));
    free(sums);
}

static void time_program(program *of) {
    series fresh = {.name = "um_mirror"}, push = {.name = "um_push"}, pull = {.name = "um_pull"};
    plain_copies plain = plain_copies_make(of->size);
    uint32_t *sums = device()->allocate(of->rows * sizeof *sums);
    for (size_t round = bench_rounds(6); round > 0; round--) {
        plain_copies_time(&plain);
        void *mirror = NULL;
        TIMED(&fresh, mirror = of->mirror(of));
        verify_on_device(of, mirror, sums);
        verify_and_edit(of, 0);
        TIMED(&push, REQUIRE_OK(um_push(mirror)));
        verify_on_device(of, mirror, sums);
        TIMED(&pull, REQUIRE_OK(um_pull(mirror)));
        verify_and_edit(of, 1);
        REQUIRE_OK(um_delete(mirror));
    }
    const double of_link = cores_target(NO_TARGET, NO_TARGET, 2);
    report_ratio(TABLE_CORES, of->titles[0], &fresh, &plain.pageable.up,
                 cores_target(NO_TARGET, NO_TARGET, 1));
    report_ratio(TABLE_CORES, of->titles[1], &push, &plain.pinned.up, of_link);
    report_ratio(TABLE_CORES, of->titles[2], &pull, &plain.pinned.down, of_link);
    device()->release(sums);
    plain_copies_free(&plain);
    free(of->block);
}

/* ---- XSBench: 246 MiB ---- */

static void *mirror_grids(const program *of) {
    return um_mirror((const Grids *)of->root);
}

static um_status visit_grids(const program *of, void *mirror, uint32_t *sums) {
    Grids *grids = mirror;
    return um_launch(visit_energy, of->rows, grids, sums);
}

void case_xsbench(void) {
    const size_t isotopes = bench_size(68, 4), points = bench_size(11303, 20);
    const size_t n = isotopes * points;
    Grids grids = {(long)isotopes, (long)points, BENCH_ARRAY(GridPoint, n),
                   BENCH_ARRAY(NuclidePoint *, isotopes)};
    NuclidePoint *nuclides = BENCH_ARRAY(NuclidePoint, n);
    program xsbench = {.titles = {"XSBench: mirror", "XSBench: push", "XSBench: pull"},
                       .size = n * (sizeof(GridPoint) + sizeof *nuclides),
                       .rows = n,
                       .width = isotopes,
                       .mirror = mirror_grids,
                       .visit = visit_grids,
                       .root = &grids};
    uint32_t *block = make_block(&xsbench);
    for (size_t i = 0; i < isotopes; i++) grids.nuclide_grids[i] = nuclides + i * points;
    for (size_t i = 0; i < n; i++) {
        grids.energy_grid[i] = (GridPoint){(double)(2 * i), block + i * isotopes};
        nuclides[i].energy = (double)i;
    }
    time_program(&xsbench);
    free(nuclides);
    free(grids.nuclide_grids);
    free(grids.energy_grid);
}

/* ---- SimpleMOC: 271 MiB ---- */

static void *mirror_tracks(const program *of) {
    return um_mirror((const Params *)of->root, .context = of->input);
}

static um_status visit_tracks(const program *of, void *mirror, uint32_t *sums) {
    Params *params = mirror;
    return um_launch(visit_flux, of->rows, params, *of->input, sums);
}

void case_simplemoc(void) {
    const Input input = {(long)bench_size(1010, 3), (long)bench_size(10, 2),
                         (long)bench_size(40, 4), (long)bench_size(83, 5)};
    const size_t planar = (size_t)input.ntracks_2D, stacks = planar * (size_t)input.n_polar_angles;
    const size_t n = stacks * (size_t)input.z_stacked, groups = (size_t)input.n_egroups;
    Params params = {BENCH_ARRAY(Track **, planar)};
    Track **angles = BENCH_ARRAY(Track *, stacks), *tracks = BENCH_ARRAY(Track, n);
    program moc = {.titles = {"SimpleMOC: mirror", "SimpleMOC: push", "SimpleMOC: pull"},
                   .size = (planar + stacks) * sizeof(Track *) + n * sizeof *tracks,
                   .rows = 2 * n,
                   .width = groups,
                   .mirror = mirror_tracks,
                   .visit = visit_tracks,
                   .root = &params,
                   .input = &input};
    uint32_t *block = make_block(&moc);
    for (size_t i = 0; i < planar; i++) params.tracks[i] = angles + i * (stacks / planar);
    for (size_t i = 0; i < stacks; i++) angles[i] = tracks + i * (n / stacks);
    for (size_t i = 0; i < n; i++)
        tracks[i] = (Track){.rank_in = (long)(2 * i),
                            .rank_out = (long)(2 * i + 1),
                            .f_psi = block + 2 * i * groups,
                            .b_psi = block + (2 * i + 1) * groups};
    time_program(&moc);
    free(tracks);
    free(angles);
    free(params.tracks);
}
