/* libsvm's prediction as a kernel, on libsvm's own structs. */
#ifndef CLASSIFY_H
#define CLASSIFY_H

#include <um/sidecars/libsvm.h>

/* Gives sample i what svm_predict_values would: its label or regression value, and a decision value
 * for each of the model's nr_class * (nr_class - 1) / 2 pairs of classes. */
/* clang-format off */
UM_KERNEL void classify(size_t i, const struct svm_model *model, const struct svm_problem *samples,
                        size_t pairs, double *decisions UM_LEN(UM_N * pairs),
                        double *labels UM_LEN(UM_N));
/* clang-format on */

#endif
