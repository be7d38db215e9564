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

um_status walk_report_flaw(scanner *scan, const um_type *type, const char *at);
um_status walk_report_overrun(walker *walk, size_t index, size_t room);

/* Fails with all that has been reported. */
um_status walk_conclude(walker *walk);

#endif
