#include "pack/claims.h"

#include <stdlib.h>

#include "base/error.h"

enum {
    WORD = sizeof(uint64_t),
    TAG_KINDS = TAG_DATA | TAG_POINTER | TAG_FUNCTION | TAG_REST | TAG_HOST,
    MAX_SPARE_LAYERS = 16
};

/* The same byte in each of a word's lanes. */
#define LANES(byte) (UINT64_C(0x0101010101010101) * (byte))

/* 1 in each lane that has the bit. */
static inline uint64_t lanes_with(uint64_t tags, unsigned bit) {
    return tags / bit & LANES(1);
}

/* Adds bits to the tags from first to end - 1. False if one had a kind that they lack. */
static inline bool add_tags(claims *state, size_t first, size_t end, unsigned bits) {
    const uint64_t others = bits & TAG_KINDS ? LANES(TAG_KINDS & ~bits) : 0;
    uint64_t clash = 0;
    uint64_t mask = UINT64_MAX << first % WORD * 8;
    for (size_t i = first / WORD; i * WORD < end; i++, mask = UINT64_MAX) {
        if (end - i * WORD < WORD) mask &= ~(UINT64_MAX << end % WORD * 8);
        clash |= state->tags[i] & mask & others;
        state->tags[i] |= mask & LANES(bits);
    }
    return clash == 0;
}

static inline bool add_link(claims *state, size_t first, const um_type *type, unsigned own) {
    if (type->kind == UM_KIND_HOST || type->kind == UM_KIND_DEVICE)
        return add_tags(state, first, first + type->size, TAG_HOST | own);
    const unsigned kind = type->kind == UM_KIND_FUNCTION ? TAG_FUNCTION : TAG_POINTER;
    return add_tags(state, first, first + 1, kind | own) &&
           add_tags(state, first + 1, first + sizeof(void *), TAG_REST | own);
}

/* Ends an element: its data is what its links have left. False if another's link lies there. */
static inline bool settle(claims *state, size_t first, size_t end) {
    uint64_t clash = 0;
    for (size_t i = first / WORD; i * WORD < end; i++) {
        const uint64_t tags = state->tags[i];
        const uint64_t data = lanes_with(tags, TAG_OWN_DATA) & ~lanes_with(tags, TAG_OWN_LINK);
        clash |= tags & data * (TAG_KINDS & ~TAG_DATA);
        state->tags[i] = (tags & ~LANES(TAG_OWN_DATA | TAG_OWN_LINK)) | data * TAG_DATA;
    }
    return clash == 0;
}

static um_status refuse_clash(const graph *in, size_t index) {
    return graph_fail(in, index, UM_ERROR_UNSUPPORTED,
                      "overlaps an object of another type, and one of them has a pointer where the "
                      "other has none; an image cannot hold that, so mark a pointer to raw storage "
                      "UM_HOST, or give it its real type with UM_AS");
}

/* ---- The scan ---- */

/* Gives the position of a value, and whether it lies in the element that is open. */
static inline um_status locate(claims *state, const char *at, size_t size, size_t *first,
                               bool *is_own) {
    const walker *walk = &state->walk;
    *first = state->placed
                 ? edge_offset(&state->placed->edges.at[walk->holder]) + (size_t)(at - walk->items)
                 : (size_t)(at - state->bytes);
    if (*first + size > state->size)
        return fail(UM_ERROR_STALE, "the graph changed while um was reading it");
    *is_own = state->depth > 0 && walk->holder == state->owner;
    if (!*is_own) return UM_OK;
    if (*first < state->own_first) state->own_first = *first;
    if (*first + size > state->own_end) state->own_end = *first + size;
    return UM_OK;
}

static void copy_bits(char *to, const char *from, const um_field *field) {
    for (unsigned bit = field->first_bit; bit < field->first_bit + field->bit_count; bit++)
        to[bit / 8] = (char)(to[bit / 8] | (from[bit / 8] & 1 << bit % 8));
}

