/* The heap blocks that um holds. It keeps some as caches for good, so a leak is a block that none
 * of its variables leads to any more. */
#ifndef UM_FAULTS_LEDGER_H
#define UM_FAULTS_LEDGER_H

#include <um/um.h>

/* Until this is called, nothing is noted. */
UM_API void ledger_open(void);

/* Both ignore NULL. ledger_add returns start. */
void *ledger_add(void *start, size_t size);
void ledger_remove(const void *start);

/* The bytes in leaked blocks. No call to um is in progress. */
UM_API size_t ledger_leaked_bytes(void);

#endif
