/* An image's table: its outline, its functions' names, and a patch for each pointer. */
#ifndef UM_PACK_TABLE_H
#define UM_PACK_TABLE_H

#include "pack/outline.h"

typedef VECTOR(char) table_bytes;

/* For a graph whose edges have their positions. */
um_status table_write(const outline *shape, const graph *found, table_bytes *out);

/* Starts zeroed but for next and end. */
typedef struct table_reader {
    const char *next, *end;
    bool is_cut; /* a number ran past the end, or past its longest form */
    VECTOR(um_any_fn *) functions;
    size_t patches_left;
    size_t slot_end, slot_part, target, target_part; /* of the last patch */
    size_t led_end;                                  /* the patch after the last that was shifted */
} table_reader;

/* Reads all that comes before the patches, and holds it against the number of stored bytes. */
um_status table_read(table_reader *in, size_t stored_size, outline *shape);

typedef struct pointer_patch {
    char *slot;
    uintptr_t value;
} pointer_patch;

/* Reads one of those that are left, once the parts have their memory. Its slot lies in a structured
 * part, after that of the one before. */
um_status table_read_patch(table_reader *in, const outline *shape, pointer_patch *patch);

/* After the patches, reads which of them UM_FIRST shifts next, and by how much. */
um_status table_read_lead(table_reader *in, size_t patch_count, size_t *patch, ptrdiff_t *lead);

/* Fails unless the table ends where the last patch does. */
um_status table_read_end(const table_reader *in);

#endif
