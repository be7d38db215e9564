/* The pages behind allocations, and who may touch them. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "state.h"

/* An allocation starts this far into its first page, since CUDA promises no greater alignment. */
enum { SKEW = 256, TILE = 1 << 20, DIRT = 0xA5 };

static int device_key = -1;

/* Before any thread starts, so that each inherits the ban. */
__attribute__((constructor)) static void claim_key(void) {
    device_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
}

void pages_act_as_device(bool is_on) {
    if (device_key >= 0) pkey_set(device_key, is_on ? 0 : PKEY_DISABLE_ACCESS);
}

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t span_of(size_t size) {
    return (SKEW + size + page_size() - 1) / page_size() * page_size();
}

/* Private mappings of this file are dirty without costing a byte until they are written. */
static int dirty_tile(void) {
    static int file = -1;
    if (file >= 0) return file;
    char dirt[TILE / 1024];
    memset(dirt, DIRT, sizeof dirt);
    file = memfd_create("cuda_double", MFD_CLOEXEC);
    for (size_t done = 0; done < TILE; done += sizeof dirt)
        if (write(file, dirt, sizeof dirt) != sizeof dirt) misuse("cannot make dirty memory");
    return file;
}

char *pages_map(size_t size) {
    const size_t span = span_of(size);
    const int flags = MAP_PRIVATE | MAP_NORESERVE;
    char *guard = mmap(NULL, span + 2 * page_size(), PROT_NONE, flags | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED) return NULL;
    char *pages = guard + page_size();
    for (size_t at = 0; at < span; at += TILE) {
        const size_t length = span - at < TILE ? span - at : TILE;
        if (mmap(pages + at, length, PROT_NONE, flags | MAP_FIXED, dirty_tile(), 0) == MAP_FAILED) {
            pages_unmap(pages + SKEW, size);
            return NULL;
        }
    }
    return pages + SKEW;
}

void pages_unmap(char *start, size_t size) {
    munmap(start - SKEW - page_size(), span_of(size) + 2 * page_size());
}

void pages_protect(char *start, size_t size, page_access access) {
    const int rights = access == ACCESS_NONE ? PROT_NONE : PROT_READ | PROT_WRITE;
    const int key = device_key < 0 || access == ACCESS_DEVICE ? device_key : 0;
    if (pkey_mprotect(start - SKEW, span_of(size), rights, key) != 0)
        misuse("the pages at %p were unmapped behind CUDA's back", (void *)start);
}
