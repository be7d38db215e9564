/* Weighs what a library's functions show against what the names say. */
#ifndef UMGEN_SUGGEST_VERDICT_H
#define UMGEN_SUGGEST_VERDICT_H

#include "model/guess.h"
#include "suggest/evidence.h"

/* One level of a field. */
typedef struct question {
    evidence evidence;
    const table *drafted; /* by key: the structs that UM_UP can find */
    const char *record, *path;
    size_t level;
    CXType target;
    guess by_names;
} question;

typedef struct verdict {
    guess guess;
    const finding *source; /* the store that tells most; NULL if there is none */
} verdict;

verdict verdict_on(const question *asked);

#endif
