/* Calls of the C library. */
#include "idioms.um.h"

#include <complex.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* NOLINTBEGIN(bugprone-*, cert-err34-c, performance-*, clang-analyzer-security.*) */

#define PARTS(z) creal(z), cimag(z)
#define SIGN(value) (((value) > 0) - ((value) < 0))
#define PLACE(pointer) ((pointer) ? (const char *)(pointer)-t->text : -1)

IDIOM(square_roots) {
    const float single = (float)fabs(t->x);
    REALS(sqrt(fabs(t->x)), sqrtf(single), sqrt(single), sqrt(t->n), fma(t->x, t->y, 1e-3),
          fmaf(single, single, -1));
}

IDIOM(squares_by_pow) {
    REALS(pow(t->x, 2), powf((float)t->x, 2), pow(t->y, -1));
}

IDIOM(rounding) {
    const double half = t->n / 2.0 - 16;
    REALS(floor(t->x), ceil(t->x), trunc(t->x), round(half), rint(half), nearbyint(half),
          roundf((float)half), round(nextafter(0.5, t->x - 9)), floorf((float)t->y));
    WHOLES(lround(half), lrint(half), llround(t->x * 1e12), lroundf((float)half));
}

IDIOM(remainders) {
    int quotient;
    double whole;
    const double rest = remquo(t->x * 9, t->y, &quotient), fraction = modf(t->x, &whole);
    REALS(fmod(t->x * 1e17, t->y), fmodf((float)t->x * 1e6F, (float)t->y), remainder(t->x, t->y),
          rest, quotient % 8, fraction, whole);
}

IDIOM(exponents) {
    int power;
    const double fraction = frexp(t->x * 1e40, &power);
    REALS(fraction, power, ldexp(t->x, t->n - 30), scalbn(t->y, -1030 - t->n), logb(t->x),
          ilogb(t->y), nextafter(t->x, t->y), scalbln(t->x, t->n), ldexpf((float)t->x, t->n));
}

IDIOM(classification) {
    const double kinds[] = {t->x, t->x * 0, t->x * INFINITY, t->x * 1e-320, nan("")};
    const double x = kinds[t->n % 5];
    WHOLES(fpclassify(x), !!isnan(x), !!isinf(x), !!isfinite(x), !!isnormal(x), !!signbit(x),
           isgreater(x, t->y), isunordered(x, t->y));
    REALS(fmin(x, t->y), fmax(x, t->y), fdim(t->x, t->y), copysign(t->y, x));
}

#pragma GCC diagnostic ignored "-Wabsolute-value"
IDIOM(absolute_values) {
    REALS(abs(t->x), fabs(t->x), abs(t->n - 32), labs(-t->n), llabs(t->n - 9),
          div(t->n - 32, 5).quot, ldiv(t->n - 32, 5).rem, lldiv(-77, t->n + 1).quot);
}

IDIOM(memory_functions) {
    const size_t size = (size_t)t->n / 2;
    memset(t->written, '.', 60);
    memcpy(t->written + 1, t->text, size);
    memmove(t->written + 3, t->written, size);
    memmove(t->written, t->written + 2, size);
    WHOLES(SIGN(memcmp(t->text, t->written + 2, size)), PLACE(memchr(t->text, ':', size)),
           PLACE(memrchr(t->text, '"', size)), PLACE(memmem(t->text, 40, "id", 2)),
           memccpy(t->written + 40, t->text, ':', size / 2) != NULL);
}

IDIOM(string_copies) {
    const char *volatile text = t->text; /* so that GCC does not warn of what is cut off */
    memset(t->written, '.', 63);
    strncpy(t->written + 40, t->n % 2 ? "ab" : text, 12);
    strcpy(t->written, t->n % 3 ? "one" : "");
    strncat(strcat(t->written, text + 38), text, (size_t)t->n / 4);
    WHOLES((int64_t)strlen(t->written), (int64_t)strnlen(t->text, (size_t)t->n),
           stpcpy(t->written + 56, t->n % 2 ? "x" : "yz") - t->written);
}

IDIOM(string_comparisons) {
    const char *other = t->n % 2 ? "{\"ID\": 3" : "{\"id\": \xe9";
    WHOLES(SIGN(strcmp(t->text, other)), SIGN(strncmp(t->text, other, (size_t)t->n / 4)),
           SIGN(strcasecmp(t->text, other)), SIGN(strncasecmp(t->text, other, 8)));
}

IDIOM(string_searches) {
    WHOLES(PLACE(strchr(t->text, '0' + t->n % 10)), PLACE(strrchr(t->text, '"')),
           PLACE(strchr(t->text, 0)), PLACE(strstr(t->text, t->n % 2 ? "true" : "false")),
           PLACE(strpbrk(t->text, "357")), (int64_t)strspn(t->text, "{\"di"),
           (int64_t)strcspn(t->text, "[9"));
}

