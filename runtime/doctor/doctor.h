/* The parts of um-doctor. Those that fail leave the cause in um_last_error. */
#ifndef UM_DOCTOR_DOCTOR_H
#define UM_DOCTOR_DOCTOR_H

#include "sample.um.h"

/* Each value starts as its own index. NULL on failure. */
sample *sample_make(um_space space, size_t height, size_t width);

/* The host's own sample_advance, on every value. */
void sample_advance_here(sample *table);

/* Whether every value has advanced that many times. */
bool sample_has_advanced(const sample *table, unsigned times);

/* Starts a line of findings; or ends it, and returns false, if the build lacks that space. */
bool begin_row(const char *name, um_space space);

/* Each prints its findings, and returns whether all is well. */
bool run_self_test(void);
bool run_benchmark(void);

#endif
