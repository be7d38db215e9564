/* UM_EXPLAIN: a word on a segmentation fault, before the crash goes on. */
#ifndef UM_BACKEND_EXPLAIN_H
#define UM_BACKEND_EXPLAIN_H

/* Installs the signal handler. Call it once. */
void explain_crashes(void);

#endif