IDIOM(string_tokens) {
    char *rest, *copy = strcpy(t->written, t->text);
    int count = 0;
    for (char *word = strtok_r(copy, " ,{}", &rest); word; word = strtok_r(NULL, " ,{}", &rest))
        t->whole[count++] = word - copy;
    rest = copy + 1;
    REALS(strsep(&rest, "d") - copy, rest - copy);
}

IDIOM(character_classes) {
    for (int k = 0; k < 4; k++) {
        const int c = 4 * t->n + k;
        const int classes[] = {isalnum(c), isalpha(c),  isblank(c),   iscntrl(c),  isdigit(c),
                               isgraph(c), islower(c),  isprint(c),   ispunct(c),  isspace(c),
                               isupper(c), isxdigit(c), (isalpha)(c), (ispunct)(c)};
        for (size_t m = 0; m < sizeof classes / sizeof *classes; m++)
            t->whole[k] = 2 * t->whole[k] + !!classes[m];
        t->whole[4 + k] = tolower(c) * 256 + (toupper)(c);
    }
}

IDIOM(integer_parsing) {
    static const char *const texts[] = {
        " -0x1fz", "+077", "99999999999999999999", "-9223372036854775809", "zz", "0x", "", "-1"};
    const char *text = texts[t->n % 8];
    char *end;
    const long number = strtol(text, &end, (int[]){0, 10, 16, 36}[t->n / 8 % 4]);
    WHOLES(number, end - text, (int64_t)strtoull(text, NULL, 0), atoi(t->text + 6),
           strtoimax(text, NULL, 16));
}

IDIOM(complex_parts) {
    const double complex z = t->x + t->y * I;
    REALS(PARTS(conj(z)), PARTS(cproj(z)), crealf((float complex)z),
          PARTS(csqrt(-4.0 * t->n * t->n)));
}

IDIOM(trigonometry) {
    double sine, cosine;
    sincos(t->y, &sine, &cosine);
    REALS(sin(t->x), cos(t->x), tan(t->x), sin(t->x * 1e9), asin(t->x / 4), acos(t->x / 4),
          atan(t->x), atan2(t->x, t->y), hypot(t->x, t->y), sine, cosine, sin((float)t->x));
}

IDIOM(exponentials) {
    const double size = fabs(t->x);
    REALS(exp(t->x), exp2(t->x), expm1(t->x), exp10(t->x), log(size), log2(size), log10(size),
          log1p(size), pow(size, t->y), pow(t->x, t->n), cbrt(t->x), sinh(t->x), cosh(t->x),
          tanh(t->x), asinh(t->x), acosh(1 + size), atanh(t->x / 4),
          __builtin_powi(t->x, t->n % 5));
}

IDIOM(special_functions) {
    const double size = fabs(t->x);
    REALS(erf(t->x), erfc(t->x), tgamma(size), lgamma(size + 3), j0(t->x / 4), j1(t->x / 4));
}

IDIOM(complex_functions) {
    const double complex z = t->x + t->y * I;
    REALS(cabs(z), carg(z), PARTS(cexp(z)), PARTS(clog(z)), PARTS(csqrt(z)), PARTS(cpow(z, 0.3)),
          PARTS(csin(z)), PARTS(ccos(z)), PARTS(ctan(z)), PARTS(csinh(z)), PARTS(ccosh(z)),
          PARTS(ctanh(z)));
}

IDIOM(complex_inverses) {
    /* Some lie on either side of a cut. */
    const double complex z = __builtin_complex(t->x, t->n % 4 ? t->y : t->y * 0);
    REALS(PARTS(casin(z)), PARTS(cacos(z)), PARTS(catan(z)), PARTS(casinh(z)), PARTS(cacosh(z)),
          PARTS(catanh(z)), PARTS(csqrt(z)), PARTS(clog(z)));
}

IDIOM(float_mathematics) {
    const float x = (float)t->x, y = (float)t->y;
    const float complex z = x + y * I;
    REALS(sinf(x), cosf(x), expf(x), logf(fabsf(x)), powf(fabsf(x), y), tanhf(x), atan2f(x, y),
          erff(x), hypotf(x, y), cabsf(z), PARTS(cexpf(z)), PARTS(csqrtf(z)));
}

#include <tgmath.h>

IDIOM(type_generic_mathematics) {
    const double complex z = t->x + t->y * I;
    REALS(sqrt((float)fabs(t->x)), sizeof sin((float)t->x), cos(t->n), fabs(z), PARTS(exp(z)));
}

/* NOLINTEND(bugprone-*, cert-err34-c, performance-*, clang-analyzer-security.*) */
