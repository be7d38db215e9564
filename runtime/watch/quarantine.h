/* Keeps freed blocks from the allocator for a while, so that a pointer to one cannot pass for a
 * pointer to a newer block at the same address.
 *
 * A block that um has seen may be in a mirror, so it waits in one long queue, which other blocks do
 * not push it out of. The others wait in short queues, one for each thread and class of sizes. */
#ifndef UM_WATCH_QUARANTINE_H
#define UM_WATCH_QUARANTINE_H

#include "watch/records.h"

/* Ends a live block. It leaves errno as it is. */
void quarantine_add(void *block, record *its, uint16_t call);

#endif
