/* Linking um replaces nothing that the program or its other libraries use. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <um/um.h>

static void assert_bound_to(const char *symbol, const char *library) {
    Dl_info found;
    cr_assert(dladdr(dlsym(RTLD_DEFAULT, symbol), &found), "%s is not defined", symbol);
    cr_assert(strstr(found.dli_fname, library), "%s comes from %s", symbol, found.dli_fname);
}

static size_t bytes_in_glibc(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

Test(linking, malloc_stays_with_the_c_library) {
    const char *const symbols[] = {"malloc",        "calloc",         "realloc",           "free",
                                   "aligned_alloc", "posix_memalign", "malloc_usable_size"};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        assert_bound_to(symbols[i], "/libc.so");
}

Test(linking, nothing_of_jemalloc_shows) {
    const char *const symbols[] = {"mallocx", "mallctl", "malloc_conf", "_Znwm", "_ZdlPv"};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        cr_assert_null(dlsym(RTLD_DEFAULT, symbols[i]), "%s is defined", symbols[i]);
}

Test(linking, the_two_heaps_stay_apart) {
    enum { SIZE = 16 << 20 };
    um_delete(um_new(char)); /* The back end starts before the count does. */
    const size_t before = bytes_in_glibc();
    char *from_um = um_new_array(char, SIZE);
    cr_assert_not_null(from_um);
    cr_assert_lt(bytes_in_glibc(), before + SIZE / 2);

    char *volatile from_malloc = malloc(SIZE);
    cr_assert_gt(bytes_in_glibc(), before + SIZE / 2);
    free(from_malloc);
    cr_assert_eq(um_delete(from_um), UM_OK);
}
