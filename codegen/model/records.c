/* Describes structs and unions, member by member. */
#include "base/limits.h"
#include "base/strings.h"
#include "model/describe.h"
#include "read/counted.h"

/* The UM_IFs on an unnamed struct or union, which each of its members takes over. */
typedef struct condition {
    LIST(expression *) tests;
    const struct condition *outer;
} condition;

/* A member, in the unnamed ones around it. */
typedef struct nesting {
    CXCursor member;
    const struct nesting *outer;
} nesting;

/* A record, or an unnamed one inside it whose members it lists as its own. */
typedef struct frame {
    site at;
    record *into;
    const scope *self, *names;
    const char *prefix;
    size_t base_depth;
    const nesting *nesting;
    const table *offsets; /* or NULL */
    const condition *condition;
} frame;

record *record_new(model *in, const char *name, const char *spelling, const char *anchor) {
    record *made = COPY(&((record){.spelling = spelling, .anchor = anchor}));
    made->node =
        COPY(&((node){.kind = UM_KIND_STRUCT, .name = name, .label = name, .record = made}));
    made->number = in->records.count;
    LIST_ADD(in->records, made);
    return made;
}

static record *record_for(site at, CXType type) {
    const record_notes *notes = source_notes(at.model->source, type);
    const char *key = record_key(type), *by_value = format("__typeof__(%s)", at.value);
    bool is_unnamed = record_is_unnamed(type);
    const char *name = is_unnamed ? at.label : key;
    long long align = clang_Type_getAlignOf(clang_getCanonicalType(type));
    if (notes->name) name = notes->name;
    if (notes->align > align) align = notes->align;

    CXCursor definition = clang_getTypeDeclaration(clang_getCanonicalType(type));
    bool is_spelt_by_value = is_unnamed || (at.owner && cursor_is_in_record(definition));
    record *made = is_spelt_by_value ? record_new(at.model, name, by_value, at.anchor)
                                     : record_new(at.model, name, key, key);
    made->type = type;
    made->node->where = cursor_location(definition);
    made->node->size = made->node->head = (size_t)clang_Type_getSizeOf(type);
    made->node->align = (size_t)align;
    made->node->id = id_of_spelling(is_unnamed ? by_value : key);
    return made;
}

static node *refuse_depth(site at, CXType type) {
    report_error(at.where,
                 "%s: structs, unions and arrays lie more than %d deep inside each other; "
                 "put a pointer between them",
                 at.label, MAX_EMBEDDING);
    return node_new(at, UM_KIND_DATA, type);
}

node *describe_record(site at, CXType type) {
    const char *key = record_key(type);
    bool is_variant = at.rules.count > 0;
    record *found = is_variant ? NULL : table_get(at.model->roots, key);
    if (!found) found = record_for(at, type);
    if (!is_variant) table_add(at.model->roots, key, found);
    found->is_root = !is_variant;
    if (at.is_behind_pointer) return found->node;

    if (!found->is_built && at.depth < MAX_EMBEDDING)
        record_build(at.model, found, at.rules, at.depth);
    if (!found->is_built || at.depth + found->depth > MAX_EMBEDDING) return refuse_depth(at, type);
    return found->node;
}

static void add_members(frame in, CXType type);

static word_list take_default(frame in, word_list words, CXCursor member, initial_value *taken) {
    word_list rest = {0};
    for (size_t k = 0; k < words.count; k++) {
        const word *next = words.at[k];
        if (next->kind != WORD_DEFAULT)
            LIST_ADD(rest, next);
        else if (taken->value)
            report_error(next->where, "%s: UM_DEFAULT is given twice; remove one", in.at.label);
        else
            taken->value = expression_new(in.at, next);
    }
    if (taken->value) {
        taken->path = in.at.field;
        taken->value->target = type_category(clang_getCursorType(member));
        taken->value->is_bit_field = clang_Cursor_isBitField(member);
    }
    return rest;
}

static bool are_bare_conditions(word_list words) {
    for (size_t k = 0; k < words.count; k++)
        if (words.at[k]->kind != WORD_IF || words.at[k]->inner.count > 0) return false;
    return true;
}

static void add_unnamed(frame in, CXType type, word_list conditions) {
    if (in.at.depth >= MAX_EMBEDDING) {
        refuse_depth(in.at, type);
        return;
    }
    condition *own = COPY(&((condition){.outer = in.condition}));
    for (size_t k = 0; k < conditions.count; k++)
        LIST_ADD(own->tests, expression_new(in.at, conditions.at[k]));
    if (conditions.count > 0) {
        in.condition = own;
        in.at.is_in_union = false;
    }
    add_members(in, type);
}

static node *under_conditions(node *value, const condition *innermost) {
    for (const condition *level = innermost; level; level = level->outer) {
        node *chain = NULL;
        for (size_t k = level->tests.count; k-- > 0;)
            chain = choice_new(level->tests.at[k], value, chain);
        value = chain;
    }
    return value;
}

static size_t depth_of(const node *value) {
    if (value->record) return value->record->depth;
    if (!kind_is_in_place(value->kind)) return 0;
    return depth_of(value->element) + (value->kind != UM_KIND_CHOICE);
}

static size_t first_bit_of(frame in) {
    const size_t *offset = in.offsets ? table_get(in.offsets, in.at.field) : NULL;
    size_t bit = 0;
    for (const nesting *level = in.nesting; !offset && level; level = level->outer)
        bit += (size_t)clang_Cursor_getOffsetOfField(level->member);
    return offset ? 8 * *offset : bit;
}

