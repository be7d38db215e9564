/* libum_jemalloc: arenas from a jemalloc that is linked in and hidden, so that it replaces nobody's
 * malloc or operator new. Its thread-local storage cannot be loaded with dlopen, so only
 * executables link this library, and libum looks for it.
 *
 * jemalloc never gives back part of what an arena has retained, so each range has its own. */
#include <jemalloc/jemalloc.h>
#include <stdlib.h>
#include <string.h>

#include "memory/arena.h"

struct arena {
    extent_hooks_t hooks; /* first, since that is the address that the hooks are given */
    char *unused, *end;
    unsigned index;
};

/* The argument of experimental.arenas_create_ext, which jemalloc's header does not declare. */
typedef struct arena_config {
    extent_hooks_t *extent_hooks;
    bool metadata_use_hooks;
} arena_config;

static void *hand_over(extent_hooks_t *hooks, void *wanted, size_t size, size_t align, bool *zero,
                       bool *commit, unsigned index) {
    (void)wanted, (void)index;
    arena *self = (arena *)hooks;
    const size_t gap = -(uintptr_t)self->unused & (align - 1);
    if (gap + size > (size_t)(self->end - self->unused)) return NULL;
    char *extent = self->unused + gap;
    self->unused = extent + size;
    *zero = false;
    *commit = true;
    return extent;
}

/* In both of these, false means success. */
static bool allow_split(extent_hooks_t *hooks, void *start, size_t size, size_t first,
                        size_t second, bool is_committed, unsigned index) {
    (void)hooks, (void)start, (void)size, (void)first, (void)second, (void)is_committed,
        (void)index;
    return false;
}

static bool allow_merge(extent_hooks_t *hooks, void *first, size_t first_size, void *second,
                        size_t second_size, bool is_committed, unsigned index) {
    (void)hooks, (void)first, (void)first_size, (void)second, (void)second_size;
    (void)is_committed, (void)index;
    return false;
}

static int control(const arena *of, const char *what, ssize_t *value) {
    char name[64];
    (void)snprintf(name, sizeof name, "arena.%u.%s", of->index, what);
    return mallctl(name, NULL, NULL, value, value ? sizeof *value : 0);
}

static bool jemalloc_fills_memory(void) {
    const char *junk = "false";
    bool zero = false;
    size_t junk_size = sizeof junk, zero_size = sizeof zero;
    mallctl("opt.junk", &junk, &junk_size, NULL, 0);
    mallctl("opt.zero", &zero, &zero_size, NULL, 0);
    return zero || strcmp(junk, "false") != 0;
}

static void destroy(arena *doomed) {
    control(doomed, "destroy", NULL);
    free(doomed);
}

static char *take(arena *from, size_t size, size_t align) {
    return mallocx(size, MALLOCX_ARENA(from->index) | MALLOCX_TCACHE_NONE |
                             MALLOCX_ALIGN(align > ARENA_PAGE ? align : ARENA_PAGE));
}

static void give(arena *to, char *taken, size_t size) {
    (void)to, (void)size;
    dallocx(taken, MALLOCX_TCACHE_NONE);
}

static arena *create(char *start, size_t size) {
    arena *self = malloc(sizeof *self);
    if (!self) return NULL;
    /* The hooks that are left out, to free, decommit and purge, count as refused. */
    *self = (arena){.hooks = {.alloc = hand_over, .split = allow_split, .merge = allow_merge},
                    .unused = start,
                    .end = start + size};
    arena_config config = {.extent_hooks = &self->hooks, .metadata_use_hooks = false};
    size_t index_size = sizeof self->index;
    if (mallctl("experimental.arenas_create_ext", &self->index, &index_size, &config,
                sizeof config) != 0) {
        free(self);
        return NULL;
    }

    /* Without decay, all free pages lie in one set, where neighbours are merged at once. */
    ssize_t at_once = 0;
    control(self, "dirty_decay_ms", &at_once);
    control(self, "muzzy_decay_ms", &at_once);

    /* jemalloc does not merge what it got in separate calls, so it is made to ask for all now. */
    char *nearly_all = take(self, size - size / 8, 1);
    if (nearly_all) dallocx(nearly_all, MALLOCX_TCACHE_NONE);
    return self;
}

/* Before 5.3 an arena kept its own records in the range. And jemalloc adds one of its pages to each
 * range that it hands out, which is a quarter of a run where they are of 64 KiB, as on aarch64. */
const arena_calls *um_impl_jemalloc_arenas(void) {
    static const arena_calls calls = {create, destroy, take, give};
    size_t path[4], length = sizeof path / sizeof *path, page = 0, size = sizeof page;
    const bool is_recent = mallctlnametomib("experimental.arenas_create_ext", path, &length) == 0;
    mallctl("arenas.page", &page, &size, NULL, 0);
    return is_recent && page == ARENA_PAGE && !jemalloc_fills_memory() ? &calls : NULL;
}

void um_impl_link_jemalloc(void) {}
