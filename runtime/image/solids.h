/* Windows that are all plain data, which lies in a row on the host too: a long array, or the rows
 * of one block. Each is copied in one step, however many ranges it holds.
 *
 * Rows that were allocated one after another have their allocator's headers between them, or if
 * they are um's, slack, which counts as such. Either shares a page with a row, or a chunk of pinned
 * memory. So it can be read, and goes to the device with the rows; nothing writes it.
 */
#ifndef UM_IMAGE_SOLIDS_H
#define UM_IMAGE_SOLIDS_H

#include "image/order.h"
#include "image/space.h"

enum { LONGEST_HEADER = 31, LONGEST_SLACK = WINDOW_SIZE / 2 };

typedef struct solid_window {
    char *host;       /* NULL unless the window is known to be solid */
    bool is_writable; /* true only if a pull writes all of it */
    bool has_headers;
} solid_window;

typedef VECTOR(solid_window) solid_list;

um_status solids_reserve(solid_list *all, size_t windows);

/* Notes the windows that these ranges fill. They are sorted by offset. With spans_headers, they are
 * all that the image has, and none overlap. */
void solids_find(solid_list *all, const graph *of, const range_list *ranges, bool spans_headers);

/* Forgets those that an edge has room in. */
void solids_forget(solid_list *all, const edge *of);

bool solids_are_valid(const solid_list *all, const order *by_offset);

#endif
