#include "walk/crew.h"

#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "base/threads.h"

enum { MAX_CREW = 16 };

typedef struct shift {
    walker *leader;
    crew_fn *work;
    void *job;
    size_t count;
    atomic_size_t next;
} shift;

/* Made by its own thread, and kept for its frames and for what it knows of memory. */
static walker *make_member(const walker *leader) {
    walker *member = malloc(leader->rules->walker_size);
    if (!member) return NULL;
    memcpy(member, leader, leader->rules->walker_size);
    scan_begin(&member->scan, &member->client, leader->scan.context);
    member->scan.scope.n = leader->scan.scope.n;
    member->scan.deletes_nothing = true;
    member->scan.image = leader->scan.image;
    member->flaws = FLAWS_IGNORE;
    return member;
}

static um_status run_member(void *shared, size_t seat) {
    shift *on = shared;
    if (atomic_load(&on->next) >= on->count) return UM_OK;
    if (!on->leader->crew[seat]) on->leader->crew[seat] = make_member(on->leader);
    walker *member = on->leader->crew[seat];
    if (!member) return UM_ERROR_MEMORY;
    graph view = *on->leader->graph;
    member->graph = &view;
    member->frames = on->leader->frames;
    member->frames.is_on_heap = false;
    um_status status = UM_OK;
    for (size_t i; status == UM_OK && (i = atomic_fetch_add(&on->next, 1)) < on->count;)
        status = on->work(member, on->job, i);
    /* Frames for which the leader had made no room are lost. */
    if (member->frames.is_on_heap || member->frames.count > on->leader->frames.count)
        status = UM_ERROR_UNSUPPORTED;
    VECTOR_RELEASE(member->frames);
    if (status != UM_OK) atomic_store(&on->next, on->count);
    return status;
}

bool crew_run(walker *leader, crew_fn *work, void *job, size_t count, size_t width) {
    if (!leader->crew) leader->crew = calloc(MAX_CREW, sizeof(walker *));
    if (!leader->crew) return false;
    width = width < 1 ? 1 : width < MAX_CREW ? width : MAX_CREW;
    shift on = {.leader = leader, .work = work, .job = job, .count = count};
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    const um_status status = threads_run(run_member, &on, width, width);
    call_discard(&quiet);
    leader->crew_frames = 0;
    for (size_t i = 0; i < MAX_CREW; i++) {
        const walker *member = leader->crew[i];
        if (!member) continue;
        leader->crew_frames += member->scan.frame_count;
        side_reads_merge(&leader->scan.aside, &member->scan.aside);
        if (leader->rules->merge) leader->rules->merge(leader, member);
    }
    return status == UM_OK;
}

void crew_dismiss(walker *leader) {
    for (size_t i = 0; i < MAX_CREW; i++) {
        if (leader->crew[i]) scan_end(&leader->crew[i]->scan);
        free(leader->crew[i]);
    }
    free(leader->crew);
}
