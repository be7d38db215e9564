#include "mirror/opening.h"

#include "base/settings.h"
#include "base/threads.h"

static void note_slot(translator *job, size_t slot) {
    if (job->failure == UM_OK) job->failure = VECTOR_RESERVE(job->slots, job->slots.count + 1);
    if (job->failure == UM_OK) job->slots.at[job->slots.count++] = slot;
}

/* A young block is its own host, for it has no other yet. */
static bool is_opening_young(const translator *job) {
    return job->host == job->shadow->bytes + job->element;
}

/* Tells whether the slot now leads into the shadow. */
static inline bool open_slot(shadow *copy, const um_type *type, size_t slot) {
    size_t offset = 0;
    if (type->kind == UM_KIND_HOST) shadow_mark(copy, slot, type->size, true);
    if (!type_is(type, KINDS_RELOCATED)) return false;
    if (shadow_is_hole(copy, slot)) return true;
    const char *bits = scan_pointer(copy->bytes + slot);
    if (!bits || !space_offset(copy->route->space, (uintptr_t)bits, &offset)) return false;
    shadow_store(copy, slot, copy->bytes + offset);
    shadow_mark(copy, slot, WORD, true);
    return true;
}

static void relocate(translator *job, const um_type *type, size_t slot, bool is_live) {
    const shadow *copy = job->shadow;
    size_t offset = 0;
    if (!open_slot(job->shadow, type, slot) || !job->host) return;
    /* If one that is out of use leads to retired room, the host may have freed that since. */
    location where;
    if (is_live || (read_relocated(copy, slot, &offset) && locate(job, offset, &where) &&
                    (!edge_is_retired(where.origin) || is_young(job, &where))))
        note_slot(job, slot);
}

um_status open_link(translator *job, scanner *scan, const um_type *type, const char *slot) {
    const size_t offset = (size_t)(slot - job->shadow->bytes);
    if (!type_is_shifted(type))
        relocate(job, type, offset, true);
    else if (!scan_skips(scan, type))
        TRY(shifted_relocate(&job->shifted, job->shadow, scan, type, offset));
    return UM_OK;
}

/* Until it is known which arm of a union is live, its bytes are as the device has them. */
static bool open_pointer(void *shared, leaf link) {
    translator *job = shared;
    shadow *copy = job->shadow;
    const size_t slot = job->element + link.offset;
    size_t offset = 0;
    job->has_host_fields |= link.type->kind == UM_KIND_HOST;
    if (!type_is(link.type, KINDS_RELOCATED)) return false;
    if (type_is_shifted(link.type)) {
        job->has_shifted = true;
        if (job->failure == UM_OK && !type_is_ambiguous(job->item, link))
            job->failure = shifted_note(&job->shifted, slot, NULL);
    } else if (!type_is_ambiguous(job->item, link)) {
        relocate(job, link.type, slot, !job->has_conditions);
    } else if (read_relocated(copy, slot, &offset) && !shifted_is_relocated(&job->shifted, slot)) {
        shadow_store(copy, slot, space_address(copy->route->space, offset));
        shadow_mark(copy, slot, WORD, false);
    }
    return false;
}

/* A UM_HOST field stays as the host has it, so that is what annotations must see. */
static bool open_host_field(void *shared, leaf link) {
    translator *job = shared;
    if (link.type->kind != UM_KIND_HOST) return false;
    const span field = {link.offset, link.type->size};
    const bool is_ambiguous = type_is_ambiguous(job->item, link);
    shadow_mark(job->shadow, job->element + field.offset, field.size, !is_ambiguous);
    if (!is_ambiguous && job->host && !is_opening_young(job) &&
        type_is_read(job->item, field, false))
        memcpy(job->shadow->bytes + job->element + field.offset, job->host + field.offset,
               field.size);
    return false;
}

static um_status take_chosen(scanner *scan, const um_type *type, const char *slot) {
    return open_link(((chooser *)scan)->job, scan, type, slot);
}

static bool note_undecided(void *shared, leaf link) {
    translator *job = shared;
    if (!type_is(link.type, KINDS_RELOCATED) || !type_is_ambiguous(job->item, link)) return false;
    if (!type_is_shifted(link.type))
        note_slot(job, job->element + link.offset);
    else if (job->failure == UM_OK)
        job->failure = shifted_note(&job->undecided, job->element + link.offset, link.type);
    return false;
}