static um_status claim_data(scanner *scan, const char *at, size_t size, const um_field *bits) {
    claims *state = (claims *)scan;
    if (bits) size = (bits->first_bit + bits->bit_count + 7U) / 8;
    size_t first = 0;
    bool is_own = false;
    TRY(locate(state, at, size, &first, &is_own));
    if (state->placed && bits)
        copy_bits(state->bytes + first, at, bits);
    else if (state->placed)
        memcpy(state->bytes + first, at, size);
    const bool fits = is_own ? add_tags(state, first, first + size, TAG_OWN_DATA)
                             : add_tags(state, first, first + size, TAG_DATA);
    return fits ? UM_OK : refuse_clash(state->walk.graph, state->walk.holder);
}

static um_status claim_link(scanner *scan, const um_type *type, const char *slot) {
    claims *state = (claims *)scan;
    if (type->kind != UM_KIND_TAIL) {
        size_t first = 0;
        bool is_own = false;
        TRY(locate(state, slot, type->size, &first, &is_own));
        if (!add_link(state, first, type, is_own ? TAG_OWN_LINK : 0))
            return refuse_clash(state->walk.graph, state->walk.holder);
    }
    return state->take_link(scan, type, slot);
}

static um_status enter_struct(scanner *scan, const um_type *type, const char *at) {
    (void)type;
    (void)at;
    claims *state = (claims *)scan;
    if (state->depth++ > 0) return UM_OK;
    state->owner = state->walk.holder;
    state->own_first = SIZE_MAX;
    state->own_end = 0;
    return UM_OK;
}

static um_status leave_struct(scanner *scan, const um_type *type, const char *at) {
    (void)type;
    (void)at;
    claims *state = (claims *)scan;
    if (--state->depth > 0 || settle(state, state->own_first, state->own_end)) return UM_OK;
    return refuse_clash(state->walk.graph, state->owner);
}

um_status claims_allocate(claims *state, size_t size) {
    state->size = size;
    state->tags = calloc(size / WORD + 1, WORD);
    return state->tags ? UM_OK : fail_no_memory();
}

void claims_attach(claims *state) {
    scan_client *client = &state->walk.client;
    state->take_link = client->link;
    state->depth = 0;
    client->wanted |= UM_HAS_HOLES;
    client->link = claim_link;
    client->data = claim_data;
    client->enter = enter_struct;
    client->leave = leave_struct;
}

/* ---- What no scan sees ---- */

static bool is_scanned(const edge *of) {
    return of->type->kind == UM_KIND_TAIL || of->type->element->flags & UM_HAS_HOLES;
}

um_status claims_add_plain(claims *state, const graph *in, const range_list *ranges,
                           const segment *of) {
    size_t covered = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const edge *member = &in->edges.at[each->edge];
        const size_t start = edge_offset(member);
        const size_t first = start > covered ? start : covered;
        const size_t end = start + (size_t)member->live;
        if (first >= end || is_scanned(member)) continue;
        if (state->placed)
            memcpy(state->bytes + first, member->target + (first - start), end - first);
        if (!add_tags(state, first, end, TAG_DATA)) return refuse_clash(in, each->edge);
        covered = end;
    }
    return UM_OK;
}

/* Claims what a value will be when it comes to life, as far as `limit`. A UM_IF may go either way.
 */
static bool add_unborn(claims *state, const um_type *type, size_t first, size_t limit) {
    if (first >= limit) return true;
    const size_t end = first + type->size < limit ? first + type->size : limit;
    if (type->kind == UM_KIND_CHOICE) return add_tags(state, first, end, TAG_OWN_LINK);
    if (type->kind >= UM_KIND_ONE) return add_link(state, first, type, TAG_OWN_LINK);
    if (!(type->flags & UM_HAS_LINKS)) return add_tags(state, first, end, TAG_OWN_DATA);
    bool fits = true;
    for (size_t i = 0; i < type->field_count; i++) {
        const um_field *field = &type->fields[i];
        const size_t at = first + field->offset;
        fits &= field->bit_count ? at >= limit || add_tags(state, at, at + 1, TAG_OWN_DATA)
                                 : add_unborn(state, field->type, at, limit);
    }
    for (size_t i = 0; i < type->extent; i++)
        fits &= add_unborn(state, type->element, first + i * type->element->size, limit);
    return fits;
}

