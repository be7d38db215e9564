/* The graph that version1.um holds. */
#ifndef PACK_ARCHIVE_H
#define PACK_ARCHIVE_H

#include "version1.um.h"

/* Gives memory with `filler` in every byte. */
typedef void *allocator(size_t size, int filler);

/* The filler stays in all that does not count: padding, dead fields and spare room. */
Archive *archive_make(allocator *allocate, int filler);

#endif
