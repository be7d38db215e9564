/* What umgen refuses to go beyond. docs/umgen.md states each of these. */
#ifndef UMGEN_BASE_LIMITS_H
#define UMGEN_BASE_LIMITS_H

enum {
    MAX_EACH_LEVELS = 3,        /* UM_I, UM_J and UM_K */
    MAX_WORD_NESTING = 16,      /* UM_IF and UM_EACH inside each other */
    MAX_CASES = 4096,           /* the UM_IF cases of one field, with nested ones multiplied out */
    MAX_EMBEDDING = 64,         /* structs, unions and arrays inside each other, by value */
    MAX_ARGUMENT_BYTES = 65536, /* of one word, with macros expanded */
    MAX_TOKEN_ROW = 500,        /* in it, between commas, not counting closed brackets' contents */
    MAX_EXPRESSION_DEPTH = 100,
    HEADER_SLOTS = 64 /* generated headers in one C file; see <um/detail/type_of_c.h> */
};

#endif
