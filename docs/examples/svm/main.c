/* Loads a libsvm model, and classifies handwritten digits with it in a kernel: once on a mirror and
 * once on a clone. svm.h is unchanged; <um/sidecars/libsvm.h> describes its structs.
 *
 *     svm-digits digits.csv.gz digits.model
 *
 * A model that is not there yet is first trained on half of the samples, and saved.
 *
 * digits.csv.gz comes with scikit-learn (Debian's python3-sklearn). It is the test set of E.
 * Alpaydin's Optical Recognition of Handwritten Digits, from the UCI Machine Learning Repository.
 */
#include <stdlib.h>
#include <unistd.h>

#include "classify.um.h"
#include "samples.h"

static void keep_quiet(const char *progress) {
    (void)progress;
}

static bool train_and_save(const struct svm_problem *samples, const char *path) {
    const struct svm_parameter param = {.svm_type = C_SVC,
                                        .kernel_type = RBF,
                                        .gamma = 0.001,
                                        .C = 10,
                                        .cache_size = 100,
                                        .eps = 1e-3};
    const struct svm_problem half = {(samples->l + 1) / 2, samples->y, samples->x};
    svm_set_print_string_function(keep_quiet);
    struct svm_model *model = svm_train(&half, &param);
    const bool is_saved = svm_save_model(path, model) == 0;
    if (!is_saved) perror(path);
    svm_free_and_destroy_model(&model);
    return is_saved;
}

static struct svm_model *load_model(const struct svm_problem *samples, const char *path) {
    if (access(path, F_OK) != 0 && !train_and_save(samples, path)) return NULL;
    struct svm_model *model = svm_load_model(path);
    if (!model) fprintf(stderr, "%s: not a libsvm model\n", path);
    return model;
}

/* The labels, from um_new_array; or NULL, once um has said why. */
static double *classify_all(const struct svm_model *model, const struct svm_problem *samples,
                            size_t count, size_t classes) {
    const size_t pairs = classes * (classes - 1) / 2;
    double *decisions = um_new_array_in(UM_SPACE_DEVICE, double, count *pairs);
    double *labels = um_new_array(double, count);
    const bool is_done =
        model && samples && decisions && labels &&
        um_launch(classify, count, model, samples, pairs, decisions, labels) == UM_OK &&
        um_sync() == UM_OK;
    um_delete(decisions);
    if (!is_done) um_delete(labels);
    return is_done ? labels : NULL;
}

static bool agrees(const char *kind, const double *labels, const struct svm_model *model,
                   const struct svm_problem *samples) {
    int same = 0, right = 0;
    for (int i = 0; i < samples->l; i++) {
        same += labels[i] == svm_predict(model, samples->x[i]);
        right += labels[i] == samples->y[i];
    }
    printf("%s: %d of %d labels equal svm_predict's; %d are the true ones\n", kind, same,
           samples->l, right);
    return same == samples->l;
}

static bool try_copy(bool is_mirror, const struct svm_model *model,
                     const struct svm_problem *samples) {
    struct svm_model *model_copy = is_mirror ? um_mirror(model) : um_clone(model);
    struct svm_problem *samples_copy = is_mirror ? um_mirror(samples) : um_clone(samples);
    double *labels =
        classify_all(model_copy, samples_copy, (size_t)samples->l, (size_t)model->nr_class);
    const bool is_right = labels && agrees(is_mirror ? "mirror" : "clone", labels, model, samples);
    um_delete(labels);
    um_delete(samples_copy);
    um_delete(model_copy);
    return is_right;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s SAMPLES.csv[.gz] MODEL\n", argv[0]);
        return 2;
    }
    struct svm_problem samples;
    if (!samples_read(argv[1], 0, &samples)) return EXIT_FAILURE;
    struct svm_model *model = load_model(&samples, argv[2]);
    bool is_right = false;
    if (model) {
        printf("back end: %s; %d classes, %d support vectors\n", um_backend(), model->nr_class,
               model->l);
        is_right = try_copy(true, model, &samples) && try_copy(false, model, &samples);
    }
    svm_free_and_destroy_model(&model);
    samples_free(&samples);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
