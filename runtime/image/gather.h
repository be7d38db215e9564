/* Moves bytes between the host's graph and an image. Any thread may move any span. */
#ifndef UM_IMAGE_GATHER_H
#define UM_IMAGE_GATHER_H

#include "image/table.h"

/* Fills a span from the host: live bytes, pointers as they are in that space, and zeros. */
void table_gather(const table *from, const space *in, span wanted, char *bytes);

/* The same for a whole window of a stage that is one of many. A GPU reads memory much faster than
 * it reads lines that many cores have changed in their caches. */
void table_gather_past_caches(const table *from, const space *in, span wanted, char *bytes);

/* Writes a span to the host, where it is writable and differs. `holes` is NULL, or has a bit for
 * each byte from the multiple of 8 at or before the span, set if that is not to be stored to. */
void table_scatter(const table *to, span given, const char *bytes, const uint8_t *holes);

#endif
