#include "mirror/remains.h"

#include "mirror/host_blocks.h"
#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "objects/links.h"

/* ---- Elements that have been live ---- */

size_t remains_find_lapsed(const mirror *of, size_t offset) {
    const size_t at = ranges_find(&of->lapsed, offset);
    return at < of->lapsed.count && of->lapsed.at[at].key == offset ? of->lapsed.at[at].length : 0;
}

um_status remains_list_lapsed(const translator *job) {
    homecoming *home = job->home;
    for (size_t i = 0; !home->is_trial && i < job->uses.count; i++) {
        if (job->uses.at[i] == ROOM_UNUSED && !keeps_all_rooms(job)) continue;
        const edge *own = origin_of(job, i);
        const claim *deleted = claim_on(job, i);
        const unsigned flags = own->type->element->flags;
        if (!(flags & (UM_HAS_FINI | UM_HAS_FOLLOWED) || own->type->kind == UM_KIND_TAIL) ||
            (job->uses.at[i] == ROOM_WALKED && flags & UM_HAS_LINKS) || !own->target ||
            (deleted && deleted->is_due))
            continue;
        const size_t offset = edge_offset(own), lapsed = remains_find_lapsed(home->mirror, offset);
        const size_t live = i < job->origins.count ? find_live(job->old, offset) : own->room;
        const range most = {.key = offset, .length = live > lapsed ? live : lapsed};
        if (most.length > find_live(job->fresh, offset)) VECTOR_PUSH(home->lapsed, most);
    }
    return ranges_sort(&home->lapsed);
}

void remains_forget_lapsed(mirror *of, const route *part) {
    size_t kept = 0;
    for (const range *each = of->lapsed.at; part && each < VECTOR_END(of->lapsed); each++) {
        const size_t live = find_live(of->table, each->key);
        if (live < each->length && !route_touches(part, each->key + live, each->length - live))
            of->lapsed.at[kept++] = *each;
    }
    of->lapsed.count = kept;
}

/* ---- Listing ---- */

/* A deleted block. Its sizes count from the start of its room. */
typedef struct deleted_block {
    translator *job;
    claim *own;
    const edge *room;
    size_t written; /* by the pull in any case */
    size_t trusted; /* the device has had these from the host, or the words make them live */
    size_t element; /* that is being looked at */
    bool is_ums;
} deleted_block;

static bool differs_from_host(void *shared, leaf found) {
    const deleted_block *in = shared;
    const shadow *copy = in->job->shadow;
    const size_t slot = edge_offset(in->room) + in->element + found.offset;
    const char *host = in->room->target + in->element + found.offset;
    size_t offset = 0;
    location where;
    if (found.type->kind == UM_KIND_HOST || type_is_shifted(found.type)) return false;
    if (type_is(found.type, KINDS_RELOCATED) &&
        (read_relocated(copy, slot, &offset) ||
         space_offset(copy->route->space, (uintptr_t)scan_pointer(copy->bytes + slot), &offset)))
        return locate(in->job, offset, &where) &&
               (is_young(in->job, &where) || host_address(&where) != scan_pointer(host));
    return memcmp(copy->bytes + slot, host, found.type->size) != 0;
}

static um_status refuse_uncounted(const deleted_block *in, const um_type *item) {
    text cause = {0};
    site_describe(in->own->by, &cause);
    text_add(&cause,
             " has deleted an array of %s whose spare room a kernel has stored to, so it is not "
             "known how many are due for UM_FINI; push to undo its work, and clear those elements "
             "or pull before deleting it",
             item->name);
    return fail_with(UM_ERROR_UNSUPPORTED, &cause);
}

static um_status add_remains(const deleted_block *in, size_t size) {
    const span bytes = {edge_offset(in->room) + in->element, size};
    VECTOR_PUSH(in->job->home->remains, (remains){(char *)in->room->target + in->element, bytes});
    return UM_OK;
}

/* Past what is trusted, the device has zeros for the host's bytes, unless a kernel has stored
 * there. That matters if the length is not known, or if um's block has a hook for each element. */
static um_status list_row(deleted_block *in, const um_type *item, size_t first, size_t end) {
    const size_t step = element_size(item), size = type_span(item, 1);
    const size_t start = edge_offset(in->room);
    const bool has_hook = item->flags & UM_HAS_FINI;
    if (in->own->is_measured && !(has_hook && in->is_ums) && in->trusted < end) end = in->trusted;
    in->element =
        first + (in->written > first ? (in->written - first + step - 1) / step * step : 0);
    if (in->element >= end) return UM_OK;
    TRY(shadow_fetch(in->job->shadow, (span){start + in->element, end - in->element}, true));
    if (!(item->flags & UM_HAS_LINKS) && end <= in->trusted)
        return add_remains(in, end - in->element);
    for (; in->element + size <= end; in->element += step) {
        const bool is_trusted = in->element < in->trusted;
        if (!is_trusted && is_zero(in->job->shadow->bytes + start + in->element, size)) continue;
        if (is_trusted || in->is_ums || !has_hook) {
            in->job->host = in->room->target + in->element;
            TRY(open_value(in->job, item, start + in->element, NULL));
            TRY(add_remains(in, size));
        } else if (type_visit(item, (span){0, size}, differs_from_host, in)) {
            return refuse_uncounted(in, item);
        }
    }
    return UM_OK;
}

