/* What um_dump prints. */
#include "show/formats.h"
#include "show/phrases.h"

enum { WIDEST_PATH = 40 };

static void add_phrase(const summary *of, const item *shown, const char *lead, phrase_fn *phrase,
                       text *out) {
    text words = {0};
    phrase(of, shown, &words);
    if (words.length > 0) text_add(out, "%s%s", lead, words.chars);
    out->is_cut |= words.is_cut;
    text_release(&words);
}

/* The pointer as a kernel would see it. */
static void phrase_address(const summary *of, const item *shown, text *out) {
    const edge *link = scene_edge(of->scene, shown->first);
    if (shown->members > 1 || !link->target ||
        !type_is(link->type, KINDS_RELOCATED | KINDS_OUTWARD))
        return;
    const mirror *copy = edge_is_relocated(link) ? of->scene->mirror : NULL;
    if (copy && link->flags & EDGE_UNPLACED) return;
    text_add(out, "(%p)",
             (const void *)(copy ? space_address(&copy->space, edge_offset(link)) : link->target));
}

static int measure_paths(const summary *of) {
    size_t width = 0;
    for (size_t i = 0; i < of->items.count; i++) {
        text path = {0};
        if (!of->items.at[i].is_picked) phrase_path(of, &of->items.at[i], false, &path);
        if (path.length > width && path.length <= WIDEST_PATH) width = path.length;
        text_release(&path);
    }
    return (int)width;
}

void format_dump(const summary *of, text *out) {
    const int width = measure_paths(of);
    phrase_title(of, out);
    size_t position = 0;
    do {
        const item *shown = &of->items.at[position];
        text path = {0};
        phrase_path(of, shown, false, &path);
        text_add(out, "\n%c %-*s", shown->sum.flaws > 0 ? '!' : ' ', width, text_chars(&path));
        out->is_cut |= path.is_cut;
        text_release(&path);
        add_phrase(of, shown, "  ", phrase_contents, out);
        add_phrase(of, shown, ", ", phrase_place, out);
        add_phrase(of, shown, " ", phrase_address, out);
        add_phrase(of, shown, "; ", phrase_sum, out);
        add_phrase(of, shown, "\n!     ", phrase_flaw, out);
        position = shown->next;
    } while (position != 0);
    text_add(out, "\n");
}
