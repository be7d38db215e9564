/* C++'s raw strings and digit separators. Read as C, the text of the first is code, and the second
 * opens a character constant that takes the rest of its line. */
#ifndef UMGEN_READ_LITERALS_H
#define UMGEN_READ_LITERALS_H

#include "read/nvcc_text.h"

/* Gives the parser an override for each of the unit's user files that has any, with all else in its
 * place. Tells whether there was one. */
bool hide_cxx_literals(parser *from, CXTranslationUnit parsed, user_file_list all);

#endif
