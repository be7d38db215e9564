/* Prints figures with their targets, for people and as JSON lines for publish.py. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/series.h"

/* The table of the manual that a figure goes to. Without a GPU, the first two are not judged. */
typedef enum table {
    TABLE_GPU,
    TABLE_COLD,
    TABLE_CPU,
    TABLE_SCALING,
    TABLE_MPI,
    TABLE_MEMORY
} table;

typedef enum ratio_kind {
    TIMES_AS_LONG, /* the subject's time over the baseline's; the target is the most */
    TIMES_FASTER,  /* the inverse; the target is the least */
    PERCENT_OF_RATE
} ratio_kind;

#define NO_TARGET (-1.0)

/* False, with errno, if the file cannot be opened. json_path may be NULL. */
bool report_open(const char *json_path, bool is_tiny);

/* Names the case of the figures that follow. Nothing is printed before the first of them. */
void report_case(const char *name);

void report_ratio(table home, const char *title, const series *subject, const series *baseline,
                  ratio_kind kind, double target);

/* A figure of TABLE_MEMORY, whose target is the most. */
void report_amount(const char *title, double amount, const char *unit, double target);

void report_skipped(const char *reason);

#endif
