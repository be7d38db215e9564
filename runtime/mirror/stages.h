/* The pool of pinned buffers that copies go through. Pinning is slow, so they are kept, and the
 * user's memory is never pinned. */
#ifndef UM_MIRROR_STAGES_H
#define UM_MIRROR_STAGES_H

#include "backend/backend.h"

enum { STAGE_SIZE = 1 << 20, MAX_STAGES = 96 };

typedef struct stage {
    char *bytes;
    backend_event *event;
    bool is_pending; /* a copy may be using it until the event */
    int device;
    unsigned epoch;
    struct stage *next;
} stage;

/* A stage that no copy is using. Once the pool has `enough`, it waits for one rather than grow. */
um_status stage_take(int device, size_t enough, stage **taken);

/* Notes that copies in the stream are using it. */
um_status stage_mark(stage *used, backend_stream *stream);
um_status stage_wait(stage *used);

void stage_give_back(stage *taken);

#endif
