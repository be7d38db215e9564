/* An annotation's expression as libclang parsed it, and the code that it becomes. */
#ifndef UMGEN_MODEL_SYNTAX_H
#define UMGEN_MODEL_SYNTAX_H

#include "model/model.h"

/* A node of the tree, which has no implicit casts or anonymous members. */
typedef struct syntax {
    CXCursor cursor;
    CXType type;
    const char *begin, *end; /* its text */
    LIST(const struct syntax *) parts;
    const char *local; /* its name, if it is a field or a name such as UM_IT */
} syntax;

/* text is the whole unit, in which the expression lies from offset begin to end, and its function
 * from first_local on. NULL if it nests too deep. */
const syntax *syntax_read(CXCursor root, const char *text, size_t first_local, size_t begin,
                          size_t end);

const syntax *syntax_without_parentheses(const syntax *of);

/* "+" of a + b, "-" of -a; "" for what is no operation. */
const char *syntax_operator(const syntax *of);

bool syntax_is_constant(const syntax *of);
bool syntax_is_positive_constant(const syntax *of);

/* Sets the code of a length, a condition or a view's base, and what that code uses. It calls the
 * macros of <um/detail/expressions.h>. */
void expression_rewrite(expression *into, const syntax *root, odd_fields odd);

#endif
