/* Finds in the table what the caller has named as a part. */
#ifndef UM_MIRROR_ENTRY_H
#define UM_MIRROR_ENTRY_H

#include "mirror/session.h"

/* Bytes of the part that lie in a range whose own pointer does not. */
typedef struct entry {
    size_t index;
    const char *start, *end;
} entry;

um_status entry_find(const table *in, const part_request *asked, entry *found);

#endif