static void add_field(frame in, CXCursor member, word_list words) {
    CXType type = clang_getCursorType(member);
    node *whole = in.into->node;
    const size_t first_bit = first_bit_of(in);
    field made = {in.at.field, first_bit / 8, .is_flexible = !type_is_complete(type)};
    in.at.rules = rules_within(in.at.rules, made.name, made.offset);
    in.at.cases = NEW(size_t);
    if (clang_Cursor_isBitField(member)) {
        made.first_bit = first_bit % 8;
        made.is_volatile = clang_isVolatileQualifiedType(clang_getCanonicalType(type));
        made.bit_count = (unsigned)clang_getFieldDeclBitWidth(member);
    }
    node *value = describe_value(in.at, type, words);
    if (made.bit_count && value->has_bare_link)
        report_error(in.at.where, "%s: a bit-field takes only UM_DEFAULT and UM_IF", in.at.label);
    if (in.at.is_in_union && value->has_bare_link)
        report_error(in.at.where,
                     "%s is in a union, and nothing says when it is the live member; "
                     "put its words in UM_IF(condition, words)",
                     in.at.label);
    if (value->has_tail && !in.at.is_last)
        report_error(in.at.where,
                     "%s ends in a trailing array, so it must be the last field of a "
                     "struct; or point to it",
                     in.at.label);

    made.target = pointee_of(type, words);
    made.type = under_conditions(value, in.condition);
    whole->has_bare_link |= made.type->has_bare_link;
    whole->has_tail |= value->has_tail;
    if (value->has_tail) whole->head = made.offset + value->head;
    size_t depth = in.at.depth - in.base_depth + depth_of(value);
    if (depth > in.into->depth) in.into->depth = depth;
    LIST_ADD(in.into->fields, made);
}

static void add_anonymous(frame in, CXType type) {
    word_list words = words_bind(words_on(clang_getTypeDeclaration(type)), in.names, 0);
    if (are_bare_conditions(words))
        add_unnamed(in, type, words);
    else
        report_error(words.at[0]->where,
                     "%s: an anonymous struct or union takes only "
                     "UM_IF(condition); put other words on its members",
                     in.at.label);
}

static void add_named(frame in, CXCursor member, const char *name) {
    CXType type = clang_getCursorType(member);
    const char *path = in.at.field = format("%s%s", in.prefix, name);
    in.at.label = format("%s.%s", in.into->node->name, path);
    in.at.value = format("((%s *)0)->%s", in.into->spelling, path);

    initial_value initial = {0};
    word_list own = words_bind(words_on(member), in.names, 0);
    word_list words = rules_choose(in.at.rules, in.self, path, type, own);
    words = take_default(in, words, member, &initial);
    LIST_ADD_ALL(
        words, words_bind(counted_length(in.at.model->source->parser, member, words), in.names, 0));
    if (is_defined_in_place(type) && are_bare_conditions(words)) {
        scope *inner = scope_new(in.self->self, in.names);
        in.prefix = format("%s.", path);
        scope_add_fields(inner, type, in.prefix);
        in.names = inner;
        add_unnamed(in, type, words);
    } else {
        add_field(in, member, words);
    }
    if (initial.value) LIST_ADD(in.into->defaults, initial);
}

static void add_members(frame in, CXType type) {
    cursor_list members = type_fields(type);
    bool is_union = type_is_union(type);
    in.at.is_in_union |= is_union;
    in.at.depth++;
    for (size_t k = 0; k < members.count; k++) {
        CXCursor member = members.at[k];
        frame next = in;
        next.at.where = cursor_location(member);
        next.at.is_last &= is_union || k + 1 == members.count;
        next.nesting = &(nesting){member, in.nesting};
        const char *name = cursor_name(member);
        if (cursor_is_anonymous_member(member))
            add_anonymous(next, clang_getCursorType(member));
        else if (*name)
            add_named(next, member, name);
    }
}

static void add_hooks(site at, record *to, const scope *self, word_list words) {
    for (size_t k = 0; k < words.count; k++) {
        const word *next = words.at[k];
        expression **hook = next->kind == WORD_INIT ? &to->init : &to->fini;
        if (next->kind != WORD_INIT && next->kind != WORD_FINI)
            report_error(next->where,
                         "%s: UM_TYPE takes only UM_INIT and UM_FINI; %s follows a "
                         "field, or goes in UM_FIELD",
                         at.label, word_name(next->kind));
        else if (!*hook)
            *hook = expression_new(at, words_bind(words, self, 0).at[k]);
        else if (!equal((*hook)->word->text, next->text)) {
            report_error(next->where, "%s has two different descriptions: %s and %s; keep one",
                         at.label, word_as_written((*hook)->word), word_as_written(next));
            report_note((*hook)->word->where, "the other is here");
        }
        to->node->has_bare_link = true;
    }
}

void record_build(model *in, record *built, path_rules rules, size_t depth) {
    const record_notes *notes = source_notes(in->source, built->type);
    scope *self = scope_new(built->spelling, NULL);
    scope_add_fields(self, built->type, "");
    built->is_built = true;
    if (clang_isInvalidDeclaration(clang_getTypeDeclaration(clang_getCanonicalType(built->type))))
        report_error(built->node->where, "libclang cannot read %s", built->node->name);
    built->depth = 1;

    site at = {in,
               built->node->name,
               built->node->where,
               .anchor = built->anchor,
               .owner = built,
               .depth = depth,
               .is_last = true};
    LIST_ADD_ALL(at.rules, rules);
    for (size_t k = 0; k < notes->fields.count; k++) {
        const rule *own = notes->fields.at[k];
        LIST_ADD(at.rules, (path_rule){own->path, words_bind(own->words, self, 0), self});
    }
    for (size_t k = 0; k < notes->types.count; k++)
        add_hooks(at, built, self, notes->types.at[k]->words);
    add_members((frame){at, built, self, self, "", depth, .offsets = offsets_if_costly(in, built)},
                built->type);
}
