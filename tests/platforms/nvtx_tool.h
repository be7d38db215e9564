/* A tool that NVTX loads, as it would compute-sanitizer or a profiler. It aborts on heaps or
 * regions that overlap, on a region outside its heap, and on the removal of what it does not know.
 */
#ifndef UM_PLATFORMS_NVTX_TOOL_H
#define UM_PLATFORMS_NVTX_TOOL_H

#include <stdbool.h>

/* Before the first call to um. A profiler takes no interest in memory. */
void tool_attach(bool watches_memory);

/* The address lies in a heap, but in none of its regions. */
bool tool_forbids(const void *address);

/* The named ranges so far, as "outer(inner())". */
const char *tool_ranges(void);

#endif
