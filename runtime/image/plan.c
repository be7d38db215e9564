#include "image/plan.h"

#include <stdlib.h>

#include "base/error.h"

plan *plan_create(bool keeps_rooms) {
    plan *made = calloc(1, sizeof *made);
    if (!made) {
        fail_no_memory();
        return NULL;
    }
    made->keeps_rooms = keeps_rooms;
    made->align = sizeof(void *);
    return made;
}

void plan_destroy(plan *done) {
    if (!done) return;
    graph_end(&done->graph);
    VECTOR_RELEASE(done->windows);
    for (int kind = 0; kind < PIECE_KINDS; kind++) VECTOR_RELEASE(done->pieces[kind]);
    VECTOR_RELEASE(done->patches);
    rooms_release(&done->rooms);
    free(done);
}

void plan_fit(plan *kept) {
    VECTOR_FIT(kept->graph.edges);
    VECTOR_FIT(kept->windows);
    for (int kind = 0; kind < PIECE_KINDS; kind++) VECTOR_FIT(kept->pieces[kind]);
    VECTOR_FIT(kept->patches);
}

bool plan_has_shape_in(const plan *of, span bytes) {
    for (size_t i = bytes.offset / WINDOW_SIZE; i * WINDOW_SIZE < bytes.offset + bytes.size; i++)
        if (of->windows.at[i].is_shape) return true;
    return false;
}
