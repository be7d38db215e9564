/* umgen's memory. Everything lives until arena_release, and running out of it ends the program. */
#ifndef UMGEN_BASE_ARENA_H
#define UMGEN_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Zeroed, and aligned as a pointer is. */
__attribute__((returns_nonnull)) void *arena_take(size_t size);
#define NEW(T) ((T *)arena_take(sizeof(T)))

__attribute__((returns_nonnull)) void *arena_copy(const void *source, size_t size);
#define COPY(p) ((__typeof__(((void)0, *(p))) *)arena_copy(p, sizeof *(p)))

/* Has release(resource) called by arena_release, latest first. */
void arena_defer(void (*release)(void *), void *resource);

void arena_release(void);

/* Returns memory, or ends the program if it is NULL. */
__attribute__((returns_nonnull)) void *arena_require(void *memory);

/* A growing array; all zeros is empty. Only one copy of a list may be added to. */
#define LIST(T)                                                                                    \
    struct {                                                                                       \
        __typeof__(T) *at;                                                                         \
        size_t count;                                                                              \
    }
#define LIST_ADD(list, ...)                                                                        \
    __extension__({                                                                                \
        __typeof__(*(list).at) added = __VA_ARGS__;                                                \
        (list).at = arena_grow((list).at, (list).count, sizeof added);                             \
        (list).at[(list).count++] = added;                                                         \
        (void)0;                                                                                   \
    })
__attribute__((returns_nonnull)) void *arena_grow(void *items, size_t count, size_t item_size);

#define LIST_ADD_ALL(list, ...)                                                                    \
    __extension__({                                                                                \
        const __auto_type more = __VA_ARGS__;                                                      \
        for (size_t nth = 0; nth < more.count; nth++) LIST_ADD(list, more.at[nth]);                \
    })

typedef LIST(const char *) string_list;

/* A list that lasts as long as the enclosing block, and is not added to. */
#define STRINGS(...)                                                                               \
    ((string_list){(const char *[]){__VA_ARGS__},                                                  \
                   sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

#endif
