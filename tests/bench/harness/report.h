/* Prints figures with their targets, for people and as JSON lines for publish.py. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/series.h"

/* The table of the manual that a figure goes to. Without a GPU, the first three are not judged. */
typedef enum table {
    TABLE_CORES,
    TABLE_GPU,
    TABLE_COLD,
    TABLE_CPU,
    TABLE_SCALING,
    TABLE_MPI,
    TABLE_MEMORY
} table;

#define NO_TARGET (-1.0)

/* False, with errno, if the file cannot be opened. json_path may be NULL. */
bool report_open(const char *json_path);

/* Names the case of the figures that follow. Nothing is printed before the first of them. */
void report_case(const char *name);

/* The subject's time over the baseline's, whose target is the most. */
void report_ratio(table home, const char *title, const series *subject, const series *baseline,
                  double target);

/* A figure of TABLE_MEMORY, whose target is the most. */
void report_amount(const char *title, double amount, const char *unit, double target);

void report_skipped(const char *reason);

#endif