um_status open_value(translator *job, const um_type *item, size_t offset, const frame *frames) {
    if (!job->item || item != job->item) job->has_conditions = type_has_conditions(item);
    job->item = item;
    job->element = offset;
    job->has_shifted = false;
    const span all = {0, type_span(item, 1)};
    job->has_host_fields = false;
    type_visit(item, all, open_pointer, job);
    if (job->has_host_fields) type_visit(item, all, open_host_field, job);
    if (!(job->has_conditions || job->has_shifted) || item->kind != UM_KIND_STRUCT)
        return job->failure;
    job->chooser.scan.inherited = frames;
    job->chooser.scan.frame_count = 0;
    job->chooser.scan.has_skipped = false;
    TRY(scan_value(&job->chooser.scan, item, job->shadow->bytes + offset));
    if (job->host && job->chooser.scan.has_skipped) type_visit(item, all, note_undecided, job);
    return job->failure;
}

um_status open_entered(scanner *scan, const um_type *type, const char *object) {
    translator *job = (translator *)scan;
    const size_t offset = offset_of(job, object);
    const bool is_open = job->item && type != job->item && offset >= job->element &&
                         offset + type->head <= job->element + type_span(job->item, 1);
    return is_open ? UM_OK : open_value(job, type, offset, scan->visible);
}

um_status open_and_take_link(scanner *scan, const um_type *type, const char *slot) {
    translator *job = (translator *)scan;
    TRY(open_link(job, scan, type, slot));
    return walk_take_link(scan, type, slot);
}

/* ---- The old table ---- */

/* The first of a holder's elements that it has scanned, and their end, as offsets. */
static span scanned_bytes(const table *in, size_t index) {
    const edge *own = table_edge(in, index);
    const um_type *item = own->type->element;
    const size_t head = table_head(in, own);
    const elements which = own->flags & EDGE_SCANNED
                               ? graph_scanned(&in->graph, index)
                               : (elements){0, type_count(item, own->live - head)};
    return (span){edge_offset(own) + head + which.first * item->size,
                  (which.end - which.first) * item->size};
}

static bool holds_links(const edge *of) {
    return of->type && edge_is_holder(of) && of->type->element->flags & UM_HAS_LINKS;
}

static bool is_host_field(void *unused, leaf link) {
    (void)unused;
    return link.type->kind == UM_KIND_HOST;
}

/* Remembers the last type that was asked about. Starts zeroed. */
typedef struct plainness {
    const um_type *item;
    bool is_plain;
} plainness;

/* Whether the type alone tells which words are pointers, and they are all that needs opening. */
static inline bool is_plain(plainness *known, const um_type *item) {
    if (known->item != item)
        *known = (plainness){
            item, !type_has_conditions(item) && !(item->flags & UM_REACHES_SHIFTED) &&
                      !type_visit(item, (span){0, type_span(item, 1)}, is_host_field, NULL) &&
                      settings_get()->test != TEST_SLOW};
    return known->is_plain;
}

typedef struct slot_visit {
    translator *job;
    bool only_notes;
    span window;
    size_t element;
} slot_visit;

static inline bool visit_slot(void *shared, leaf link) {
    const slot_visit *own = shared;
    const size_t slot = own->element + link.offset;
    if (slot - own->window.offset >= own->window.size) return false;
    if (!own->only_notes)
        open_slot(own->job->shadow, link.type, slot);
    else if (type_is(link.type, KINDS_RELOCATED) && shadow_is_hole(own->job->shadow, slot))
        note_slot(own->job, slot);
    return false;
}

