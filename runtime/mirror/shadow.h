/* A copy on the host of the device's image, in which a pull is validated before anything is
 * written. Windows are fetched as they are needed.
 *
 * Annotations must find pointers that they can follow and compare, before it is known which words
 * are pointers. So every word that holds an address in the mirror is made to point into the shadow,
 * and those that prove to be data are put back. */
#ifndef UM_MIRROR_SHADOW_H
#define UM_MIRROR_SHADOW_H

#include "mirror/mirror.h"

typedef struct shadow {
    session *call;
    const plan *plan;
    char *bytes; /* NULL until the first fetch */
    VECTOR(char) storage;
    VECTOR(uint64_t) relocated; /* a bit for each word of the fetched windows */
    VECTOR(bool) is_fetched;
    bool wants_all; /* not only the windows that a walk reads */
} shadow;

/* Fetches the windows that the span touches. Outside a .part it takes the host's bytes, so the
 * shadow is what the host's graph would become. */
um_status shadow_fetch(shadow *copy, span wanted, bool wants_all);

static inline bool shadow_has(const shadow *copy, size_t window_index) {
    return copy->bytes && copy->is_fetched.at[window_index];
}

/* The offset that a pointer from the shadow stands for, whether it was relocated or not. */
bool shadow_offset(const shadow *copy, const char *pointer, size_t *offset);

/* A word that is still relocated, and lies where its element's type can have a pointer. */
typedef struct loose_word {
    size_t offset;
    const char *host; /* the word's own address there */
    bool may_be_data; /* in another arm of a union */
} loose_word;

/* Calls `settle` for each such word in the live ranges of a graph whose targets are the host's. */
void shadow_each_loose_word(shadow *copy, const graph *in, void (*settle)(void *job, loose_word),
                            void *job);

/* Settles the pointer at an offset. Threads may settle different ones. */
void shadow_set_pointer(shadow *copy, size_t offset, const char *pointer);

/* Ends the settling for the graph that the host is to have. A pointer that is out of use keeps the
 * host's bytes in place of a device address, and every other relocated word is put back. */
void shadow_restore_data(shadow *copy, const graph *in);

void shadow_release(shadow *copy);

/* For a device graph that has changed shape: validates it against the mirror's plan, settles its
 * pointers as the host's, and gives the plan of the host's graph once that is written. */
um_status shadow_translate(shadow *copy, plan **changed);

#endif
