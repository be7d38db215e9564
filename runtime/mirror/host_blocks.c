#include "mirror/host_blocks.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include "base/stack.h"

enum { HEADER = sizeof(size_t), MALLOC_ALIGN = 2 * HEADER, LEAST_PAGE = 4096 };

bool host_uses_malloc(const mirror *of) {
    return of->heap.release == free || of->heap.block_size == malloc_usable_size;
}

typedef enum memory_kind { IN_MAIN_HEAP, ON_STACK, IN_PROGRAM, IN_MAPPING } memory_kind;

static memory_kind kind_of(const char *host) {
    if (place_is_in_main_heap(host)) return IN_MAIN_HEAP;
    if (is_on_own_stack(host)) return ON_STACK;
    return dladdr(host, &(Dl_info){0}) ? IN_PROGRAM : IN_MAPPING;
}

bool host_is_variable(const mirror *of, const char *host) {
    if (!host_uses_malloc(of)) return false;
    const memory_kind kind = kind_of(host);
    return kind == ON_STACK || kind == IN_PROGRAM;
}

bool host_block_may_reach(const char *start, const char *host) {
    const heap_block found = heap_is_known ? heap_find(start) : (heap_block){.state = HEAP_UNKNOWN};
    if (found.state == HEAP_LIVE) return (uintptr_t)host - (uintptr_t)found.start < found.size;
    return kind_of(start) == kind_of(host);
}

/* The C library's malloc has a word before each block. Others may lay blocks end to end. */
static bool has_headers;

static void probe_malloc(void) {
    void *probe = malloc(2 * (size_t)MALLOC_ALIGN);
    const size_t size = probe ? malloc_usable_size(probe) : 0;
    /* It may be tuned to give even this a mapping of its own. */
    has_headers = size % MALLOC_ALIGN == HEADER || (size + MALLOC_ALIGN) % LEAST_PAGE == 0;
    free(probe);
}

static bool has_room_for_header(const table *in, const char *host) {
    const span header = {(uintptr_t)host - HEADER, HEADER};
    search around = {0};
    search_for(&around, &in->by_host, header.offset, header.size, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;)
        if (!edge_is_retired(table_edge(in, i)) &&
            edge_shared_room(table_edge(in, i), header).size > 0)
            return false;
    return (uintptr_t)host % MALLOC_ALIGN == 0;
}

bool host_block_starts_at(const mirror *of, const char *host) {
    place where;
    if (place_in_um(host, &where))
        return place_is_handle(&where, host) && block_role_of(&where.block) <= ROLE_EXTENDED;
    if (!host_uses_malloc(of)) return true;
    const heap_block found = heap_is_known ? heap_find(host) : (heap_block){.state = HEAP_UNKNOWN};
    if (found.state != HEAP_UNKNOWN) return found.state == HEAP_LIVE && found.start == host;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe_malloc);
    return (uintptr_t)host % _Alignof(void *) == 0 && !host_is_variable(of, host) &&
           (!has_headers || has_room_for_header(of->table, host));
}

bool host_has_freed(const char *host) {
    place where;
    if (place_in_um(host, &where)) return where.kind == PLACE_DEAD;
    return heap_is_known && heap_find(host).state == HEAP_FREED;
}

static bool has_own_measure(const mirror *of) {
    return of->heap.block_size && of->heap.block_size != malloc_usable_size;
}

/* The word that lies so far from a block's start; 0 if it cannot be read. */
static size_t read_word(const char *host, size_t distance) {
    const char *at = shift_pointer(host, (ptrdiff_t)distance);
    size_t word = 0;
    if ((uintptr_t)at / LEAST_PAGE == (uintptr_t)host / LEAST_PAGE || place_is_in_main_heap(at) ||
        host_can_read(at))
        memcpy(&word, at, sizeof word);
    return word;
}

/* The word holds a size, and three flags. malloc_usable_size believes it, and may read that far.
 * A block with a mapping of its own has its distance from that in the word before. Any other is
 * followed by a header, whose first flag tells that the block is in use. */
static bool lacks_header(const char *host) {
    enum { LAST_IS_USED = 1, IS_MAPPED = 2, IN_OTHER_ARENA = 4, FLAGS = 7 };
    const size_t word = read_word(host, -(size_t)HEADER), size = word & ~(size_t)FLAGS;
    const bool is_in_main_heap = place_is_in_main_heap(host);
    if (size < 2 * (size_t)MALLOC_ALIGN || size % MALLOC_ALIGN != 0 ||
        (is_in_main_heap && word & (IS_MAPPED | IN_OTHER_ARENA)))
        return true;
    if (word & IS_MAPPED) {
        const size_t lead = read_word(host, -(size_t)MALLOC_ALIGN) & ~(size_t)FLAGS;
        return ((uintptr_t)host - MALLOC_ALIGN - lead) % LEAST_PAGE != 0 ||
               !host_can_read(shift_pointer(host, (ptrdiff_t)(size - MALLOC_ALIGN - 1)));
    }
    const size_t next = read_word(host, size - HEADER) & ~(size_t)IN_OTHER_ARENA;
    return next < MALLOC_ALIGN || next % MALLOC_ALIGN != LAST_IS_USED;
}

/* For a block that was asked to be empty, malloc_usable_size may give 0. */
size_t host_measure_block(const mirror *of, const char *host) {
    if (!host_block_starts_at(of, host) ||
        (host_uses_malloc(of) && !heap_is_known && has_headers && lacks_header(host)))
        return 0;
    const size_t size = of->heap.block_size((char *)host);
    return size > 0 || has_own_measure(of) ? size : 1;
}

bool host_denies_block(const mirror *of, const char *host) {
    return has_own_measure(of) && !place_in_um(host, &(place){0}) &&
           host_measure_block(of, host) == 0;
}

bool host_may_free(const mirror *of, const char *host) {
    return (of->heap.release || place_in_um(host, &(place){0})) && host_block_starts_at(of, host) &&
           !host_denies_block(of, host);
}
