/* The described structs of every loaded module, for a debugger, which can give only a name. */
#ifndef UM_SHOW_NAMES_H
#define UM_SHOW_NAMES_H

#include <um/um.h>

/* From "Row", "struct row", or "Row[4]", which also sets the count. */
um_status names_find_type(const char *spelling, const um_type **found, size_t *count);

#endif
