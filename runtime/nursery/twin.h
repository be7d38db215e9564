/* um_new, um_new_array and um_delete in a kernel that runs on the host, and has a backend_guest.
 * They run the code that a GPU does. */
#ifndef UM_NURSERY_TWIN_H
#define UM_NURSERY_TWIN_H

#include <um/um.h>

/* A step of a um_make_fn. `designators` is NULL for an array. */
void *twin_make(um_site site, const um_type *type, const char *designators, int step, void *objects,
                size_t count);

um_status twin_delete(um_site site, const um_type *pointee, unsigned depth, const void *object,
                      bool has_options);

#endif
