/* What um_draw writes. */
#include "show/formats.h"
#include "show/phrases.h"

enum { LINE_WIDTH = 50 };

static const char in_red[] = ", color=red, fontcolor=red";

/* Graphviz gives a meaning to &, " and \ in a quoted label. Releases the words. */
static void add_quoted(text *words, text *out) {
    for (const char *next = text_chars(words); *next; next++) {
        if (*next == '&')
            text_add(out, "&amp;");
        else if (*next == '\n')
            text_add(out, "\\n");
        else
            text_add(out, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
    }
    out->is_cut |= words->is_cut;
    text_release(words);
}

/* Breaks lines at spaces. */
static void wrap(text *words) {
    size_t start = 0, space = 0;
    for (size_t i = 0; i < words->length; i++) {
        if (words->chars[i] == ' ') space = i;
        if (i - start < LINE_WIDTH || space <= start) continue;
        words->chars[space] = '\n';
        start = space + 1;
    }
}

static void add_line(const summary *of, const item *shown, phrase_fn *phrase, text *label) {
    text words = {0};
    phrase(of, shown, &words);
    wrap(&words);
    if (words.length > 0) text_add(label, "\n%s", words.chars);
    label->is_cut |= words.is_cut;
    text_release(&words);
}

static void add_box(const summary *of, size_t position, text *out) {
    const item *shown = &of->items.at[position];
    text label = {0};
    phrase_contents(of, shown, &label);
    add_line(of, shown, phrase_place, &label);
    add_line(of, shown, phrase_sum, &label);
    add_line(of, shown, phrase_flaw, &label);
    text_add(out, "    n%zu [label=\"", position);
    add_quoted(&label, out);
    text_add(out, "\"%s%s];\n", item_is_sum(shown) ? ", shape=box3d" : "",
             shown->sum.flaws > 0 ? in_red : "");
}

static void add_arrow(const summary *of, const item *shown, size_t to, const char *style,
                      text *out) {
    text label = {0};
    phrase_path(of, shown, !shown->is_picked, &label);
    text_add(out, "    n%zu -> n%zu [label=\"", shown->from, to);
    add_quoted(&label, out);
    text_add(out, "\"%s%s];\n", style, shown->sum.flaws > 0 ? in_red : "");
}

/* A sound pointer into another range is just an arrow to that one's box. */
static bool has_box(const summary *of, size_t position) {
    const item *shown = &of->items.at[position];
    const lineage *own = &of->lines.at[shown->first];
    return position == 0 || own->owner == shown->first || own->first_child != 0 ||
           item_is_sum(shown) || shown->sum.flaws > 0;
}

void format_drawing(const summary *of, text *out) {
    text title = {0};
    phrase_title(of, &title);
    text_add(out, "digraph um {\n    graph [rankdir=LR, labelloc=t, fontname=Helvetica, label=\"");
    add_quoted(&title, out);
    text_add(out, "\"];\n    node [shape=box, fontname=Helvetica, fontsize=11];\n"
                  "    edge [fontname=Helvetica, fontsize=11];\n");
    add_box(of, 0, out);
    for (size_t i = of->items.at->next; i != 0; i = of->items.at[i].next) {
        const item *shown = &of->items.at[i];
        if (has_box(of, i)) {
            add_box(of, i, out);
            add_arrow(of, shown, i, shown->is_picked ? ", style=dotted" : "", out);
        } else {
            const size_t owner = of->lines.at[shown->first].owner;
            add_arrow(of, shown, of->lines.at[owner].item, ", style=dashed", out);
        }
    }
    text_add(out, "}\n");
}
