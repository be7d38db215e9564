/* <ctype.h> in the C locale, both as functions and as the tables behind glibc's macros. */
#include "gpu.h"

#define __NO_CTYPE 1
#include <ctype.h>

#define IN(c, first, last) ((c) >= (first) && (c) <= (last))
#define IS_LETTER(c) (IN(c, 'A', 'Z') || IN(c, 'a', 'z'))
#define IS_ALNUM(c) (IS_LETTER(c) || IN(c, '0', '9'))
#define CLASSES(c)                                                                                 \
    (IN(c, 'A', 'Z') * _ISupper | IN(c, 'a', 'z') * _ISlower | IS_LETTER(c) * _ISalpha |           \
     IN(c, '0', '9') * _ISdigit | IS_ALNUM(c) * _ISalnum | IN(c, ' ', '~') * _ISprint |            \
     (IN(c, '0', '9') || IN(c, 'A', 'F') || IN(c, 'a', 'f')) * _ISxdigit |                         \
     ((c) == ' ' || IN(c, '\t', '\r')) * _ISspace | IN(c, '!', '~') * _ISgraph |                   \
     ((c) == ' ' || (c) == '\t') * _ISblank | (IN(c, 0, 31) || (c) == 127) * _IScntrl |            \
     (IN(c, '!', '~') && !IS_ALNUM(c)) * _ISpunct)

/* A negative char stands for the byte with its bits, but EOF for itself. */
#define LOWER(c) ((c) + (IN(c, 'A', 'Z') ? 32 : IN(c, -128, -2) ? 256 : 0))
#define UPPER(c) ((c) + (IN(c, 'a', 'z') ? -32 : IN(c, -128, -2) ? 256 : 0))

#define FOUR(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define SIXTEEN(f, c) FOUR(f, c), FOUR(f, (c) + 4), FOUR(f, (c) + 8), FOUR(f, (c) + 12)
#define SIXTY_FOUR(f, c)                                                                           \
    SIXTEEN(f, c), SIXTEEN(f, (c) + 16), SIXTEEN(f, (c) + 32), SIXTEEN(f, (c) + 48)
#define HALF(f, c) SIXTY_FOUR(f, c), SIXTY_FOUR(f, (c) + 64)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TABLE(T, name, ...)                                                                        \
    static const T name##_table[384] = {__VA_ARGS__};                                              \
    static const T *const name##_middle = name##_table + 128;                                      \
    const T **__ctype_##name##_loc(void) {                                                         \
        return (const T **)&name##_middle;                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
TABLE(unsigned short, b, [128] = HALF(CLASSES, 0))
TABLE(int32_t, tolower, HALF(LOWER, -128), HALF(LOWER, 0), HALF(LOWER, 128))
TABLE(int32_t, toupper, HALF(UPPER, -128), HALF(UPPER, 0), HALF(UPPER, 128))

#define TEST(name)                                                                                 \
    int is##name(int c) {                                                                          \
        return b_middle[c] & _IS##name;                                                            \
    }
/* clang-format off */
TEST(alnum) TEST(alpha) TEST(blank) TEST(cntrl) TEST(digit) TEST(graph)
TEST(lower) TEST(print) TEST(punct) TEST(space) TEST(upper) TEST(xdigit)

int tolower(int c) { return LOWER(c); }
int toupper(int c) { return UPPER(c); }
int isascii(int c) { return IN(c, 0, 127); }
int toascii(int c) { return c & 127; }
/* clang-format on */
