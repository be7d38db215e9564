/* libsvm: every kind of model, trained and reloaded, through the kernel of docs/examples/svm. */
#include <math.h>
#include <stdlib.h>

#include "classify.um.h"
#include "libraries/copies.h"
#include "samples.h"

enum { MOST_PAIRS = 45, WINE_FEATURES = 13 };

typedef struct prediction {
    double label, decisions[MOST_PAIRS];
} prediction;

static void discard(const char *progress) {
    (void)progress;
}

static struct svm_problem read_samples(const char *name, int heading_lines) {
    struct svm_problem samples;
    cr_assert(samples_read(data_path(name), heading_lines, &samples));
    return samples;
}

/* Each feature is scaled to at most 1, or training takes long. */
static struct svm_problem read_wine(void) {
    const struct svm_problem wine = read_samples("wine_data.csv", 1);
    cr_assert_eq(wine.l, 178);
    for (int feature = 0; feature < WINE_FEATURES; feature++) {
        double most = 0;
        for (int i = 0; i < wine.l; i++) most = fmax(most, wine.x[i][feature].value);
        for (int i = 0; i < wine.l; i++) wine.x[i][feature].value /= most;
    }
    return wine;
}

static struct svm_parameter parameters(int svm_type, int kernel_type) {
    return (struct svm_parameter){.svm_type = svm_type,
                                  .kernel_type = kernel_type,
                                  .degree = 3,
                                  .gamma = 0.1,
                                  .coef0 = 0.25,
                                  .cache_size = 20,
                                  .eps = 1e-3,
                                  .C = 4,
                                  .nu = 0.3,
                                  .p = 0.1};
}

static struct svm_model *train(const struct svm_problem *samples, struct svm_parameter param) {
    svm_set_print_string_function(discard);
    cr_assert_null(svm_check_parameter(samples, &param));
    return svm_train(samples, &param);
}

static struct svm_model *reload(const struct svm_model *model) {
    cr_assert_eq(svm_save_model(scratch_path("model"), model), 0);
    return ASSERT_MADE(svm_load_model(scratch_path("model")));
}

/* Frees the model. */
static void assert_predicts(copy_kind kind, struct svm_model *model,
                            const struct svm_problem *samples) {
    const size_t count = (size_t)samples->l;
    const size_t pairs = (size_t)(model->nr_class * (model->nr_class - 1) / 2);
    prediction *expected = ASSERT_MADE(calloc(count, sizeof *expected));
    for (size_t i = 0; i < count; i++)
        expected[i].label = svm_predict_values(model, samples->x[i], expected[i].decisions);
    struct svm_model *model_copy = COPY(kind, model);
    struct svm_problem *samples_copy = COPY(kind, samples);
    svm_free_and_destroy_model(&model);

    double *decisions = NEW_ARRAY(double, count *pairs), *labels = NEW_ARRAY(double, count);
    RUN(classify, count, model_copy, samples_copy, pairs, decisions, labels);
    for (size_t i = 0; i < count; i++) {
        ASSERT_CLOSE(labels[i], expected[i].label);
        for (size_t pair = 0; pair < pairs; pair++)
            ASSERT_CLOSE(decisions[i * pairs + pair], expected[i].decisions[pair]);
    }
    DELETE(decisions, labels, samples_copy, model_copy);
    free(expected);
}

static void assert_trained_and_reloaded_predict(copy_kind kind, struct svm_model *trained,
                                                const struct svm_problem *samples) {
    assert_predicts(kind, reload(trained), samples);
    assert_predicts(kind, trained, samples);
}

CopyTest(svm, ten_classes_of_digits_get_the_same_decision_values) {
    struct svm_problem digits = read_samples("digits.csv.gz", 0);
    const struct svm_problem first = {150, digits.y, digits.x};
    const struct svm_problem next = {200, digits.y + first.l, digits.x + first.l};
    struct svm_parameter param = parameters(C_SVC, RBF);
    param.gamma = 0.001;
    struct svm_model *model = train(&first, param);
    cr_assert_eq(model->nr_class, 10);
    assert_trained_and_reloaded_predict(kind, model, &next);
    samples_free(&digits);
}

CopyTest(svm, every_type_of_model_and_kernel_predicts_wine) {
    struct svm_problem wine = read_wine();
    for (int svm_type = C_SVC; svm_type <= NU_SVR; svm_type++)
        for (int kernel_type = LINEAR; kernel_type <= SIGMOID; kernel_type++)
            assert_trained_and_reloaded_predict(
                kind, train(&wine, parameters(svm_type, kernel_type)), &wine);
    samples_free(&wine);
}

CopyTest(svm, a_precomputed_kernel_predicts) {
    enum { COUNT = 12 };
    struct svm_node rows[COUNT][COUNT + 2], *starts[COUNT];
    double labels[COUNT];
    for (int i = 0; i < COUNT; i++) {
        rows[i][0] = (struct svm_node){0, i + 1};
        for (int k = 0; k < COUNT; k++)
            rows[i][k + 1] = (struct svm_node){k + 1, 1.0 / (1 + abs(i - k))};
        rows[i][COUNT + 1] = (struct svm_node){-1, 0};
        starts[i] = rows[i];
        labels[i] = i < COUNT / 3;
    }
    const struct svm_problem table = {COUNT, labels, starts};
    assert_trained_and_reloaded_predict(kind, train(&table, parameters(C_SVC, PRECOMPUTED)),
                                        &table);
}

TidyTest(svm, a_clone_serves_the_library_after_the_model_and_its_weights_are_freed) {
    struct svm_problem wine = read_wine();
    struct svm_parameter param = parameters(C_SVC, RBF);
    param.probability = 1;
    param.nr_weight = 2;
    param.weight_label = (int[]){0, 2};
    param.weight = (double[]){2, 0.5};
    struct svm_parameter *param_clone = ASSERT_MADE(um_clone(&param));
    cr_assert(param_clone->weight_label[1] == 2 && param_clone->weight[1] == 0.5);
    struct svm_model *model = train(&wine, *param_clone);
    DELETE(param_clone);

    double expected[3], got[3];
    const double label = svm_predict_probability(model, wine.x[60], expected);
    const int last_index = model->sv_indices[model->l - 1];
    struct svm_model *clone = ASSERT_MADE(um_clone(model));
    svm_free_and_destroy_model(&model);
    ASSERT_OK(um_check(clone));
    cr_assert_eq(svm_predict_probability(clone, wine.x[60], got), label);
    cr_assert_arr_eq(got, expected, sizeof got);
    cr_assert_eq(clone->sv_indices[clone->l - 1], last_index);
    DELETE(clone);
    samples_free(&wine);
}

TidyTest(svm, a_row_left_in_malloc_memory_is_named) {
    struct svm_problem wine = read_wine();
    struct svm_model *model = train(&wine, parameters(C_SVC, LINEAR));
    struct svm_model *clone = ASSERT_MADE(um_clone(model));
    clone->sv_coef[1] = model->sv_coef[1];
    ASSERT_FAILS(um_check(clone), UM_ERROR_HOST_POINTER, "svm_model.sv_coef[1]");
    DELETE(clone);
    svm_free_and_destroy_model(&model);
    samples_free(&wine);
}
