#include "base/strings.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <xxhash.h>

char *format(const char *pattern, ...) {
    char start[512];
    va_list arguments;
    va_start(arguments, pattern);
    size_t length = (size_t)vsnprintf(start, sizeof start, pattern, arguments);
    va_end(arguments);
    if (length < sizeof start) return substring(start, length);

    char *text = arena_take(length + 1);
    va_start(arguments, pattern);
    vsnprintf(text, length + 1, pattern, arguments);
    va_end(arguments);
    return text;
}

char *substring(const char *start, size_t length) {
    return memcpy(arena_take(length + 1), start, length);
}

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && equal(text + length - end_length, end);
}

bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

char *as_identifier(const char *text) {
    char *name = arena_take(strlen(text) + 1), *end = name;
    for (; *text; text++) {
        if (isalnum((unsigned char)*text))
            *end++ = *text;
        else if (end == name || end[-1] != '_')
            *end++ = '_';
    }
    return name;
}

char *as_literal(const char *text) {
    char *literal = arena_take(4 * strlen(text) + 3), *end = literal;
    *end++ = '"';
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        bool starts_trigraph = *byte == '?' && end[-1] == '?';
        if (*byte == '"' || *byte == '\\' || starts_trigraph) *end++ = '\\';
        if (isprint(*byte))
            *end++ = (char)*byte;
        else
            end += sprintf(end, "\\%03o", *byte);
    }
    *end = '"';
    return literal;
}

char *without_spaces(const char *text) {
    char *packed = arena_take(strlen(text) + 1), *end = packed;
    for (; *text; text++)
        if (*text != ' ') *end++ = *text;
    return packed;
}

char *joined(string_list items, const char *prefix, size_t skip) {
    draft *text = draft_begin();
    for (size_t k = 0; k < items.count; k++) fprintf(text->stream, ", %s%s", prefix, items.at[k]);
    return draft_finish(text) + (items.count ? skip : 0);
}

uint64_t hash_of(const char *text) {
    return XXH64(text, strlen(text), 0);
}

enum { LONGEST_COMPARED = 64 };

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b) {
    size_t row[LONGEST_COMPARED + 1], length = strnlen(b, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower(*a & 0xff) != tolower(b[j - 1] & 0xff));
            diagonal = row[j];
            row[j] = lesser(replaced, lesser(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *did_you_mean(const char *name, string_list candidates) {
    const char *best = NULL;
    size_t bound = (strlen(name) + 2) / 3 + 1;
    for (size_t k = 0; k < candidates.count; k++) {
        size_t distance = edit_distance(name, candidates.at[k]);
        if (distance >= bound) continue;
        bound = distance;
        best = candidates.at[k];
    }
    return best ? format("; did you mean '%s'?", best) : "";
}

draft *draft_begin(void) {
    draft *text = NEW(draft);
    text->stream = arena_require(open_memstream(&text->bytes, &text->size));
    return text;
}

char *draft_finish(draft *text) {
    bool failed = ferror(text->stream) | fclose(text->stream);
    char *finished = substring(arena_require(failed ? NULL : text->bytes), text->size);
    free(text->bytes);
    return finished;
}

uint64_t hash_more(uint64_t before, const char *bytes, size_t size) {
    return XXH64(bytes, size, before);
}
