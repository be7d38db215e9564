/* A mirror of the jagged array, against the ways of copying it that keep its pointers. */
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases/cases.h"
#include "graphs/rig.h"

static series time_mirrors(rig *set) {
    series timed = {.name = "um_mirror"};
    for (size_t round = bench_rounds(10); round > 0; round--) {
        rig_edit(set);
        Jagged *mirror = NULL;
        TIMED(&timed, mirror = um_mirror(set->host));
        rig_verify(set, mirror);
        REQUIRE_OK(um_delete(mirror));
    }
    return timed;
}

static void *copy_to_device(const void *from, size_t size) {
    void *to = device()->allocate(size);
    device()->begin_upload(to, from, size);
    return to;
}

/* Leaves the device's rows in `rows`, and its root in `root`, so that they can be freed. */
static Jagged *copy_each_row(const Jagged *host, Row *rows, Jagged *root) {
    for (size_t i = 0; i < host->n_rows; i++) {
        const Row row = host->rows[i];
        rows[i] = (Row){row.n, copy_to_device(row.values, (size_t)row.n * sizeof(float))};
    }
    *root = (Jagged){host->n_rows, copy_to_device(rows, host->n_rows * sizeof *rows)};
    Jagged *on_device = copy_to_device(root, sizeof *root);
    device()->wait();
    return on_device;
}

void case_per_row(void) {
    series hand = {.name = "cudaMalloc and cudaMemcpy for each row", .keeps_first = true};
    rig set = rig_make(jagged_rows());
    const series mirrored = time_mirrors(&set);
    Row *rows = BENCH_ARRAY(Row, set.host->n_rows);
    for (size_t round = bench_rounds(3); round > 0; round--) {
        rig_edit(&set);
        Jagged root, *on_device = NULL;
        TIMED(&hand, on_device = copy_each_row(set.host, rows, &root));
        rig_verify(&set, on_device);
        device()->release(on_device);
        device()->release(root.rows);
        for (size_t i = 0; i < root.n_rows; i++) device()->release(rows[i].values);
    }
    report_ratio(TABLE_GPU, "Jagged array: mirror, against per-row copies", &mirrored, &hand, 0.01);
    free(rows);
    rig_free(&set);
}

/* ---- OpenACC, which is a program of its own because only GCC can link it ---- */

static bool find_openacc(char path[PATH_MAX]) {
    static const char suffix[] = "-openacc";
    const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof suffix);
    REQUIRE(length > 0);
    memcpy(path + length, suffix, sizeof suffix);
    return access(path, X_OK) == 0;
}

static series time_openacc(char *path) {
    series timed = {.name = "OpenACC: acc_copyin, acc_attach each row", .keeps_first = true};
    char rows[32], rounds[32];
    snprintf(rows, sizeof rows, "%zu", jagged_rows());
    snprintf(rounds, sizeof rounds, "%zu", bench_rounds(3));

    FILE *output = tmpfile();
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = 0;
    REQUIRE(output && posix_spawn_file_actions_init(&actions) == 0);
    REQUIRE(posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) == 0);
    char *const arguments[] = {path, rows, rounds, NULL};
    REQUIRE(posix_spawn(&child, path, &actions, NULL, arguments, environ) == 0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    posix_spawn_file_actions_destroy(&actions);

    rewind(output);
    for (char line[64]; fgets(line, sizeof line, output);) series_add(&timed, strtod(line, NULL));
    fclose(output);
    return timed;
}

void case_openacc(void) {
    char path[PATH_MAX];
    if (!bench_has_gpu() || !find_openacc(path)) {
        report_skipped("it needs a GPU, and a build by GCC with its nvptx offload compiler");
        return;
    }
    const series peer = time_openacc(path);
    rig set = rig_make(jagged_rows());
    const series mirrored = time_mirrors(&set);
    report_ratio(TABLE_GPU, "Jagged array: mirror, against OpenACC", &mirrored, &peer, NO_TARGET);
    rig_free(&set);
}
