#include "image/gather.h"

#include <string.h>

#include "base/settings.h"
#include "image/uncached.h"

enum { AHEAD = 32, PAGE_SIZE = 4096, BUFFER_SIZE = WINDOW_SIZE / 2, HOLE_BITS = 56 };

enum { WORD = 8, SMALL_STRUCT = 256 };

/* Holders whose numbers rise in steps no longer than this are a row, if there are so many. */
enum { ROW_STEP = 8, SHORT_ROW = 8 };

/* Ranges are taken in batches of several pages of an order, since looking ahead starts anew in
 * each. */
enum { BATCH_SIZE = 8 * PAGE_EDGES };

static size_t take_batch(search *ranges, uint32_t batch[BATCH_SIZE]) {
    const uint32_t *found = NULL;
    size_t total = 0;
    for (size_t count;
         total + PAGE_EDGES <= BATCH_SIZE && (count = search_batch(ranges, &found)) > 0;
         total += count)
        memcpy(batch + total, found, count * sizeof *found);
    return total;
}

/* Nodes are small and many, and a call to memcpy would cost more than their bytes. */
static inline void copy_bytes(char *to, const char *from, size_t size) {
    if (size < 16 || size > 64) {
        memcpy(to, from, size);
        return;
    }
    memcpy(to, from, 16);
    memcpy(to + size - 16, from + size - 16, 16);
    if (size <= 32) return;
    memcpy(to + 16, from + 16, 16);
    memcpy(to + size - 32, from + size - 32, 16);
}

/* The live bytes of a range that lie in a span, and where the host has them. */
typedef struct piece {
    size_t offset, size;
    char *host;
} piece;

static inline piece piece_of(const edge *range, span within) {
    const size_t offset = edge_offset(range);
    const size_t first = offset > within.offset ? offset : within.offset;
    size_t end = within.offset + within.size;
    if (offset + range->live < end) end = offset + range->live;
    return (piece){first, end > first ? end - first : 0, (char *)range->target + (first - offset)};
}

/* Takes from a piece what the pieces just before it have covered, and adds the rest to that. */
static inline piece piece_beyond(piece own, span *covered) {
    if (own.offset - covered->offset >= covered->size) *covered = (span){own.offset, 0};
    size_t known = covered->offset + covered->size - own.offset;
    if (known > own.size) known = own.size;
    covered->size += own.size - known;
    return (piece){own.offset + known, own.size - known, own.host + known};
}

static inline void fetch_range(const table *in, size_t index, bool with_links) {
    const edge *coming = table_edge(in, index);
    if (coming->live > 0) edge_prefetch(coming, coming->target);
    if (!with_links || !edge_is_holder(coming)) return;
    const size_t link = in->first_links.at[index];
    prefetch(&table_edge(in, link * (link != NO_EDGE))->type + 2);
}

static void fetch_first(const table *in, const uint32_t *batch, size_t count) {
    for (size_t k = 0; k < count && k < 2 * AHEAD; k++) prefetch(table_edge(in, batch[k]));
    for (size_t k = 0; k < count && k < AHEAD; k++) fetch_range(in, batch[k], false);
}

/* Fetches ahead of the i-th range of a batch: first edges, and then what they lead to. */
static inline void look_ahead(const table *in, const uint32_t *batch, size_t count, size_t i,
                              bool with_links) {
    if (i == 0) fetch_first(in, batch, count);
    if (i + 2 * AHEAD < count) prefetch(&table_edge(in, batch[i + 2 * AHEAD])->type + 2);
    if (i + AHEAD < count) fetch_range(in, batch[i + AHEAD], with_links);
}

/* Copies of what each pointer needs, since a store through `bytes` might change the originals. */
typedef struct gathering {
    const edge *edges, *end;
    const uint32_t *first_links;
    const ptrdiff_t *leads; /* may be NULL */
    const space *space;
    extent first_extent;
    span wanted;
    char *bytes;
} gathering;

/* A pointer may straddle either end of the span. */
static inline void patch(const gathering *job, const edge *link, size_t holder_offset) {
    edge_fetch_ahead(link);
    if (!edge_is_relocated(link)) return;
    const size_t offset = edge_offset(link);
    const char *address = offset < job->first_extent.size ? job->first_extent.memory + offset
                                                          : space_address(job->space, offset);
    if (job->leads) address = shift_pointer(address, job->leads[link - job->edges]);
    const size_t at = holder_offset + (size_t)link->slot - job->wanted.offset;
    if (at < job->wanted.size && job->wanted.size - at >= sizeof address) {
        memcpy(job->bytes + at, &address, sizeof address);
        return;
    }
    for (size_t byte = 0; byte < sizeof address; byte++)
        if (at + byte < job->wanted.size)
            job->bytes[at + byte] = (char)((uintptr_t)address >> 8 * byte);
}

/* Patches links in the order of their keys, from the cursor to the key `end`. One loop over those
 * of several holders spares the processor a guess at how many each has. */
