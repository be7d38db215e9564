/* From the headers to the text of the generated files. */
#ifndef UMGEN_GENERATE_H
#define UMGEN_GENERATE_H

#include "base/files.h"
#include "options.h"

/* Gives every file, or reports errors and gives none. Nothing is written. */
file_list generate(const options *given);

#endif