typedef struct tail_meter {
    scanner scan;
    const char *start;
    claim *own;
} tail_meter;

static um_status note_tail(scanner *scan, const um_type *type, const char *items) {
    const tail_meter *meter = (tail_meter *)scan;
    lengths size;
    if (type->kind == UM_KIND_TAIL && scan_lengths(scan, type, &size)) {
        meter->own->live = (size_t)(items - meter->start) + size.live;
        meter->own->is_measured = true;
    }
    return UM_OK;
}

static um_status measure_tail(const deleted_block *in) {
    static const scan_client client = {
        .wanted = UM_HAS_LINKS, .link = note_tail, .flaw = scan_pass_over};
    shadow *copy = in->job->shadow;
    tail_meter meter = {.start = copy->bytes + edge_offset(in->room), .own = in->own};
    TRY(shadow_fetch(copy, (span){edge_offset(in->room), type_span(in->own->type, 1)}, true));
    in->own->is_measured = false;
    scan_begin(&meter.scan, &client, in->job->call->context);
    meter.scan.image = &copy->for_scans;
    const um_status status = scan_value(&meter.scan, in->own->type, meter.start);
    scan_end(&meter.scan);
    return status;
}

/* How much of the room the host's block surely has. */
static size_t find_end(const claim *own, const edge *room) {
    const size_t end = room->room - room_in_doubt(room);
    block whole;
    if (!find_um_block(own, &whole) || room->target + end <= whole.start + whole.size) return end;
    return room->target < whole.start + whole.size
               ? (size_t)(whole.start + whole.size - room->target)
               : 0;
}

static um_status list_block(translator *job, claim *own) {
    const edge *room = origin_of(job, own->room);
    deleted_block in = {.job = job,
                        .own = own,
                        .room = room,
                        .written = find_live(job->old, edge_offset(room)),
                        .trusted = remains_find_lapsed(job->home->mirror, edge_offset(room)),
                        .is_ums = find_typed_block(own, &(block){0})};
    const size_t end = find_end(own, room), head = type_span(own->type, 1);
    const bool has_tail =
        head <= end && type_has_tail(own->type) &&
        (room->type->kind == UM_KIND_TAIL || own->is_extended ||
         (in.is_ums ? own->size <= own->type->size : room->type->kind != UM_KIND_LEN));
    if (has_tail) TRY(measure_tail(&in));
    const size_t live = !own->is_measured ? 0 : own->live < end ? own->live : end;
    if (live > in.trusted) in.trusted = live;
    if (!in.is_ums && own->type->flags & UM_HAS_FINI) {
        if (live > own->size) own->size = live;
        own->is_extended |= has_tail && own->size > own->type->size;
        in.trusted = own->size;
    }
    if (!has_tail) return list_row(&in, room->type->element, table_head(job->old, room), end);
    size_t first = 0;
    const um_type *tail = type_fixed_tail(own->type, &first);
    TRY(list_row(&in, own->type, 0, head));
    if (!tail) return UM_OK;
    /* Of plain data whose length cannot be read, even zeros may be live. */
    if (!own->is_measured && !(tail->element->flags & (UM_HAS_FINI | UM_HAS_FOLLOWED)))
        in.trusted = end;
    return list_row(&in, tail->element, first, end);
}

/* No hook sees plain data that nothing owns. */
static bool may_be_seen(const translator *job, const claim *of) {
    return of->is_due && of->host && !of->may_be_an_end &&
           (of->slot || of->type->flags & UM_REACHES_FINI) &&
           table_is_writable(job->old, origin_of(job, of->room)) && !host_has_freed(of->host);
}

um_status remains_open(translator *job) {
    um_status status = UM_OK;
    memory_tool_hush(true);
    for (size_t i = 0; job->has_hooks && status == UM_OK && i < job->claims.count; i++)
        if (may_be_seen(job, &job->claims.at[i])) status = list_block(job, &job->claims.at[i]);
    memory_tool_hush(false);
    job->host = NULL;
    return status;
}

/* ---- Writing ---- */

/* Only what differs, since a literal may be among them. */
void remains_write(const homecoming *home, const shadow *copy) {
    memory_tool_hush(true);
    for (const remains *each = home->remains.at; each < VECTOR_END(home->remains); each++)
        for (size_t i = 0; i < each->bytes.size; i++)
            if (!shadow_is_hole(copy, each->bytes.offset + i) &&
                each->host[i] != copy->bytes[each->bytes.offset + i])
                each->host[i] = copy->bytes[each->bytes.offset + i];
    memory_tool_hush(false);
}
