/* An edit is drafted on the model's side alone. It reaches real memory only if the graph is still
 * sound, so no edit has to foresee all that it may break. */
#ifndef SEQUENCES_DRAFT_H
#define SEQUENCES_DRAFT_H

#include "survey.h"

/* A value as the model sees it, and as its side's real memory holds it. */
typedef struct bits {
    uint64_t seen, raw;
} bits;

bits plain(uint64_t number);
bits past(bits pointer, size_t bytes);

typedef struct draft_state {
    side side; /* HOST or DEVICE */
    survey whole;
} draft_state;

extern draft_state draft;

bits get(uintptr_t address, size_t size);
void put(uintptr_t owner, place at, bits to);
void commit(void);
void discard(void);

/* Where the side's pointers may lead: the host's blocks, or the held ranges. */
const ranges *spaces(void);

/* The largest of those in which the pointer's target fits. */
const range *space_of(const survey *graph, const value *pointer);

/* Surveys the draft, and says whether each range has a space. */
bool has_sound_ranges(void);

/* After that; returns whether there were none. */
bool clear_stray_views(void);

/* ---- Outside a draft ---- */

/* Whether all that the side's root leads to is there. */
bool is_sound(side of);

/* Clears each of the host's views that is out of the graph, as a pull can leave it. */
void settle_host_views(void);

/* Stores one value on the side, and in its real memory. */
void overwrite(side of, uintptr_t address, size_t size, uint64_t number);

#endif
