/* Describes the machine's GPUs to a person. It is built into um-doctor, not into the library. */
#ifndef UM_BACKEND_SURVEY_H
#define UM_BACKEND_SURVEY_H

#include <stdio.h>

void survey_print(FILE *out);

#endif
