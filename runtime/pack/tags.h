/* What each byte of an image's structured parts is. No byte may be two things, so no number can be
 * written over a pointer, nor a pointer be read as another kind. */
#ifndef UM_PACK_TAGS_H
#define UM_PACK_TAGS_H

#include <string.h>

#include "pack/outline.h"

/* The bits of a byte's tag. */
enum {
    TAG_DATA = 1 << 0,
    TAG_POINTER = 1 << 1,  /* the first byte of a pointer into the graph */
    TAG_FUNCTION = 1 << 2, /* the first of a function pointer */
    TAG_REST = 1 << 3,     /* their other bytes */
    TAG_HOST = 1 << 4,     /* of a UM_HOST or UM_DEVICE field */
    TAG_KINDS = (1 << 5) - 1,

    TAG_PATCHED = 1 << 5, /* the first byte that a patch wrote */
    /* Until tags_settle, within one element. */
    TAG_OWN_DATA = 1 << 6,
    TAG_OWN_LINK = 1 << 7
};

typedef struct tags {
    /* A byte for each position, and a word more. A copy does without them where no ranges meet and
     * no walk is needed. */
    VECTOR(uint64_t) words;
    size_t size;
    /* The parts, by position, and a word more. A packer starts with zeros, and copies the data. */
    char *bytes;
    bool is_copy;
} tags;

enum { TAGS_PER_WORD = sizeof(uint64_t) };

/* The same byte in each of a word's lanes. */
#define LANES(byte) (UINT64_C(0x0101010101010101) * (byte))

/* 1 in each lane that has the bit. */
static inline uint64_t lanes_with(uint64_t word, unsigned bit) {
    return word / bit & LANES(1);
}

/* Not 0 if a lane has two kinds. */
static inline uint64_t lanes_clash(uint64_t word) {
    return ((word | LANES(TAG_PATCHED)) - LANES(1)) & word & LANES(TAG_KINDS);
}

static inline uint64_t load_word(const void *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline void store_word(void *at, uint64_t word) {
    memcpy(at, &word, sizeof word);
}

static inline um_status tags_allocate(tags *map) {
    return VECTOR_ZEROS(map->words, map->size / TAGS_PER_WORD + 2);
}

static inline unsigned char *tags_at(const tags *map, size_t position) {
    return (unsigned char *)map->words.at + position;
}

/* A pointer that an image shifts has TAG_PATCHED on its second byte too, until UM_FIRST accounts
 * for that. */
static inline unsigned char *tags_of_shift(const tags *map, size_t slot) {
    return tags_at(map, slot + 1);
}

/* Each returns false if a byte is now two things. */

/* Adds bits to the tags from first to end - 1. */
static inline bool tags_add(tags *map, size_t first, size_t end, unsigned bits) {
    uint64_t clash = 0;
    uint64_t mask = UINT64_MAX << first % TAGS_PER_WORD * 8;
    for (size_t i = first / TAGS_PER_WORD; i * TAGS_PER_WORD < end; i++, mask = UINT64_MAX) {
        if (end - i * TAGS_PER_WORD < TAGS_PER_WORD)
            mask &= ~(UINT64_MAX << end % TAGS_PER_WORD * 8);
        clash |= lanes_clash(map->words.at[i] |= mask & LANES(bits));
    }
    return clash == 0;
}

static inline bool tags_add_link(tags *map, size_t first, const um_type *type, unsigned own) {
    if (type->kind == UM_KIND_HOST || type->kind == UM_KIND_DEVICE)
        return tags_add(map, first, first + type->size, TAG_HOST | own);
    const unsigned kind = type->kind == UM_KIND_FUNCTION ? TAG_FUNCTION : TAG_POINTER;
    const bool fits = tags_add(map, first, first + 1, kind | own);
    return tags_add(map, first + 1, first + sizeof(void *), TAG_REST | own) && fits;
}

/* Ends an element. Its links win over the data arms of its unions, and the rest is data. */
bool tags_settle(tags *map, size_t first, size_t end);

/* Of a bit-field: how many bytes it touches, and which bits of one of them are its own. */
static inline size_t bits_size(const um_field *field) {
    return (field->first_bit + field->bit_count + 7U) / 8;
}

unsigned char bits_mask(const um_field *field, size_t byte);

/* Fails for the edge at which a byte came to be two things. */
um_status tags_refuse(const graph *in, size_t index);

/* Adds the live ranges of a segment that hold nothing but data. The edges have their positions. */
um_status tags_add_plain(tags *map, const graph *in, const range_list *ranges, const segment *of);

/* Zeroes the bytes of a copy that a link has won. */
void tags_keep_data(tags *map);

/* The first position that is not zero and is nothing, or that is patched and is no pointer; or
 * SIZE_MAX. */
size_t tags_find_stray(const tags *map);

#endif
