/* The command line. */
#ifndef UMGEN_OPTIONS_H
#define UMGEN_OPTIONS_H

#include "base/arena.h"
#include "base/table.h"

typedef enum task { TASK_GENERATE, TASK_SUGGEST, TASK_HELP, TASK_VERSION } task;

/* One of the SOURCES. */
typedef struct source_file {
    const char *path;
    string_list flags;      /* that it alone is compiled with */
    string_list code_flags; /* the target's, and then its own */
} source_file;

typedef struct options {
    task task;
    string_list headers, kernel_files;
    table *stems;           /* of header_stem */
    string_list types;      /* to suggest words for */
    string_list flags;      /* for libclang, each joined to its value */
    string_list code_flags; /* -f, -m and -O: they may imply macros, or change what C means */
    LIST(source_file) sources;
    const char *directory, *base_directory, *name, *depfile, *depfile_target;
    const char *compiler, *target_flag, *nvcc;
    string_list nvcc_flags;
    bool wants_cuda;

    /* Set by compiler_ask. */
    string_list implied; /* more flags for libclang */
    const char *own_headers;
    const char *version_macros; /* lines of C that define them as the compiler does */
    bool is_cross;              /* the compiler builds for another kind of processor */
    bool is_clang;              /* and not GCC */
} options;

extern const char options_help[];

/* What comes before ".um.h" in the name of a header's twin: "world", or "mesh/types". */
const char *header_stem(const options *given, const char *header);

bool has_openmp(string_list code_flags);

/* Reports what is wrong with the arguments, which do not include the program's name. */
options options_read(string_list arguments);

#endif
