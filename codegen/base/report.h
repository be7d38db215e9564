/* Errors, gathered during a run and printed at its end as a compiler prints them. */
#ifndef UMGEN_BASE_REPORT_H
#define UMGEN_BASE_REPORT_H

#include "base/arena.h"

typedef struct location {
    const char *file; /* NULL for the command line */
    unsigned line, column;
} location;

#define NOWHERE ((location){0})

/* The same message at the same place counts once. */
PRINTF_LIKE(2) void report_error(location where, const char *pattern, ...);

PRINTF_LIKE(2) void report_warning(location where, const char *pattern, ...);

/* Belongs to the error before it. */
PRINTF_LIKE(2) void report_note(location where, const char *pattern, ...);

/* Until the next flush, files under the working directory are named from there. */
void report_relative_paths(void);

bool report_has_errors(void);

void report_forget(void);

/* Prints the messages by file and line, forgets them, and returns the number of errors. */
size_t report_flush(FILE *stream);

#endif
