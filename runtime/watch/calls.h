/* Gives each call that allocates or frees a small number, and turns that into words. */
#ifndef UM_WATCH_CALLS_H
#define UM_WATCH_CALLS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define WATCHED_FUNCTIONS(X)                                                                       \
    X(MALLOC, "malloc")                                                                            \
    X(CALLOC, "calloc")                                                                            \
    X(REALLOC, "realloc")                                                                          \
    X(POSIX_MEMALIGN, "posix_memalign")                                                            \
    X(ALIGNED_ALLOC, "aligned_alloc")                                                              \
    X(MEMALIGN, "memalign")                                                                        \
    X(VALLOC, "valloc")                                                                            \
    X(PVALLOC, "pvalloc")                                                                          \
    X(STRDUP, "strdup")                                                                            \
    X(STRNDUP, "strndup")                                                                          \
    X(NEW, "new")                                                                                  \
    X(NEW_ARRAY, "new[]")                                                                          \
    X(FREE, "free")                                                                                \
    X(DELETE, "delete")                                                                            \
    X(DELETE_ARRAY, "delete[]")

#define FUNCTION_CONSTANT(name, words) BY_##name,
typedef enum watched_function { WATCHED_FUNCTIONS(FUNCTION_CONSTANT) } watched_function;

enum { CALL_COUNT = 1 << 16, FUNCTION_BITS = 4 };

/* A hash table of return addresses with their functions. The number 0 is for those that it has no
 * room for. */
extern _Atomic uint64_t known_calls[CALL_COUNT];

uint16_t call_enter(uint64_t key, uint16_t first);

static inline uint16_t call_number(const void *return_address, watched_function function) {
    const uint64_t key = (uint64_t)(uintptr_t)return_address << FUNCTION_BITS | function;
    const uint16_t first = (uint16_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> 48);
    return atomic_load_explicit(&known_calls[first], memory_order_relaxed) == key
               ? first
               : call_enter(key, first);
}

/* The call of the interposed function that this stands in. */
#define THIS_CALL(function) call_number(__builtin_return_address(0), function)

const char *call_caller(uint16_t number);

/* "calloc at load.c:52"; or without debug information, "malloc at libgsl.so.27+0x5e1a4 in
 * gsl_block_alloc". */
void call_describe(uint16_t number, char *out, size_t size);

#endif
