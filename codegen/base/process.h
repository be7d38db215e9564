/* Runs the compilers. */
#ifndef UMGEN_BASE_PROCESS_H
#define UMGEN_BASE_PROCESS_H

#include "base/arena.h"

typedef struct outcome {
    bool has_succeeded;
    char *output; /* all that it printed, or why it did not start */
} outcome;

outcome process_run(string_list command);

/* A path in a folder of this run's own, which goes at exit. */
char *scratch_path(const char *name);

#endif
