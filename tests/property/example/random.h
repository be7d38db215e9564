/* A header of the kind that random_types.py writes. */
#include "copy.h"

struct s0_0 {
    short f0;
    struct s0_0 *f1 UM_LEN(f0 + 1);
    char *f2 UM_VIEW_OF(f1);
};
UM_TYPE(struct s0_0);

#define ROOT_TYPES(X) X(0, struct s0_0)
#define OTHER_TYPES(X) X(1, char) X(2, long)
