/* An image's table: its outline, its functions' names, and a patch for each pointer. */
#ifndef UM_PACK_TABLE_H
#define UM_PACK_TABLE_H

#include "pack/tags.h"

typedef VECTOR(char) table_bytes;

/* For a graph whose edges have their positions. */
um_status table_write(const outline *shape, const graph *found, table_bytes *out);

typedef struct number_reader {
    const char *next, *end;
    bool is_cut; /* a number ran past the end, or past its longest form */
} number_reader;

/* Starts zeroed but for the numbers' next and end. Its vectors are the caller's to release. */
typedef struct table_reader {
    number_reader numbers;
    VECTOR(um_any_fn *) functions;
    VECTOR(char *) slots; /* of the patches, where UM_FIRST may shift some */
} table_reader;

/* Reads all that comes before the patches, and holds it against the number of stored bytes. */
um_status table_read(table_reader *in, size_t stored_size, outline *shape);

/* Reads the rest, once the parts are filled. Writes their pointers, and marks them in the map. */
um_status table_patch(table_reader *in, const outline *shape, bool may_shift, tags *map);

#endif
