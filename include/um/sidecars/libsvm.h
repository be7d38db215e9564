/* Describes libsvm's problems, parameters and models, whether trained or loaded. */
#ifndef UM_SIDECARS_LIBSVM_H
#define UM_SIDECARS_LIBSVM_H

#if __has_include(<libsvm/svm.h>)
#include <libsvm/svm.h>
#else
#include <svm.h>
#endif
#include <um/um.h>

#define UM_SVM_ROW_ UM_UNTIL(UM_IT.index == -1)

UM_TYPE(struct svm_problem);
UM_FIELD(struct svm_problem, y, UM_LEN(l));
UM_FIELD(struct svm_problem, x, UM_LEN(l) UM_EACH(UM_SVM_ROW_));

UM_TYPE(struct svm_parameter);
UM_FIELD(struct svm_parameter, *, UM_LEN(nr_weight));

UM_TYPE(struct svm_model);
/* A trained model has a shallow copy of its parameters, whose weights may be gone by now. */
UM_FIELD(struct svm_model, param.weight_label, UM_HOST);
UM_FIELD(struct svm_model, param.weight, UM_HOST);
/* A loaded model has its rows in one block; a trained one borrows them from the problem. */
UM_FIELD(struct svm_model, SV,
         UM_LEN(l) UM_EACH(UM_IF(free_sv, UM_SVM_ROW_) UM_IF(!free_sv, UM_SVM_ROW_ UM_BORROWED)));
UM_FIELD(struct svm_model, sv_coef, UM_LEN(nr_class - 1) UM_EACH(UM_LEN(l)));
UM_FIELD(struct svm_model, rho, UM_LEN((nr_class - 1) * nr_class / 2));
UM_FIELD(struct svm_model, probA, UM_LEN((nr_class - 1) * nr_class / 2));
UM_FIELD(struct svm_model, probB, UM_LEN((nr_class - 1) * nr_class / 2));
UM_FIELD(struct svm_model, sv_indices, UM_LEN(l));
UM_FIELD(struct svm_model, label, UM_LEN(nr_class));
UM_FIELD(struct svm_model, nSV, UM_LEN(nr_class));
#if LIBSVM_VERSION >= 330
UM_FIELD(struct svm_model, prob_density_marks, UM_LEN(10));
#endif

#endif
