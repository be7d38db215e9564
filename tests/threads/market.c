#include "market.um.h"

UM_KERNEL void raise_prices(size_t i, Lot *lot, int by) {
    for (int k = 0; k < lot->crates[i].n; k++) lot->crates[i].v[k] += by;
}
