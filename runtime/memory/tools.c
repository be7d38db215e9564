#include "memory/tools.h"

#include <stdlib.h>
#include <string.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_DISABLE_ERROR_REPORTING (void)0
#define VALGRIND_ENABLE_ERROR_REPORTING (void)0
#define VALGRIND_MAKE_MEM_NOACCESS(start, size) 0
#define VALGRIND_MAKE_MEM_DEFINED(start, size) 0
#define VALGRIND_MALLOCLIKE_BLOCK(start, size, redzone, is_zeroed) (void)0
#define VALGRIND_FREELIKE_BLOCK(start, redzone) (void)0
#endif

#include "memory/memory.h"
#include "memory/origins.h"

/* Weak, so that an ordinary build of um finds them in a program that was built with a sanitizer. */
#define IF_LINKED __attribute__((weak, visibility("default")))
IF_LINKED void __asan_poison_memory_region(const volatile void *start, size_t size);
IF_LINKED void __asan_unpoison_memory_region(const volatile void *start, size_t size);
IF_LINKED void __lsan_register_root_region(const void *start, size_t size);
IF_LINKED void __lsan_unregister_root_region(const void *start, size_t size);

enum { MIN_REDZONE = 32, MAX_REDZONE = 64 << 10 };

_Atomic bool has_tool;

/* Of valgrind's tools only memcheck answers this, so its profilers see um as it really runs. */
static bool is_under_memcheck(void) {
    return VALGRIND_MAKE_MEM_DEFINED(&has_tool, sizeof has_tool) != 0;
}

static bool is_attached(void) {
    return __asan_poison_memory_region || is_under_memcheck() || backend_has_memory_tool();
}

void tools_look(void) {
    if (!has_tool && is_attached()) has_tool = true;
}

bool memory_has_tool(void) {
    tools_look();
    return has_tool;
}

void memory_tool_hush(bool is_hushed) {
    if (is_hushed)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}

size_t tools_redzone(const um_type *type) {
    if (type->size < MIN_REDZONE) return MIN_REDZONE;
    return type->size < MAX_REDZONE ? type->size : MAX_REDZONE;
}

void memory_tool_hide(char *start, size_t size) {
    if (__asan_poison_memory_region) __asan_poison_memory_region(start, size);
    (void)VALGRIND_MAKE_MEM_NOACCESS(start, size);
}

void memory_tool_show(char *start, size_t size) {
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(start, size);
    (void)VALGRIND_MAKE_MEM_DEFINED(start, size);
}

/* ---- Chunks ---- */

/* LeakSanitizer looks there for pointers to malloc memory. */
static bool is_root_region(const chunk *asked) {
    return __lsan_register_root_region && asked->pool.space != UM_SPACE_DEVICE;
}

void tools_add_chunk(const chunk *added) {
    if (is_root_region(added)) __lsan_register_root_region(added->start, added->size);
    if (!has_tool) return;
    memory_tool_hide(added->memory, added->memory_size);
    backend_tool_add_heap(added->memory, added->memory_size);
}

void tools_remove_chunk(const chunk *removed) {
    if (is_root_region(removed)) __lsan_unregister_root_region(removed->start, removed->size);
    if (!has_tool) return;
    memory_tool_show(removed->memory, removed->memory_size);
    backend_tool_remove_heap(removed->memory);
}

/* ---- Blocks ---- */

/* The parts that the GPU's tool knows: those that the block is restricted to, or else all of it. */
static void change_regions(const block *of, bool is_adding) {
    const own_origin *own = own_origin_of(of);
    const span whole = {0, of->size};
    const bool is_restricted = own && own->parts;
    const span *parts = is_restricted ? own->parts : &whole;
    for (size_t i = 0; i < (is_restricted ? own->part_count : 1); i++) {
        char *start = of->start + parts[i].offset;
        if (parts[i].size == 0) continue;
        if (is_adding)
            backend_tool_add_region(of->run->chunk->memory, start, parts[i].size);
        else
            backend_tool_remove_region(start);
    }
}

static void forget_parts(const block *of) {
    own_origin *own = own_origin_of(of);
    if (!own) return;
    free(own->parts);
    own->parts = NULL;
}

void tools_add_block(const block *added) {
    memory_tool_show(added->start, added->size);
    VALGRIND_MALLOCLIKE_BLOCK(added->start, added->size, 0, added->space == UM_SPACE_DEVICE);
    change_regions(added, true);
}

void tools_lose_block(const block *lost) {
    forget_parts(lost);
    VALGRIND_FREELIKE_BLOCK(lost->start, 0);
}

void tools_remove_block(const block *removed) {
    change_regions(removed, false);
    tools_lose_block(removed);
    if (backend_has_pending_work())
        (void)VALGRIND_MAKE_MEM_DEFINED(removed->start, removed->size);
    else
        memory_tool_hide(removed->start, removed->size);
}

void block_expose(const block *of) {
    const own_origin *own = own_origin_of(of);
    if (!own->parts) return;
    change_regions(of, false);
    forget_parts(of);
    change_regions(of, true);
    memory_tool_show(of->start, of->size);
}

void block_restrict(const block *of, const span *parts, size_t count) {
    if (!has_tool) return;
    block_expose(of);
    /* Without memory for the list, the tools just see less. */
    span *copy = malloc((count + 1) * sizeof *copy);
    if (!copy) return;
    if (count > 0) memcpy(copy, parts, count * sizeof *copy);
    change_regions(of, false);
    own_origin *own = own_origin_of(of);
    own->parts = copy;
    own->part_count = count;
    change_regions(of, true);

    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        memory_tool_hide(of->start + end, parts[i].offset - end);
        end = parts[i].offset + parts[i].size;
    }
    memory_tool_hide(of->start + end, of->size - end);
}
