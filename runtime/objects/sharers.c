#include "objects/sharers.h"

#include "objects/links.h"
#include "walk/scan.h"

enum { SIEVE_BITS = 9 };

typedef struct search {
    const char *objects;
    size_t size, count;
    elements found;              /* from the first to the last; {count, 0} for none */
    bool sieve[1 << SIEVE_BITS]; /* by the hash of each address that the dropped ones point to */
} search;

static inline size_t hash(const char *address) {
    return (uintptr_t)address * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SIEVE_BITS);
}

static bool is_marked(const char *address) {
    block around;
    return block_find(address, &around) == BLOCK_LIVE && block_is_marked(&around);
}

static bool search_field(void *shared, leaf field) {
    if (!link_owns(field.type)) return false;
    search *job = shared;
    const bool is_deep = link_is_deep(field.type) || link_goes_by_block(field.type);
    const char *slots = job->objects + field.offset;
    const size_t size = job->size, count = job->count;
    elements found = job->found;
    for (size_t i = 0; i < count; i++) {
        const char *target = scan_pointer(slots + i * size);
        if (is_deep ? !target : !job->sieve[hash(target)] || !is_marked(target)) continue;
        if (i < found.first) found.first = i;
        if (i >= found.end) found.end = i + 1;
    }
    job->found = found;
    return found.first == 0 && found.end == count;
}

elements sharers_find(const graph *dropped, const um_type *type, const char *objects,
                      size_t count) {
    if (type_has_tail(type)) return (elements){0, count};
    search job = {.objects = objects, .size = type->size, .count = count, .found = {count, 0}};
    for (size_t i = 1; i < dropped->edges.count; i++)
        job.sieve[hash(dropped->edges.at[i].target)] = true;
    type_visit(type, (span){0, type->size}, search_field, &job);
    return job.found.end > 0 ? job.found : (elements){0, 0};
}
