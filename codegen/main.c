/* umgen: describes annotated structs and kernels to the um runtime. */
#include "base/report.h"
#include "base/strings.h"
#include "generate.h"
#include "read/compiler.h"
#include "read/cursor.h"
#include "suggest/draft.h"

#include <errno.h>
#include <um/um.h>

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

static void print(const char *text) {
    if (report_has_errors()) return;
    if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
        report_error(NOWHERE, "cannot write to the standard output: %s", strerror(errno));
}

static int run(string_list arguments) {
    options given = options_read(arguments);
    if (given.headers.count > 0) compiler_ask(&given);
    if (report_flush(stderr) > 0) return EXIT_BAD_USAGE;
    if (given.headers.count > 0 && given.headers.at[0][0] != '/') report_relative_paths();
    switch (given.task) {
    case TASK_GENERATE:
        files_write(generate(&given));
        break;
    case TASK_SUGGEST:
        print(suggest(&given));
        break;
    case TASK_HELP:
        print(options_help);
        break;
    case TASK_VERSION:
        print(format("umgen %d.%d.%d, on %s\n", UM_VERSION_MAJOR, UM_VERSION_MINOR,
                     UM_VERSION_PATCH, take_string(clang_getClangVersion())));
        break;
    }
    size_t count = report_flush(stderr);
    if (count > 1) fprintf(stderr, "umgen: %zu errors; nothing was written\n", count);
    return count > 0 ? EXIT_BAD_INPUT : 0;
}

int main(int argc, char **argv) {
    string_list arguments = {0};
    for (int k = 1; k < argc; k++) LIST_ADD(arguments, argv[k]);
    return run(arguments);
}
