#include "mirror/part_rooms.h"

#include "mirror/made_rooms.h"
#include "mirror/translator.h"

/* Where the first range starts that has room in these bytes; or their end. */
static size_t find_next_range(const table *in, span bytes) {
    size_t next = bytes.offset + bytes.size;
    search around = {0};
    search_for(&around, &in->by_offset, bytes.offset, bytes.size - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (!edge_is_retired(own) && own->room > 0 && edge_offset(own) < next &&
            edge_offset(own) + own->room > bytes.offset)
            next = edge_offset(own);
    }
    return next;
}

/* An empty pointer may as well be the end of the block before, so its type must be the room's. */
static um_status add_rest(const table *in, span held, const um_type *item, bool wants_plain,
                          range_list *more) {
    const size_t from = held.offset + held.size;
    search around = {0};
    search_for(&around, &in->by_offset, from, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        const size_t end = edge_offset(own) + own->room - room_in_doubt(own);
        if (!edge_is_retired(own) || edge_offset(own) < held.offset || end <= from ||
            !(wants_plain || own->type->element->flags & UM_HAS_LINKS) ||
            (item ? item->size != own->type->element->size : edge_offset(own) == from))
            continue;
        const size_t next = find_next_range(in, (span){from, end - from});
        if (next > from) VECTOR_PUSH(*more, (range){.key = from, .length = next - from});
    }
    return UM_OK;
}

static um_status list_rests(const part *host, const route *way, bool wants_plain,
                            range_list *more) {
    const table *in = survey_table(&host->survey);
    for (const span *each = way->parts.at; each < VECTOR_END(way->parts); each++)
        TRY(add_rest(in, *each, NULL, wants_plain, more));
    for (size_t i = 0; i < host->survey.met.count; i++) {
        const edge *met = table_edge(in, host->survey.met.at[i]);
        if (edge_has_range(met) && met->room == 0 && !(met->flags & EDGE_UNPLACED))
            TRY(add_rest(in, (span){edge_offset(met), 0}, met->type->element, wants_plain, more));
    }
    return UM_OK;
}

um_status part_add_retired_room(const part *host, route *way, bool wants_plain) {
    if (survey_table(&host->survey)->retired_count == 0) return UM_OK;
    range_list more = {0};
    um_status status = list_rests(host, way, wants_plain, &more);
    if (status == UM_OK) status = route_add(way, &more);
    VECTOR_RELEASE(more);
    return status;
}

static bool is_idle_block(const table *in, const char *host) {
    search around = {0};
    search_for(&around, &in->by_host, (uintptr_t)host, 0, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(in, i);
        if (own->target == host && edge_is_retired(own) && !table_find_link(in, edge_offset(own)))
            return true;
    }
    return false;
}

/* Every word counts, since a false one only has a part refused. */
static um_status list_words(const table *now, span bytes, range_list *targets) {
    search around = {0};
    search_for(&around, &now->by_offset, bytes.offset, bytes.size - 1, FIND_RANGES);
    for (size_t i; (i = search_next(&around)) != NO_EDGE;) {
        const edge *own = table_edge(now, i);
        if (!room_may_have_links(own)) continue;
        const size_t step = own->type->element->align < WORD ? 1 : WORD, start = edge_offset(own);
        size_t end = start + own->room - room_in_doubt(own);
        if (end > bytes.offset + bytes.size) end = bytes.offset + bytes.size;
        size_t at = start;
        if (bytes.offset > start) at += (bytes.offset - start + step - 1) / step * step;
        /* The host may have cut the block short. */
        if (at >= end || (edge_is_retired(own) && !host_can_read(own->target + (end - 1 - start))))
            continue;
        for (; at + WORD <= end; at += step) {
            const char *word = scan_pointer(own->target + (at - start));
            if (word && is_idle_block(now, word))
                VECTOR_PUSH(*targets, (range){.key = (uintptr_t)word});
        }
    }
    return UM_OK;
}

um_status part_list_idle_targets(homecoming *home) {
    const table *now = home->mirror->table;
    if (now->retired_count == 0) return UM_OK;
    um_status status = UM_OK;
    memory_tool_hush(true);
    for (size_t i = 0; status == UM_OK && i < home->part->parts.count; i++)
        status = list_words(now, home->part->parts.at[i], &home->idle_targets);
    memory_tool_hush(false);
    return status == UM_OK ? ranges_sort(&home->idle_targets) : status;
}
