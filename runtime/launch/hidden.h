/* The hidden arguments of a launch: the globals that a kernel of SOURCES reads. */
#ifndef UM_LAUNCH_HIDDEN_H
#define UM_LAUNCH_HIDDEN_H

#include "backend/backend.h"

typedef struct hidden_arguments {
    const um_source_kernel *kernel;
    char *bytes; /* the parameters, and then the globals */
    int device;
    bool is_in_use; /* the kernel reads variables of the host's in place */
    _Alignas(256) char few[1024];
} hidden_arguments;

/* Takes the globals' values as they are now. One that fails is not released. */
um_status hidden_gather(hidden_arguments *hidden, const um_source_kernel *kernel,
                        const void *parameters);

/* Gives the device those that are too large to be arguments. */
um_status hidden_place(hidden_arguments *hidden, int device, backend_stream *stream);

/* After the launch: waits until the program may change the globals again. */
um_status hidden_finish(const hidden_arguments *hidden, backend_stream *stream);

void hidden_release(hidden_arguments *hidden);

#endif
