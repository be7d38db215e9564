/* Asks CUDA itself what it has and does. It is built into um-doctor, not into the library. */
#ifndef UM_BACKEND_SURVEY_H
#define UM_BACKEND_SURVEY_H

#include <um/um.h>

/* Describes the GPUs to a person. Returns false if the machine has no driver or no GPU. */
bool survey_print(FILE *out);

/* Whether the current GPU acts on hints. */
bool survey_takes_hints(void);

/* Whether the driver has just that advice for all of the managed range. */
bool survey_finds_advice(const void *start, size_t size, um_advice advice);

/* Whether the driver last prefetched all of it to that place. */
bool survey_finds_prefetch(const void *start, size_t size, um_destination destination);

#endif
