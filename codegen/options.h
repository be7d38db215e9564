/* The command line. */
#ifndef UMGEN_OPTIONS_H
#define UMGEN_OPTIONS_H

#include "base/arena.h"

typedef enum task { TASK_GENERATE, TASK_SUGGEST, TASK_HELP, TASK_VERSION } task;

typedef struct options {
    task task;
    string_list headers, kernel_files;
    string_list types; /* to suggest words for */
    string_list flags; /* for libclang, each joined to its value */
    const char *directory, *name, *depfile, *depfile_target;
    bool wants_cuda;
} options;

extern const char options_help[];

/* Reports what is wrong with the arguments, which do not include the program's name. */
options options_read(string_list arguments);

#endif
