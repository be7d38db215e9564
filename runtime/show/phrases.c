#include "show/phrases.h"

#include <string.h>

#include "type/functions.h"
#include "walk/heap.h"

enum { SHOWN_CHARS = 60 };

/* ---- The program's own text ---- */

/* The length of the printable character at the start, in UTF-8; or 0. */
static size_t measure_character(const unsigned char *bytes, size_t size) {
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    if (bytes[0] < 0x80) return bytes[0] >= ' ' && bytes[0] != 0x7F;
    const size_t length = (size_t)__builtin_clz(~((unsigned)bytes[0] << 24));
    if (length < 2 || length > 4 || length > size) return 0;
    uint32_t code = bytes[0] & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2) return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    const bool is_reserved = code >> 11 == 0xD800 >> 11 || code >> 1 == 0xFFFE >> 1;
    return code >= least[length] && code <= 0x10FFFF && !is_reserved ? length : 0;
}

/* Adds at most so many characters, and tells whether that was all. */
static bool add_printable(const char *bytes, size_t size, size_t most, text *out) {
    for (; size > 0 && most > 0; most--) {
        const size_t length = measure_character((const unsigned char *)bytes, size);
        if (length > 0)
            text_add(out, "%.*s", (int)length, bytes);
        else if (*bytes == '\n' || *bytes == '\t')
            text_add(out, "\\%c", *bytes == '\n' ? 'n' : 't');
        else
            text_add(out, "\\x%02x", (unsigned char)*bytes);
        bytes += length ? length : 1;
        size -= length ? length : 1;
    }
    return size == 0;
}

/* Releases the raw text. */
static void add_cleaned(text *raw, text *out) {
    add_printable(raw->chars, raw->length, SIZE_MAX, out);
    out->is_cut |= raw->is_cut;
    text_release(raw);
}

/* ---- Paths ---- */

static void add_path(const summary *of, size_t index, bool is_relative, text *out) {
    const graph *in = of->scene->graph;
    const edge *link = scene_edge(of->scene, index);
    if (index == 0) {
        text_add(out, "%s", link->type->element->name);
    } else if (!is_relative) {
        graph_add_edge_path(in, index, out);
    } else {
        /* The path in a graph that starts at the holder, without that one's name. */
        const graph from_holder = {.edges = {.at = &in->edges.at[link->parent], .count = 1},
                                   .skipped = (size_t)graph_first_index(in, link->parent)};
        text whole = {0};
        graph_add_path(&from_holder, 0, link->slot, link->type, &whole);
        if (!whole.is_cut)
            text_add(out, "%s", whole.chars + strlen(from_holder.edges.at->type->element->name));
        out->is_cut |= whole.is_cut;
        text_release(&whole);
    }
}

/* Two paths that differ in some indices, with what they share before and after those given once. */
static void add_joined(const text *first, const text *last, text *out) {
    const char *a = text_chars(first), *b = text_chars(last);
    size_t before = 0, after = 0;
    while (a[before] && a[before] == b[before]) before++;
    while (before > 0 && a[before] != '[') before--;
    while (before + after < first->length && before + after < last->length &&
           a[first->length - 1 - after] == b[last->length - 1 - after])
        after++;
    while (after > 0 && (a[first->length - after] != '.' && a[first->length - after] != '['))
        after--;
    text_add(out, "%.*s..%s", (int)(first->length - after), a, b + before);
    out->is_cut |= first->is_cut || last->is_cut;
}

void phrase_path(const summary *of, const item *shown, bool is_relative, text *out) {
    text first = {0}, last = {0}, raw = {0};
    add_path(of, shown->first, is_relative, shown->members > 1 ? &first : &raw);
    if (shown->members > 1) {
        add_path(of, shown->last, is_relative, &last);
        add_joined(&first, &last, &raw);
    }
    add_cleaned(&raw, out);
    text_release(&first);
    text_release(&last);
}

/* ---- Contents ---- */

