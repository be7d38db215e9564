#ifndef UM_MEMORY_PLUGIN_H
#define UM_MEMORY_PLUGIN_H

#include <um/um.h>

typedef struct Guest {
    int n;
    double *values UM_LEN(n) UM_ALLOC;
} Guest;
UM_TYPE(Guest);

UM_KERNEL void never_end(size_t i, const int *stop UM_ONE);
UM_KERNEL void invite(size_t i, Guest **guests UM_LEN(UM_N) UM_EACH(UM_ONE));
um_status plugin_launch(void);

/* Has a kernel make three guests; deletes them, and tells how many they were. */
size_t plugin_invite(void);

#endif
