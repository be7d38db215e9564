#include "walk/place.h"

#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/error.h"
#include "base/stack.h"

enum { VOUCHED_SHIFT = 21 };

void place_in_copy(const char *address, place *found) {
    const block_role role = block_role_of(&found->block);
    if (role >= ROLE_PAGES) return;
    found->copy = (const copy_record *)block_attachment(&found->block);
    if (role != ROLE_CLONE) return;
    const size_t offset = (size_t)(address - found->block.start);
    const span *room = rooms_find(&found->copy->rooms, offset);
    found->room = room ? room->offset + room->size - offset : 0;
}

static bool is_mapped(const char *address) {
    const int saved_errno = errno;
    const uintptr_t page = (uintptr_t)address & -(uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned char residence = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const bool mapped = mincore((void *)page, 1, &residence) == 0 || errno != ENOMEM;
    errno = saved_errno;
    return mapped;
}

static const char *heap_floor;

__attribute__((constructor)) static void note_heap_floor(void) {
    const char *top = sbrk(0);
    const char *bottom = top - mallinfo2().arena;
    heap_floor = is_mapped(bottom) ? bottom : top;
}

/* The C library's main heap is mapped up to the break, and asking for that is no system call. */
span place_heap(void) {
    const uintptr_t top = (uintptr_t)sbrk(0);
    return (span){(uintptr_t)heap_floor,
                  top > (uintptr_t)heap_floor ? top - (uintptr_t)heap_floor : 0};
}

bool place_is_in_main_heap(const char *address) {
    const span heap = place_heap();
    return (uintptr_t)address - heap.offset < heap.size;
}

/* The tag of vouched memory among a walk's visited pairs. */
static const char host_memory;

static uintptr_t vouched_key(const char *address) {
    return (uintptr_t)address >> VOUCHED_SHIFT << 3;
}

span place_vouched(const visited *known, const char *address) {
    const size_t size = (size_t)1 << VOUCHED_SHIFT;
    const bool is_vouched =
        visited_surely_has(known, (uintptr_t)&host_memory, vouched_key(address));
    return (span){(uintptr_t)address & -size, is_vouched ? size : 0};
}

void place_in_heap(const char *address, place *found) {
    found->heap = heap_find(address);
    if (found->heap.state == HEAP_LIVE) {
        found->room = found->heap.size - (size_t)(address - found->heap.start);
    } else if (found->heap.state != HEAP_UNKNOWN) {
        found->kind = PLACE_DEAD;
        found->room = 0;
    }
}

static um_status ask_driver(const char *address, place *found) {
    foreign_memory memory;
    TRY(backend_identify(address, &memory));
    if (memory.space == UM_SPACE_DEFAULT) return UM_OK;
    found->kind = PLACE_CUDA;
    found->block = (block){.space = memory.space, .device = memory.device};
    if (memory.start) found->room = memory.size - (size_t)(address - memory.start);
    return UM_OK;
}

um_status place_identify(const char *address, place *found) {
    TRY(ask_driver(address, found));
    if (heap_is_known && found->kind == PLACE_HOST) place_in_heap(address, found);
    return UM_OK;
}

__attribute__((always_inline)) static inline um_status
ask_system(visited *known, const char *address, place *found) {
    const uintptr_t key = vouched_key(address);
    uint64_t *word = NULL;
    if (known) {
        if (place_is_in_main_heap(address)) return UM_OK;
        word = visited_word(known, (uintptr_t)&host_memory, key);
        if (!word) return UM_ERROR_MEMORY;
        if (*word & visited_bit(key)) return UM_OK;
    }
    if (known && is_on_own_stack(address)) return UM_OK;
    TRY(ask_driver(address, found));
    if (found->kind != PLACE_HOST) return UM_OK;
    if (!is_mapped(address)) {
        found->kind = PLACE_UNMAPPED;
        found->room = 0;
    } else if (word) {
        *word |= visited_bit(key);
    }
    return UM_OK;
}

um_status place_ask(visited *known, const char *address, place *found) {
    TRY(ask_system(known, address, found));
    if (heap_is_known && found->kind == PLACE_HOST) place_in_heap(address, found);
    return UM_OK;
}

static size_t count_of(const block *of) {
    const block_role role = block_role_of(of);
    if (role != ROLE_ARRAY) return role == ROLE_EXTENDED ? 1 : block_attachment(of)->count;
    return block_count(of);
}

size_t place_count(const place *where, const char *address, const um_type *type) {
    if (!place_is_handle(where, address)) return 1;
    if (!type || block_type(&where->block)->id == type->id) return count_of(&where->block);
    /* Numbers may be seen as other numbers, and an empty block holds none of them. */
    return where->block.size == 0 ? 0 : 1;
}

static void describe_block(const place *where, text *out) {
    const block *found = &where->block;
    const block_role role = block_role_of(found);
    const char *name = role == ROLE_PAGES ? "um_pages" : block_type(found)->name;
    if (role == ROLE_ARRAY)
        text_add(out, "a block of %zu %s", count_of(found), name);
    else if (role == ROLE_EXTENDED || role >= ROLE_PAGES)
        text_add(out, "a %s", name);
    else
        text_add(out, "a %s of %s", role == ROLE_CLONE ? "clone" : "mirror", name);

    const um_site made = block_made_at(found);
    text_add(out, ", allocated at %s:%d", site_file(made), made.line);
    if (where->state == BLOCK_LOST) text_add(out, " and dead since a device reset");
    if (where->state != BLOCK_DELETED) return;
    const um_site deleted = block_deleted_at(found);
    text_add(out, " and deleted at %s:%d", site_file(deleted), deleted.line);
}

static void describe_heap(const heap_block *found, text *out) {
    if (found->state == HEAP_VACANT) {
        text_add(out, "the heap, where no block is alive");
        return;
    }
    text_add(out, found->state == HEAP_LIVE ? "host memory (" : "a freed block (");
    heap_add_history(found, out);
    text_add(out, ")");
}

void place_describe(const place *where, text *out) {
    if (where->kind != PLACE_UM && where->heap.state != HEAP_UNKNOWN)
        describe_heap(&where->heap, out);
    else if (where->kind == PLACE_HOST)
        text_add(out, "host memory");
    else if (where->kind == PLACE_UNMAPPED)
        text_add(out, "an address where nothing is mapped");
    else if (where->kind == PLACE_CUDA)
        text_add(out, "memory that the program allocated with CUDA");
    else if (where->state == BLOCK_VACANT)
        text_add(out, "um's memory where no block is alive; it was deleted, or never allocated");
    else
        describe_block(where, out);
}
