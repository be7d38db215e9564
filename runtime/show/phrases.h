/* The words that a dump and a drawing share. Each function adds to a text, and what it adds is
 * valid UTF-8 with no control characters, whatever the program's strings hold. */
#ifndef UM_SHOW_PHRASES_H
#define UM_SHOW_PHRASES_H

#include "show/summary.h"

/* "A mirror of Table, as of its last push or pull: 6 ranges, 164 bytes, device". */
void phrase_title(const summary *of, text *out);

/* "Table.rows[3].values", or for many "Table.rows[3]..[999].values". With is_relative, only from
 * the range that holds the links: "[3].values". */
void phrase_path(const summary *of, const item *shown, bool is_relative, text *out);

typedef void phrase_fn(const summary *of, const item *shown, text *out);

/* "4 Row, 64 bytes", "997 times 2 to 8 float", "UM_HOST". */
void phrase_contents(const summary *of, const item *shown, text *out);

/* The rest add nothing where they have nothing to say. */

/* "pinned, from main.c:10", "at Table.rows[2]". */
void phrase_place(const summary *of, const item *shown, text *out);

/* "in all, 997 ranges, 15.6 KiB, host; 2 flaws". */
void phrase_sum(const summary *of, const item *shown, text *out);

/* "points to host memory, which the GPU cannot read". */
void phrase_flaw(const summary *of, const item *shown, text *out);

#endif