static void add_string(const scene *in, const edge *string, text *out) {
    if (in->mirror || string->flags & EDGE_CLOSED ||
        mappings_room(&in->readable, string->target) < string->live)
        return;
    text_add(out, "\"");
    const bool is_whole = add_printable(string->target, string->live - 1, SHOWN_CHARS, out);
    text_add(out, is_whole ? "\", " : "\"..., ");
}

static void add_range(const summary *of, const item *shown, text *out) {
    const edge *link = scene_edge(of->scene, shown->first);
    const bool is_closed = !of->scene->mirror && link->flags & EDGE_CLOSED;
    if (link->room == 0 && type_is(link->type, KINDS_SENTINEL)) {
        text_add(out, "%s, not read", link->type->element->name);
        return;
    }
    if (link->type->kind == UM_KIND_STR && link->live > 0) add_string(of->scene, link, out);
    const size_t room = summary_count(of, shown->first, link->room);
    text_add(out, "%zu %s", shown->most, link->type->element->name);
    if (room > shown->most) text_add(out, " with room for %zu", room);
    if (room == 0) return;
    text_add(out, ", ");
    text_add_size(out, (size_t)(link->target + link->room - summary_start(of, shown->first)));
    if (is_closed && link->type->element->flags & UM_HAS_LINKS) text_add(out, ", not read");
}

/* A link that was refused has lost its length. */
static bool is_refused(const summary *of, size_t index) {
    return scene_finding(of->scene, index).is_flawed && scene_edge(of->scene, index)->room == 0;
}

static void add_link(const edge *link, text *out) {
    if (link->type->kind == UM_KIND_ROOT)
        text_add(out, "%s *", link->type->element->name);
    else
        text_add(out, "%s", link->type->words ? link->type->words : link->type->name);
}

void phrase_contents(const summary *of, const item *shown, text *out) {
    const edge *link = scene_edge(of->scene, shown->first);
    const char *function =
        link->type->kind == UM_KIND_FUNCTION ? function_name(NULL, (uintptr_t)link->target) : NULL;
    text raw = {0};
    if (shown->members > 1) {
        text_add(&raw, "%zu times ", shown->members);
        if (shown->fewest < shown->most) text_add(&raw, "%zu to ", shown->fewest);
        if (shown->most > 0)
            text_add(&raw, "%zu %s", shown->most, link->type->element->name);
        else
            add_link(link, &raw);
    } else if (function) {
        text_add(&raw, "the function %s", function);
    } else if (edge_has_range(link) && !is_refused(of, shown->first)) {
        add_range(of, shown, &raw);
    } else {
        add_link(link, &raw);
    }
    add_cleaned(&raw, out);
}

/* ---- Places ---- */

static void add_owner(const summary *of, size_t index, text *out) {
    const size_t owner = of->lines.at[index].owner;
    const edge *link = scene_edge(of->scene, index), *around = scene_edge(of->scene, owner);
    const size_t lead = (size_t)(summary_start(of, index) - summary_start(of, owner));
    const bool is_same = lead == 0 && edge_has_range(link) && link->room == around->room;
    const bool is_at_end = summary_start(of, index) == around->target + around->room;
    text_add(out, is_same ? "the same as " : is_at_end ? "at the end of " : "at ");
    add_path(of, owner, false, out);
    if (is_same || is_at_end) return;
    const size_t size = element_size(around->type->element);
    if (summary_count(of, owner, around->room) > 1)
        text_add(out, "[%td]",
                 graph_first_index(of->scene->graph, owner) + (ptrdiff_t)(lead / size));
    if (lead % size > 0) text_add(out, " + %zu bytes", lead % size);
}

