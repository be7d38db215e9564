/* Copies whose stores pass the caches by, where the processor has such. `to` is aligned to a line,
 * and the size is a multiple of 16 KiB. */
#ifndef UM_IMAGE_UNCACHED_H
#define UM_IMAGE_UNCACHED_H

#include <string.h>

#include "type/type.h"

#ifdef __SSE2__
#include <emmintrin.h>

static inline void uncached_copy_line(char *to, const char *from) {
#pragma GCC unroll 4
    for (size_t at = 0; at < 64; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
}

/* Meanwhile it fetches as many bytes at `next`, unless that is NULL. */
static inline void uncached_copy(char *to, const char *from, size_t size, const char *next) {
    for (size_t line = 0; line < size; line += 64) {
        if (next) __builtin_prefetch(shift_pointer(next, (ptrdiff_t)line), 0, 2);
        uncached_copy_line(to + line, from + line);
    }
    _mm_sfence();
}

/* From memory that is in no cache. The processor fetches ahead only within a page, so this goes
 * through several at once. */
static inline void uncached_copy_cold(char *to, const char *from, size_t size) {
    enum { PAGE = 4096, PAGES_AT_ONCE = 4, AHEAD_BYTES = 256 };
    for (size_t start = 0; start < size; start += PAGES_AT_ONCE * PAGE) {
        for (size_t line = start; line < start + PAGE; line += 64) {
            for (size_t at = line; at < start + PAGES_AT_ONCE * PAGE; at += PAGE) {
                __builtin_prefetch(shift_pointer(from + at, AHEAD_BYTES));
                uncached_copy_line(to + at, from + at);
            }
        }
    }
    _mm_sfence();
}
#else
#define uncached_copy(to, from, size, next) ((void)(next), memcpy(to, from, size))
#define uncached_copy_cold memcpy
#endif

#endif