/* Goes through the slots of plain objects that start in a window. False if it has others too. */
static bool visit_window(translator *job, size_t window, bool only_notes) {
    slot_visit own = {job, only_notes, {window * WINDOW_SIZE, WINDOW_SIZE}, 0};
    const size_t first = own.window.offset, end = first + WINDOW_SIZE;
    plainness known = {0};
    bool are_all_plain = true;
    search within = {0};
    search_for(&within, &job->old->by_offset, first, WINDOW_SIZE - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&within)) != NO_EDGE;) {
        if (!holds_links(table_edge(job->old, i))) continue;
        const um_type *item = table_edge(job->old, i)->type->element;
        are_all_plain &= is_plain(&known, item);
        const span all = known.is_plain ? scanned_bytes(job->old, i) : (span){0};
        own.element = all.offset;
        if (first > all.offset && all.size > 0)
            own.element += (first - all.offset) / item->size * item->size;
        for (; own.element < all.offset + all.size && own.element < end;
             own.element += item->size) {
            const size_t from = first > own.element ? first - own.element : 0;
            if (type_is(item, KINDS_IN_SLOT))
                visit_slot(&own, (leaf){.type = item});
            else
                type_visit(item, (span){from, end - own.element - from}, visit_slot, &own);
        }
    }
    return are_all_plain;
}

static um_status open_window(void *shared, size_t window) {
    translator *job = shared;
    if (!table_window_has(job->old, window, WINDOW_HAS_SHAPE)) return UM_OK;
    memory_tool_hush(true);
    if (!visit_window(job, window, false)) job->has_intricate = true;
    memory_tool_hush(false);
    return UM_OK;
}

static um_status open_intricate(translator *job, size_t index) {
    const edge *own = table_edge(job->old, index);
    const um_type *item = own->type->element;
    const span all = scanned_bytes(job->old, index);
    for (size_t at = all.offset; at < all.offset + all.size; at += item->size) {
        job->host = own->target + (at - edge_offset(own));
        TRY(open_value(job, item, at, NULL));
    }
    job->host = NULL;
    return UM_OK;
}

um_status open_old(translator *job) {
    const size_t windows = job->old->windows.count;
    size_t with_shape = 0;
    for (size_t i = 0; i < windows; i++)
        with_shape += table_window_has(job->old, i, WINDOW_HAS_SHAPE);
    threads_run(open_window, job, windows, transfer_width(with_shape));
    plainness known = {0};
    for (size_t i = 0; job->has_intricate && i < job->old->graph.edges.count; i++) {
        const edge *each = table_edge(job->old, i);
        if (holds_links(each) && !is_plain(&known, each->type->element))
            TRY(open_intricate(job, i));
    }
    return UM_OK;
}

um_status open_note_plain_slots(translator *job) {
    memory_tool_hush(true);
    for (size_t i = 0; !job->has_noted_plain && i < job->shadow->is_fetched.count; i++)
        if (table_window_has(job->old, i, WINDOW_HAS_SHAPE) && shadow_has(job->shadow, i) &&
            shadow_may_have_holes(job->shadow, i))
            visit_window(job, i, true);
    memory_tool_hush(false);
    job->has_noted_plain = true;
    return job->failure;
}

/* ---- Young blocks ---- */

typedef struct young_opening {
    const translator *job;
    slicing slices;
    size_t element;
} young_opening;

static bool open_young_link(void *shared, leaf link) {
    const young_opening *own = shared;
    open_slot(own->job->shadow, link.type, own->element + link.offset);
    return false;
}

static um_status open_young_slice(void *shared, size_t slice) {
    young_opening own = *(young_opening *)shared;
    const homecoming *home = own.job->home;
    memory_tool_hush(true);
    for (size_t i = slice_start(own.slices, slice), end = slice_start(own.slices, slice + 1);
         i < end; i++) {
        const kernel_site *site = home->arrivals.at[i].site;
        const edge *room = &home->rooms.at[i];
        if (!(site->type->flags & UM_HAS_LINKS) || !is_opened_ahead(site)) continue;
        const span all = {0, site->type->size};
        for (own.element = edge_offset(room);
             own.element + all.size <= edge_offset(room) + room->room; own.element += all.size)
            type_visit(site->type, all, open_young_link, &own);
    }
    memory_tool_hush(false);
    return UM_OK;
}

void open_young(const translator *job) {
    young_opening all = {job, threads_slice(job->home->rooms.count), 0};
    threads_run_slices(open_young_slice, &all, all.slices);
}

void opening_begin(translator *job, context given) {
    static const scan_client choosing = {
        .wanted = UM_HAS_LINKS, .link = take_chosen, .flaw = scan_pass_over, .is_shallow = true};
    scan_begin(&job->chooser.scan, &choosing, given);
    job->chooser.job = job;
    job->chooser.scan.image = &job->shadow->for_scans;
}
