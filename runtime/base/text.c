#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

static bool make_room(text *out, size_t extra) {
    const size_t needed = out->length + extra + 1;
    if (needed <= out->capacity) return true;
    const size_t capacity = 2 * needed + FIRST_CAPACITY;
    char *chars = realloc(out->chars, capacity);
    if (!chars) return false;
    out->chars = chars;
    out->capacity = capacity;
    return true;
}

void text_add_list(text *out, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const size_t extra = (size_t)vsnprintf(NULL, 0, format, arguments);
    out->is_cut = out->is_cut || !make_room(out, extra);
    if (!out->is_cut) {
        (void)vsnprintf(out->chars + out->length, extra + 1, format, again);
        out->length += extra;
    }
    va_end(again);
}

void text_add(text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_list(out, format, arguments);
    va_end(arguments);
}

void text_add_size(text *out, size_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) {
        text_add(out, "%zu byte%s", bytes, bytes == 1 ? "" : "s");
        return;
    }
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    while (amount >= 1024) {
        amount /= 1024;
        unit++;
    }
    text_add(out, "%.1f %s", amount, units[unit]);
}

void text_say(const char *format, ...) {
    char few[256];
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(few, sizeof few, format, arguments) + 1;
    char *all = size > sizeof few ? malloc(size) : NULL;
    if (all) (void)vsnprintf(all, size, format, again);
    va_end(again);
    va_end(arguments);
    char *line = all ? all : few;
    const size_t length = strlen(line);
    line[length] = '\n';
    (void)fwrite(line, 1, length + 1, stderr);
    free(all);
}

const char *text_chars(const text *from) {
    return from->chars ? from->chars : "";
}

void text_release(text *from) {
    free(from->chars);
    *from = (text){0};
}
