/* Catching up with cudaDeviceReset, which frees um's chunks behind its back. */
#ifndef UM_MEMORY_RESETS_H
#define UM_MEMORY_RESETS_H

/* Called before any chunk is made or freed, since a new one may get a lost one's addresses. No lock
 * is held. */
void resets_catch_up(void);

#endif
