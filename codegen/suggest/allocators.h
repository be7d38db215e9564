/* Knows the functions that allocate: the C library's, CUDA's, and wrappers that are named so. */
#ifndef UMGEN_SUGGEST_ALLOCATORS_H
#define UMGEN_SUGGEST_ALLOCATORS_H

#include "suggest/terms.h"

/* What a call gives, by its name and arguments; NULL if they do not tell. Without a sizeof among
 * the arguments, a function that has_body is better asked by running it. */
term *allocator_result(terms *in, const code *call, term_list arguments, bool has_body);

/* What it stores through the first of two or more arguments, as posix_memalign does; or NULL. */
term *allocator_output(terms *in, const code *call, term_list arguments);

#endif
