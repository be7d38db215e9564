/* The constructors that kernels run: the steps of runtime/objects/construct.c, written out for each
 * type. Each side gets the same text, which is in terms of <um/detail/making.h>. */
#include "base/strings.h"
#include "write/write.h"

#include <inttypes.h>

enum { BUILT = UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI };

static const int64_t most_bytes = (INT64_C(1) << 40) - 1, farthest_lead = INT64_C(1) << 56;

typedef struct making {
    FILE *out;
    const module *module;
    side reader;
    table *words;        /* the function of each expression that has one */
    string_list recipes; /* the rows of the table */
    size_t names;        /* how many have been made up */
    const record *owner; /* whose functions are being written */
    size_t targets;      /* how many UM_ALLOCs those have had */
} making;

/* Where statements go, and what they see. */
typedef struct position {
    FILE *out;
    unsigned level; /* of UM_EACH */
    bool seeks_tail;
} position;

static void write_value(making *in, position at, const node *value, const char *place);

static char *fresh_name(making *in, const char *stem) {
    return format("um_%s_%zu", stem, ++in->names);
}

char *maker_symbol(const record *of) {
    return format("um_impl_make_%" PRIx64, of->node->id);
}

unsigned maker_flags(const node *of) {
    return of->flags & (UM_HAS_FOLLOWED | UM_HAS_FINI) ? UM_MADE_OWNER_ : 0;
}

bool has_makers(const module *of, bool by_nvcc) {
    for (size_t k = 0; k < of->model->kernels.count; k++) {
        const kernel *next = &of->model->kernels.at[k];
        if (kernel_is_maker(next) && next->is_on_device == by_nvcc) return true;
    }
    return false;
}

static bool allocates(const node *value, const record *sought, table *seen) {
    if (!value || !(value->flags & UM_HAS_ALLOC)) return false;
    if (!value->record)
        return allocates(value->element, sought, seen) || allocates(value->otherwise, sought, seen);
    const char *key = format("%zu", value->record->number);
    if (table_get(seen, key)) return value->record == sought;
    table_add(seen, key, value);
    for (size_t k = 0; k < value->record->fields.count; k++)
        if (allocates(value->record->fields.at[k].type, sought, seen)) return true;
    return false;
}

bool makers_recurse(const module *of) {
    for (size_t k = 0; k < of->model->records.count; k++) {
        const record *next = of->model->records.at[k];
        if (allocates(next->node, next, table_new())) return true;
    }
    return false;
}

/* nvcc names an undefined function, but only if a kernel needs it. */
static void write_refusal(FILE *out, const char *head, const char *why, const char *ending) {
    fprintf(out, "extern \"C\" __device__ void %s();\nUM_MAKING_ %s {\n    %s();%s\n}\n\n",
            as_identifier(why), head, as_identifier(why), ending);
}

static char *function_of(making *in, const expression *of) {
    const char *key = format("%p", (const void *)of);
    char *name = table_get(in->words, key);
    if (name) return name;
    table_add(in->words, key, name = fresh_name(in, "word"));
    const bool is_hook = of->word->kind == WORD_INIT;
    if (in->reader == FOR_NVCC && of->needs_host)
        write_refusal(in->out, format("int %s(void *)", name),
                      format(is_hook ? "um_the_UM_INIT_of_%s_is_no_UM_FUNCTION"
                                     : "um_the_words_of_%s_need_the_host",
                             of->label),
                      " return 0;");
    else
        write_expression(in->out, of, "UM_MAKING_", name, in->reader);
    return name;
}

/* Declares a variable with the value of an expression, which must lie within these bounds. */
static char *write_number(making *in, position at, const node *of, const expression *value,
                          const char *least, int64_t most) {
    char *name = fresh_name(in, "n");
    fprintf(at.out,
            "    const int64_t %s = %s(&um_by->scope);\n"
            "    if (!um_impl_is_within(um_by, um_as, %s, %s, %s, %" PRId64 ")) return 0;\n",
            name, function_of(in, value), as_literal(of->label), name, least, most);
    return name;
}

typedef struct counts {
    const char *room, *built, *first;
} counts;

/* Every spare object is constructed, but words for each element hold only for the live ones. */
static counts write_counts(making *in, position at, const node *of) {
    const bool is_fixed = of->kind == UM_KIND_ARRAY;
    const int64_t size = of->element->size ? (int64_t)of->element->size : 1;
    const int64_t most = is_fixed ? (int64_t)of->extent : most_bytes / size;
    const char *live = format("%zu", is_fixed ? of->extent : of->kind == UM_KIND_ONE);
    if (of->length) live = write_number(in, at, of, of->length, "0", most);
    const char *room = is_fixed ? format("%zu", of->extent) : live;
    if (of->capacity) room = write_number(in, at, of, of->capacity, live, most);
    return (counts){room, of->flags & UM_IS_EACH ? live : room, "0"};
}

