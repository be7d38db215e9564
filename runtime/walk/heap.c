#include "walk/heap.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#pragma weak um_impl_watch_1

/* Weak, so that an ordinary build of um finds them in a program that was built with ASan. */
#define IF_LINKED __attribute__((weak, visibility("default")))
typedef size_t stack_fn(const void *address, void **trace, size_t size, int *thread);
IF_LINKED stack_fn __asan_get_alloc_stack, __asan_get_free_stack;
IF_LINKED const char *__asan_locate_address(const void *address, char *name, size_t name_size,
                                            const char **start, size_t *size);
IF_LINKED int __sanitizer_get_ownership(const volatile void *start);
IF_LINKED size_t __sanitizer_get_allocated_size(const volatile void *start);
IF_LINKED void __sanitizer_symbolize_pc(void *code, const char *format, char *out, size_t size);

enum { CALL_WORDS = 320, KNOWN_CALLERS = 251, MAKING_BITS = 2 };

bool heap_is_known;

__attribute__((constructor(101))) static void look_for_tools(void) {
    heap_is_known = __asan_locate_address || um_impl_watch_1;
}

/* ---- AddressSanitizer ---- */

/* It locates an address slowly, above all one that is not in the heap. */
static heap_block ask_sanitizer(const char *address) {
    heap_block found = {.state = HEAP_LIVE, .start = address};
    if (__sanitizer_get_ownership(address)) {
        found.size = __sanitizer_get_allocated_size(address);
        return found;
    }
    void *trace[1];
    if (__asan_get_alloc_stack(address, trace, 1, NULL) == 0 ||
        strcmp(__asan_locate_address(address, NULL, 0, &found.start, &found.size), "heap") != 0)
        return (heap_block){.state = HEAP_UNKNOWN};
    if ((uintptr_t)address - (uintptr_t)found.start >= found.size)
        return (heap_block){.state = HEAP_VACANT};
    if (!__sanitizer_get_ownership(found.start)) found.state = HEAP_FREED;
    return found;
}

/* From "__interceptor_calloc" or "operator new[](unsigned long)". */
static void add_function(void *code, text *out) {
    static const char *const prefixes[] = {"interceptor_", "operator "};
    char words[CALL_WORDS];
    __sanitizer_symbolize_pc(code, "%f", words, sizeof words);
    const char *name = words + strspn(words, "_");
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) name += strlen(prefixes[i]);
    text_add(out, "%.*s", (int)strcspn(name, "("), *name == '<' ? "a call" : name);
}

static void add_stack(stack_fn *get, const char *start, text *out) {
    void *trace[2];
    if (get(start, trace, 2, NULL) < 2) {
        text_add(out, "a call at an unknown place");
        return;
    }
    add_function(trace[0], out);
    char words[4096];
    __sanitizer_symbolize_pc(trace[1], "%l", words, sizeof words);
    __sanitizer_symbolize_pc(trace[1], *words == '0' ? "%m+%o" : "%s:%l", words, sizeof words);
    text_add(out, " at %s", basename(words));
}

/* ---- Either ---- */

heap_block heap_find(const char *address) {
    return __asan_locate_address ? ask_sanitizer(address) : um_impl_watch_1()->find(address);
}

static void add_call(const heap_block *of, bool is_end, text *out) {
    if (__asan_locate_address) {
        add_stack(is_end ? __asan_get_free_stack : __asan_get_alloc_stack, of->start, out);
        return;
    }
    char words[CALL_WORDS];
    um_impl_watch_1()->describe(is_end ? of->freed_by : of->made_by, words, sizeof words);
    text_add(out, "%s", words);
}

void heap_add_history(const heap_block *of, text *out) {
    add_call(of, false, out);
    if (of->state != HEAP_FREED) return;
    text_add(out, ", then ");
    add_call(of, true, out);
}

static const void *caller_of(const heap_block *of) {
    if (!__asan_locate_address) return um_impl_watch_1()->caller(of->made_by);
    void *trace[2] = {0};
    __asan_get_alloc_stack(of->start, trace, 2, NULL);
    return trace[1];
}

static unsigned find_making(const heap_block *of, const void *caller) {
    text call = {0};
    add_call(of, false, &call);
    const char *words = text_chars(&call);
    const char *align = strstr(words, "align");
    Dl_info place;
    const struct link_map *file = NULL;
    const bool is_shared =
        dladdr1(caller, &place, (void **)&file, RTLD_DL_LINKMAP) && *file->l_name;
    const unsigned making = (align && align < words + strcspn(words, " ") ? MADE_ALIGNED : 0) |
                            (is_shared && strstr(words, "+0x") ? MADE_IN_LIBRARY : 0);
    text_release(&call);
    return making;
}

unsigned heap_making(const heap_block *of) {
    static _Atomic uintptr_t known[KNOWN_CALLERS];
    const void *caller = caller_of(of);
    uintptr_t entry = known[(uintptr_t)caller % KNOWN_CALLERS];
    if (entry >> MAKING_BITS != (uintptr_t)caller) {
        entry = (uintptr_t)caller << MAKING_BITS | find_making(of, caller);
        known[(uintptr_t)caller % KNOWN_CALLERS] = entry;
    }
    return entry % (1 << MAKING_BITS);
}
