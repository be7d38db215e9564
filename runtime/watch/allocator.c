#include "watch/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *__sbrk(intptr_t increment);
__attribute__((weak, visibility("default"))) void __asan_init(void);
#pragma weak um_impl_watch_launcher

allocator next;

static const char *heap_floor;
static atomic_bool has_strangers;

const void *file_holding(const void *address) {
    Dl_info place;
    return address && dladdr(address, &place) ? place.dli_fbase : NULL;
}

bool allocator_comes_here(const char *name) {
    Dl_info place;
    const ElfW(Sym) *symbol = NULL;
    if (!dladdr1(dlsym(RTLD_DEFAULT, name), &place, (void **)&symbol, RTLD_DL_SYMENT)) return false;
    /* A program at a fixed address has a stub for each function whose address it takes. */
    return place.dli_fbase == file_holding(&next) || (symbol && symbol->st_shndx == SHN_UNDEF);
}

/* Gives the file that has it. */
#define FIND(name) file_holding(*(void **)&next.name = dlsym(RTLD_NEXT, #name))

/* The first call comes before there is a second thread, since starting one allocates. */
bool allocator_find(void) {
    static bool is_looking;
    if (is_looking) return false;
    is_looking = true;
    const int saved_errno = errno;
    heap_floor = __sbrk(0);
    const void *home = FIND(malloc);
    next.tells_usable_size = FIND(malloc_usable_size) == home;
    next.is_glibc = home == file_holding(gnu_get_libc_version());
    FIND(calloc), FIND(realloc), FIND(free), FIND(posix_memalign), FIND(aligned_alloc);
    FIND(memalign), FIND(valloc), FIND(pvalloc), FIND(strdup), FIND(strndup);
    next.is_watched =
        !__asan_init && allocator_comes_here("malloc") && allocator_comes_here("free");
    errno = saved_errno;
    atomic_store_explicit(&next.is_found, true, memory_order_release);
    return true;
}

__attribute__((constructor)) static void say_if_blind(void) {
    if (allocator_is_ready() && !next.is_watched && !__asan_init && !um_impl_watch_launcher)
        (void)fprintf(stderr,
                      "um-watch: %s has a malloc of its own, so nothing is recorded; link its "
                      "allocator as a shared library\n",
                      program_invocation_short_name);
}

void allocator_stop_vouching(void) {
    has_strangers = true;
}

bool allocator_vouches_for(const char *address) {
    return next.is_watched && next.is_glibc && !has_strangers &&
           (uintptr_t)address >= (uintptr_t)heap_floor && (uintptr_t)address < (uintptr_t)__sbrk(0);
}

/* ---- Other ways into the main heap ---- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

INTERPOSED void *sbrk(intptr_t increment) {
    if (increment != 0) allocator_stop_vouching();
    return __sbrk(increment);
}

INTERPOSED int brk(void *end) {
    return (intptr_t)sbrk((intptr_t)end - (intptr_t)__sbrk(0)) == -1 ? -1 : 0;
}

typedef void *open_fn(const char *file, int mode);

__attribute__((noinline)) static open_fn *find_dlopen(void) {
    return __extension__(open_fn *) dlsym(RTLD_NEXT, "dlopen");
}

/* A library with RTLD_DEEPBIND calls glibc's malloc directly, and so may one who opens glibc
 * itself, as with Python's ctypes. This must end in a tail call, since dlopen searches the RUNPATH
 * of its caller. */
__attribute__((no_profile_instrument_function)) INTERPOSED void *dlopen(const char *file,
                                                                        int mode) {
    if (mode & RTLD_DEEPBIND || (file && strcmp(basename(file), LIBC_SO) == 0))
        allocator_stop_vouching();
    return find_dlopen()(file, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
