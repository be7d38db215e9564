/* <string.h> and <strings.h>, but for what allocates or keeps a state. */
#include "gpu.h"

int tolower(int c);

INLINE void *memcpy(void *to, const void *from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

INLINE void *memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

INLINE void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

int memcmp(const void *left, const void *right, size_t size) {
    const unsigned char *a = left, *b = right;
    for (size_t k = 0; k < size; k++)
        if (a[k] != b[k]) return a[k] - b[k];
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t size) {
    for (const char *at = bytes; size-- > 0; at++)
        if (*at == (char)wanted) return (void *)at;
    return NULL;
}

void *memrchr(const void *bytes, int wanted, size_t size) {
    for (const char *first = bytes; size-- > 0;)
        if (first[size] == (char)wanted) return (void *)(first + size);
    return NULL;
}

void *memccpy(void *to, const void *from, int last, size_t size) {
    const char *found = memchr(from, last, size);
    void *end = mempcpy(to, from, found ? (size_t)(found - (const char *)from) + 1 : size);
    return found ? end : NULL;
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t length) {
    for (size_t k = 0; length <= size && k <= size - length; k++)
        if (memcmp((const char *)bytes + k, wanted, length) == 0) return (char *)bytes + k;
    return NULL;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

size_t strlen(const char *text) {
    return strnlen(text, SIZE_MAX);
}

char *stpcpy(char *to, const char *from) {
    while ((*to = *from++)) to++;
    return to;
}

char *stpncpy(char *to, const char *from, size_t size) {
    const size_t length = strnlen(from, size);
    return memset(mempcpy(to, from, length), 0, size - length);
}

char *strcpy(char *to, const char *from) {
    stpcpy(to, from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    stpncpy(to, from, size);
    return to;
}

char *strncat(char *to, const char *from, size_t most) {
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, most)) = '\0';
    return to;
}

char *strcat(char *to, const char *from) {
    return strncat(to, from, SIZE_MAX);
}

static INLINE int compare(const char *a, const char *b, size_t most, bool ignores_case) {
    for (size_t k = 0; k < most; k++) {
        const int x = (unsigned char)a[k], y = (unsigned char)b[k];
        const int difference = ignores_case ? tolower(x) - tolower(y) : x - y;
        if (difference || !x) return difference;
    }
    return 0;
}

/* clang-format off */
int strcmp(const char *a, const char *b) { return compare(a, b, SIZE_MAX, false); }
int strncmp(const char *a, const char *b, size_t most) { return compare(a, b, most, false); }
int strcasecmp(const char *a, const char *b) { return compare(a, b, SIZE_MAX, true); }
int strncasecmp(const char *a, const char *b, size_t most) { return compare(a, b, most, true); }
/* clang-format on */

char *strchrnul(const char *text, int wanted) {
    while (*text && *text != (char)wanted) text++;
    return (char *)text;
}

char *strchr(const char *text, int wanted) {
    char *found = strchrnul(text, wanted);
    return *found == (char)wanted ? found : NULL;
}

char *strrchr(const char *text, int wanted) {
    return memrchr(text, wanted, strlen(text) + 1);
}

char *strstr(const char *text, const char *wanted) {
    return memmem(text, strlen(text), wanted, strlen(wanted));
}

size_t strspn(const char *text, const char *allowed) {
    size_t length = 0;
    while (text[length] && strchr(allowed, text[length])) length++;
    return length;
}

size_t strcspn(const char *text, const char *ends) {
    size_t length = 0;
    while (!strchr(ends, text[length])) length++;
    return length;
}

char *strpbrk(const char *text, const char *wanted) {
    text += strcspn(text, wanted);
    return *text ? (char *)text : NULL;
}

char *strsep(char **rest, const char *ends) {
    char *first = *rest, *end = first ? strpbrk(first, ends) : NULL;
    if (end) *end++ = '\0';
    *rest = end;
    return first;
}

char *strtok_r(char *text, const char *ends, char **rest) {
    if (!text) text = *rest;
    text += strspn(text, ends);
    char *end = text + strcspn(text, ends);
    *rest = end + (*end != '\0');
    if (*end) *end = '\0';
    return end > text ? text : NULL;
}
