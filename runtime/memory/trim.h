/* Giving idle memory back. */
#ifndef UM_MEMORY_TRIM_H
#define UM_MEMORY_TRIM_H

#include <stddef.h>

/* What um_trim does, inside the current call. No lock is held. */
size_t memory_trim(void);

#endif
