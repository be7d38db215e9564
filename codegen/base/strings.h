/* Strings in the arena. */
#ifndef UMGEN_BASE_STRINGS_H
#define UMGEN_BASE_STRINGS_H

#include "base/arena.h"

#include <stdint.h>
#include <string.h>

PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format(const char *pattern, ...);
char *substring(const char *start, size_t length);

static inline bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}
bool starts_with(const char *text, const char *start);
bool ends_with(const char *text, const char *end);

/* Bytes beyond ASCII count, since compilers take UTF-8 in names. */
bool is_name_byte(char byte);

/* text with an underscore for each run of bytes other than ASCII letters and digits. */
char *as_identifier(const char *text);

/* text as a C string literal, in ASCII, with its quotes. */
char *as_literal(const char *text);

char *without_spaces(const char *text);

/* ", <prefix>a, <prefix>b", without its first `skip` characters. */
char *joined(string_list items, const char *prefix, size_t skip);

/* Stored images carry these hashes, so the function never changes. */
uint64_t hash_of(const char *text);

/* A hash of these bytes and of whatever made `before`. */
__attribute__((nonnull)) uint64_t hash_more(uint64_t before, const char *bytes, size_t size);

/* "; did you mean 'x'?" for the candidate most like name, or "" if none is close. */
const char *did_you_mean(const char *name, string_list candidates);

/* A stream that gathers a string. */
typedef struct draft {
    FILE *stream;
    char *bytes;
    size_t size;
} draft;

draft *draft_begin(void);
char *draft_finish(draft *text);

#endif
