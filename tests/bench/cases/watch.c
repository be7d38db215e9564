/* What um-watch costs a program that does little but allocate. */
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases/cases.h"

/* Of a program beside this one. */
static bool find_program(const char *name, char path[PATH_MAX]) {
    REQUIRE(realpath("/proc/self/exe", path));
    char *slash = strrchr(path, '/');
    snprintf(slash, (size_t)(path + PATH_MAX - slash), "/%s", name);
    return access(path, X_OK) == 0;
}

/* The number that it prints. */
static double run(char *const *command) {
    int ends[2];
    pid_t child = 0;
    posix_spawn_file_actions_t actions;
    REQUIRE(pipe(ends) == 0 && posix_spawn_file_actions_init(&actions) == 0);
    REQUIRE(posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0);
    REQUIRE(posix_spawn(&child, *command, &actions, NULL, command, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char printed[64] = "";
    int status = 0;
    REQUIRE(read(ends[0], printed, sizeof printed - 1) > 0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    close(ends[0]);
    return strtod(printed, NULL);
}

void case_watch(void) {
    static const struct {
        char *name;
        const char *title;
    } works[] = {{"replace", "um-watch: replace one of 10,000 blocks at random"},
                 {"threads", "um-watch: the same on 8 threads"},
                 {"list", "um-watch: build a list, then free it"},
                 {"grow", "um-watch: grow rows with realloc"},
                 {"once", "um-watch: free each block at once"}};
    char watch[PATH_MAX], churn[PATH_MAX], count[32];
    if (!find_program("um-watch", watch) || !find_program("um-bench-churn", churn)) {
        report_skipped("it needs um-watch, which a build with a sanitizer lacks");
        return;
    }
    const size_t operations = bench_size(4000000, 800);
    snprintf(count, sizeof count, "%zu", operations);
    for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
        char *const command[] = {watch, churn, works[i].name, count, NULL};
        series watched = {.name = "under um-watch", .operations = operations};
        series plain = {.name = "without um-watch", .operations = operations};
        for (size_t round = bench_rounds(6); round > 0; round--) {
            series_add(&watched, run(command));
            series_add(&plain, run(command + 1));
        }
        report_ratio(TABLE_CPU, works[i].title, &watched, &plain, 3);
    }
}
