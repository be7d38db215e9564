/* Windows that are all plain data, which lies in a row on the host too: a long array, or the rows
 * of one block. Each is copied in one step, however many ranges it holds. */
#ifndef UM_IMAGE_SOLIDS_H
#define UM_IMAGE_SOLIDS_H

#include "image/order.h"
#include "image/space.h"

typedef struct solid_window {
    char *host;       /* NULL unless the window is known to be solid */
    bool is_writable; /* true only if a pull writes all of it */
} solid_window;

typedef VECTOR(solid_window) solid_list;

um_status solids_reserve(solid_list *all, size_t windows);

/* Notes the windows that these ranges fill. They are sorted by offset. */
void solids_find(solid_list *all, const graph *of, const range_list *ranges);

/* Forgets those that an edge has bytes in. */
void solids_forget(solid_list *all, const edge *gone);

bool solids_are_valid(const solid_list *all, const order *by_offset);

#endif
