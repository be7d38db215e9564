/* The integer functions of <stdlib.h>, and the division that the GPU has no instruction for. */
#include "gpu.h"

int isspace(int c), tolower(int c);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ARITHMETIC(T, absolute, divide)                                                            \
    T absolute(T number) {                                                                         \
        return number < 0 ? -number : number;                                                      \
    }                                                                                              \
    struct divide {                                                                                \
        T quotient, remainder;                                                                     \
    } divide(T a, T b) {                                                                           \
        return (struct divide){a / b, a % b};                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
ARITHMETIC(int, abs, div)
ARITHMETIC(long, labs, ldiv)
ARITHMETIC(long long, llabs, lldiv)
ARITHMETIC(intmax_t, imaxabs, imaxdiv)

static unsigned digit_of(char c) {
    const int lower = tolower((unsigned char)c);
    return c >= '0' && c <= '9'           ? (unsigned)c - '0'
           : lower >= 'a' && lower <= 'z' ? (unsigned)lower - 'a' + 10
                                          : 99;
}

/* A number that is too large gives the limit, as on the host; but there is no errno. */
static uint64_t parse(const char *text, char **end, int given_base, bool is_signed, bool is_c23) {
    const char *at = text;
    while (isspace((unsigned char)*at)) at++;
    const bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    unsigned base = (unsigned)given_base;
    const int letter = at[0] == '0' ? tolower(at[1]) : 0;
    const unsigned marked = letter == 'x' ? 16 : letter == 'b' && is_c23 ? 2 : 0;
    if (marked && (base == 0 || base == marked) && digit_of(at[2]) < marked) {
        at += 2;
        base = marked;
    }
    if (base == 0) base = *at == '0' ? 8 : 10;
    const char *first = at;
    const uint64_t limit = is_signed ? (uint64_t)INT64_MAX + is_negative : UINT64_MAX;
    uint64_t number = 0;
    bool is_too_large = false;
    for (; base >= 2 && base <= 36 && digit_of(*at) < base; at++) {
        is_too_large |= number > (limit - digit_of(*at)) / base;
        number = number * base + digit_of(*at);
    }
    if (end) *end = (char *)(at > first ? at : text);
    return is_too_large ? limit : is_negative ? -number : number;
}

/* From version 2.38 on, glibc may give a call the second name. */
#define PARSER(T, name, is_signed)                                                                 \
    T name(const char *text, char **end, int base) {                                               \
        return (T)parse(text, end, base, is_signed, false);                                        \
    }                                                                                              \
    T __isoc23_##name(const char *text, char **end, int base) {                                    \
        return (T)parse(text, end, base, is_signed, true);                                         \
    }
PARSER(long, strtol, true)
PARSER(long long, strtoll, true)
PARSER(intmax_t, strtoimax, true)
PARSER(uintmax_t, strtoumax, false)
PARSER(unsigned long, strtoul, false)
PARSER(unsigned long long, strtoull, false)

/* clang-format off */
int atoi(const char *text) { return (int)strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }
/* clang-format on */

/* Replaces a dividend and a divisor by their quotient and remainder. */
void um_device_divide(__uint128_t pair[2], uint64_t is_signed) {
    const bool is_below = is_signed && pair[0] >> 127,
               divisor_is_below = is_signed && pair[1] >> 127;
    __uint128_t quotient = is_below ? -pair[0] : pair[0], rest = 0;
    const __uint128_t divisor = divisor_is_below ? -pair[1] : pair[1];
#pragma nounroll
    for (int k = 0; k < 128; k++) {
        const bool has_carry = rest >> 127;
        rest = rest << 1 | quotient >> 127;
        const bool fits = has_carry || rest >= divisor;
        quotient = quotient << 1 | fits;
        if (fits) rest -= divisor;
    }
    pair[0] = is_below != divisor_is_below ? -quotient : quotient;
    pair[1] = is_below ? -rest : rest;
}
