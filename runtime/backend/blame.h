/* Reads the journal to say which launch is running, or has faulted. */
#ifndef UM_BACKEND_BLAME_H
#define UM_BACKEND_BLAME_H

#include "backend/backend.h"
#include "base/text.h"

/* "kernel step (launch 3 at main.c:14) is still running". */
void blame_delay(text *out);

/* "kernel step (launch 3 at main.c:14) faulted". */
void blame_fault(text *out, int device);

/* For a signal handler on a thread that runs a CPU twin: "kernel step (launch 3 at main.c:14)". */
void blame_crash(crash_text *out);

#endif