static void write_items(making *in, position at, const node *of, const char *items, counts n) {
    if (!(of->element->flags & BUILT)) return;
    const char *k = fresh_name(in, "k");
    fprintf(at.out, "    for (int64_t %s = 0; %s < %s; %s++) {\n", k, k, n.built, k);
    if (of->flags & UM_IS_EACH)
        fprintf(at.out, "    um_by->scope.index[%u] = (size_t)(%s + %s);\n", at.level++, n.first,
                k);
    write_value(in, at, of->element, format("(%s + %s * %zu)", items, k, of->element->size));
    fputs("    }\n", at.out);
}

/* For the elements from number `first` on, short of `end`. */
static void write_item_defaults(FILE *out, const node *item, const char *items, const char *first,
                                const char *end) {
    const record *inner = embedded_record(item);
    if (!inner || !inner->has_defaults || inner->node->size == 0) return;
    fprintf(out,
            "    for (size_t um_byte = (size_t)(%s) * %zu; um_byte < (size_t)(%s) * %zu; "
            "um_byte += %zu)\n        um_defaults_%zu(%s + um_byte);\n",
            first, item->size, end, item->size, inner->node->size, inner->number, items);
}

static char *made_as(const node *of, uint64_t id) {
    return format("um_impl_made_as(UINT64_C(0x%" PRIx64 "), %zu, %zu, %u)", id, of->size, of->align,
                  maker_flags(of));
}

static void add_recipe(making *in, uint64_t id, const node *type, const char *make) {
    LIST_ADD(in->recipes, format("    {UINT64_C(0x%" PRIx64 "), &%s, %s},\n", id,
                                 type->symbol ? type->symbol : "", make));
}

/* The elements' words see the scope of the pointer, so no maker of their type can build them. */
static const char *write_finish_in_scope(making *in, position at, const node *of, counts n) {
    const char *name = fresh_name(in, "items");
    draft *body = draft_begin();
    write_items(in, (position){body->stream, at.level, false}, of, "um_items",
                (counts){NULL, "um_count", "um_first"});
    fprintf(
        in->out,
        "UM_MAKING_ int %s(um_maker *um_by, um_made_as um_as, char *um_items, int64_t um_count, "
        "int64_t um_first) {\n    (void)um_first;\n%s    return 1;\n}\n\n",
        name, draft_finish(body));
    fputs("    const um_level um_outer = um_impl_nursery_open(um_by, um_made);\n", at.out);
    return format(
        "um_impl_nursery_close(um_by, um_outer, um_made, %s(um_by, um_as, um_made, %s, %s))", name,
        n.built, n.first);
}

static void write_target(making *in, position at, const node *of, const char *slot) {
    const node *item = of->element;
    const int64_t most_first = farthest_lead / (item->size ? (int64_t)item->size : 1);
    const bool is_root = item->record && item->record->is_root;
    const char *make = is_root ? maker_symbol(item->record) : "um_impl_nursery_make";
    const uint64_t id =
        is_root || item->kind == UM_KIND_DATA
            ? item->id
            : id_of_spelling(format("%s %s %zu", in->owner->spelling, of->label, in->targets++));
    if (!is_root) add_recipe(in, id, item, make);

    fprintf(at.out, "    if (um_impl_is_null(%s)) {\n", slot);
    counts n = write_counts(in, at, of);
    fprintf(at.out, "    if (%s > 0) {\n", n.room);
    if (of->flags & UM_IS_SHIFTED)
        n.first = write_number(in, at, of, of->base, format("-%" PRId64, most_first), most_first);
    const char *call = format("%s(um_by, %s", make, made_as(item, id));
    const char *link = format("um_impl_link(%s, um_made, %s * %zu)", slot, n.first, item->size);
    fprintf(at.out,
            "    if (!um_impl_may_nest(um_by, um_as, %s)) return 0;\n"
            "    char *um_made = (char *)%s, UM_BEGIN_, NULL, (size_t)%s);\n"
            "    if (!um_made) return 0;\n    %s;\n",
            as_literal(of->label), call, n.room, link);
    if (!is_root) write_item_defaults(at.out, item, "um_made", "0", n.room);
    const char *finish = is_root || !(item->flags & BUILT)
                             ? format("%s, UM_FINISH_, um_made, (size_t)%s)", call, n.room)
                             : write_finish_in_scope(in, at, of, n);
    fprintf(at.out,
            "    um_made = (char *)%s;\n    %s;\n    if (!um_made) return 0;\n    }\n    }\n",
            finish, link);
}

