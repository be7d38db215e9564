/* printf. The driver's knows fewer of C's lengths, and takes at most 32 values, packed. */
#include "gpu.h"

#include <stdarg.h>

int um_gpu_vprintf(const char *format, const void *values);
char *strchr(const char *text, int wanted);

enum { MOST_VALUES = 32, LONGEST_CONVERSION = 48 };

/* What goes to the driver in one piece, between which other threads' output may come. */
typedef struct piece {
    char format[256];
    uint32_t words[2 * MOST_VALUES] __attribute__((aligned(8)));
    unsigned length, word_count, value_count;
} piece;

static void flush(piece *out) {
    out->format[out->length] = '\0';
    if (out->length > 0) um_gpu_vprintf(out->format, out->words);
    out->length = out->word_count = out->value_count = 0;
}

static void add_value(piece *out, uint64_t bits, bool is_wide) {
    if (is_wide) out->word_count += out->word_count % 2;
    out->words[out->word_count++] = (uint32_t)bits;
    if (is_wide) out->words[out->word_count++] = (uint32_t)(bits >> 32);
    out->value_count++;
}

static void add_digits(piece *out, unsigned number) {
    unsigned unit = 1;
    while (number / unit >= 10) unit *= 10;
    for (; unit; unit /= 10) out->format[out->length++] = (char)('0' + number / unit % 10);
}

/* Writes the number that a star stands for. A negative precision is none. */
static void add_star(piece *out, int number) {
    const bool is_precision = out->format[out->length - 1] == '.';
    if (number < 0 && is_precision) {
        out->length--;
        return;
    }
    if (number < 0) out->format[out->length++] = '-';
    add_digits(out, number < 0 ? -(unsigned)number : (unsigned)number);
}

static uint64_t narrowed(int value, unsigned halvings, bool is_signed) {
    const unsigned spare = halvings == 0 ? 0 : halvings == 1 ? 16 : 24;
    const unsigned top = (unsigned)value << spare;
    return is_signed ? (unsigned)((int)top >> spare) : top >> spare;
}

/* Takes what follows a percent sign, and gives the rest of the format. */
static const char *add_conversion(piece *out, const char *at, va_list *values) {
    const unsigned start = out->length;
    out->format[out->length++] = '%';
    for (; *at && strchr("-+ #'0123456789.*", *at); at++) {
        if (*at == '*')
            add_star(out, va_arg(*values, int));
        else if (*at != '\'' && out->length < start + LONGEST_CONVERSION / 3)
            out->format[out->length++] = *at;
    }
    unsigned halvings = 0;
    bool is_wide = false;
    for (; *at && strchr("hlzjtq", *at); at++) {
        halvings += *at == 'h';
        is_wide |= *at != 'h';
    }
    if (!*at) return at;
    if (strchr("aAeEfFgG", *at)) {
        const double value = va_arg(*values, double);
        uint64_t bits;
        __builtin_memcpy(&bits, &value, sizeof bits);
        add_value(out, bits, true);
    } else if (*at == 's' || *at == 'p') {
        add_value(out, (uintptr_t)va_arg(*values, void *), true);
    } else if (is_wide && *at != 'c') {
        out->format[out->length++] = 'l';
        out->format[out->length++] = 'l';
        add_value(out, va_arg(*values, uint64_t), true);
    } else if (*at != '%') {
        add_value(out, narrowed(va_arg(*values, int), halvings, *at == 'd' || *at == 'i'), false);
    }
    out->format[out->length++] = (char)(*at == 'F' ? 'f' : *at);
    return at + 1;
}

/* umgen refuses a use of the result. */
RARE int vprintf(const char *format, va_list given) {
    piece out;
    out.length = out.word_count = out.value_count = 0;
    va_list values;
    va_copy(values, given);
    while (*format) {
        if (out.length + LONGEST_CONVERSION >= sizeof out.format || out.value_count == MOST_VALUES)
            flush(&out);
        if (*format == '%')
            format = add_conversion(&out, format + 1, &values);
        else
            out.format[out.length++] = *format++;
    }
    va_end(values);
    flush(&out);
    return 0;
}

int printf(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    return 0;
}

int puts(const char *text) {
    um_gpu_vprintf("%s\n", &text);
    return 1;
}

int putchar(int character) {
    um_gpu_vprintf("%c", &character);
    return (unsigned char)character;
}
