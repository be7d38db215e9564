/* The UM_FUNCTIONs of every loaded module. */
#ifndef UM_TYPE_FUNCTIONS_H
#define UM_TYPE_FUNCTIONS_H

#include <um/um.h>

/* The name of the function at that host address, in one module or with NULL in any; or NULL. */
const char *function_name(const um_module *module, uintptr_t address);

/* The function of that name, or NULL. Sets is_ambiguous if modules differ on it. */
um_any_fn *function_named(const char *name, bool *is_ambiguous);

#endif