static bool add_spare(claims *state, const um_type *item, size_t first, size_t end) {
    if (!(item->flags & UM_HAS_LINKS)) return add_tags(state, first, end, TAG_DATA);
    for (; first < end; first += item->size) {
        const size_t stop = first + item->size < state->size ? first + item->size : state->size;
        if (!add_unborn(state, item, first, end) || !settle(state, first, stop)) return false;
    }
    return true;
}

/* No two ranges overlap from here on: the second highest of their ends. */
static size_t overlap_limit(const graph *in, const range_list *ranges, const segment *of) {
    size_t highest = 0;
    size_t limit = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const size_t end = edge_offset(&in->edges.at[each->edge]) + range_room(in, each);
        if (end > limit) limit = end < highest ? end : highest;
        if (end > highest) highest = end;
    }
    return limit;
}

um_status claims_add_spare(claims *state, const graph *in, const range_list *ranges,
                           const segment *of) {
    const size_t limit = overlap_limit(in, ranges, of);
    const um_type *last_item = NULL;
    size_t last_first = 0;
    size_t last_end = 0;
    size_t work = 0;
    for (const range *each = ranges->at + of->first; each < ranges->at + of->end; each++) {
        const edge *member = &in->edges.at[each->edge];
        const um_type *item = member->type->element;
        const size_t room_end = edge_offset(member) + (size_t)member->room;
        const size_t end = room_end < limit ? room_end : limit;
        size_t first = edge_offset(member) + (size_t)member->live;
        if (first >= end) continue;
        const bool goes_on = item == last_item && first >= last_first && first <= last_end &&
                             (first - last_first) % item->size == 0;
        if (goes_on && end <= last_end) continue;
        if (goes_on)
            first = last_end - (last_end - first) % item->size;
        else
            last_first = first;
        last_item = item;
        last_end = end;
        /* Otherwise a small image could keep um here for hours. */
        work += end - first;
        if (work > MAX_SPARE_LAYERS * of->size)
            return graph_fail(in, each->edge, UM_ERROR_UNSUPPORTED,
                              "has spare room that overlaps that of more than %d other ranges",
                              MAX_SPARE_LAYERS);
        if (!add_spare(state, item, first, end)) return refuse_clash(in, each->edge);
    }
    return UM_OK;
}

/* ---- The outcome ---- */

static uint64_t word_at(const claims *state, size_t index) {
    uint64_t word = 0;
    memcpy(&word, state->bytes + index * WORD, WORD);
    return word;
}

void claims_keep_data(claims *state) {
    for (size_t i = 0; i * WORD < state->size; i++) {
        if (!(state->tags[i] & LANES(TAG_KINDS & ~TAG_DATA))) continue;
        const uint64_t kept = word_at(state, i) & lanes_with(state->tags[i], TAG_DATA) * 0xFF;
        memcpy(state->bytes + i * WORD, &kept, WORD);
    }
}

size_t claims_find_stray(const claims *state) {
    for (size_t i = 0; i * WORD < state->size; i++) {
        const uint64_t tags = state->tags[i];
        const uint64_t starts = lanes_with(tags, TAG_POINTER) | lanes_with(tags, TAG_FUNCTION);
        const uint64_t used = starts | lanes_with(tags, TAG_REST) | lanes_with(tags, TAG_DATA);
        const uint64_t stray =
            (word_at(state, i) & ~(used * 0xFF)) | (lanes_with(tags, TAG_PATCHED) & ~starts);
        const size_t position = i * WORD + (size_t)__builtin_ctzl(stray | UINT64_C(1) << 63) / 8;
        if (stray && position < state->size) return position;
    }
    return SIZE_MAX;
}
