#ifndef UM_PLATFORMS_COUNTING_H
#define UM_PLATFORMS_COUNTING_H

#include <um/um.h>

typedef struct Tally {
    int n UM_DEFAULT(2);
    int *counts UM_LEN(n) UM_ALLOC;
} Tally;
UM_TYPE(Tally);

#endif
