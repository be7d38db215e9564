#ifndef UM_OBJECTS_NEW_H
#define UM_OBJECTS_NEW_H

#include <um/um.h>

/* um_new_array_in, within the current call. */
um_status new_array(um_space space, const um_type *type, size_t count, char **made);

#endif
