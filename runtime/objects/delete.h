#ifndef UM_OBJECTS_DELETE_H
#define UM_OBJECTS_DELETE_H

#include <um/um.h>

/* um_delete, within the current call, through a pointer to that type. It may be NULL. */
um_status delete_as(const um_type *pointee, const void *object);

#endif
