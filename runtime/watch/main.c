/* um-watch: runs a program with libum_watch preloaded. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <um/um.h>
#include <unistd.h>

#include "watch/allocator.h"
#include "watch/watch.h"

/* As env and the shell have them. */
enum { CANNOT_WATCH = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

static const char usage[] =
    "usage: um-watch PROGRAM [ARGUMENT ...]\n"
    "\n"
    "Runs a program with its malloc, free, new and delete recorded. um then refuses a length\n"
    "that runs past its block and a pointer to a freed one, and says where the block came from.\n"
    "Compile with -g to get files and lines. With MPI: mpirun -n 4 um-watch PROGRAM\n";

void um_impl_watch_launcher(void) {}

/* Puts an item first in a variable's list. */
static bool prepend(const char *name, const char *item) {
    const char *rest = getenv(name);
    char *list = NULL;
    if (asprintf(&list, "%s%s%s", item, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        return false;
    const bool is_set = setenv(name, list, 1) == 0;
    free(list);
    return is_set;
}

/* LD_PRELOAD cannot hold a space, but a search path can. The library is alone in its folder. */
static bool preload(char *library) {
    if (!strchr(library, ' ')) return prepend("LD_PRELOAD", library);
    char *slash = strrchr(library, '/');
    *slash = '\0';
    return prepend("LD_LIBRARY_PATH", library) && prepend("LD_PRELOAD", slash + 1);
}

static bool prepare(void) {
    /* This program links the library, so the loader has found it. */
    Dl_info place;
    char library[PATH_MAX];
    if (!dladdr(um_impl_watch_2(), &place) || !realpath(place.dli_fname, library)) {
        perror("um-watch: cannot find libum_watch.so");
        return false;
    }
    if (strchr(library, ':')) {
        (void)fprintf(stderr, "um-watch: cannot preload %s; install um in a path with no colon\n",
                      library);
        return false;
    }
    /* The library steps aside for AddressSanitizer, which would refuse to come second. */
    if (preload(library) && prepend("ASAN_OPTIONS", "verify_asan_link_order=0")) return true;
    perror("um-watch: cannot set the environment");
    return false;
}

int main(int argc, char **argv) {
    char **command = argv + 1;
    if (argc > 1 && (strcmp(*command, "--help") == 0 || strcmp(*command, "-h") == 0))
        return fputs(usage, stdout) == EOF;
    if (argc > 1 && strcmp(*command, "--version") == 0)
        return printf("um-watch %d.%d.%d\n", UM_VERSION_MAJOR, UM_VERSION_MINOR, UM_VERSION_PATCH) <
               0;
    if (argc > 1 && strcmp(*command, "--") == 0) {
        command++;
    } else if (argc > 1 && **command == '-') {
        (void)fprintf(stderr, "um-watch: there is no option %s\n%s", *command, usage);
        return CANNOT_WATCH;
    }
    if (argc < 2 || !*command) {
        (void)fputs(usage, stderr);
        return CANNOT_WATCH;
    }
    if (!prepare()) return CANNOT_WATCH;
    execvp(*command, command);
    const int error = errno;
    (void)fprintf(stderr, "um-watch: cannot run %s: %s\n", *command, strerror(error));
    return error == ENOENT ? NOT_FOUND : CANNOT_RUN;
}
