/* The counted_by attribute of GCC and Clang, which stands in for UM_LEN. */
#ifndef UMGEN_READ_COUNTED_H
#define UMGEN_READ_COUNTED_H

#include "read/parser.h"
#include "read/words.h"

/* The UM_LEN that a field with these words lacks and its attribute gives; or else no word. */
word_list counted_length(parser *with, CXCursor field, word_list words);

#endif
