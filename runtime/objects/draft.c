#include "objects/draft.h"

#include <ctype.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* It lies directly before its draft. */
typedef struct draft_head {
    char *mapping;
    size_t mapping_size;
    size_t prepared; /* the draft's bytes that have their defaults; a page boundary follows them */
} draft_head;

static draft_head head_of(const char *draft) {
    draft_head head;
    memcpy(&head, draft - sizeof head, sizeof head);
    return head;
}

static char *align_up(char *address, size_t align) {
    return address + (-(uintptr_t)address & (align - 1));
}

/* An index stands between a comma and the next `=`. One in a value may be taken for one too. */
bool draft_is_needed(const um_type *type, const char *designators) {
    size_t offset = 0;
    const um_type *tail = type_fixed_tail(type, &offset);
    const size_t near = tail ? TAIL_ADVANCE / element_size(tail->element) : 0;
    if (strstr(designators, "<:")) return true;
    bool is_in_path = false;
    for (const char *at = designators; *at; at++) {
        if (*at == ',' || *at == '=') is_in_path = *at == ',';
        if (*at != '[' || !is_in_path) continue;
        size_t index = 0;
        for (at++; isdigit((unsigned char)*at) && index < TAIL_ADVANCE; at++)
            index = 10 * index + (size_t)(*at - '0');
        if (*at != ']' || index >= near) return true;
    }
    return false;
}

/* No object is larger than the host's memory, or than half of a limited address space, since it is
 * there together with its draft. */
static size_t largest_object(size_t page) {
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * page;
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 2 < memory ? limit.rlim_cur / 2
                                                                            : memory;
}

/* It is closed at first, or mlockall would have all of it made resident. */
static char *reserve(size_t size) {
    char *mapping = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    munlock(mapping, size);
    madvise(mapping, size, MADV_NOHUGEPAGE);
    if (mprotect(mapping, size, PROT_READ | PROT_WRITE) == 0) return mapping;
    munmap(mapping, size);
    return NULL;
}

um_status draft_begin(const um_type *type, char **draft) {
    const size_t page = (size_t)getpagesize();
    const size_t least = sizeof(draft_head) + type->align + type->size + TAIL_ADVANCE + page;
    draft_head head = {.mapping_size = largest_object(page)};
    while (head.mapping_size >= least && !(head.mapping = reserve(head.mapping_size)))
        head.mapping_size /= 2;
    if (!head.mapping) return fail_no_memory();

    char *object = align_up(head.mapping + sizeof head, type->align);
    head.prepared = (size_t)(align_up(object + type->size + TAIL_ADVANCE, page) - object);
    memcpy(object - sizeof head, &head, sizeof head);
    construct_begin(type, object, 1);
    size_t offset = 0;
    const um_type *tail = type_fixed_tail(type, &offset);
    if (tail && type_has_defaults(tail->element)) {
        /* One element may lie across the boundary. The pages beyond are to be untouched again. */
        construct_advance_defaults(type, object, head.prepared + tail->element->size);
        madvise(object + head.prepared, tail->element->size, MADV_DONTNEED);
    }
    *draft = object;
    return UM_OK;
}

void draft_discard(char *draft) {
    const draft_head head = head_of(draft);
    munmap(head.mapping, head.mapping_size);
}

static bool is_touched(char *start, const char *end) {
    const size_t page = (size_t)getpagesize();
    unsigned char is_resident[256];
    for (; start < end; start += sizeof is_resident * page) {
        size_t count = ((size_t)(end - start) + page - 1) / page;
        if (count > sizeof is_resident) count = sizeof is_resident;
        if (mincore(start, count * page, is_resident) != 0) return true;
        for (size_t i = 0; i < count; i++)
            if (is_resident[i] & 1) return true;
    }
    return false;
}

static um_status make_object(destination to, const um_type *type, char *draft, block *made) {
    const draft_head head = head_of(draft);
    tail_extent tail;
    TRY(construct_measure(type, draft, &tail));
    const size_t room = head.mapping_size - (size_t)(draft - head.mapping);
    size_t written = tail.size < room ? tail.size : room;
    const bool has_defaults = tail.item && type_has_defaults(tail.item);
    if (has_defaults && written > head.prepared) {
        /* Nothing tells the zero that a designator has stored from one that awaits its default. */
        if (is_touched(draft + head.prepared, draft + written))
            return fail(UM_ERROR_UNSUPPORTED,
                        "a designator sets a %s more than 4 KiB into the trailing array of %s, "
                        "which has not had its defaults yet; assign to it after um_new",
                        tail.item->name, type->name);
        written = head.prepared;
    }
    TRY(objects_allocate_extended(to, type, tail.size, made));
    size_t offset = 0;
    const bool had_defaults = type_fixed_tail(type, &offset);
    memset(made->start, 0, tail.size);
    if (!had_defaults) memcpy(made->start, draft, written);
    if (has_defaults) construct_set_defaults(tail.item, made->start + tail.offset, tail.count);
    if (had_defaults) memcpy(made->start, draft, written);
    return UM_OK;
}

um_status draft_finish(destination to, const um_type *type, char *draft, block *made) {
    const um_status status = make_object(to, type, draft, made);
    draft_discard(draft);
    return status;
}
