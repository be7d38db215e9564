/* Runs each function of a library on unknown arguments, to see what it stores in fields. */
#ifndef UMGEN_SUGGEST_TRACE_H
#define UMGEN_SUGGEST_TRACE_H

#include "suggest/evidence.h"

evidence trace_library(const library *all);

#endif