/* A copy's ranges all have the site of its root. */
static void add_origin(const summary *of, size_t index, text *out) {
    const scene *in = of->scene;
    if (in->mirror && index > 0) return;
    const char *address = in->mirror ? in->mirror->record.root : scene_edge(in, index)->target;
    place where;
    if (place_in_um(address, &where) && where.kind == PLACE_UM) {
        const um_site made = block_made_at(&where.block);
        const bool is_clone = block_role_of(&where.block) == ROLE_CLONE;
        text_add(out, ", %sfrom %s:%d",
                 !where.copy || in->mirror ? ""
                 : is_clone                ? "in a clone "
                                           : "in a mirror ",
                 site_file(made), made.line);
    } else if (heap_is_known && !scene_finding(in, index).is_flawed) {
        const heap_block block = heap_find(address);
        if (block.state != HEAP_LIVE) return;
        text_add(out, ", from ");
        heap_add_history(&block, out);
    }
}

void phrase_place(const summary *of, const item *shown, text *out) {
    const size_t index = shown->first;
    const edge *link = scene_edge(of->scene, index);
    if (shown->members > 1 || is_refused(of, index)) return;
    const bool is_unread_string = type_is(link->type, KINDS_SENTINEL) && link->room == 0;
    text raw = {0};
    if (of->lines.at[index].owner != index) {
        add_owner(of, index, &raw);
    } else if (type_is(link->type, KINDS_RELOCATED) &&
               (link->room > 0 || is_unread_string || index == 0 || !edge_has_range(link))) {
        text_add(&raw, "%s", space_name((um_space)scene_finding(of->scene, index).space));
        add_origin(of, index, &raw);
    } else if (link->type->kind == UM_KIND_TAIL) {
        text_add(&raw, "in place");
    }
    add_cleaned(&raw, out);
}

/* ---- Sums and flaws ---- */

static void add_totals(const totals *sum, text *out) {
    size_t bytes = 0;
    for (int space = 0; space <= UM_SPACE_DEVICE; space++) bytes += sum->bytes[space];
    text_add(out, "%zu range%s, ", sum->ranges, sum->ranges == 1 ? "" : "s");
    text_add_size(out, bytes);
    size_t listed = 0;
    for (int space = 0; space <= UM_SPACE_DEVICE; space++) {
        if (sum->bytes[space] == 0) continue;
        text_add(out, "%s%s", sum->bytes[space] == bytes || listed ? ", " : " (",
                 space_name((um_space)space));
        if (sum->bytes[space] == bytes) break;
        text_add(out, " ");
        text_add_size(out, sum->bytes[space]);
        listed++;
    }
    if (listed) text_add(out, ")");
    if (sum->flaws > 0) text_add(out, "; %zu flaw%s", sum->flaws, sum->flaws == 1 ? "" : "s");
}

void phrase_sum(const summary *of, const item *shown, text *out) {
    (void)of;
    if (!item_is_sum(shown)) return;
    text_add(out, shown->sum.links > shown->members ? "with all beyond, " : "in all, ");
    if (shown->sum.ranges > 0 || shown->sum.flaws > 0)
        add_totals(&shown->sum, out);
    else
        text_add(out, "no more ranges");
}

void phrase_flaw(const summary *of, const item *shown, text *out) {
    if (shown->members > 1 || !scene_finding(of->scene, shown->first).is_flawed) return;
    const char *cause = scene_cause(of->scene, shown->first);
    if (!cause) cause = "has a flaw too; mend the others first";
    add_printable(cause, strlen(cause), SIZE_MAX, out);
}

void phrase_title(const summary *of, text *out) {
    const scene *in = of->scene;
    text raw = {0};
    text_add(&raw, "%s%s", in->mirror ? "A mirror of " : "",
             scene_edge(in, 0)->type->element->name);
    if (in->mirror)
        text_add(&raw, in->mirror->is_torn ? ", whose last push failed part way"
                                           : ", as of its last push or pull");
    else if (in->has_faulted)
        text_add(&raw, ", after the device has failed");
    text_add(&raw, ": ");
    add_totals(&of->sum, &raw);
    add_cleaned(&raw, out);
}
