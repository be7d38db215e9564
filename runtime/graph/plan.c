/* Builds a plan's pieces and patches, window by window. */
#include "graph/plan.h"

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
    for (int kind = 0; kind < PIECE_KINDS; kind++) VECTOR_RELEASE(done->pieces[kind].list);
    VECTOR_RELEASE(done->patches);
    rooms_release(&done->rooms);
    free(done);
}

void plan_fit(plan *kept) {
    VECTOR_FIT(kept->graph.edges);
    VECTOR_FIT(kept->windows);
    for (int kind = 0; kind < PIECE_KINDS; kind++) VECTOR_FIT(kept->pieces[kind].list);
    VECTOR_FIT(kept->patches);
}

static inline um_status add_windows(plan *of, size_t count) {
    TRY(VECTOR_RESERVE(of->windows, count));
    while (of->windows.count < count) of->windows.at[of->windows.count++] = (window){0};
    return UM_OK;
}

/* Until plan_finish, a window's first_piece counts its pieces. */
static um_status add_pieces(plan *of, piece_kind kind, const char *host, size_t offset,
                            size_t end) {
    __typeof__(*of->pieces) *pieces = &of->pieces[kind];
    if (offset < pieces->covered) {
        host += pieces->covered - offset;
        offset = pieces->covered;
    }
    while (offset < end) {
        const size_t first = offset % WINDOW_SIZE;
        const size_t size = end - offset < WINDOW_SIZE - first ? end - offset : WINDOW_SIZE - first;
        const uint16_t last = (uint16_t)(first + size - 1);
        TRY(VECTOR_RESERVE(pieces->list, pieces->list.count + 1));
        piece *next = &pieces->list.at[pieces->list.count];
        if (first > 0 && offset == pieces->covered &&
            next[-1].host + (first - next[-1].first) == host) {
            next[-1].last = last;
        } else {
            pieces->list.at[pieces->list.count++] = (piece){host, (uint16_t)first, last};
            of->windows.at[offset / WINDOW_SIZE].first_piece[kind]++;
        }
        host += size;
        offset += size;
        pieces->covered = offset;
    }
    return UM_OK;
}

um_status plan_add_range(plan *of, const range *added, const char *host, size_t offset) {
    const size_t room = range_room(&of->graph, added);
    if (offset + room > of->size) of->size = offset + room;
    bool is_kept = false;
    if (of->keeps_rooms) TRY(rooms_add(&of->rooms, (span){offset, room}, &is_kept));

    const size_t end = offset + range_live(&of->graph, added);
    if (end == offset) return UM_OK;
    const size_t last_window = (end - 1) / WINDOW_SIZE;
    TRY(add_windows(of, last_window + 1));
    if (added->flags & RANGE_SHAPE)
        for (size_t i = offset / WINDOW_SIZE; i <= last_window; i++)
            of->windows.at[i].is_shape = true;
    return add_pieces(of, added->flags & RANGE_CONST ? PIECES_CONST : PIECES_WRITABLE, host, offset,
                      end);
}

/* Counts each window's patches; or, once first_patch is where they end, fills them in backwards. */
static void visit_patches(plan *of, bool fills) {
    const graph *found = &of->graph;
    for (size_t i = found->edges.count; --i > 0;) {
        const edge *each = &found->edges.at[i];
        if (!edge_is_relocated(each)) continue;
        const size_t slot = graph_slot_offset(found, each);
        const size_t last_window = (slot + sizeof(void *) - 1) / WINDOW_SIZE;
        for (size_t index = slot / WINDOW_SIZE; index <= last_window; index++) {
            uint32_t *position = &of->windows.at[index].first_patch;
            if (fills)
                of->patches.at[--*position] =
                    (patch){(int64_t)(slot - index * WINDOW_SIZE), edge_offset(each)};
            else
                ++*position;
        }
    }
}

um_status plan_finish(plan *of) {
    /* So a pointer just past the last range is still inside the image. */
    of->size = (of->size + sizeof(void *)) & ~(sizeof(void *) - 1);
    TRY(add_windows(of, (of->size + WINDOW_SIZE - 1) / WINDOW_SIZE + 1));
    visit_patches(of, false);
    window total = {0};
    for (window *each = of->windows.at; each < of->windows.at + of->windows.count; each++) {
        for (int kind = 0; kind < PIECE_KINDS; kind++) {
            total.first_piece[kind] += each->first_piece[kind];
            each->first_piece[kind] = total.first_piece[kind] - each->first_piece[kind];
        }
        total.first_patch += each->first_patch;
        each->first_patch = total.first_patch;
    }
    TRY(VECTOR_RESERVE(of->patches, total.first_patch));
    of->patches.count = total.first_patch;
    visit_patches(of, true);
    return of->keeps_rooms ? rooms_finish(&of->rooms) : UM_OK;
}

bool plan_has_shape_in(const plan *of, span bytes) {
    for (size_t i = bytes.offset / WINDOW_SIZE; i * WINDOW_SIZE < bytes.offset + bytes.size; i++)
        if (of->windows.at[i].is_shape) return true;
    return false;
}

um_status plan_index(plan *of) {
    range_list ranges = {0};
    um_status status = ranges_of(&of->graph, RANGES_BY_OFFSET, &ranges);
    for (size_t i = 0; status == UM_OK && i < ranges.count; i++) {
        const range *next = &ranges.at[i];
        status = plan_add_range(of, next, of->graph.edges.at[next->edge].target, next->key);
    }
    VECTOR_RELEASE(ranges);
    return status == UM_OK ? plan_finish(of) : status;
}
