#include "walk/shortfall.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "walk/report.h"
#include "walk/sort.h"

enum { MOST_NOTES = 256, FEW_ELEMENTS = 4, MOST_PADDING = 128 };

/* The ranges of one field that lie in a block, besides the one that starts it. */
typedef struct further_rows {
    size_t count, last_offset;
} further_rows;

static const um_type *_Atomic noted[MOST_NOTES];

/* Whether the field may still get its note. With `takes`, no other thread will then give it. */
static bool is_due(const um_type *field, bool takes) {
    for (size_t i = 0; i < MOST_NOTES; i++) {
        const um_type *there = noted[i];
        if (!there && (!takes || atomic_compare_exchange_strong(&noted[i], &there, field)))
            return true;
        if (there == field) return false;
    }
    return false;
}

static bool is_in_use(const edge *of) {
    return of->type && edge_has_range(of);
}

/* Whether the rest of the block is spare in one of the usual ways. */
static bool is_usual(const edge *of, const heap_block *block) {
    const size_t room = of->room;
    const size_t size = element_size(of->type->element);
    const bool is_text = size == 1 && of->type->kind == UM_KIND_LEN && room > 0 &&
                         strnlen(of->target, room) == room - 1;
    if (is_text) return true;
    const unsigned making = heap_making(block);
    const uintptr_t both = (uintptr_t)block->start | block->size;
    if (making & MADE_ALIGNED && block->size - room < (both & -both)) return true;
    /* Libraries keep room that their structs do not tell of. A length that lacks a factor differs.
     */
    return making & MADE_IN_LIBRARY &&
           (room == 0 || room / size < FEW_ELEMENTS || block->size % room != 0);
}

/* One of um's own counts only for a pointer that has no word, and so no way to say its length. */
static heap_block block_around(const edge *of) {
    block own;
    if (!(of->flags & EDGE_IN_UM)) return heap_is_known ? heap_find(of->target) : (heap_block){0};
    if (!type_has_no_word(of->type) || block_find(of->target, &own) != BLOCK_LIVE ||
        block_role_of(&own) != ROLE_ARRAY)
        return (heap_block){0};
    return (heap_block){.state = HEAP_LIVE, .start = own.start, .size = own.size};
}

/* Whether the edge starts a block, and leaves elements of it out. UM_CAP says how much is meant. */
static bool falls_short(const graph *in, const edge *of, heap_block *block) {
    if (!is_in_use(of) || edge_is_retired(of) || of->type->capacity ||
        !type_is(of->type, KIND_BIT(ONE) | KIND_BIT(LEN) | KIND_BIT(TAIL)) ||
        !is_due(of->type, false))
        return false;
    *block = block_around(of);
    if (block->state != HEAP_LIVE || block->start != of->target) return false;
    const um_type *item = of->type->element;
    const size_t size = element_size(item);
    /* A struct may also be the start of a larger one. */
    if (of->type->kind == UM_KIND_ONE)
        return type_span(item, 1) == size && block->size > size && block->size % size == 0;
    size_t spare = 0;
    /* A struct with a tail is allocated as its size plus the elements. */
    if (of->type->kind == UM_KIND_TAIL) {
        const um_type *holder = in->edges.at[of->parent].type->element;
        spare = holder->size - type_span(holder, 1);
    }
    /* Some allocate one element for none. */
    if (of->room == 0) spare = size;
    return block->size >= of->room + spare + size && !is_usual(of, block);
}

/* Whether the block is cut evenly into rows, and what each leaves out is more than padding. */
static bool rows_fall_short(const edge *first, further_rows rows, size_t block_size) {
    const size_t pitch = block_size - rows.last_offset;
    if (rows.last_offset != rows.count * pitch ||
        pitch < first->room + element_size(first->type->element))
        return false;
    return pitch - first->room >= MOST_PADDING || pitch - first->room >= (pitch & -pitch);
}

