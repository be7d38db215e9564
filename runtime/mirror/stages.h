/* The pool of pinned buffers that copies go through. Pinning is slow, so they are kept, and the
 * user's memory is never pinned. */
#ifndef UM_MIRROR_STAGES_H
#define UM_MIRROR_STAGES_H

#include "backend/backend.h"

enum { STAGE_SIZE = 2 << 20, MAX_STAGES = 48 };

typedef struct stage {
    char *bytes;
    backend_event *event;
    bool is_pending; /* a copy may be using it until the event */
    int device;
    unsigned epoch;
    struct stage *next;
} stage;

/* Takes from one to *count stages that no copy is using, and sets *count to how many. Only for the
 * first does it wait or fail, so threads that hold stages never wait for each other. */
um_status stages_take(int device, stage **taken, size_t *count);
void stages_give_back(stage *const *taken, size_t count);

/* Notes that copies in the stream are using it. */
um_status stage_mark(stage *used, backend_stream *stream);
um_status stage_wait(stage *used);

#endif
