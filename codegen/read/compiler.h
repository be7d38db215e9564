/* What makes Clang read a file as the user's compiler does. */
#ifndef UMGEN_READ_COMPILER_H
#define UMGEN_READ_COMPILER_H

#include "options.h"

/* Asks that compiler for its own headers and for the macros that the flags imply, and sets
 * the last members of the options. Reports a failure only if --cc named it. */
void compiler_ask(options *given);

#endif