/* Tells where it ends; and with um_done, gives defaults to the elements that reach past that. */
static void write_tail(making *in, position at, const node *of, const char *items) {
    const size_t size = of->element->size ? of->element->size : 1;
    const counts n = write_counts(in, at, of);
    fprintf(at.out, "    *um_end = %s + %s * %zu;\n    if (um_done) {\n", items, n.room, size);
    write_item_defaults(at.out, of->element, items,
                        format("um_done > %s ? (um_done - %s) / %zu : 0", items, items, size),
                        n.room);
    fputs("    }\n", at.out);
}

static void write_choice(making *in, position at, const node *of, const char *place) {
    const char *holds = fresh_name(in, "holds");
    fprintf(at.out,
            "    const int %s = %s(&um_by->scope);\n"
            "    if (!um_impl_is_sound(um_by, um_as, %s)) return 0;\n    if (%s) {\n",
            holds, function_of(in, of->test), as_literal(of->label), holds);
    write_value(in, at, of->element, place);
    fputs("    } else {\n", at.out);
    if (of->otherwise) write_value(in, at, of->otherwise, place);
    fputs("    }\n", at.out);
}

static void write_value(making *in, position at, const node *value, const char *place) {
    if (at.seeks_tail ? !value->has_tail : !(value->flags & BUILT)) return;
    if (value->record)
        fprintf(at.out, "    if (!um_%s_%zu(um_by, um_as, %s%s)) return 0;\n",
                at.seeks_tail ? "measure" : "build", value->record->number, place,
                at.seeks_tail ? ", um_end, um_done" : "");
    else if (value->kind == UM_KIND_CHOICE)
        write_choice(in, at, value, place);
    else if (at.seeks_tail)
        write_tail(in, at, value, place);
    else if (kind_is_in_place(value->kind))
        write_items(in, at, value, place, write_counts(in, at, value));
    else
        write_target(in, at, value, place);
}

/* ---- The functions of a struct ---- */

static char *head_of(const record *of, bool seeks_tail) {
    return format("int um_%s_%zu(um_maker *um_by, um_made_as um_as, char *um_at%s)",
                  seeks_tail ? "measure" : "build", of->number,
                  seeks_tail ? ", char **um_end, const char *um_done" : "");
}

static void write_fields(making *in, const record *of, bool seeks_tail) {
    draft *body = draft_begin();
    for (size_t k = 0; k < of->active_count; k++)
        write_value(in, (position){body->stream, 0, seeks_tail}, of->walk_order.at[k].type,
                    format("(um_at + %zu)", of->walk_order.at[k].offset));
    if (of->init && !seeks_tail)
        fprintf(body->stream,
                "    if (!um_impl_has_begun(um_by, um_as, %s, %s(um_at))) return 0;\n",
                as_literal(of->node->name), function_of(in, of->init));
    if (of->fini && !seeks_tail) fputs("    um_by->finished++;\n", body->stream);
    fprintf(in->out,
            "UM_MAKING_ %s {\n    um_entered um_saved;\n    (void)um_as;\n"
            "    um_impl_enter(um_by, &um_saved, UINT64_C(0x%" PRIx64 "), um_at);\n"
            "%s    return um_impl_leave(um_by, &um_saved);\n}\n\n",
            head_of(of, seeks_tail), of->node->id, draft_finish(body));
}

static void write_own_defaults(making *in, const record *of) {
    bool needs_host = false;
    for (size_t k = 0; k < of->defaults.count; k++)
        needs_host |= in->reader == FOR_NVCC && of->defaults.at[k].value->needs_host;
    const char *head = format("void um_defaults_%zu(void *um_address)", of->number);
    if (needs_host) {
        write_refusal(in->out, head, format("um_a_default_of_%s_needs_the_host", of->node->name),
                      "");
        return;
    }
    fprintf(in->out, "UM_MAKING_ %s {\n    %s *const um_object = (%s *)um_address;\n", head,
            of->spelling, of->spelling);
    write_defaults(in->out, in->module, of, in->reader, true);
    fputs("    (void)um_object;\n}\n\n", in->out);
}

/* The tail that a value always ends in, whose offset it adds; NULL if a UM_IF decides. */
static const node *fixed_tail(const node *value, size_t *offset) {
    for (size_t k = 0; value->record && k < value->record->fields.count; k++) {
        const field *next = &value->record->fields.at[k];
        if (!next->type->has_tail) continue;
        *offset += next->offset;
        return fixed_tail(next->type, offset);
    }
    return value->kind == UM_KIND_TAIL ? value : NULL;
}

