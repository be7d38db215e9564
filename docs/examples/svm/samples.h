/* Reads labelled samples into a libsvm problem, with plain malloc. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include <stdbool.h>
#include <um/sidecars/libsvm.h>

/* The file may be gzipped. After so many lines of heading, each line is numbers between commas: the
 * features, then the label. On failure it prints why, and returns false with nothing to free. */
bool samples_read(const char *path, int heading_lines, struct svm_problem *samples);

void samples_free(struct svm_problem *samples);

#endif
