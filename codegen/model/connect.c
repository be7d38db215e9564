/* What follows from all that a type reaches. Types on a cycle are taken together. */
#include "base/strings.h"
#include "model/components.h"
#include "model/model.h"

#include <inttypes.h>

enum {
    REACHED = UM_REACHES_FINI | UM_REACHES_VIEW | UM_REACHES_INDIRECT | UM_REACHES_SHIFTED |
              UM_LOOKS_ABOVE
};

typedef struct contexts {
    const named_type *first;
    bool are_several;
} contexts;

typedef LIST(uint64_t) id_list;

/* Of one record, short of the other records that it leads to. */
typedef struct survey {
    FILE *layout; /* what its fingerprint is made of */
    vertex_list leads_to, always_makes;
    LIST(const node *) makers; /* for each of always_makes, the UM_ALLOC; NULL if it is embedded */
    contexts contexts;
    unsigned flags;
    bool looks_up;
    table *own_ups;    /* the ids that its own expressions name */
    table *up_targets; /* of the whole model, by id */
    id_list *up_ids;   /* the same */
} survey;

static char *id_text(uint64_t id) {
    return format("%" PRIx64, id);
}

static void add_contexts(contexts *to, contexts more) {
    if (!to->first) to->first = more.first;
    to->are_several |= more.are_several || (more.first && more.first->id != to->first->id);
}

static void survey_expression(survey *in, const expression *seen) {
    fputc('|', in->layout);
    if (!seen) return;
    fprintf(in->layout, "%zu %s", seen->word->shift, without_spaces(seen->word->text));
    for (size_t k = 0; k < seen->contexts.count; k++)
        add_contexts(&in->contexts, (contexts){.first = &seen->contexts.at[k]});
    for (size_t k = 0; k < seen->ups.count; k++) {
        table_add(in->own_ups, id_text(seen->ups.at[k].id), seen);
        if (table_add(in->up_targets, id_text(seen->ups.at[k].id), seen))
            LIST_ADD(*in->up_ids, seen->ups.at[k].id);
    }
    in->looks_up |= seen->ups.count > 0;
}

static unsigned reach_of_own(const node *value) {
    return (value->kind == UM_KIND_VIEW ? UM_REACHES_VIEW : 0) |
           (value->flags & UM_IS_INDIRECT ? UM_REACHES_INDIRECT : 0) |
           (value->flags & UM_IS_SHIFTED ? UM_REACHES_SHIFTED : 0) |
           (value->flags & UM_HAS_FINI ? UM_REACHES_FINI : 0);
}

/* Whether each new value of this kind comes with a new element that is constructed. The words of a
 * UM_EACH hold only for the live ones. */
static bool always_makes_element(const node *value) {
    const bool is_each = value->flags & UM_IS_EACH;
    const expression *count = value->capacity && !is_each ? value->capacity : value->length;
    if (value->kind == UM_KIND_ARRAY)
        return value->extent > 0 && (!is_each || !count || count->is_positive);
    return (value->flags & UM_IS_ALLOC) &&
           (count ? count->is_positive : value->kind == UM_KIND_ONE);
}

/* Fingerprints hold these numbers, so they never change, whatever becomes of um_kind. */
static int stored_code(um_kind kind) {
    static const int codes[] = {
        [UM_KIND_ARRAY] = 2, [UM_KIND_TAIL] = 3,  [UM_KIND_CHOICE] = 4,  [UM_KIND_ONE] = 5,
        [UM_KIND_LEN] = 6,   [UM_KIND_STR] = 7,   [UM_KIND_UNTIL] = 8,   [UM_KIND_ROOT] = 9,
        [UM_KIND_VIEW] = 10, [UM_KIND_HOST] = 11, [UM_KIND_DEVICE] = 12, [UM_KIND_FUNCTION] = 13};
    return codes[kind];
}

/* Stored images depend on every byte that goes to in->layout. */
static void survey_value(survey *in, const node *value, bool is_always_made, const node *maker) {
    if (value->record || value->kind == UM_KIND_DATA)
        fprintf(in->layout, "(%" PRIx64 " %zu)", value->id, value->size);
    if (value->record) {
        LIST_ADD(in->leads_to, value->record->number);
        if (!is_always_made) return;
        LIST_ADD(in->always_makes, value->record->number);
        LIST_ADD(in->makers, maker);
    }
    if (value->record || value->kind == UM_KIND_DATA) return;

    fprintf(in->layout, "(%d %zu %zu %d", stored_code(value->kind), value->size, value->extent,
            !!(value->flags & UM_IS_BORROWED));
    in->flags |= reach_of_own(value);
    const expression *all[] = {value->length, value->capacity, value->test, value->base};
    for (int k = 0; k < 4; k++) survey_expression(in, all[k]);
    if (value->element && (kind_is_in_place(value->kind) || kind_is_followed(value->kind)))
        survey_value(in, value->element, is_always_made && always_makes_element(value),
                     value->flags & UM_IS_ALLOC ? value : maker);
    if (value->otherwise) survey_value(in, value->otherwise, false, NULL);
    fputc(')', in->layout);
}

