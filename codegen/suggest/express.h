/* Says a term as the expression of a word. */
#ifndef UMGEN_SUGGEST_EXPRESS_H
#define UMGEN_SUGGEST_EXPRESS_H

#include "suggest/terms.h"

/* Each way to say it by what the owner's fields hold now, and by the indices of UM_EACH. */
string_list term_expressions(terms *in, term *value, place *owner, term_list indices);

/* In the function's own names. */
const char *term_as_written(const term *value);

#endif
