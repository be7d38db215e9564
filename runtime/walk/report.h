/* Turns the flaws that a walk finds into one message. */
#ifndef UM_WALK_REPORT_H
#define UM_WALK_REPORT_H

#include "walk/path.h"
#include "walk/walker.h"

/* Closes the edge and reports it. The text follows its path. Returns what admit should. */
__attribute__((format(printf, 4, 5), cold)) um_status
walk_refuse(walker *walk, size_t index, um_status status, const char *format, ...);

/* Refuses an edge to a dead or unmapped place. */
um_status walk_refuse_dangling(walker *walk, size_t index, const place *where);

/* Refuses a range that starts before the block that it ends in. */
um_status walk_refuse_early(walker *walk, size_t index, const heap_block *block);

/* Adds "has UM_LEN(n) = 400 floats, but its block holds 100", for a block with so much room. */
void report_add_lengths(const graph *in, size_t index, size_t room, text *out);

um_status walk_report_flaw(scanner *scan, const um_type *type, const char *at);
um_status walk_report_overrun(walker *walk, size_t index, size_t room);

/* Fails with all that has been reported. */
um_status walk_conclude(walker *walk);

#endif
