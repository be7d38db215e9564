#include "image/index.h"

#include "base/error.h"
#include "base/threads.h"

um_status index_open(plan *of, index_writer *writers, size_t count, size_t end) {
    /* So a pointer just past the last range is still inside the image. */
    of->size = (end + sizeof(void *)) & ~(sizeof(void *) - 1);
    size_t pieces[PIECE_KINDS] = {0};
    size_t rooms = 0;
    for (index_writer *each = writers; each < writers + count; each++) {
        for (int kind = 0; kind < PIECE_KINDS; kind++) {
            const size_t ranges = each->pieces[kind].count;
            each->pieces[kind] = (list_share){pieces[kind], 0};
            if (ranges > 0) pieces[kind] += ranges + each->size / WINDOW_SIZE + 1;
        }
        const size_t ranges = each->rooms.count;
        each->rooms = (list_share){rooms, 0};
        rooms += ranges;
    }
    TRY(VECTOR_ZEROS(of->windows, (of->size + WINDOW_SIZE - 1) / WINDOW_SIZE + 1));
    for (int kind = 0; kind < PIECE_KINDS; kind++)
        TRY(VECTOR_RESERVE(of->pieces[kind], pieces[kind]));
    return of->keeps_rooms ? VECTOR_RESERVE(of->rooms.spans, rooms) : UM_OK;
}

/* Until index_close, a window's first_piece counts its pieces. Two writers may share a window. */
static void count_pieces(plan *of, index_writer *writer, piece_kind kind) {
    const size_t added = writer->pieces[kind].count - writer->counted[kind];
    if (added == 0) return;
    window *last = &of->windows.at[(writer->covered[kind] - 1) / WINDOW_SIZE];
    __atomic_fetch_add(&last->first_piece[kind], (uint32_t)added, __ATOMIC_RELAXED);
    writer->counted[kind] += added;
}

static inline void add_pieces(plan *of, index_writer *writer, piece_kind kind, const char *host,
                              size_t offset, size_t end) {
    list_share *share = &writer->pieces[kind];
    if (offset < writer->covered[kind]) {
        host += writer->covered[kind] - offset;
        offset = writer->covered[kind];
    }
    while (offset < end) {
        const size_t first = offset % WINDOW_SIZE;
        const size_t size = end - offset < WINDOW_SIZE - first ? end - offset : WINDOW_SIZE - first;
        const uint16_t last = (uint16_t)(first + size - 1);
        const size_t covered = writer->covered[kind];
        piece *next = &of->pieces[kind].at[share->first + share->count];
        if (offset - first >= covered) count_pieces(of, writer, kind);
        if (first > 0 && offset == covered && next[-1].host + (first - next[-1].first) == host) {
            next[-1].last = last;
        } else {
            *next = (piece){host, (uint16_t)first, last};
            share->count++;
        }
        host += size;
        offset += size;
        writer->covered[kind] = offset;
    }
}

void index_add(plan *of, index_writer *writer, const range *added, const char *host,
               size_t offset) {
    if (of->keeps_rooms)
        rooms_add(&of->rooms.spans.at[writer->rooms.first], &writer->rooms.count,
                  (span){offset, range_room(&of->graph, added)});
    const size_t end = offset + range_live(&of->graph, added);
    if (end == offset) return;
    for (size_t i = offset / WINDOW_SIZE; added->flags & RANGE_SHAPE && i * WINDOW_SIZE < end; i++)
        if (!__atomic_load_n(&of->windows.at[i].is_shape, __ATOMIC_RELAXED))
            __atomic_store_n(&of->windows.at[i].is_shape, true, __ATOMIC_RELAXED);
    add_pieces(of, writer, piece_kind_of(added), host, offset, end);
}

