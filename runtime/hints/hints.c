/* um_prefetch, um_advise and um_pages_of. */
#include <stdlib.h>

#include "base/error.h"
#include "base/settings.h"
#include "hints/footprint.h"
#include "objects/undo.h"
#include "walk/request.h"

/* A um_pages is the address of an empty block with this attachment, so um_delete takes it. */
typedef struct snapshot {
    attachment head;
    footprint pages;
} snapshot;

static const um_type pages_type = {
    .name = "um_pages", .size = 1, .align = 1, .id = UINT64_C(0x756d5f7061676573)};

typedef struct hint {
    bool is_advice;
    um_destination destination;
    um_advice advice;
} hint;

static um_status check_hint(hint given) {
    if (given.is_advice && (given.advice < UM_NO_ADVICE || given.advice > UM_PREFER_HOST))
        return fail(UM_ERROR_ARGUMENT,
                    "%d is no advice; give UM_READ_MOSTLY, UM_PREFER_DEVICE, UM_PREFER_HOST or "
                    "UM_NO_ADVICE",
                    (int)given.advice);
    if (!given.is_advice && given.destination != UM_TO_DEVICE && given.destination != UM_TO_HOST)
        return fail(UM_ERROR_ARGUMENT, "%d is no destination; give UM_TO_DEVICE or UM_TO_HOST",
                    (int)given.destination);
    return UM_OK;
}

static um_status send_hint(hint given, int device, const footprint *pages,
                           const um_options *options) {
    size_t bytes = 0;
    for (size_t i = 0; current_trace && i < pages->count; i++) bytes += pages->at[i].size;
    trace_amount(bytes, "of managed pages");
    if (pages->count == 0) return UM_OK;
    TRACE_PHASE(PHASE_QUEUEING);
    if (given.is_advice) return memory_advise(device, pages->at, pages->count, given.advice);
    return backend_prefetch(device, options_stream(options), pages->at, pages->count,
                            given.destination);
}

static um_status hint_snapshot(hint given, int device, const void *root,
                               const um_options *options) {
    if (!root) return fail(UM_ERROR_ARGUMENT, "the um_pages is NULL; make one with um_pages_of");
    place where;
    /* A reset has taken the pages too, and a stale snapshot is harmless. */
    if (place_in_um(root, &where) && where.state == BLOCK_LOST) return UM_OK;
    TRY(request_find_handle(root, &where));
    if (block_role_of(&where.block) != ROLE_PAGES)
        return fail(UM_ERROR_ARGUMENT,
                    "this is a block of %s, not a um_pages; give it its own type",
                    block_type(&where.block)->name);
    const snapshot *kept = (const snapshot *)block_attachment(&where.block);
    return send_hint(given, device, &kept->pages, options);
}

static um_status give_hint(hint given, const um_type *type, const void *root,
                           const um_options *options) {
    int device = 0;
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT | (given.is_advice ? 0 : TAKES_STREAM),
                      &device));
    TRY(check_hint(given));
    TRACE_CALL(NULL);
    if (!type) return hint_snapshot(given, device, root, options);
    page_run few[16];
    footprint pages;
    VECTOR_ON(pages, few);
    um_status status = footprint_take(type, root, options, &pages);
    if (status == UM_OK) status = send_hint(given, device, &pages, options);
    VECTOR_RELEASE(pages);
    return status;
}

um_status um_impl_prefetch(um_site site, const um_type *type, const void *root,
                           um_destination destination, const um_options *options) {
    api_call call;
    call_begin(&call, "um_prefetch", site);
    give_hint((hint){.destination = destination}, type, root, options);
    return call_end(&call);
}

um_status um_impl_advise(um_site site, const um_type *type, const void *root, um_advice advice,
                         const um_options *options) {
    api_call call;
    call_begin(&call, "um_advise", site);
    give_hint((hint){.is_advice = true, .advice = advice}, type, root, options);
    return call_end(&call);
}

static void release_snapshot(attachment *self, um_site site) {
    (void)site;
    snapshot *doomed = (snapshot *)self;
    VECTOR_RELEASE(doomed->pages);
    free(doomed);
}

static um_status give_address(const block_request *request, um_pages **pages) {
    block made;
    TRY(block_allocate(request, &made));
    const um_status status = undo_note_block(made.start);
    if (status == UM_OK)
        *pages = (um_pages *)made.start;
    else
        block_delete(&made, request->site);
    return status;
}

static um_status make_snapshot(um_site site, const um_type *type, const void *root,
                               const um_options *options, um_pages **pages) {
    block_request request = {.site = site, .type = &pages_type, .align = 1, .role = ROLE_PAGES};
    TRY(request_enter(options, TAKES_COUNT | TAKES_CONTEXT, &request.device));
    snapshot *made = malloc(sizeof *made);
    if (!made) return fail_no_memory();
    *made = (snapshot){.head = {.release = release_snapshot, .count = 1}};
    request.space = settings_get()->space;
    request.attached = &made->head;
    um_status status = footprint_take(type, root, options, &made->pages);
    if (status == UM_OK) status = give_address(&request, pages);
    if (status != UM_OK) release_snapshot(&made->head, site);
    return status;
}

um_pages *um_impl_pages_of(um_site site, const um_type *type, const void *root,
                           const um_options *options) {
    api_call call;
    call_begin(&call, "um_pages_of", site);
    um_pages *pages = NULL;
    make_snapshot(site, type, root, options, &pages);
    call_end(&call);
    return pages;
}

um_pages *um_impl_pages_of_by(const um_caller *by, const void *root, const um_options *options) {
    return um_impl_pages_of(by->site, type_of_caller(by), root, options_or_none(options));
}
