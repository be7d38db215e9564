/* What names and types say about a pointer. It is shown to the user, and never acted on. */
#ifndef UMGEN_MODEL_GUESS_H
#define UMGEN_MODEL_GUESS_H

#include "read/cursor.h"

typedef struct guess {
    const char *words;      /* NULL unless the evidence is strong */
    string_list candidates; /* what else it may be, the likeliest first */
} guess;

/* For the pointer or trailing array at path among the fields of record, at level 0; for its
 * elements at level 1, and so on. type is that level's, and the words are for it alone. */
guess guess_words(CXType record, const char *path, CXType type, int level);

#endif
