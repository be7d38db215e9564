/* Which of the host's blocks a kernel means by the pointer that it deletes. With UM_FIRST, a block
 * may start before its first live element, where the device has something else or nothing. */
#ifndef UM_MIRROR_STARTS_H
#define UM_MIRROR_STARTS_H

#include "mirror/session.h"

/* The pointer on the device of such an edge; 0 for any other. */
uintptr_t starts_of_shifted(const mirror *of, const graph *in, size_t index);

/* Those of the table, by that pointer. */
um_status starts_list_shifted(const mirror *of, range_list *shifted);

/* The empty range of an owning pointer at the end of another range, which by_offset lacks; NO_EDGE
 * unless there is just one. */
size_t starts_find_empty(const table *in, const char *host, size_t offset);

/* Sets the doom's offset, host and rival, or fails if the pointer starts no block. */
um_status starts_identify(const mirror *of, deletion asked, const range_list *shifted, doom *found);

/* Fails for an edge whose pointer also starts another block. */
um_status starts_refuse_rival(const table *in, size_t index);

#endif
