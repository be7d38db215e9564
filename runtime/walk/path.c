#include "walk/path.h"

#include "base/error.h"

/* How many runs of equal steps are shown at each end of a path. */
enum { SHOWN_RUNS = 6, SPELLED_REPEATS = 3 };

/* From the range of an edge to a value in it, so many times in a row. */
typedef struct step {
    const edge *from;
    size_t slot;
    const um_type *inner;
    ptrdiff_t first; /* the index of the range's first element */
    size_t repeats;
} step;

static bool shows_index(const edge *from) {
    const um_type *item = from->type->element;
    const um_kind kind = from->type->kind;
    return (kind != UM_KIND_ONE && kind != UM_KIND_ROOT) || from->live > item->size ||
           item->kind != UM_KIND_STRUCT;
}

static void add_step_once(const step *taken, text *out) {
    const um_type *item = taken->from->type->element;
    const size_t index = taken->from->live > item->size ? taken->slot / item->size : 0;
    if (taken->first != 0 || shows_index(taken->from))
        text_add(out, "[%td]", taken->first + (ptrdiff_t)index);
    type_add_path(item, taken->slot - index * item->size, taken->inner, out);
}

static void add_step(const step *taken, text *out) {
    if (taken->repeats <= SPELLED_REPEATS) {
        for (size_t i = 0; i < taken->repeats; i++) add_step_once(taken, out);
        return;
    }
    add_step_once(taken, out);
    text_add(out, "{%zu times}", taken->repeats);
}

/* "w: World", "s: Sim.data", a global's "rows: rows[3]", or "w: the argument". */
static void add_parameter(const step *first, bool is_whole_path, text *out) {
    const um_field *parameter =
        type_field_holding(first->from->type->element, first->slot, first->inner);
    const um_type *type = parameter->type;
    text_add(out, "%s: ", parameter->name);
    if (type->kind == UM_KIND_STRUCT || type->kind == UM_KIND_ARRAY) {
        text_add(out, "%s", type->kind == UM_KIND_STRUCT ? type->name : parameter->name);
        type_add_path(type, first->slot - parameter->offset, first->inner, out);
    } else if (is_whole_path) {
        text_add(out, "the argument");
    } else {
        const um_type *item = first->inner->element;
        text_add(out, "%s", item->kind == UM_KIND_STRUCT ? item->name : parameter->name);
    }
}

static bool repeats_step(const step *run, const step *next) {
    return run->slot == next->slot && run->inner == next->inner && run->first == next->first &&
           run->from->type->element == next->from->type->element &&
           shows_index(run->from) == shows_index(next->from);
}

/* The runs nearest the leaf come first, and the rest go round the second half. */
static size_t run_position(size_t run) {
    return run < SHOWN_RUNS ? run : SHOWN_RUNS + run % SHOWN_RUNS;
}

void graph_add_path(const graph *in, size_t holder, size_t slot, const um_type *inner, text *out) {
    const edge *edges = in->edges.at;
    step runs[2 * SHOWN_RUNS];
    size_t run_count = 0;
    size_t hidden = 0;
    step next = {&edges[holder], slot, inner, graph_first_index(in, holder), 1};
    while (next.from != edges || !in->is_arguments) {
        if (run_count > 0 && repeats_step(&runs[run_position(run_count - 1)], &next)) {
            runs[run_position(run_count - 1)].repeats++;
        } else {
            if (run_count >= 2 * SHOWN_RUNS) hidden += runs[run_position(run_count)].repeats;
            runs[run_position(run_count++)] = next;
        }
        if (next.from == edges) break;
        next = (step){&edges[next.from->parent], next.from->slot, next.from->type,
                      graph_first_index(in, next.from->parent), 1};
    }

    if (in->is_arguments)
        add_parameter(&next, run_count == 0, out);
    else
        text_add(out, "%s", edges->type->element->name);
    for (size_t run = run_count; run-- > 0;) {
        if (run >= SHOWN_RUNS && run + SHOWN_RUNS < run_count) {
            text_add(out, "{%zu more steps}", hidden);
            run = SHOWN_RUNS - 1;
        }
        add_step(&runs[run_position(run)], out);
    }
}

void graph_add_edge_path(const graph *in, size_t index, text *out) {
    const edge *last = &in->edges.at[index];
    if (index > 0 && edge_is_retired(last))
        text_add(out, "a block of %s that has left the graph", last->type->element->name);
    else if (index > 0)
        graph_add_path(in, last->parent, last->slot, last->type, out);
    else if (last->type->element)
        text_add(out, "%s: the root", last->type->element->name);
    else
        text_add(out, "the pointer");
}

um_status graph_fail(const graph *in, size_t index, um_status status, const char *format, ...) {
    text cause = {0};
    graph_add_edge_path(in, index, &cause);
    text_add(&cause, " ");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&cause, format, arguments);
    va_end(arguments);
    return fail_with(status, &cause);
}
