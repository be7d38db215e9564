/* Drafts. A designator such as `.items[k] = 7` is stored before the trailing array can be measured,
 * and nothing can learn k beforehand. So it is stored in a draft of the object, which is followed
 * by enough untouched address space for any index, and the object is made from that. */
#ifndef UM_OBJECTS_DRAFT_H
#define UM_OBJECTS_DRAFT_H

#include "objects/construct.h"

/* Whether the text of these designators has an index that may lie past TAIL_ADVANCE. */
bool draft_is_needed(const um_type *type, const char *designators);

/* With zero and defaults. */
um_status draft_begin(const um_type *type, char **draft);

/* Makes a block of the right size from the draft, and ends the draft even if that fails. */
um_status draft_finish(destination to, const um_type *type, char *draft, block *made);

/* Ends a draft without using it. */
void draft_discard(char *draft);

#endif
