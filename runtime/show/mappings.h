/* The memory that the process can read. Other verbs trust host memory, since asking is slow; a
 * graph that is shown may hold anything. */
#ifndef UM_SHOW_MAPPINGS_H
#define UM_SHOW_MAPPINGS_H

#include "base/vector.h"
#include "memory/records.h"

/* Starts zeroed. Its offsets are addresses, in rising order; no two spans touch. */
typedef VECTOR(span) mappings;

/* Replaces the list with what is mapped now. */
um_status mappings_read(mappings *all);

/* The span that holds the address; or an empty one there. */
span mappings_around(const mappings *all, const char *address);

/* How many bytes can be read from there on. */
static inline size_t mappings_room(const mappings *all, const char *address) {
    const span around = mappings_around(all, address);
    return around.offset + around.size - (uintptr_t)address;
}

#endif
