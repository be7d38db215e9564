/* What the threads of the test make and trade. */
#ifndef MARKET_H
#define MARKET_H

#include "support/table.h"

typedef struct Lot {
    int n;
    int mark UM_DEFAULT(-1);
    Row *crates UM_LEN(n) UM_ALLOC;
    char *seller UM_STR;
} Lot;

int lot_init(Lot *lot);
void lot_fini(Lot *lot);
UM_TYPE(Lot, UM_INIT(lot_init) UM_FINI(lot_fini));

/* One index for each crate. */
UM_KERNEL void raise_prices(size_t i, Lot *lot, int by);

#endif
