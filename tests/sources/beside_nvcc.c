#include "mixed.um.h"

void negate_sum(size_t i, Extremes *of) {
    of[i].sum *= -1;
}