static void patch_until(gathering job, uint64_t end, const order *links, order_cursor *at) {
    for (; at->page < links->sequence.count; *at = (order_cursor){at->page + 1, 0}) {
        const order_page *page = order_page_at(links, at->page);
        for (uint32_t i = at->at, count = page->count; i < count; i++) {
            const edge *link = &job.edges[page->edges[i]];
            if (edge_link_key(link->parent, link->slot) >= end) {
                at->at = i;
                return;
            }
            patch(&job, link, edge_offset(&job.edges[link->parent]));
        }
    }
}

__attribute__((always_inline)) static inline void
patch_links(const gathering *job, size_t index, piece own, const order *links, order_cursor *at) {
    if (job->edges[index].type->kind == UM_KIND_TAIL) index = job->edges[index].parent;
    const size_t start = edge_offset(&job->edges[index]);
    const size_t first = own.offset - start;
    if (first == 0 && job->first_links[index] != 0) {
        if (job->first_links[index] == NO_EDGE) return;
        for (const edge *link = &job->edges[job->first_links[index]];
             link < job->end && link->parent == index && link->slot < own.size && link->type;
             link++)
            patch(job, link, start);
        return;
    }
    order_seek_link(links, index, first < sizeof(void *) ? 0 : first - sizeof(void *) + 1, at);
    patch_until(*job, edge_link_key(index, 0) + first + own.size, links, at);
}

/* How many of these ranges are a row of holders that lie wholly in the span. */
static inline size_t count_row(const gathering *job, const uint32_t *batch, size_t count) {
    size_t i = 0;
    for (; i < count && (i == 0 || batch[i] - batch[i - 1] <= ROW_STEP); i++) {
        const edge *each = &job->edges[batch[i]];
        if ((each->flags & (EDGE_SCANNED | EDGE_INLINE)) != EDGE_SCANNED ||
            edge_offset(each) < job->wanted.offset ||
            edge_offset(each) + each->live > job->wanted.offset + job->wanted.size)
            break;
    }
    return i;
}

/* Patches the links of the holders among ranges that have been copied. */
static void patch_batch(gathering job, const uint32_t *batch, size_t count, const order *links,
                        order_cursor *at) {
    for (size_t i = 0; i < count;) {
        const size_t row = count_row(&job, batch + i, count - i);
        const size_t end = i + (row ? row : 1);
        if (row >= SHORT_ROW) {
            order_seek_link(links, batch[i], 0, at);
            patch_until(job, edge_link_key(batch[end - 1] + 1, 0), links, at);
        }
        for (; row < SHORT_ROW && i < end; i++) {
            const piece own = piece_of(&job.edges[batch[i]], job.wanted);
            if (own.size > 0 && edge_is_holder(&job.edges[batch[i]]))
                patch_links(&job, batch[i], own, links, at);
        }
        i = end;
    }
}

/* Where ranges may overlap, no pointer is patched until all are copied. Where the bytes came from
 * one stretch of the host, it gives the end of that, where the next ones are likely to lie. */
static const char *gather(const table *from, const space *in, search *ranges, span wanted,
                          char *bytes) {
    const edge *edges = from->graph.edges.at;
    const gathering job = {edges,
                           edges + from->graph.edges.count,
                           from->first_links.at,
                           from->graph.leads.at,
                           in,
                           *in->extents.at,
                           wanted,
                           bytes};
    const bool may_overlap = from->has_overlaps;
    uint32_t batch[BATCH_SIZE];
    order_cursor link = {0};
    span covered = {0};
    const char *first = NULL, *end = NULL;
    bool has_holders = false;
    search_for(ranges, &from->by_offset, wanted.offset, wanted.size - 1, FIND_RANGES);
    for (size_t count; (count = take_batch(ranges, batch)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            look_ahead(from, batch, count, i, true);
            const edge *each = &edges[batch[i]];
            const piece own = piece_of(each, wanted);
            if (own.size == 0) continue;
            if (!first && own.size < wanted.size) memset(bytes, 0, wanted.size);
            if (!first) first = own.host;
            end = own.host + own.size;
            const piece rest = may_overlap ? piece_beyond(own, &covered) : own;
            copy_bytes(bytes + (rest.offset - wanted.offset), rest.host, rest.size);
            has_holders |= edge_is_holder(each);
        }
        if (has_holders && !may_overlap) patch_batch(job, batch, count, &from->by_parent, &link);
    }
    if (!first) memset(bytes, 0, wanted.size);
    if ((uintptr_t)end - (uintptr_t)first > 2 * wanted.size) end = NULL;
    if (!has_holders || !may_overlap) return end;
    search_for(ranges, &from->by_offset, wanted.offset, wanted.size - 1, FIND_RANGES);
    for (size_t count; (count = take_batch(ranges, batch)) > 0;)
        patch_batch(job, batch, count, &from->by_parent, &link);
    return end;
}

void table_gather(const table *from, const space *in, span wanted, char *bytes) {
    const solid_window solid = table_solid(from, wanted);
    if (solid.host && !solid.has_headers)
        memcpy(bytes, solid.host, wanted.size);
    else
        gather(from, in, &(search){0}, wanted, bytes);
}

