/* What the tests send. */
#ifndef MPI_PARCELS_H
#define MPI_PARCELS_H

#include <um/um.h>

typedef struct Parcel {
    int sender, number;
    int64_t size, room;
    unsigned char *bytes UM_LEN(size) UM_CAP(room);
    struct Parcel *self UM_ONE;
} Parcel;
UM_TYPE(Parcel);

typedef struct Other {
    double value;
} Other;
UM_TYPE(Other);

#endif
