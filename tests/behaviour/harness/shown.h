/* What um_dump and um_draw write. */
#ifndef HARNESS_SHOWN_H
#define HARNESS_SHOWN_H

#include "support/assertions.h"

/* SHOWN(um_dump, p, options...): the call succeeds, and this is its text, with each run of spaces
 * as one. It lasts until the next. */
#define SHOWN(verb, p, ...) (ASSERT_OK(verb(p, shown_begin(), __VA_ARGS__)), shown_end())
#define DUMP(p) SHOWN(um_dump, p, )
#define DRAWING(p) SHOWN(um_draw, p, )

FILE *shown_begin(void);
const char *shown_end(void);

size_t occurrences(const char *text, const char *part);

#define ASSERT_OCCURS(text, part, times) assert_occurs(TEST_PLACE, text, part, times)
void assert_occurs(test_place place, const char *text, const char *part, size_t times);

#endif