void table_gather_past_caches(const table *from, const space *in, span wanted, char *bytes) {
    const char *solid = table_solid(from, wanted).host;
    if (solid) {
        uncached_copy_cold(bytes, solid, wanted.size);
        return;
    }
    search ranges = {0};
    _Alignas(64) char buffer[BUFFER_SIZE];
    for (size_t at = 0; at < wanted.size; at += BUFFER_SIZE) {
        const char *next =
            gather(from, in, &ranges, (span){wanted.offset + at, BUFFER_SIZE}, buffer);
        uncached_copy(bytes + at, buffer, BUFFER_SIZE, next);
    }
}

static size_t to_page_end(const char *host, size_t size) {
    const size_t left = PAGE_SIZE - (uintptr_t)host % PAGE_SIZE;
    return size < left ? size : left;
}

static inline bool differs(const char *host, const char *bytes, size_t size) {
    return (size >= 8 && memcmp(host, bytes, 8) != 0) || memcmp(host, bytes, size) != 0;
}

/* Only the pages that differ, since a range may run from read-only memory into writable. */
static inline void write_changes(char *host, const char *bytes, size_t size) {
    size_t first = 0; /* of the pages in a row that differ */
    for (size_t at = 0; at < size;) {
        const size_t step = to_page_end(host + at, size - at);
        if (!differs(host + at, bytes + at, step)) {
            if (at > first) memcpy(host + first, bytes + first, at - first);
            first = at + step;
        }
        at += step;
    }
    if (size > first) copy_bytes(host + first, bytes + first, size - first);
}

/* How many bits from `first` on, before `end`, all are holes, or all are not. */
static inline size_t count_alike(const uint8_t *holes, size_t first, size_t end, size_t limit,
                                 bool are_holes) {
    size_t at = first;
    for (size_t step = HOLE_BITS; step == HOLE_BITS && at < end; at += step) {
        uint64_t bits = 0;
        if (at / 8 + sizeof bits <= limit)
            memcpy(&bits, holes + at / 8, sizeof bits);
        else
            memcpy(&bits, holes + at / 8, limit - at / 8);
        bits = (are_holes ? ~bits : bits) >> at % 8;
        step = (size_t)__builtin_ctzl(bits | UINT64_C(1) << HOLE_BITS);
    }
    return (at < end ? at : end) - first;
}

static inline void write_around_holes(piece own, const char *bytes, const uint8_t *holes,
                                      size_t first, size_t limit) {
    for (size_t at = first, end = first + own.size; at < end;) {
        const size_t size = count_alike(holes, at, end, limit, false);
        if (size > 0) write_changes(own.host + (at - first), bytes + (at - first), size);
        at += size;
        if (at < end) at += count_alike(holes, at, end, limit, true);
    }
}

/* Small structs have a hole every few words, but a NULL is none, which cannot be foretold. So a
 * hole is compared with itself. `holes` has a byte for each word. */
static inline void write_words(piece own, const char *bytes, const uint8_t *holes) {
    for (size_t at = 0; at < own.size; at += WORD, holes++) {
        const uintptr_t to_host = (uintptr_t)own.host - (uintptr_t)bytes;
        const char *old =
            shift_pointer(bytes + at, (ptrdiff_t)(to_host & -(uintptr_t)(*holes == 0)));
        if (memcmp(old, bytes + at, WORD) != 0)
            memcpy(own.host + at, bytes + at, WORD);
        else if ((uint8_t)(*holes + 1) > 1)
            write_around_holes((piece){0, WORD, own.host + at}, bytes + at, holes, 0, 1);
    }
}

static inline bool is_of_small_structs(const edge *range, piece own) {
    return edge_is_holder(range) && range->type->element->size <= SMALL_STRUCT &&
           (own.offset | own.size | (uintptr_t)own.host) % WORD == 0;
}

void table_scatter(const table *to, span given, const char *bytes, const uint8_t *holes) {
    const solid_window solid = table_solid(to, given);
    if (solid.is_writable && !holes) {
        memory_tool_hush(true);
        write_changes(solid.host, bytes, given.size);
        memory_tool_hush(false);
        return;
    }
    const bool is_quick = settings_get()->test != TEST_SLOW;
    const size_t start = given.offset / 8 * 8;
    const size_t limit = (given.offset + given.size - start + 7) / 8;
    uint32_t batch[BATCH_SIZE];
    span covered = {0};
    search ranges = {0};
    search_for(&ranges, &to->by_offset, given.offset, given.size - 1, FIND_RANGES);
    memory_tool_hush(true);
    for (size_t count; (count = take_batch(&ranges, batch)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            look_ahead(to, batch, count, i, false);
            const edge *each = table_edge(to, batch[i]);
            piece own = piece_of(each, given);
            if (own.size == 0 || !table_is_writable(to, each)) continue;
            if (to->has_overlaps) own = piece_beyond(own, &covered);
            const char *from = bytes + (own.offset - given.offset);
            if (holes && is_quick && is_of_small_structs(each, own))
                write_words(own, from, holes + (own.offset - start) / WORD);
            else if (holes)
                write_around_holes(own, from, holes, own.offset - start, limit);
            else
                write_changes(own.host, from, own.size);
        }
    }
    memory_tool_hush(false);
}
