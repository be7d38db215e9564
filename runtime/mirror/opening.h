/* The first step of a translation: makes the pointers of an object in the shadow lead into the
 * shadow. */
#ifndef UM_MIRROR_OPENING_H
#define UM_MIRROR_OPENING_H

#include "mirror/translator.h"

/* The caller ends the chooser's scan. */
void opening_begin(translator *job, context given);

um_status open_link(translator *job, scanner *scan, const um_type *type, const char *slot);

/* Relocates the pointers of one value, before any annotation subtracts or follows them. */
um_status open_value(translator *job, const um_type *item, size_t offset, const frame *frames);

/* The `enter` and `link` of a walk through the shadow. */
scan_fn open_entered, open_and_take_link;

/* The program may still hold what a kernel has unlinked, so all the old table's objects are opened.
 */
um_status open_old(translator *job);

/* The slots of its plain objects are many, and seldom needed. This adds those that are still holes
 * to the translator's, unless it has. */
um_status open_note_plain_slots(translator *job);

/* Whether the type alone tells which words of its blocks are pointers. */
static inline bool is_opened_ahead(const kernel_site *site) {
    return !site->has_conditions && !site->is_extended && !(site->type->flags & UM_REACHES_SHIFTED);
}

/* Opens all young blocks of that kind. */
void open_young(const translator *job);

#endif
