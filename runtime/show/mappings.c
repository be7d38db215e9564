#include "show/mappings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* A line starts "7f00-7f10 r". The kernel's own pages claim to be readable, but some fault. */
static um_status add_line(mappings *all, const char *line) {
    char *rest = NULL;
    const uintptr_t start = strtoull(line, &rest, 16);
    const uintptr_t end = strtoull(rest + 1, &rest, 16);
    if (rest[1] != 'r' || strstr(rest, " [v")) return UM_OK;
    span *last = all->count > 0 ? &all->at[all->count - 1] : NULL;
    if (last && last->offset + last->size >= start)
        last->size = end - last->offset;
    else
        VECTOR_PUSH(*all, (span){start, end - start});
    return UM_OK;
}

um_status mappings_read(mappings *all) {
    FILE *list = fopen("/proc/self/maps", "re");
    if (!list)
        return fail(UM_ERROR_UNSUPPORTED,
                    "/proc/self/maps, which tells what memory is safe to "
                    "read, cannot be opened: %s",
                    strerror(errno));
    all->count = 0;
    char *line = NULL;
    size_t capacity = 0;
    um_status status = UM_OK;
    while (status == UM_OK && getline(&line, &capacity, list) > 0) status = add_line(all, line);
    if (status == UM_OK && !feof(list)) status = fail_no_memory();
    free(line);
    (void)fclose(list);
    return status;
}

span mappings_around(const mappings *all, const char *address) {
    for (size_t low = 0, high = all->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)address - all->at[middle].offset < all->at[middle].size)
            return all->at[middle];
        if (all->at[middle].offset < (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return (span){(uintptr_t)address, 0};
}
