#include "version1.um.h"

UM_FUNCTION int doubled(int x) {
    return 2 * x;
}

UM_FUNCTION int negated(int x) {
    return -x;
}
