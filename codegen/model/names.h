/* What the names of fields say, in the ways that C programmers spell them. */
#ifndef UMGEN_MODEL_NAMES_H
#define UMGEN_MODEL_NAMES_H

#include <stdbool.h>

/* The last name of a path in lower case, with no underscores and no prefix such as m_. So n_cells,
 * nCells and mNCells are one. All other calls take such names. */
const char *name_folded(const char *path);

/* The lists are of words between spaces, as in " head tail ". */
bool name_is_one_of(const char *name, const char *list);

/* The same for how it ends, also in the plural. */
bool name_ends_in(const char *name, const char *list);

bool name_is_plural_of(const char *plural, const char *singular);
bool names_agree(const char *one, const char *other);

typedef enum measure {
    MEASURE_COUNT,  /* n_cells, cell_count */
    MEASURE_LENGTH, /* cells_len */
    MEASURE_SIZE,   /* cells_size, which may be elements, bytes or room */
    MEASURE_BYTES,  /* cells_bytes */
    MEASURE_ROOM,   /* cells_capacity */
    MEASURE_LIMIT,  /* max_cells, which may be room */
    MEASURE_NONE
} measure;

/* How an integer measures the thing, by their names. With "", whether it is a bare n or size; with
 * NULL, how it measures anything at all. */
measure name_measures(const char *integer, const char *thing);

#endif
