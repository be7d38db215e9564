/* The words on a declaration, from the attributes of <um/detail/attributes.h>. */
#ifndef UMGEN_READ_WORDS_H
#define UMGEN_READ_WORDS_H

#include "read/cursor.h"

/* The first eight are the shapes, of which a pointer has one; the first four are followed. */
/* clang-format off */
#define WORD_KINDS(X) \
    X(ONE) X(LEN) X(STR) X(UNTIL) X(VIEW) X(VIEW_OF) X(HOST) X(DEVICE) \
    X(CAP) X(FIRST) X(EACH) X(BORROWED) X(AS) X(IF) X(ALLOC) X(DEFAULT) X(INIT) X(FINI) \
    X(TYPE) X(FIELD) X(KERNEL) X(GLOBAL) X(FUNCTION) X(CONSTANT) X(TODO)
/* clang-format on */

#define WORD_ENUMERATOR(name) WORD_##name,
typedef enum word_kind { WORD_KINDS(WORD_ENUMERATOR) WORD_KIND_COUNT } word_kind;

typedef struct word word;
typedef LIST(const word *) word_list;

struct word {
    word_kind kind;
    const char *written, *text; /* the argument as it was typed, and with its macros expanded */
    word_list inner;            /* of UM_EACH and UM_IF */
    location where;

    /* Whose fields the argument sees; set when the word is given to a field. That struct starts
     * shift bytes before the innermost one that holds the field. */
    const struct scope *scope;
    size_t shift;
};

/* In the order of the source. Reports those that are beyond the limits, and leaves them out. */
word_list words_on(CXCursor declaration);

/* NULL if none of the outermost words is of the kind. */
const word *words_find(word_list words, word_kind kind);

static inline bool word_is_count(word_kind kind) {
    return kind == WORD_LEN || kind == WORD_CAP || kind == WORD_FIRST;
}

/* "UM_LEN" */
const char *word_name(word_kind kind);

/* "UM_LEN(n) UM_ALLOC"; "" for none. */
char *words_as_written(word_list words);
char *word_as_written(const word *shown);

/* Whether the argument stays in its place in generated code. Reports why not, if given a subject.
 */
bool word_is_contained(const word *checked, const char *subject);

/* Cuts such an argument into names, literals and single bytes. */
string_list pieces_of(const char *text);

#endif
