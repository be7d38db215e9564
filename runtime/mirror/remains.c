#include "mirror/remains.h"

#include "mirror/host_blocks.h"
#include "mirror/made_rooms.h"
#include "mirror/opening.h"
#include "objects/links.h"

/* ---- Elements that have been live ---- */

um_status remains_note_lapsed(const translator *job) {
    mirror *of = job->home->mirror;
    if (job->home->is_trial || !(of->type->flags & UM_REACHES_FINI)) return UM_OK;
    const size_t count = of->lapsed.count;
    for (size_t i = 0; i < job->uses.count; i++) {
        const edge *own = origin_of(job, i);
        const claim *deleted = claim_on(job, i);
        const unsigned flags = own->type->element->flags;
        if (!own->target || (deleted && deleted->is_due) ||
            !(flags & UM_REACHES_FINI || own->type->kind == UM_KIND_TAIL) ||
            (job->uses.at[i] == ROOM_WALKED && flags & UM_HAS_LINKS))
            continue;
        const size_t was =
            i < job->origins.count ? find_live(job->old, edge_offset(own)) : own->room;
        if (was > find_live(job->fresh, edge_offset(own)))
            VECTOR_PUSH(of->lapsed, (range){.key = edge_offset(own), .length = was});
    }
    return of->lapsed.count > count ? keeping_keep_longest(&of->lapsed) : UM_OK;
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

static size_t find_lapsed(const mirror *of, size_t offset) {
    const size_t at = ranges_find(&of->lapsed, offset);
    return at < of->lapsed.count && of->lapsed.at[at].key == offset ? of->lapsed.at[at].length : 0;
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

static bool is_zero(const char *bytes, size_t size) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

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

/* Spare elements that own something or have a hook are the host's own, which the device has zeros
 * for; unless a kernel has stored there. */
static um_status list_row(deleted_block *in, const um_type *item, size_t first, size_t end) {
    const size_t step = element_size(item), size = type_span(item, 1);
    const size_t start = edge_offset(in->room);
    in->element =
        first + (in->written > first ? (in->written - first + step - 1) / step * step : 0);
    if (in->element >= end) return UM_OK;
    TRY(shadow_fetch(in->job->shadow, (span){start + in->element, end - in->element}, true));
    if (!(item->flags & (UM_HAS_FINI | UM_HAS_LINKS))) return add_remains(in, end - in->element);
    for (; in->element + size <= end; in->element += step) {
        const bool is_stored = item->flags & UM_HAS_FINI &&
                               !is_zero(in->job->shadow->bytes + start + in->element, size);
        if (in->element < in->trusted || (is_stored && in->is_ums) ||
            !(item->flags & (UM_HAS_FINI | UM_HAS_FOLLOWED))) {
            in->job->host = in->room->target + in->element;
            TRY(open_value(in->job, item, start + in->element, NULL));
            TRY(add_remains(in, size));
        } else if (is_stored && !in->own->is_measured &&
                   type_visit(item, (span){0, size}, differs_from_host, in)) {
            return refuse_uncounted(in, item);
        }
    }
    return UM_OK;
}

static um_status list_block(translator *job, claim *own) {
    const edge *room = origin_of(job, own->room);
    block whole;
    deleted_block in = {job,
                        own,
                        room,
                        find_live(job->old, edge_offset(room)),
                        .trusted = find_lapsed(job->home->mirror, edge_offset(room)),
                        .is_ums = find_typed_block(own, &whole)};
    size_t end = room->room - room_in_doubt(room);
    if (find_um_block(own, &whole) && room->target + end > whole.start + whole.size)
        end = room->target < whole.start + whole.size
                  ? (size_t)(whole.start + whole.size - room->target)
                  : 0;
    const size_t live = !own->is_measured ? 0 : own->live < end ? own->live : end;
    if (live > in.trusted) in.trusted = live;
    const bool has_tail =
        room->type->kind == UM_KIND_TAIL || own->is_extended ||
        (!in.is_ums && type_has_tail(own->type) && room->type->kind != UM_KIND_LEN);
    if (!in.is_ums && own->type->flags & UM_HAS_FINI) {
        if (live > own->size) own->size = live;
        own->is_extended |= has_tail && own->size > own->type->size;
        in.trusted = own->size;
    }
    if (!has_tail) return list_row(&in, room->type->element, 0, end);
    size_t head = 0;
    const um_type *tail = type_fixed_tail(own->type, &head);
    if (type_span(own->type, 1) <= end) TRY(list_row(&in, own->type, 0, type_span(own->type, 1)));
    return tail ? list_row(&in, tail->element, head, end) : UM_OK;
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

void remains_write(const homecoming *home, const shadow *copy) {
    memory_tool_hush(true);
    for (const remains *each = home->remains.at; each < VECTOR_END(home->remains); each++)
        for (size_t i = 0; i < each->bytes.size; i++)
            if (!shadow_is_hole(copy, each->bytes.offset + i))
                each->host[i] = copy->bytes[each->bytes.offset + i];
    memory_tool_hush(false);
}
