/* um_dump and um_draw. */
#include <errno.h>
#include <string.h>

#include "show/formats.h"
#include "show/names.h"

typedef struct showing {
    request asked; /* without a type, it is that of the root's block */
    format_fn *format;
    FILE *stream;
} showing;

static um_status write_out(const showing *job, const scene *shown) {
    summary boiled = {.scene = shown};
    text out = {0};
    um_status status = summary_make(&boiled);
    if (status == UM_OK) job->format(&boiled, &out);
    if (status == UM_OK && out.is_cut) status = fail_no_memory();
    /* A debugger's user is not kept waiting for the stream's buffer to fill. */
    if (status == UM_OK && (fputs(out.chars, job->stream) == EOF || fflush(job->stream) == EOF))
        status = fail(UM_ERROR_ARGUMENT, "could not write to the stream: %s", strerror(errno));
    text_release(&out);
    summary_release(&boiled);
    return status;
}

/* The table tells all, so neither side is read or waited for. */
static um_status show_mirror(const showing *job, const place *where) {
    mirror *of = NULL;
    const um_status refusal = mirror_find(job->asked.root, &of);
    if (!of) return refusal;
    TRY(request_require_whole(job->asked.options, where, job->asked.root));
    return write_out(job, &(scene){.graph = &of->table->graph, .mirror = of});
}

static um_status take_type_of_block(request *asked, const place *where) {
    if (where->state == BLOCK_FOREIGN)
        return fail(UM_ERROR_ARGUMENT,
                    "um did not allocate %p, and so does not know its type; cast the pointer, or "
                    "in a debugger name the type to um_dump_as or um_draw_as",
                    asked->root);
    if (!place_is_handle(where, asked->root)) return request_refuse_handle(asked->root, where);
    if (block_role_of(&where->block) == ROLE_PAGES)
        return fail(UM_ERROR_ARGUMENT, "a um_pages is no graph; give the root that it was made of");
    asked->type = block_type(&where->block);
    if (!block_type_is_lost(&where->block)) return UM_OK;
    return fail(UM_ERROR_UNSUPPORTED, "the library that described %s has been unloaded",
                asked->type->name);
}

/* A fault is a good reason to look at a graph, so it does not fail the call. */
static um_status excuse_fault(um_status status, scene *shown) {
    if (status != UM_ERROR_KERNEL) return status;
    fail_retract();
    shown->has_faulted = true;
    return UM_OK;
}

static um_status show(request *asked) {
    const showing *job = (const showing *)asked;
    scene shown = {0};
    int device = 0;
    TRY(excuse_fault(request_enter(asked->options, TAKES_COUNT | TAKES_CONTEXT, &device), &shown));
    if (!job->stream) return fail(UM_ERROR_ARGUMENT, "the stream is NULL; give an open FILE *");
    if (!asked->root) return fail(UM_ERROR_ARGUMENT, "the root is NULL; give a graph");
    place where;
    place_in_um(asked->root, &where);
    if (place_is_handle(&where, asked->root) && block_role_of(&where.block) == ROLE_MIRROR)
        return show_mirror(job, &where);
    if (!asked->type) TRY(take_type_of_block(asked, &where));

    if (!shown.has_faulted)
        TRY(excuse_fault(backend_begin_host_access(WAIT_FOR_HOST_WRITERS), &shown));
    um_status status = scene_walk(&shown, asked, device);
    if (status == UM_OK) status = write_out(job, &shown);
    if (!shown.has_faulted) backend_end_host_access();
    scene_release(&shown);
    return status;
}

um_status um_impl_dump(um_site site, const um_type *type, const void *root, FILE *stream,
                       const um_options *options) {
    return request_call("um_dump", site, show,
                        &(showing){{type, root, options, NULL}, format_dump, stream}.asked);
}

um_status um_impl_draw(um_site site, const um_type *type, const void *root, FILE *stream,
                       const um_options *options) {
    return request_call("um_draw", site, show,
                        &(showing){{type, root, options, NULL}, format_drawing, stream}.asked);
}

/* ---- For a debugger ---- */

static um_status show_by_hand(const char *name, format_fn *format, const void *root,
                              const char *const *spelling, FILE *stream) {
    um_options options = no_options;
    showing job = {{.root = root, .options = &options}, format, stream ? stream : stderr};
    const int saved_errno = errno;
    api_call call;
    call_begin(&call, name, (um_site){0});
    if (!spelling || names_find_type(*spelling, &job.asked.type, &options.count) == UM_OK)
        request_run(show, &job.asked);
    const um_status status = call_end(&call);
    errno = saved_errno;
    return status;
}

#undef um_dump
#undef um_draw

um_status um_dump(const void *root, FILE *stream) {
    return show_by_hand("um_dump", format_dump, root, NULL, stream);
}

um_status um_draw(const void *root, FILE *stream) {
    return show_by_hand("um_draw", format_drawing, root, NULL, stream);
}

um_status um_dump_as(const void *root, const char *type, FILE *stream) {
    return show_by_hand("um_dump_as", format_dump, root, &type, stream);
}

um_status um_draw_as(const void *root, const char *type, FILE *stream) {
    return show_by_hand("um_draw_as", format_drawing, root, &type, stream);
}
