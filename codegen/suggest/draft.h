/* umgen --suggest: a draft sidecar header.
 *
 * model/guess.c reads the names. Of the library's C files, code.c makes trees, trace.c runs those,
 * and evidence.c gathers what they store in each field. verdict.c weighs the two. */
#ifndef UMGEN_SUGGEST_DRAFT_H
#define UMGEN_SUGGEST_DRAFT_H

#include "options.h"

/* Gives the draft, or reports errors. */
const char *suggest(const options *given);

#endif