static const char *cure_for(const um_type *link) {
    if (type_has_no_word(link))
        return "if that is an array, put the root in a struct, with UM_EACH(UM_LEN(n))";
    return link->kind == UM_KIND_ONE ? "if that is an array, give UM_LEN"
                                     : "correct the length, or give UM_CAP if that is meant";
}

static void say(const graph *in, size_t index, further_rows rows) {
    const edge *of = &in->edges.at[index];
    heap_block block;
    if (!falls_short(in, of, &block) ||
        (rows.count > 0 && !rows_fall_short(of, rows, block.size)) || !is_due(of->type, true))
        return;
    text note = {0};
    const um_site site = current_call->site;
    if (site.file) text_add(&note, "%s:%d: ", site_file(site), site.line);
    text_add(&note, "%s note: ", current_call->name);
    graph_add_edge_path(in, index, &note);
    text_add(&note, " ");
    report_add_lengths(in, index, block.size - rows.last_offset, &note);
    if (rows.count > 0) text_add(&note, " for each of %zu rows", rows.count + 1);
    text_add(&note, " (");
    place where;
    if (place_in_um(of->target, &where))
        place_describe(&where, &note);
    else
        heap_add_history(&block, &note);
    text_say("um: %s), and the rest is not copied; %s", text_chars(&note), cure_for(of->type));
    text_release(&note);
}

/* The suspect that stands for the block at `start`, unless that is cleared. */
static range *find_suspect(range_list *suspects, const char *start) {
    const size_t at = ranges_find(suspects, (uintptr_t)start);
    if (at == suspects->count) return NULL;
    range *first = &suspects->at[at];
    return first->key == (uintptr_t)start && first->edge != NO_EDGE ? first : NULL;
}

/* Of ranges with one start the longest counts. A block that holds more than rows alike is taken for
 * an arena, whose end is spare. */
static void weigh(const graph *in, range *suspect, const edge *other, further_rows *rows) {
    const edge *first = &in->edges.at[suspect->edge];
    const size_t offset = (size_t)(other->target - first->target);
    if (offset == 0) {
        if (other->room > first->room) suspect->edge = (uint32_t)(other - in->edges.at);
    } else if (other->type == first->type && other->type->kind == UM_KIND_LEN &&
               other->room == first->room) {
        rows->count++;
        if (offset > rows->last_offset) rows->last_offset = offset;
    } else {
        suspect->edge = NO_EDGE;
    }
}

/* An empty suspect may just be the end of the block before. */
static void strike_covered(const graph *in, range_list *suspects, further_rows *rows) {
    for (const edge *other = in->edges.at; other < in->edges.at + in->edges.count; other++) {
        if (!is_in_use(other) || other->room == 0) continue;
        const heap_block block = block_around(other);
        range *own = block.state == HEAP_LIVE ? find_suspect(suspects, block.start) : NULL;
        if (own) weigh(in, own, other, &rows[own - suspects->at]);
        range *behind = find_suspect(suspects, other->target + other->room);
        if (behind && in->edges.at[behind->edge].room == 0) behind->edge = NO_EDGE;
    }
}

static um_status seek(const graph *in, range_list *suspects) {
    heap_block block;
    for (size_t i = 1; i < in->edges.count; i++)
        if (falls_short(in, &in->edges.at[i], &block))
            VECTOR_PUSH(*suspects, (range){.key = (uintptr_t)block.start, .edge = i});
    if (suspects->count == 0) return UM_OK;
    TRY(ranges_sort(suspects));
    further_rows *rows = calloc(suspects->count, sizeof *rows);
    if (!rows) return fail_no_memory();
    strike_covered(in, suspects, rows);
    for (const range *each = suspects->at; each < suspects->at + suspects->count; each++)
        if (each->edge != NO_EDGE && (each == suspects->at || each[-1].key != each->key))
            say(in, each->edge, rows[each - suspects->at]);
    free(rows);
    return UM_OK;
}

void shortfalls_seek(const graph *whole) {
    api_call quiet;
    call_begin(&quiet, current_call->name, current_call->site);
    range_list suspects = {0};
    seek(whole, &suspects);
    VECTOR_RELEASE(suspects);
    call_discard(&quiet);
}
