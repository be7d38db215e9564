#include "watch/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if UM_HAS_LIBDW
#include <elfutils/libdw.h>
#endif

enum { MOST_PROBES = 32 };

_Atomic uint64_t known_calls[CALL_COUNT];

uint16_t call_enter(uint64_t key, uint16_t first) {
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        const uint16_t number = (uint16_t)(first + probe);
        uint64_t there = atomic_load_explicit(&known_calls[number], memory_order_relaxed);
        if (number == 0 || (there != 0 && there != key)) continue;
        if (there == key || atomic_compare_exchange_strong(&known_calls[number], &there, key) ||
            there == key)
            return number;
    }
    return 0;
}

#if UM_HAS_LIBDW

/* Clang writes no index of addresses, so each unit is asked. */
static bool write_line(const char *path, uintptr_t address, char *out, size_t size) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    Dwarf *debug = dwarf_begin(file, DWARF_C_READ);
    Dwarf_Line *line = NULL;
    Dwarf_Die top;
    for (Dwarf_CU *unit = NULL;
         !line && dwarf_get_units(debug, unit, &unit, NULL, NULL, &top, NULL) == 0;)
        if (dwarf_haspc(&top, address) > 0) line = dwarf_getsrc_die(&top, address);
    const char *source = dwarf_linesrc(line, NULL, NULL);
    int number = 0;
    const bool is_found = source && dwarf_lineno(line, &number) == 0 && number > 0;
    if (is_found) (void)snprintf(out, size, "%s:%d", basename(source), number);
    dwarf_end(debug);
    close(file);
    return is_found;
}

#else

static bool write_line(const char *path, uintptr_t address, char *out, size_t size) {
    (void)path, (void)address, (void)out, (void)size;
    return false;
}

#endif

static void write_place(const char *code, char *out, size_t size) {
    Dl_info place;
    const struct link_map *file = NULL;
    if (!dladdr1(code, &place, (void **)&file, RTLD_DL_LINKMAP)) {
        (void)snprintf(out, size, "%p, in a library that is no longer loaded", (const void *)code);
        return;
    }
    const uintptr_t address = (uintptr_t)code - file->l_addr;
    if (!write_line(*file->l_name ? file->l_name : "/proc/self/exe", address, out, size))
        (void)snprintf(out, size, "%s+%#zx%s%s", basename(place.dli_fname), (size_t)address,
                       place.dli_sname ? " in " : "", place.dli_sname ? place.dli_sname : "");
}

const char *call_caller(uint16_t number) {
    return (const char *)(uintptr_t)(known_calls[number] >> FUNCTION_BITS);
}

#define FUNCTION_NAME(name, words) words,

void call_describe(uint16_t number, char *out, size_t size) {
    static const char *const names[] = {WATCHED_FUNCTIONS(FUNCTION_NAME)};
    const int saved_errno = errno;
    const uint64_t key = known_calls[number];
    char place[256] = "an unknown place";
    /* The byte before the return address belongs to the call. */
    if (key) write_place(call_caller(number) - 1, place, sizeof place);
    (void)snprintf(out, size, "%s at %s", key ? names[key % (1 << FUNCTION_BITS)] : "a call",
                   place);
    errno = saved_errno;
}
