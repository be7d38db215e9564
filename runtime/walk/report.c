#include "walk/report.h"

#include "base/error.h"

/* Whether the flaw at `slot` gets a line, which is then begun. A struct that is both embedded and
 * pointed to is scanned twice, and is reported once. */
static bool begin_line(walker *walk, const char *slot, um_status status) {
    if (status != UM_ERROR_HOST_POINTER) walk->flawed = walk->scan.scope.self;
    walk->has_flaws = true;
    if (walk->flaws == FLAWS_IGNORE) return false;
    if (walk->flaw_count >= UM_MAX_REPORTS) {
        walk->flaw_count++;
        return false;
    }
    for (size_t i = 0; i < walk->flaw_count; i++)
        if (walk->reported[i] == slot) return false;
    if (walk->flaw_count == 0)
        walk->first_flaw = status;
    else
        text_add(&walk->report, "\n    ");
    walk->reported[walk->flaw_count++] = slot;
    return true;
}

um_status walk_conclude(walker *walk) {
    if (walk->flaw_count > UM_MAX_REPORTS)
        text_add(&walk->report, "\n    and %zu more, past the %d that are listed",
                 walk->flaw_count - UM_MAX_REPORTS, UM_MAX_REPORTS);
    walk->flaw_count = 0;
    return fail_with(walk->first_flaw, &walk->report);
}

static um_status end_line(walker *walk) {
    return walk->flaws == FLAWS_STOP ? walk_conclude(walk) : UM_OK;
}

um_status walk_report_flaw(scanner *scan, const um_type *type, const char *at) {
    walker *walk = (walker *)scan;
    TRY(scan->flaw.failure);
    if (walk_is_in_spare(walk)) return UM_OK;
    text cause = {0};
    const bool is_listed = begin_line(walk, at, scan_explain(scan, type, &cause));
    if (is_listed) {
        graph_add_path(walk->graph, walk->holder, (size_t)(at - walk->items), type, &walk->report);
        text_add(&walk->report, " %s", text_chars(&cause));
    }
    text_release(&cause);
    return is_listed ? end_line(walk) : UM_OK;
}

um_status walk_refuse(walker *walk, size_t index, um_status status, const char *format, ...) {
    edge *refused = walk_edge(walk, index);
    refused->flags |= EDGE_CLOSED;
    refused->live = refused->room = 0;
    const char *slot = index ? graph_slot(walk->graph, refused) : NULL;
    if (!begin_line(walk, slot, status)) return UM_OK;
    graph_add_edge_path(walk->graph, index, &walk->report);
    text_add(&walk->report, " ");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&walk->report, format, arguments);
    va_end(arguments);
    return end_line(walk);
}

um_status walk_refuse_dangling(walker *walk, size_t index, const place *where) {
    text what = {0};
    place_describe(where, &what);
    const um_status status = walk_refuse(
        walk, index, UM_ERROR_DANGLING, "points to %s%s", text_chars(&what),
        where->kind == PLACE_UNMAPPED ? "; it is uninitialised, or its memory was freed"
        : index > 0 && where->state == BLOCK_DELETED
            ? "; set a pointer to NULL when its target is deleted, and copy with um_clone"
            : "");
    text_release(&what);
    return status;
}

um_status walk_report_overrun(walker *walk, size_t index, size_t room) {
    const edge *overrun = walk_edge(walk, index);
    const um_type *type = overrun->type;
    const um_type *item = type->element;
    size_t head = 0;
    if (type->kind == UM_KIND_TAIL)
        head = (size_t)(graph_slot(walk->graph, overrun) - overrun->target);
    const size_t wanted = type_count(item, (size_t)overrun->room - head);
    const size_t there = room > head ? (room - head) / item->size : 0;

    text what = {0};
    place where;
    if (place_in_um(overrun->target, &where)) {
        text_add(&what, " in ");
        place_describe(&where, &what);
    }
    const um_status status =
        walk_refuse(walk, index, UM_ERROR_LENGTH,
                    "has the length %zu%s%s, but room for only %zu%s; allocate more, or correct "
                    "the length",
                    wanted, type->words ? " by " : "", type->words ? type->words : "", there,
                    text_chars(&what));
    text_release(&what);
    return status;
}
