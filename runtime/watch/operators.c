/* C++'s new and delete, by their mangled names. jemalloc's and tcmalloc's do not call malloc, and
 * the standard library's would be named as its caller. */
#include <dlfcn.h>
#include <stdlib.h>

#include "watch/blocks.h"

/* How a name ends, by the parameters after the first. */
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* Each takes at most three integers or pointers, so one type serves to pass them on. */
typedef void *new_fn(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_fn(void *block, uintptr_t second, uintptr_t third);

#define NEW_FORMS(X, name, symbol, function)                                                       \
    X(name, symbol, function, false, true)                                                         \
    X(name##_or_null, symbol NOTHROW, function, false, false)                                      \
    X(name##_aligned, symbol ALIGNED, function, true, true)                                        \
    X(name##_aligned_or_null, symbol ALIGNED NOTHROW, function, true, false)

#define DELETE_FORMS(X, name, symbol, function)                                                    \
    X(name, symbol, function)                                                                      \
    X(name##_sized, symbol "m", function)                                                          \
    X(name##_or_null, symbol NOTHROW, function)                                                    \
    X(name##_aligned, symbol ALIGNED, function)                                                    \
    X(name##_sized_aligned, symbol "m" ALIGNED, function)                                          \
    X(name##_aligned_or_null, symbol ALIGNED NOTHROW, function)

#define ALL_NEWS(X)                                                                                \
    NEW_FORMS(X, new_one, "_Znwm", BY_NEW) NEW_FORMS(X, new_array, "_Znam", BY_NEW_ARRAY)
#define ALL_DELETES(X)                                                                             \
    DELETE_FORMS(X, delete_one, "_ZdlPv", BY_DELETE)                                               \
    DELETE_FORMS(X, delete_array, "_ZdaPv", BY_DELETE_ARRAY)

#define FORM_CONSTANT(name, ...) FORM_##name,
#define FORM_SYMBOL(name, symbol, ...) symbol,
typedef enum form { ALL_NEWS(FORM_CONSTANT) ALL_DELETES(FORM_CONSTANT) FORM_COUNT } form;
static const char *const symbols[] = {ALL_NEWS(FORM_SYMBOL) ALL_DELETES(FORM_SYMBOL)};

static void *_Atomic next_forms[FORM_COUNT];
static atomic_bool is_replaced, is_found;

/* The standard library's operators, and an allocator's own, do what malloc and free do. If the
 * program has any other, all calls are passed on, since one form may then call another. */
__attribute__((constructor, noinline)) static void find_forms(void) {
    if (!allocator_is_ready()) return;
    const void *standard = file_holding(dlsym(RTLD_NEXT, "_ZSt15get_new_handlerv"));
    const void *own = file_holding(__extension__(const void *) next.malloc);
    bool has_other = !next.is_watched;
    for (size_t i = 0; i < FORM_COUNT; i++) {
        next_forms[i] = dlsym(RTLD_NEXT, symbols[i]);
        const void *home = file_holding(next_forms[i]);
        has_other |= (home && home != standard && home != own) || !allocator_comes_here(symbols[i]);
    }
    (void)dlerror(); /* NOLINT(concurrency-mt-unsafe) */
    is_replaced = has_other;
    is_found = true;
}

/* The function to pass the call on to, or NULL. */
static inline void *replacement(form which) {
    if (!is_found) find_forms();
    return is_replaced ? next_forms[which] : NULL;
}

/* Leaves a failure to the standard library, which calls the new_handler and throws. A C program has
 * that library only if a plug-in has brought it. */
__attribute__((cold)) static void *fall_short(form which, size_t size, uintptr_t second,
                                              uintptr_t third, bool throws) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    void *found = next_forms[which];
    for (size_t i = 0; !found && i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library) found = dlsym(library, symbols[which]);
    }
    if (!found && throws) abort();
    return found ? (__extension__(new_fn *) found)(size, second, third) : NULL;
}

static inline void *allocate(size_t size, size_t align) {
    void *block = NULL;
    if (align <= sizeof block) return next.is_watched ? next.malloc(size) : malloc(size);
    return (next.is_watched ? next.posix_memalign : posix_memalign)(&block, align, size) ? NULL
                                                                                         : block;
}

#define DEFINE_NEW(name, symbol, function, is_aligned, throws)                                     \
    INTERPOSED new_fn name __asm__(symbol);                                                        \
    void *name(size_t size, uintptr_t second, uintptr_t third) {                                   \
        new_fn *other = __extension__(new_fn *) replacement(FORM_##name);                          \
        if (other) return other(size, second, third);                                              \
        void *block = allocate(size, (is_aligned) ? second : 0);                                   \
        if (!block) block = fall_short(FORM_##name, size, second, third, throws);                  \
        return block_begin(block, size, THIS_CALL(function));                                      \
    }

#define DEFINE_DELETE(name, symbol, function)                                                      \
    INTERPOSED delete_fn name __asm__(symbol);                                                     \
    void name(void *block, uintptr_t second, uintptr_t third) {                                    \
        delete_fn *other = __extension__(delete_fn *) replacement(FORM_##name);                    \
        if (other)                                                                                 \
            other(block, second, third);                                                           \
        else if (next.is_watched)                                                                  \
            block_end(block, THIS_CALL(function));                                                 \
        else                                                                                       \
            free(block);                                                                           \
    }

ALL_NEWS(DEFINE_NEW)
ALL_DELETES(DEFINE_DELETE)
