/* Objects in the device space. They are built in pinned memory, and copied over. */
#ifndef UM_OBJECTS_DEVICE_H
#define UM_OBJECTS_DEVICE_H

#include "objects/construct.h"

/* Constructs `count` objects in device memory, and waits for that. */
um_status device_construct(int device, const um_type *type, char *objects, size_t count);

/* Whether a new array is best left to device_construct: managed pages come to lie where they are
 * first touched. A device that is busy is not waited for. */
bool device_should_clear(const um_type *type, const block *array);

/* Replaces a pinned block by a copy in device memory. A failure deletes it. */
um_status device_take_over(const um_type *type, block *moved);

/* Copies within device memory, after all earlier work, and waits for that. */
um_status device_copy(int device, char *to, const char *from, size_t size);

#endif
