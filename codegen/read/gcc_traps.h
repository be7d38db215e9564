/* C to which GCC gives a meaning that the GPU's compiler does not, be that Clang or nvcc. */
#ifndef UMGEN_READ_GCC_TRAPS_H
#define UMGEN_READ_GCC_TRAPS_H

#include "read/program.h"

typedef struct flaw {
    location where;
    const char *message;
} flaw;
typedef LIST(flaw) flaw_list;

/* Those in a function's definition. */
flaw_list find_gcc_traps(const unit *in, CXCursor function, const options *given);

/* The part of that which bit_fields.c finds. */
flaw_list find_odd_widths(CXCursor function);

/* Warns where a call changes what another argument or operand uses. The bodies of the functions
 * that other files define are sought in the program. */
void check_order_of_calls(const program *in, CXCursor function);

#endif
