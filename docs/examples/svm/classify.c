#include <math.h>

#include "classify.um.h"

/* Rows are sparse: rising indices, ended by -1. One merge gives both measures. */
static void compare_rows(const struct svm_node *a, const struct svm_node *b, double *dot,
                         double *distance_squared) {
    *dot = *distance_squared = 0;
    while (a->index != -1 || b->index != -1) {
        const unsigned at_a = (unsigned)a->index, at_b = (unsigned)b->index;
        const double from_a = at_a <= at_b ? (a++)->value : 0;
        const double from_b = at_b <= at_a ? (b++)->value : 0;
        *dot += from_a * from_b;
        *distance_squared += (from_a - from_b) * (from_a - from_b);
    }
}

static double similarity(const struct svm_parameter *param, const struct svm_node *x,
                         const struct svm_node *support) {
    if (param->kernel_type == PRECOMPUTED) return x[(int)support->value].value;
    double dot, distance_squared;
    compare_rows(x, support, &dot, &distance_squared);
    switch (param->kernel_type) {
    case POLY:
        return pow(param->gamma * dot + param->coef0, (double)param->degree);
    case RBF:
        return exp(-param->gamma * distance_squared);
    case SIGMOID:
        return tanh(param->gamma * dot + param->coef0);
    default:
        return dot;
    }
}

/* Pairs of classes lie in the order (0, 1), (0, 2), ... (1, 2), ... */
static int pair_index(int classes, int a, int b) {
    const int low = a < b ? a : b, high = a < b ? b : a;
    return low * (2 * classes - low - 1) / 2 + high - low - 1;
}

/* Support vectors are sorted by class, and have a coefficient against each other class. A model
 * that does not classify has one pair and no nSV, so all of its vectors count as class 0. */
static void decide(const struct svm_model *model, const struct svm_node *x, size_t pairs,
                   double *decisions) {
    for (size_t pair = 0; pair < pairs; pair++) decisions[pair] = -model->rho[pair];
    for (int own = 0, vector = 0; vector < model->l; own++) {
        for (int left = model->nSV ? model->nSV[own] : model->l; left > 0; left--, vector++) {
            const double closeness = similarity(&model->param, x, model->SV[vector]);
            for (int row = 0; row < model->nr_class - 1; row++)
                decisions[pair_index(model->nr_class, own, row < own ? row : row + 1)] +=
                    model->sv_coef[row][vector] * closeness;
        }
    }
}

/* The first of the classes that win the most pairs. */
static int elect(int classes, const double *decisions) {
    int winner = 0, most = -1;
    for (int own = 0; own < classes; own++) {
        int votes = 0;
        for (int other = 0; other < classes; other++)
            votes +=
                other != own && (decisions[pair_index(classes, own, other)] > 0) == (own < other);
        if (votes > most) {
            winner = own;
            most = votes;
        }
    }
    return winner;
}

UM_KERNEL void classify(size_t i, const struct svm_model *model, const struct svm_problem *samples,
                        size_t pairs, double *decisions, double *labels) {
    double *own = decisions + i * pairs;
    decide(model, samples->x[i], pairs, own);
    if (model->nSV)
        labels[i] = model->label[elect(model->nr_class, own)];
    else if (model->param.svm_type == ONE_CLASS)
        labels[i] = own[0] > 0 ? 1 : -1;
    else
        labels[i] = own[0];
}
