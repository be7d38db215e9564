#include "walk/heap.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#pragma weak um_impl_watch_2

/* Weak, so that an ordinary build of um finds them in a program that was built with ASan. */
#define IF_LINKED __attribute__((weak, visibility("default")))
typedef size_t stack_fn(const void *address, void **trace, size_t size, int *thread);
IF_LINKED stack_fn __asan_get_alloc_stack, __asan_get_free_stack;
IF_LINKED const char *__asan_locate_address(const void *address, char *name, size_t name_size,
                                            const char **start, size_t *size);
IF_LINKED int __sanitizer_get_ownership(const volatile void *start);
IF_LINKED size_t __sanitizer_get_allocated_size(const volatile void *start);
IF_LINKED void __sanitizer_symbolize_pc(const void *code, const char *format, char *out,
                                        size_t size);

enum { CALL_WORDS = 320, KNOWN_CALLS = 256, FRAMES = 4 };

/* A call that made or freed a block. */
typedef struct heap_call {
    void *function;  /* AddressSanitizer's frame in it */
    uint16_t number; /* um-watch's */
    const void *caller;
    unsigned making;
    char words[CALL_WORDS];
} heap_call;

bool heap_is_known;

/* The executable, with its statics. */
static uintptr_t program_start, program_end;

static int measure_program(struct dl_phdr_info *file, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const ElfW(Phdr) *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum;
         each++) {
        if (each->p_type != PT_LOAD) continue;
        if (program_end == 0) program_start = file->dlpi_addr + each->p_vaddr;
        program_end = file->dlpi_addr + each->p_vaddr + each->p_memsz;
    }
    return 1;
}

__attribute__((constructor(101))) static void look_for_tools(void) {
    heap_is_known = __asan_locate_address || um_impl_watch_2;
    if (__asan_locate_address) dl_iterate_phdr(measure_program, NULL);
}

/* ---- AddressSanitizer ---- */

/* It locates an address slowly, above all one that is not in the heap. */
static heap_block ask_sanitizer(const char *address) {
    if ((uintptr_t)address >= program_start && (uintptr_t)address < program_end)
        return (heap_block){.state = HEAP_UNKNOWN};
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

/* The function is named as "__interceptor_calloc" or "operator new[](unsigned long)". */
static void symbolize(heap_call *call) {
    static const char *const prefixes[] = {"interceptor_", "operator "};
    char function[64] = "<", place[PATH_MAX] = "an unknown place";
    if (call->caller) {
        __sanitizer_symbolize_pc(call->function, "%f", function, sizeof function);
        __sanitizer_symbolize_pc(call->caller, "%l", place, sizeof place);
        __sanitizer_symbolize_pc(call->caller, *place == '0' ? "%m+%o" : "%s:%l", place,
                                 sizeof place);
    }
    const char *name = function + strspn(function, "_");
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) name += strlen(prefixes[i]);
    if (*name == '<') name = "a call";
    (void)snprintf(call->words, sizeof call->words, "%.*s at %.250s", (int)strcspn(name, "("), name,
                   basename(place));
}

/* Under both tools, um-watch passes each call on to the sanitizer. */
static bool is_in_watch(const void *code) {
    Dl_info own, watch;
    return um_impl_watch_2 && dladdr(code, &own) && dladdr(um_impl_watch_2(), &watch) &&
           own.dli_fbase == watch.dli_fbase;
}

/* ---- Either ---- */

heap_block heap_find(const char *address) {
    return __asan_locate_address ? ask_sanitizer(address) : um_impl_watch_2()->find(address);
}

uint32_t heap_tick(void) {
    return um_impl_watch_2 ? um_impl_watch_2()->tick() : 0;
}

static void find_words(heap_call *call) {
    if (__asan_locate_address)
        symbolize(call);
    else
        um_impl_watch_2()->describe(call->number, call->words, sizeof call->words);
    const char *align = strstr(call->words, "align");
    if (align && align < strchr(call->words, ' ')) call->making |= MADE_ALIGNED;
    Dl_info place;
    const struct link_map *file = NULL;
    if (strstr(call->words, "+0x") &&
        dladdr1(call->caller, &place, (void **)&file, RTLD_DL_LINKMAP) && *file->l_name)
        call->making |= MADE_IN_LIBRARY;
}

/* Words take long to find, and a million blocks may have a few callers. So they are kept. */
static const heap_call *recall(heap_call *asked) {
    static struct {
        atomic_bool is_ready;
        heap_call call;
    } known[KNOWN_CALLS];
    static atomic_size_t count;
    for (size_t i = 0; i < count && i < KNOWN_CALLS; i++) {
        const heap_call *each = &known[i].call;
        if (known[i].is_ready && each->caller == asked->caller &&
            each->function == asked->function && each->number == asked->number)
            return each;
    }
    find_words(asked);
    const size_t added = count++;
    if (added < KNOWN_CALLS) {
        known[added].call = *asked;
        known[added].is_ready = true;
    }
    return asked;
}

static const heap_call *call_of(const heap_block *of, bool is_end, heap_call *room) {
    *room = (heap_call){.number = is_end ? of->freed_by : of->made_by};
    if (__asan_locate_address) {
        void *trace[FRAMES] = {0};
        (is_end ? __asan_get_free_stack : __asan_get_alloc_stack)(of->start, trace, FRAMES, NULL);
        room->function = trace[0];
        size_t frame = 1;
        while (frame < FRAMES - 1 && is_in_watch(trace[frame])) frame++;
        room->caller = trace[frame];
    } else {
        room->caller = um_impl_watch_2()->caller(room->number);
    }
    return recall(room);
}

void heap_add_history(const heap_block *of, text *out) {
    heap_call room;
    text_add(out, "%s", call_of(of, false, &room)->words);
    if (of->state == HEAP_FREED) text_add(out, ", then %s", call_of(of, true, &room)->words);
}

unsigned heap_making(const heap_block *of) {
    heap_call room;
    return call_of(of, false, &room)->making;
}
