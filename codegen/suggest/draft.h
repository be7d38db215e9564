/* umgen --suggest: a draft sidecar header. */
#ifndef UMGEN_SUGGEST_DRAFT_H
#define UMGEN_SUGGEST_DRAFT_H

#include "options.h"

/* Gives the draft, or reports errors. */
const char *suggest(const options *given);

#endif
