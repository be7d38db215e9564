#include "base/process.h"

#include "base/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(string_list command, int output, pid_t *child) {
    char **arguments = arena_take((command.count + 1) * sizeof *arguments);
    memcpy(arguments, command.at, command.count * sizeof *arguments);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    const int error = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

outcome process_run(string_list command) {
    int ends[2] = {-1, -1}, status = -1;
    pid_t child = 0;
    const int error = pipe2(ends, O_CLOEXEC) == 0 ? start(command, ends[1], &child) : errno;
    close(ends[1]);
    draft *text = draft_begin();
    char piece[4096];
    for (ssize_t size; (size = read(ends[0], piece, sizeof piece)) > 0;)
        fwrite(piece, 1, (size_t)size, text->stream);
    close(ends[0]);
    if (error)
        fprintf(text->stream, "cannot run %s: %s", command.at[0], strerror(error));
    else
        waitpid(child, &status, 0);
    return (outcome){status == 0, draft_finish(text)};
}

static char *scratch;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* If the folder cannot be made here, writing a file in it makes it, or reports why not. */
char *scratch_path(const char *name) {
    if (!scratch) {
        const char *folder = getenv("TMPDIR");
        scratch = arena_require(strdup(format("%s/umgen-XXXXXX", folder ? folder : P_tmpdir)));
        if (mkdtemp(scratch) || errno == ENOENT) atexit(remove_scratch);
    }
    return format("%s/%s", scratch, name);
}