static size_t largest_item(const node *value) {
    if (!value || !value->has_tail) return 0;
    if (value->kind == UM_KIND_TAIL) return value->element->size;
    size_t most = largest_item(value->otherwise);
    if (largest_item(value->element) > most) most = largest_item(value->element);
    for (size_t k = 0; value->record && k < value->record->fields.count; k++) {
        const size_t next = largest_item(value->record->fields.at[k].type);
        if (next > most) most = next;
    }
    return most;
}

static void write_begin(FILE *out, const record *of) {
    const size_t item_size = largest_item(of->node);
    size_t offset = 0;
    const node *tail = fixed_tail(of->node, &offset);
    fprintf(out,
            "    if (um_step == UM_BEGIN_) {\n    size_t um_extra = 0;\n"
            "    um_at = um_impl_take_draft(um_by, um_as, um_count, %zu, &um_extra);\n"
            "    if (!um_at) return NULL;\n",
            item_size);
    write_item_defaults(out, of->node, "um_at", "0", "um_count");
    if (tail && item_size > 0)
        write_item_defaults(out, tail->element, format("um_at + %zu", offset), "0",
                            format("um_count == 1 ? (%zu + um_extra) / %zu : 0",
                                   of->node->size - offset, item_size));
    fputs("    return um_at;\n    }\n", out);
}

static void write_maker(making *in, const record *of) {
    FILE *out = in->out;
    const bool builds = of->node->flags & (UM_HAS_ALLOC | UM_HAS_INIT);
    fprintf(
        out,
        "UM_MAKER_ %svoid *%s(um_maker *um_by, um_made_as um_as, int um_step, void *um_objects, "
        "size_t um_count) {\n    char *um_at = (char *)um_objects;\n",
        builds ? "UM_OUT_OF_LINE_ " : "", maker_symbol(of));
    write_begin(out, of);
    if (of->node->has_tail)
        fprintf(out, "    UM_FIT_TAILS_(um_measure_%zu, %zu, %d)\n", of->number, of->node->size,
                fixed_tail(of->node, &(size_t){0}) != NULL);
    if (builds)
        fprintf(out, "    UM_BUILD_ALL_(um_build_%zu, %zu)\n}\n\n", of->number, of->node->size);
    else
        fputs("    return um_impl_nursery_make(um_by, um_as, um_step, um_at, um_count);\n}\n\n",
              out);
    add_recipe(in, of->node->id, of->node, maker_symbol(of));
    if (in->reader == FOR_NVCC)
        fprintf(out, "UM_MAKES_(%s, %s, %u)\n\n", of->spelling, maker_symbol(of),
                maker_flags(of->node));
}

/* A kernel's arguments are a record too. */
static bool is_constructed(const record *of) {
    return of->node->id != 0 &&
           (of->is_root || of->has_defaults || of->node->has_tail || of->node->flags & BUILT);
}

static void write_prototypes(FILE *out, const record *of) {
    if (of->has_defaults) fprintf(out, "UM_MAKING_ void um_defaults_%zu(void *);\n", of->number);
    if (of->node->flags & BUILT) fprintf(out, "UM_MAKING_ %s;\n", head_of(of, false));
    if (of->node->has_tail) fprintf(out, "UM_MAKING_ %s;\n", head_of(of, true));
    if (of->is_root)
        fprintf(out, "UM_MAKER_ void *%s(um_maker *, um_made_as, int, void *, size_t);\n",
                maker_symbol(of));
}

void write_makers(FILE *out, const module *of, side reader) {
    making in = {out, of, reader, table_new(), .names = 0};
    const record_list records = of->model->records;
    fputs("#include <um/detail/making.h>\n\n", out);
    for (size_t k = 0; k < records.count; k++)
        if (is_constructed(records.at[k])) write_prototypes(out, records.at[k]);
    fputc('\n', out);
    for (size_t k = 0; k < records.count; k++) {
        const record *next = in.owner = records.at[k];
        if (!is_constructed(next)) continue;
        in.targets = 0;
        if (next->has_defaults) write_own_defaults(&in, next);
        if (next->node->flags & BUILT) write_fields(&in, next, false);
        if (next->node->has_tail) write_fields(&in, next, true);
        if (next->is_root) write_maker(&in, next);
    }
    if (reader != FOR_HOST) return;
    fprintf(out, "const um_recipe %s[] = {\n", shared_symbol(of, "all", "recipes"));
    for (size_t k = 0; k < in.recipes.count; k++) fputs(in.recipes.at[k], out);
    fputs("    {0, NULL, NULL},\n};\n", out);
}
