#include "show/scene.h"

#include "walk/admit.h"
#include "walk/heap.h"

enum { FIRST_FLAWS = 10, FLAWS_OF_A_FIELD = 3, MOST_FLAWS = 100 };

/* A flaw that a scan has found, until it gets an edge. */
typedef struct loose_flaw {
    edge link;
    size_t words; /* its position among the scene's flaws; or SIZE_MAX */
} loose_flaw;

typedef struct viewer {
    gpu_walker gpu;
    scene *scene;
    VECTOR(loose_flaw) loose;
} viewer;

/* ---- Flaws ---- */

static um_status cover(scene *of, size_t edge_count) {
    TRY(VECTOR_RESERVE(of->findings, edge_count));
    while (of->findings.count < edge_count) of->findings.at[of->findings.count++] = (finding){0};
    return UM_OK;
}

static bool gets_words(const scene *in, const um_type *field) {
    if (in->flaws.count < FIRST_FLAWS || in->walked.edges.count <= SMALL_SCENE)
        return in->flaws.count < MOST_FLAWS;
    size_t alike = 0;
    for (size_t i = 0; i < in->flaws.count; i++) alike += in->flaws.at[i].field == field;
    return alike < FLAWS_OF_A_FIELD && in->flaws.count < MOST_FLAWS;
}

static um_status note_flaw(walker *walk, size_t index, const edge *link, const char *cause) {
    viewer *self = (viewer *)walk;
    scene *in = self->scene;
    /* A string or UM_UNTIL that does not end has its edge already. */
    const size_t last = walk->graph->edges.count - 1;
    edge *newest = walk_edge(walk, last);
    if (index == NO_EDGE && newest->type == link->type && newest->parent == link->parent &&
        newest->slot == link->slot) {
        index = last;
        newest->live = newest->room = 0;
    }
    TRY(cover(in, last + 1));
    const bool has_words = gets_words(in, link->type);
    if (index == NO_EDGE)
        VECTOR_PUSH(self->loose, (loose_flaw){*link, has_words ? in->flaws.count : SIZE_MAX});
    else
        in->findings.at[index].is_flawed = true;
    if (!has_words) return UM_OK;
    VECTOR_PUSH(in->flaws, (flaw){.edge = index, .field = link->type});
    text *words = &in->flaws.at[in->flaws.count - 1].cause;
    text_add(words, "%s", cause);
    /* A cause is empty only if there was no memory for it. */
    return words->length == 0 ? fail_no_memory() : UM_OK;
}

static um_status attach_loose_flaws(const viewer *self) {
    scene *in = self->scene;
    TRY(cover(in, in->walked.edges.count + self->loose.count));
    for (size_t i = 0; i < self->loose.count; i++) {
        const loose_flaw *each = &self->loose.at[i];
        if (each->words != SIZE_MAX) in->flaws.at[each->words].edge = in->walked.edges.count;
        in->findings.at[in->walked.edges.count].is_flawed = true;
        VECTOR_PUSH(in->walked.edges, each->link);
    }
    return UM_OK;
}

/* ---- What may be read ---- */

/* A driver that has failed cannot tell the program's CUDA memory from other memory. */
static void locate(const scene *in, const char *address, place *where) {
    if (place_in_um(address, where)) return;
    if (place_identify(address, where) != UM_OK) {
        fail_retract();
        if (heap_is_known) place_in_heap(address, where);
    }
    if (where->kind != PLACE_HOST) return;
    const size_t room = mappings_room(&in->readable, address);
    if (room < where->room) where->room = room;
    if (room == 0) where->kind = PLACE_UNMAPPED;
}

static bool is_cuda_memory(const place *where) {
    return where->kind == PLACE_UM || where->kind == PLACE_CUDA;
}

static bool may_read(const scene *in, const place *where) {
    return place_is_readable(where) &&
           !(in->has_faulted && is_cuda_memory(where) && where->block.space == UM_SPACE_MANAGED);
}

static bool confine(scanner *scan, const char *base, size_t size) {
    (void)size;
    const scene *in = ((viewer *)scan)->scene;
    place where;
    locate(in, base, &where);
    if (!may_read(in, &where)) return false;
    const span around = mappings_around(&in->readable, base);
    const size_t room = mappings_room(&in->readable, base);
    scan->read_start = where.kind == PLACE_UM          ? where.block.start
                       : where.heap.state == HEAP_LIVE ? where.heap.start
                                                       : base - ((uintptr_t)base - around.offset);
    scan->read_end = base + (where.room < room ? where.room : room);
    return true;
}

/* ---- Admitting ---- */