static survey survey_record(record *seen, table *up_targets, id_list *up_ids) {
    draft *layout = draft_begin();
    node *whole = seen->node;
    survey made = {layout->stream, .flags = reach_of_own(whole), .own_ups = table_new(),
                   .up_targets = up_targets, .up_ids = up_ids};
    fprintf(made.layout, "%" PRIx64 " %zu %zu", whole->id, whole->size, whole->align);
    for (size_t k = 0; k < seen->fields.count; k++) {
        const field *next = &seen->fields.at[k];
        fprintf(made.layout, " %s %zu %u %u", next->name, next->offset, next->first_bit,
                next->bit_count);
        survey_value(&made, next->type, true, NULL);
    }
    whole->fingerprint = hash_of(draft_finish(layout));
    return made;
}

static uint64_t mixed(uint64_t a, uint64_t b) {
    return hash_of(format("%" PRIx64 " %" PRIx64, a, b));
}

/* Gives the types on one cycle what any of them reaches. Their fingerprints are added up, so that
 * the order in which they were met does not count. */
static void join_component(const model *of, survey *surveys, const components *all, size_t number) {
    vertex_list members = all->members.at[number];
    survey joint = {0};
    uint64_t sum = 0;
    for (size_t m = 0; m < members.count; m++) {
        size_t v = members.at[m];
        uint64_t own = of->records.at[v]->node->fingerprint;
        vertex_list next = surveys[v].leads_to;
        for (size_t k = 0; k <= next.count; k++) {
            size_t w = k < next.count ? next.at[k] : v;
            if (all->of[w] != number) own = mixed(own, of->records.at[w]->node->fingerprint);
            joint.flags |= surveys[w].flags;
            joint.looks_up |= surveys[w].looks_up;
            add_contexts(&joint.contexts, surveys[w].contexts);
        }
        sum += own;
    }
    for (size_t m = 0; m < members.count; m++) {
        survey *own = &surveys[members.at[m]];
        record *next = of->records.at[members.at[m]];
        own->flags = joint.flags;
        own->looks_up = joint.looks_up;
        own->contexts = joint.contexts;
        next->context = joint.contexts.are_several ? NULL : joint.contexts.first;
        next->node->fingerprint = mixed(next->node->fingerprint, sum);
        next->node->flags |= joint.flags;
        if (joint.looks_up && table_get(own->up_targets, id_text(next->node->id)))
            next->node->flags |= UM_IS_UP_TARGET;
    }
}

/* Marks the records that name the struct `id` in a UM_UP, and those above them, short of it. */
static void mark_looking_above(const model *of, const survey *surveys, const vertex_list *holders,
                               uint64_t id) {
    const char *key = id_text(id);
    bool *needs = arena_take(of->records.count * sizeof *needs);
    vertex_list needy = {0};
    for (size_t v = 0; v < of->records.count; v++) {
        needs[v] = table_get(surveys[v].own_ups, key) != NULL;
        if (needs[v]) LIST_ADD(needy, v);
    }
    for (size_t n = 0; n < needy.count; n++) {
        of->records.at[needy.at[n]]->node->flags |= UM_LOOKS_ABOVE;
        for (size_t k = 0; k < holders[needy.at[n]].count; k++) {
            size_t v = holders[needy.at[n]].at[k];
            if (needs[v] || of->records.at[v]->node->id == id) continue;
            needs[v] = true;
            LIST_ADD(needy, v);
        }
    }
}

static unsigned spread_reach(node *value) {
    if (!value) return 0;
    if (!value->record)
        value->flags |=
            reach_of_own(value) | spread_reach(value->element) | spread_reach(value->otherwise);
    return value->flags & REACHED;
}

static void list_array_elements(table *ids, const node *value) {
    if (!value || value->record) return;
    if ((value->kind == UM_KIND_LEN || value->kind == UM_KIND_UNTIL) && value->element &&
        value->element->record)
        table_add(ids, id_text(value->element->id), value);
    list_array_elements(ids, value->element);
    list_array_elements(ids, value->otherwise);
}

