#include "harness/shown.h"

#include <stdlib.h>
#include <string.h>

static FILE *stream;
static char *written;
static size_t size;

FILE *shown_begin(void) {
    free(written);
    return stream = ASSERT_MADE(open_memstream(&written, &size));
}

const char *shown_end(void) {
    cr_assert_eq(fclose(stream), 0);
    char *end = written;
    for (size_t i = 0; i <= size; i++)
        if (written[i] != ' ' || end == written || end[-1] != ' ') *end++ = written[i];
    return written;
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

void assert_occurs(test_place place, const char *text, const char *part, size_t times) {
    cr_assert_eq(occurrences(text, part), times, "%s:%u: \"%s\" is not %zu times in:\n%s",
                 place.file, place.line, part, times, text);
}