/* Host memory is no flaw in a graph that starts there, which is one to copy. */
static um_status note_if_stray(walker *walk, size_t index, const place *where) {
    const finding *all = ((viewer *)walk)->scene->findings.at;
    const edge *link = walk_edge(walk, index);
    if (all[0].space == UM_SPACE_DEFAULT || all[link->parent].space == UM_SPACE_DEFAULT ||
        all[index].is_flawed)
        return UM_OK;
    text cause = {0};
    if (gets_words(((viewer *)walk)->scene, link->type)) {
        text_add(&cause, "points to ");
        place_describe(where, &cause);
        text_add(&cause, ", which the GPU cannot read");
    }
    const um_status status = note_flaw(walk, index, link, text_chars(&cause));
    text_release(&cause);
    return status;
}

/* Unlike a check, this reads on through a stray pointer. */
static um_status admit_plain(walker *walk, size_t index, const place *where, size_t *room) {
    const edge *link = walk_edge(walk, index);
    if (edge_has_range(link) && heap_is_known && !((viewer *)walk)->scene->has_faulted)
        TRY(admit_readable(walk, index, room));
    else if (where->kind == PLACE_DEAD)
        return walk_refuse_dangling(walk, index, where);
    *room = where->room;
    if (edge_has_range(link) && link->room > *room) {
        /* A confined walk is taken for one of an image, whose messages leave the heap out. */
        walk->scan.confine = NULL;
        const um_status status = walk_report_overrun(walk, index, *room);
        walk->scan.confine = confine;
        return status;
    }
    return note_if_stray(walk, index, where);
}

static um_status admit_located(walker *walk, size_t index, const place *where, size_t *room) {
    const scene *in = ((viewer *)walk)->scene;
    edge *link = walk_edge(walk, index);
    if (is_cuda_memory(where)) {
        if (!may_read(in, where)) link->flags |= EDGE_CLOSED;
        if (in->has_faulted) ((gpu_walker *)walk)->device = where->block.device;
        return admit_usable(walk, index, room);
    }
    if (link->type->kind == UM_KIND_DEVICE)
        return in->has_faulted ? UM_OK : admit_usable(walk, index, room);
    if (where->kind == PLACE_UNMAPPED)
        return walk_refuse(walk, index, UM_ERROR_DANGLING,
                           "points to an address where nothing can be read; it is uninitialised, "
                           "or its memory was freed");
    return place_is_plain(where) ? admit_plain(walk, index, where, room)
                                 : walk_refuse_dangling(walk, index, where);
}

static um_status admit(walker *walk, size_t index, size_t *room) {
    scene *in = ((viewer *)walk)->scene;
    const edge *link = walk_edge(walk, index);
    TRY(cover(in, index + 1));
    if (link->type->kind == UM_KIND_HOST) return UM_OK;
    if (link->type->kind == UM_KIND_FUNCTION) return admit_usable(walk, index, room);

    place where, before;
    locate(in, link->target, &where);
    const bool may_be_at_end = link->type->kind == UM_KIND_VIEW || (index == 0 && link->room == 0);
    if (may_be_at_end && (uintptr_t)link->target > 1 &&
        (where.kind == PLACE_DEAD || where.kind == PLACE_UNMAPPED)) {
        locate(in, link->target - 1, &before);
        if (before.room == 1) where = before;
    }
    if (is_cuda_memory(&where)) in->findings.at[index].space = (uint8_t)where.block.space;
    return admit_located(walk, index, &where, room);
}

um_status scene_walk(scene *made, const request *asked, int device) {
    static const walk_rules rules = {
        .admit = admit, .kinds = KINDS_IN_SLOT, .confine = confine, .note_flaw = note_flaw};
    made->graph = &made->walked;
    TRY(mappings_read(&made->readable));
    viewer self = {.scene = made};
    walker *walk = &self.gpu.walk;
    gpu_walk_begin(&self.gpu, &rules, &made->walked, request_context(asked->options, asked->root),
                   device);
    um_status status = walk_from(walk, asked->type, asked->root,
                                 request_count(asked->options, asked->type, asked->root));
    if (status == UM_OK) status = attach_loose_flaws(&self);
    VECTOR_RELEASE(self.loose);
    walk_end(walk);
    return status;
}

void scene_release(scene *done) {
    for (size_t i = 0; i < done->flaws.count; i++) text_release(&done->flaws.at[i].cause);
    VECTOR_RELEASE(done->flaws);
    VECTOR_RELEASE(done->findings);
    VECTOR_RELEASE(done->readable);
    graph_end(&done->walked);
}

const char *scene_cause(const scene *in, size_t index) {
    for (size_t i = in->flaws.count; i-- > 0;)
        if (in->flaws.at[i].edge == index) return text_chars(&in->flaws.at[i].cause);
    return NULL;
}
