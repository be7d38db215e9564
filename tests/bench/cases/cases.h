/* The cases that main.c lists. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "device/device.h"
#include "harness/cores.h"
#include "harness/harness.h"
#include "harness/report.h"

void case_jagged(void);
void case_per_row(void);
void case_openacc(void);
void case_small(void);
void case_cold(void);
void case_tree(void);
void case_clone(void);
void case_check(void);
void case_grow(void);
void case_part(void);
void case_endure(void);
void case_lengths(void);
void case_array(void);
void case_xsbench(void);
void case_simplemoc(void);
void case_new(void);
void case_threads(void);
void case_scaling(void);
void case_records(void);
void case_table(void);
void case_steady(void);
void case_watch(void);

/* Only in a build with CUDA. */
void case_kernel(void);
void case_launch(void);
void case_pool(void);
void case_sources(void);
void case_births(void);
void case_homecoming(void);
void case_steps(void);
void case_stages(void);

#endif