static void gather_shares(plan *of, index_writer *writers, size_t count) {
    for (piece_kind kind = 0; kind < PIECE_KINDS; kind++) {
        for (index_writer *each = writers; each < writers + count; each++) {
            count_pieces(of, each, kind);
            VECTOR_CLOSE_UP(of->pieces[kind], each->pieces[kind].first, each->pieces[kind].count);
        }
        uint32_t total = 0;
        for (window *each = of->windows.at; each < of->windows.at + of->windows.count; each++) {
            total += each->first_piece[kind];
            each->first_piece[kind] = total - each->first_piece[kind];
        }
    }
    for (const index_writer *each = writers; each < writers + count; each++)
        VECTOR_CLOSE_UP(of->rooms.spans, each->rooms.first, each->rooms.count);
}

/* A counting sort of the pointers by the windows that hold them. */
typedef struct patching {
    plan *plan;
    slicing slices;
    VECTOR(uint32_t) next; /* for each slice and window: first a count, then a position */
    bool fills;
} patching;

static um_status patch_slice(void *shared, size_t slice) {
    const patching *job = shared;
    const graph *found = &job->plan->graph;
    patch *patches = job->fills ? job->plan->patches.at : NULL;
    uint32_t *next = &job->next.at[slice * job->plan->windows.count];
    const size_t end = slice_start(job->slices, slice + 1);
    for (size_t i = slice ? slice_start(job->slices, slice) : 1; i < end; i++) {
        const edge *each = &found->edges.at[i];
        if (!edge_is_relocated(each)) continue;
        const size_t slot = graph_slot_offset(found, each);
        const size_t last_window = (slot + sizeof(void *) - 1) / WINDOW_SIZE;
        for (size_t index = slot / WINDOW_SIZE; index <= last_window; index++) {
            const uint32_t position = next[index]++;
            if (patches)
                patches[position] =
                    (patch){(int64_t)(slot - index * WINDOW_SIZE), edge_offset(each)};
        }
    }
    return UM_OK;
}

static um_status add_patches(patching *job) {
    plan *of = job->plan;
    const size_t windows = of->windows.count;
    /* Mostly empty windows are not worth a table for each slice. */
    if (windows > job->slices.items / job->slices.count * 4) job->slices.count = 1;
    TRY(VECTOR_ZEROS(job->next, job->slices.count * windows));
    threads_run_slices(patch_slice, job, job->slices);
    uint32_t total = 0;
    for (size_t i = 0; i < windows; i++) {
        of->windows.at[i].first_patch = total;
        for (size_t at = i; at < job->next.count; at += windows) {
            total += job->next.at[at];
            job->next.at[at] = total - job->next.at[at];
        }
    }
    TRY(VECTOR_RESERVE(of->patches, total));
    of->patches.count = total;
    job->fills = true;
    threads_run_slices(patch_slice, job, job->slices);
    return UM_OK;
}

um_status index_close(plan *of, index_writer *writers, size_t count) {
    gather_shares(of, writers, count);
    patching job = {.plan = of, .slices = threads_slice(of->graph.edges.count)};
    const um_status status = add_patches(&job);
    VECTOR_RELEASE(job.next);
    return status == UM_OK && of->keeps_rooms ? rooms_finish(&of->rooms) : status;
}

static um_status index_sorted(plan *of, const range_list *ranges) {
    index_writer writer = {.size = of->size};
    for (size_t i = 0; i < ranges->count; i++) {
        const size_t end = ranges->at[i].key + range_room(&of->graph, &ranges->at[i]);
        if (end > writer.size) writer.size = end;
        index_expect(&writer, &ranges->at[i]);
    }
    TRY(index_open(of, &writer, 1, writer.size));
    for (size_t i = 0; i < ranges->count; i++) {
        const range *next = &ranges->at[i];
        index_add(of, &writer, next, of->graph.edges.at[next->edge].target, next->key);
    }
    return index_close(of, &writer, 1);
}

um_status plan_index(plan *of) {
    range_list ranges = {0};
    um_status status = ranges_of(&of->graph, RANGES_BY_OFFSET, &ranges);
    if (status == UM_OK) status = index_sorted(of, &ranges);
    VECTOR_RELEASE(ranges);
    return status;
}
