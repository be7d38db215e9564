/* GCC takes attributes in [[ ]] with any standard of C. libclang does from version 17 on, and
 * before that only if asked. But then it knows `::` too, and C++ such as `using std::swap;` sends
 * versions 14 and 15 into an endless loop. So they are asked only for a text that needs it. */
#ifndef UMGEN_READ_BRACKETS_H
#define UMGEN_READ_BRACKETS_H

#include "read/parser.h"

#define BRACKETS_NEED_FLAG (CINDEX_VERSION_MINOR < 64)
#define BRACKETS_ON "-fdouble-square-bracket-attributes"
#define BRACKETS_OFF "-fno-double-square-bracket-attributes"

/* These take a unit that was read with BRACKETS_OFF; the second, with a preprocessing record. */
bool brackets_may_be_missed(CXTranslationUnit unit);
bool brackets_are_safe(CXTranslationUnit unit);

#endif