static void mark_single(const model *of) {
    table *in_arrays = table_new();
    for (size_t v = 0; v < of->records.count; v++)
        for (size_t k = 0; k < of->records.at[v]->fields.count; k++)
            list_array_elements(in_arrays, of->records.at[v]->fields.at[k].type);
    for (size_t v = 0; v < of->records.count; v++)
        if (!table_get(in_arrays, id_text(of->records.at[v]->node->id)))
            of->records.at[v]->node->flags |= UM_IS_SINGLE;
}

/* Adds the words for the whole record that only constructors heed. */
static uint64_t with_defaults_and_hooks(uint64_t sum, const record *of) {
    for (size_t k = 0; k < of->defaults.count; k++) {
        initial_value next = of->defaults.at[k];
        sum =
            mixed(sum, hash_of(format("%s=%s", next.path, without_spaces(next.value->word->text))));
    }
    const expression *hooks[] = {of->init, of->fini};
    for (int k = 0; k < 2; k++) sum = mixed(sum, hooks[k] ? hash_of(hooks[k]->word->text) : 0);
    return sum;
}

/* Installed libraries' headers hold this number, so it never changes. */
static uint64_t signature_of_record(const record *of) {
    uint64_t sum = of->node->fingerprint;
    for (size_t k = 0; k < of->fields.count; k++) {
        const char *words = of->fields.at[k].type->words;
        sum = mixed(sum, words && strstr(words, "UM_ALLOC"));
    }
    return with_defaults_and_hooks(sum, of);
}

static uint64_t details_of_record(record *of);

/* Where a value has UM_ALLOC or leads to const, and the same for the structs in it, to which a path
 * may give words. A struct behind a pointer is compared by itself. */
static uint64_t details_of(const node *value) {
    if (!value) return 0;
    if (value->record) return details_of_record(value->record);
    const bool is_followed = kind_is_followed(value->kind);
    const bool has_element =
        is_followed ? value->element && !value->element->record : kind_is_in_place(value->kind);
    const uint64_t own =
        mixed(!!(value->flags & UM_IS_ALLOC), is_followed && (value->flags & UM_IS_CONST));
    return mixed(mixed(own, has_element ? details_of(value->element) : 0),
                 details_of(value->otherwise));
}

/* Installed headers hold this number too; what it misses needs a third. */
static uint64_t details_of_record(record *of) {
    if (of->details) return of->details;
    uint64_t sum = 0;
    for (size_t k = 0; k < of->fields.count; k++)
        sum = mixed(sum, details_of(of->fields.at[k].type));
    return of->details = with_defaults_and_hooks(sum, of);
}

static void refuse_endless_allocation(const model *of, const survey *surveys, vertex_list *edges) {
    for (size_t v = 0; v < of->records.count; v++) edges[v] = surveys[v].always_makes;
    components all = components_find(edges, of->records.count);
    for (size_t v = 0; v < of->records.count; v++) {
        for (size_t k = 0; k < edges[v].count; k++) {
            const node *maker = surveys[v].makers.at[k];
            if (maker && all.of[v] == all.of[edges[v].at[k]])
                report_error(maker->where,
                             "%s: UM_ALLOC never ends, since each new %s makes "
                             "another; remove it, or put it in a UM_IF",
                             maker->label, of->records.at[v]->node->name);
        }
    }
}

void model_connect(model *of) {
    size_t count = of->records.count;
    survey *surveys = arena_take(count * sizeof *surveys);
    vertex_list *edges = arena_take(count * sizeof *edges);
    table *up_targets = table_new();
    id_list up_ids = {0};
    for (size_t v = 0; v < count; v++) {
        surveys[v] = survey_record(of->records.at[v], up_targets, &up_ids);
        edges[v] = surveys[v].leads_to;
    }
    components all = components_find(edges, count);
    for (size_t k = 0; k < all.members.count; k++) join_component(of, surveys, &all, k);
    vertex_list *holders = arena_take(count * sizeof *holders);
    for (size_t v = 0; v < count; v++)
        for (size_t k = 0; k < edges[v].count; k++) LIST_ADD(holders[edges[v].at[k]], v);
    for (size_t k = 0; k < up_ids.count; k++)
        mark_looking_above(of, surveys, holders, up_ids.at[k]);
    for (size_t v = 0; v < count; v++) {
        record *next = of->records.at[v];
        for (size_t k = 0; k < next->fields.count; k++) spread_reach(next->fields.at[k].type);
        if (!next->is_root) continue;
        next->signature = signature_of_record(next);
        details_of_record(next);
    }
    mark_single(of);
    refuse_endless_allocation(of, surveys, edges);
}
