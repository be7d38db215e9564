/* Which of the elements that an array keeps may own what the dropped ones do. */
#ifndef UM_OBJECTS_SHARERS_H
#define UM_OBJECTS_SHARERS_H

#include "walk/graph.h"

/* After the walk of the dropped ones, which has marked their blocks. It evaluates no annotation,
 * and looks once at each pointer of the `count` objects. No less will do, and it cannot be put off:
 * by the next call the program may have moved a shared pointer out, to where um never looks. */
elements sharers_find(const graph *dropped, const um_type *type, const char *objects, size_t count);

#endif
