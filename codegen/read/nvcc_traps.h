/* C in the KERNELS that nvcc takes without a word, and gives another meaning. */
#ifndef UMGEN_READ_NVCC_TRAPS_H
#define UMGEN_READ_NVCC_TRAPS_H

#include "read/parser.h"

/* Reports them, in the file and in what it includes. `parsed` is the file as parse_file gives it.
 */
void report_nvcc_traps(parser *with, const char *path, CXTranslationUnit parsed);

#endif
