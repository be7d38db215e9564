#include "walk/report.h"

#include <stdio.h>

#include "base/error.h"

/* Whether the flaw at `slot` gets a line, which is then begun. A struct that is both embedded and
 * pointed to is scanned twice, and is reported once. */
static bool begin_line(walker *walk, const char *slot, um_status status) {
    if (status != UM_ERROR_HOST_POINTER) walk->flawed = walk->scan.scope.self;
    walk->has_flaws = true;
    if (walk->flaws == FLAWS_IGNORE || walk->rules->note_flaw) return false;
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

/* Releases the cause. */
static um_status tell_verb(walker *walk, size_t index, const edge *link, text *cause) {
    const um_status status = walk->rules->note_flaw
                                 ? walk->rules->note_flaw(walk, index, link, text_chars(cause))
                                 : UM_OK;
    text_release(cause);
    return status;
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
    const edge link = {.type = type, .slot = (size_t)(at - walk->items), .parent = walk->holder};
    TRY(tell_verb(walk, NO_EDGE, &link, &cause));
    return is_listed ? end_line(walk) : UM_OK;
}

um_status walk_refuse(walker *walk, size_t index, um_status status, const char *format, ...) {
    edge *refused = walk_edge(walk, index);
    refused->flags |= EDGE_CLOSED;
    refused->live = refused->room = 0;
    const char *slot = index ? graph_slot(walk->graph, refused) : NULL;
    const bool is_listed = begin_line(walk, slot, status);
    if (!is_listed && !walk->rules->note_flaw) return UM_OK;
    if (is_listed) graph_add_edge_path(walk->graph, index, &walk->report);
    if (is_listed) text_add(&walk->report, " ");
    text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(is_listed ? &walk->report : &cause, format, arguments);
    va_end(arguments);
    return is_listed ? end_line(walk) : tell_verb(walk, index, refused, &cause);
}

static const char *cure_for_dangling(size_t index, const place *where) {
    if (where->kind == PLACE_UNMAPPED) return "; it is uninitialised, or its memory was freed";
    if (where->heap.state == HEAP_VACANT) return "; it was freed, or lies outside its block";
    if (index == 0) return "";
    if (where->heap.state == HEAP_FREED)
        return "; update every pointer to a block that is moved or freed, and pull before that";
    return where->state == BLOCK_DELETED
               ? "; set a pointer to NULL when its target is deleted, and copy with um_clone"
               : "";
}

um_status walk_refuse_dangling(walker *walk, size_t index, const place *where) {
    text what = {0};
    place_describe(where, &what);
    const um_status status = walk_refuse(walk, index, UM_ERROR_DANGLING, "points to %s%s",
                                         text_chars(&what), cure_for_dangling(index, where));
    text_release(&what);
    return status;
}

um_status walk_refuse_early(walker *walk, size_t index, const heap_block *block) {
    text history = {0};
    heap_add_history(block, &history);
    const um_status status = walk_refuse(
        walk, index, UM_ERROR_LENGTH,
        "starts %zu bytes before the block that it ends in (%s); give the index of its first "
        "element with UM_FIRST",
        (size_t)(block->start - walk_edge(walk, index)->target), text_chars(&history));
    text_release(&history);
    return status;
}

/* In elements: what an edge asks for, and what fits in so many bytes from its target. */
typedef struct tally {
    size_t wanted, there;
} tally;

static tally tally_of(const graph *in, size_t index, size_t room) {
    const edge *of = &in->edges.at[index];
    const um_type *item = of->type->element;
    const size_t head =
        of->type->kind == UM_KIND_TAIL ? (size_t)(graph_slot(in, of) - of->target) : 0;
    return (tally){type_count(item, (size_t)of->room - head),
                   room > head ? (room - head) / element_size(item) : 0};
}

void report_add_lengths(const graph *in, size_t index, size_t room, text *out) {
    const edge *of = &in->edges.at[index];
    const written_word word = type_room_word(of->type);
    const char *name = of->type->element->name;
    const tally count = tally_of(in, index, room);
    const char last = name[strlen(name) - 1];
    const bool has_plural =
        last >= 'a' && last <= 'z' && !strpbrk(name, "_") && !strchr("dhsxy", last);
    text_add(out, "has %.*s%s%zu %s%s%s, but its block holds ", word.length, word.chars,
             word.length ? " = " : "", count.wanted, has_plural ? "" : "of ", name,
             has_plural && count.wanted != 1 ? "s" : "");
    if (count.there > 0)
        text_add(out, "%zu", count.there);
    else
        text_add_size(out, room);
}

/* The commonest mistake is a length in bytes. */
static void add_cure_for_overrun(const um_type *link, tally count, text *out) {
    if (!link->length || count.there == 0 || count.wanted != count.there * link->element->size) {
        text_add(out, "allocate more, or correct the length");
        return;
    }
    char name[64];
    char close = 0;
    const bool has_name =
        sscanf(type_room_word(link).chars, "%*[A-Z_](%63[A-Za-z0-9_]%c", name, &close) == 2 &&
        close == ')';
    text_add(out, "is %s a number of bytes?", has_name ? name : "that");
}

static um_status refuse_heap_overrun(walker *walk, size_t index, const place *where) {
    const edge *overrun = walk_edge(walk, index);
    text what = {0};
    report_add_lengths(walk->graph, index, where->room, &what);
    text_add(&what, overrun->target == where->heap.start ? " (" : " from there on (");
    heap_add_history(&where->heap, &what);
    text_add(&what, "); ");
    add_cure_for_overrun(overrun->type, tally_of(walk->graph, index, where->room), &what);
    const um_status status = walk_refuse(walk, index, UM_ERROR_LENGTH, "%s", text_chars(&what));
    text_release(&what);
    return status;
}

/* A copy's root has as many objects as it was made with, however many the host has. */
static const char *cure_for_overrun(const place *where, const char *target) {
    if (where->kind != PLACE_UM || !where->copy || where->copy->root != target)
        return "allocate more";
    return block_role_of(&where->block) == ROLE_CLONE ? "give um_clone the array's .count"
                                                      : "give um_mirror the array's .count";
}

um_status walk_report_overrun(walker *walk, size_t index, size_t room) {
    const edge *overrun = walk_edge(walk, index);
    const written_word word = type_room_word(overrun->type);
    const tally count = tally_of(walk->graph, index, room);
    text what = {0};
    place where;
    const char *cure = "allocate more";
    if (place_in_um(overrun->target, &where)) {
        cure = cure_for_overrun(&where, overrun->target);
        text_add(&what, " in ");
        place_describe(&where, &what);
    } else if (heap_is_known && !walk->scan.image && !walk->scan.confine) {
        place_in_heap(overrun->target, &where);
        if (where.heap.state == HEAP_LIVE && where.room == room)
            return refuse_heap_overrun(walk, index, &where);
    }
    const um_status status =
        walk_refuse(walk, index, UM_ERROR_LENGTH,
                    "has the length %zu%s%.*s, but room for only %zu%s; %s, or correct the length",
                    count.wanted, word.length ? " by " : "", word.length, word.chars, count.there,
                    text_chars(&what), cure);
    text_release(&what);
    return status;
}
