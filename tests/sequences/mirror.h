/* The mirror as the model knows it: which ranges it holds, and where. */
#ifndef SEQUENCES_MIRROR_H
#define SEQUENCES_MIRROR_H

#include "survey.h"

typedef struct mirror_model {
    range root;
    Node *device;
    bool is_dense;
    ranges held; /* all that um has promised to hold; it may hold more */
} mirror_model;

extern mirror_model mirror;

/* The pinned memory through which kernels are given their work. */
void mirror_open(void);
void mirror_close(void);

/* Where the mirror holds the host's byte, or 0. */
uintptr_t device_address(uintptr_t host);

/* Whether the pointer leads into the range, or just past it, on the device as on the host. */
bool leads_to(const value *pointer, const range *held);

/* Whether a followed pointer of the survey leads into the range. */
bool is_pointed_into(const survey *graph, const range *r);

/* Stores go to the device together, in one kernel. */
void mirror_store(uintptr_t host, size_t size, uint64_t bits);
void mirror_launch(void);

/* Has a kernel make a block; gives its device address, or 0 if the room is used up. */
uintptr_t mirror_make(kind of, size_t count);
um_status mirror_delete(const ranges *held);

/* Nothing that overlaps the block is held any more. */
void mirror_let_go(const range *block);

/* Reads what has been pushed, by following its own pointers from its start's `device`. It notes the
 * pointers in RAW and each range's `device`, and holds them to the promises of a copy. */
void mirror_learn(survey *pushed);

/* Holds each view of what has been pushed to the ranges that are now held; after a whole push, each
 * empty pointer too. */
void mirror_verify_views(const survey *pushed, bool is_whole);

/* After a whole push, and before `held` changes. */
void mirror_verify_kept_addresses(const ranges *pushed);

/* All that the mirror's root leads to must be as RAW says. */
void mirror_verify(void);

#endif
