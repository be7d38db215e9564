/* Criterion runs each test in a new copy of the program. qemu would hand that execve to the kernel,
 * which cannot run the copy, so this one starts it under qemu too. */
#include <limits.h>
#include <stddef.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 64 };

int execve(const char *path, char *const argv[], char *const envp[]) {
    char own[PATH_MAX] = "";
    char *arguments[MOST_ARGUMENTS + 1] = {"qemu-aarch64", (char *)path};
    if (readlink(path, own, sizeof own - 1) > 0) arguments[1] = own;
    for (size_t i = 1; argv[i] && i + 1 < MOST_ARGUMENTS; i++) arguments[i + 1] = argv[i];
    return execvpe(arguments[0], arguments, envp);
}
