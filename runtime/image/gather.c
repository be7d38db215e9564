/* Moves the bytes of one window between the host's graph and an image. */
#include <string.h>

#include "image/plan.h"

#ifdef __SSE2__
#include <emmintrin.h>

/* Both are aligned to 16 bytes, and have room for size rounded up to that. */
static void copy_past_caches(char *to, const char *from, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + at), _mm_load_si128((const __m128i *)(from + at)));
    _mm_sfence();
}
#else
#define copy_past_caches memcpy
#endif

enum { PREFETCH_DISTANCE = 8, PAGE_SIZE = 4096 };

char *image_address(const image_map *map, size_t offset) {
    const extent *around = &map->at[map->count - 1];
    while (around->offset > offset) around--;
    return around->memory + (offset - around->offset);
}

static size_t size_of(const piece *of) {
    return (size_t)(of->last - of->first) + 1;
}

static const piece *first_piece(const plan *of, size_t index, piece_kind kind) {
    return &of->pieces[kind].at[of->windows.at[index].first_piece[kind]];
}

/* The first piece of a window that ends at or after `from`, or else its last. It has one. */
static const piece *find_piece(const plan *of, size_t index, piece_kind kind, size_t from) {
    const piece *low = first_piece(of, index, kind);
    for (const piece *high = first_piece(of, index + 1, kind) - 1; low < high;) {
        const piece *middle = low + (high - low) / 2;
        if (middle->last < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool plan_copies_from(const plan *of, size_t offset, const char *host) {
    const size_t index = offset / WINDOW_SIZE;
    const size_t at = offset % WINDOW_SIZE;
    for (piece_kind kind = 0; kind < PIECE_KINDS; kind++) {
        if (!plan_has_pieces(of, index, kind)) continue;
        const piece *found = find_piece(of, index, kind, at);
        if (at >= found->first && at <= found->last && found->host + (at - found->first) == host)
            return true;
    }
    return false;
}

/* Nodes are small and many, and a call to memcpy would cost more than their bytes. */
static inline void copy_bytes(char *to, const char *from, size_t size) {
    if (size < 16 || size > 64) {
        memcpy(to, from, size);
        return;
    }
    memcpy(to, from, 16);
    memcpy(to + size - 16, from + size - 16, 16);
    if (size <= 32) return;
    memcpy(to + 16, from + 16, 16);
    memcpy(to + size - 32, from + size - 32, 16);
}

static void copy_pieces(const plan *of, size_t index, piece_kind kind, char *bytes) {
    if (!plan_has_pieces(of, index, kind)) return;
    const piece *end = first_piece(of, index + 1, kind);
    for (const piece *each = first_piece(of, index, kind); each < end; each++) {
        if (end - each > PREFETCH_DISTANCE) __builtin_prefetch(each[PREFETCH_DISTANCE].host);
        copy_bytes(bytes + each->first, each->host, size_of(each));
    }
}

static bool is_one_piece(const plan *of, size_t index) {
    for (piece_kind kind = 0; kind < PIECE_KINDS; kind++)
        if (plan_has_pieces(of, index, kind) &&
            size_of(first_piece(of, index, kind)) == WINDOW_SIZE)
            return true;
    return false;
}

void plan_gather(const plan *of, size_t index, const image_map *map, char *bytes) {
    if (!is_one_piece(of, index)) memset(bytes, 0, plan_window_size(of, index));
    copy_pieces(of, index, PIECES_CONST, bytes);
    copy_pieces(of, index, PIECES_WRITABLE, bytes);

    const window *filled = &of->windows.at[index];
    for (size_t i = filled->first_patch; i < filled[1].first_patch; i++) {
        const ptrdiff_t at = of->patches.at[i].at;
        const char *address = image_address(map, of->patches.at[i].target);
        if (at >= 0 && at <= WINDOW_SIZE - (ptrdiff_t)sizeof address) {
            memcpy(bytes + at, &address, sizeof address);
            continue;
        }
        for (ptrdiff_t byte = 0; byte < (ptrdiff_t)sizeof address; byte++)
            if (at + byte >= 0 && at + byte < WINDOW_SIZE)
                bytes[at + byte] = ((const char *)&address)[byte];
    }
}

void plan_gather_past_caches(const plan *of, size_t index, const image_map *map, char *bytes) {
    if (is_one_piece(of, index)) {
        plan_gather(of, index, map, bytes);
        return;
    }
    _Alignas(64) char gathered[WINDOW_SIZE];
    plan_gather(of, index, map, gathered);
    copy_past_caches(bytes, gathered, plan_window_size(of, index));
}

static size_t to_page_end(const char *host, size_t size) {
    const size_t left = PAGE_SIZE - (uintptr_t)host % PAGE_SIZE;
    return size < left ? size : left;
}

static inline bool differs(const char *host, const char *bytes, size_t size) {
    return (size >= 8 && memcmp(host, bytes, 8) != 0) || memcmp(host, bytes, size) != 0;
}

/* Only the pages that differ, since a range may run from read-only memory into writable. */
static inline void write_changes(char *host, const char *bytes, size_t size) {
    size_t first = 0; /* of the pages in a row that differ */
    for (size_t at = 0; at < size;) {
        const size_t step = to_page_end(host + at, size - at);
        if (!differs(host + at, bytes + at, step)) {
            if (at > first) memcpy(host + first, bytes + first, at - first);
            first = at + step;
        }
        at += step;
    }
    if (size > first) copy_bytes(host + first, bytes + first, size - first);
}

void plan_scatter(const plan *of, size_t index, const char *bytes, size_t from, size_t end) {
    if (!plan_has_pieces(of, index, PIECES_WRITABLE)) return;
    const piece *each = find_piece(of, index, PIECES_WRITABLE, from);
    const piece *last = first_piece(of, index + 1, PIECES_WRITABLE) - 1;
    memory_tool_hush(true);
    for (; each <= last && each->first < end; each++) {
        if (last - each >= PREFETCH_DISTANCE) __builtin_prefetch(each[PREFETCH_DISTANCE].host);
        const size_t first = each->first > from ? each->first : from;
        const size_t stop = each->last < end ? (size_t)each->last + 1 : end;
        if (first < stop)
            write_changes((char *)each->host + (first - each->first), bytes + first, stop - first);
    }
    memory_tool_hush(false);
}
