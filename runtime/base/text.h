/* A growing string for messages. */
#ifndef UM_BASE_TEXT_H
#define UM_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. When memory runs out it keeps what it has, and takes no more. */
typedef struct text {
    char *chars;
    size_t length, capacity;
    bool is_cut;
} text;

__attribute__((format(printf, 2, 3))) void text_add(text *out, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_add_list(text *out, const char *format,
                                                         va_list arguments);

/* "12 bytes", "3.5 MiB". */
void text_add_size(text *out, size_t bytes);

/* Prints a line on stderr, in one piece. fprintf would take 8 KiB of stack for that. */
__attribute__((format(printf, 1, 2))) void text_say(const char *format, ...);

/* Never NULL. */
const char *text_chars(const text *from);
void text_release(text *from);

#endif
