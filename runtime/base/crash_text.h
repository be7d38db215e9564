/* A message that a signal handler can build. */
#ifndef UM_BASE_CRASH_TEXT_H
#define UM_BASE_CRASH_TEXT_H

#include <um/um.h>

/* Starts zeroed, and drops what does not fit. */
typedef struct crash_text {
    char chars[512];
    size_t length;
} crash_text;

void crash_text_add(crash_text *out, const char *words);
void crash_text_add_number(crash_text *out, uint64_t number);
void crash_text_add_site(crash_text *out, um_site site); /* "main.c:14" */

#endif
