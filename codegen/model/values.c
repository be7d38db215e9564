/* Turns a C type and its words into a node, and says what is wrong with the pair. */
#include "base/limits.h"
#include "base/strings.h"
#include "model/describe.h"
#include "model/guess.h"

#define ANY(name) (1U << WORD_##name)
#define MODIFIERS (ANY(CAP) | ANY(EACH) | ANY(BORROWED) | ANY(AS) | ANY(ALLOC))

/* The words of one value, by kind. */
typedef struct chosen {
    const word *shape, *of[WORD_KIND_COUNT];
} chosen;

node *node_new(site at, um_kind kind, CXType type) {
    long long size = clang_Type_getSizeOf(type), align = clang_Type_getAlignOf(type);
    node made = {.kind = kind, .name = type_name(type), .label = at.label, .where = at.where};
    made.size = made.head = size < 0 ? 1 : (size_t)size;
    made.align = align < 1 ? 1 : (size_t)align;
    made.has_bare_link = kind >= UM_KIND_ONE;
    return COPY(&made);
}

node *choice_new(expression *test, node *value, node *otherwise) {
    node made = {.kind = UM_KIND_CHOICE,
                 .name = value->name,
                 .label = value->label,
                 .size = value->size,
                 .align = value->align,
                 .head = value->head,
                 .has_tail = value->has_tail,
                 .element = value,
                 .otherwise = otherwise,
                 .test = test};
    if (test) made.words = word_as_written(test->word);
    if (otherwise && otherwise->has_tail) {
        made.has_tail = true;
        made.head = otherwise->head;
    }
    return COPY(&made);
}

expression *expression_new(site at, const word *from) {
    if (!from || !word_is_contained(from, at.label)) return NULL;
    expression *made =
        COPY(&((expression){from, from->text, at.label, .value = at.value, .levels = at.levels}));
    LIST_ADD(at.model->expressions, made);
    return made;
}

/* Also stands for the target of a pointer that is not followed, whatever that is. */
static node *plain_data(site at, CXType type) {
    node *made = node_new(at, UM_KIND_DATA, clang_getCanonicalType(type));
    while (starts_with(made->name, "const ") || starts_with(made->name, "volatile "))
        made->name = strchr(made->name, ' ') + 1;
    made->id = type_builtin_id(type);
    if (made->id == 0)
        made->id = id_of_spelling(type_category(type) == CATEGORY_RECORD && !record_is_unnamed(type)
                                      ? record_key(type)
                                      : made->name);
    if (type_builtin_id(type) && starts_with(made->name, "struct "))
        made->name += strlen("struct ");
    made->fingerprint = made->id;
    made->label = made->name;
    const char *key = format("%s %zu %zu", made->name, made->size, made->align);
    table_add(at.model->leaves, key, made);
    return table_get(at.model->leaves, key);
}

static void refuse_pair(site at, const word *first, const word *second) {
    report_error(second->where, "%s: %s and %s contradict each other; remove one%s", at.label,
                 word_as_written(first), word_as_written(second),
                 first->kind == second->kind ? "" : ", or give each a UM_IF of its own");
    if (first->where.line != second->where.line) report_note(first->where, "the other is here");
}

static chosen sort_words(site at, word_list words) {
    chosen sorted = {0};
    for (size_t k = 0; k < words.count; k++) {
        const word *next = words.at[k];
        bool is_shape = next->kind <= WORD_DEVICE;
        const word *rival = is_shape ? sorted.shape : sorted.of[next->kind];
        if (rival)
            refuse_pair(at, rival, next);
        else if (next->kind == WORD_DEFAULT)
            report_error(next->where,
                         "%s: UM_DEFAULT belongs to a struct's whole field; it cannot "
                         "stand in UM_IF or UM_EACH, or on a parameter",
                         at.label);
        else if (next->kind > WORD_DEFAULT)
            report_error(
                next->where, "%s: %s is no word for a field; %s", at.label, word_name(next->kind),
                next->kind <= WORD_FINI ? "give it in UM_TYPE(T, ...)" : "it starts a declaration");
        else
            sorted.of[next->kind] = next;
        if (is_shape && !rival) sorted.shape = next;
    }
    return sorted;
}

/* Reports and drops the other words. */
static void allow_only(site at, chosen *words, unsigned kinds, const char *what, const char *cure) {
    for (word_kind kind = 0; kind < WORD_DEFAULT; kind++) {
        const word *given = words->of[kind];
        if (!given || (kinds & 1U << kind)) continue;
        report_error(given->where, "%s: %s does not go with %s; %s", at.label, word_name(kind),
                     what, cure);
        words->of[kind] = NULL;
    }
}

static node *describe_choice(site at, CXType type, word_list words) {
    node *chain = NULL;
    at.is_in_union = false;
    for (size_t k = words.count; k-- > 0;) {
        const word *branch = words.at[k];
        if (branch->kind != WORD_IF) continue;
        if (++*at.cases == MAX_CASES + 1)
            report_error(at.where, "%s has more than %d cases of UM_IF", at.label, MAX_CASES);
        if (*at.cases > MAX_CASES) return plain_data(at, type);
        word_list joined = {0};
        for (size_t common = 0; common < words.count; common++)
            if (words.at[common]->kind != WORD_IF) LIST_ADD(joined, words.at[common]);
        LIST_ADD_ALL(joined, branch->inner);
        chain = choice_new(expression_new(at, branch), describe_value(at, type, joined), chain);
    }
    return chain;
}

static void describe_elements(site at, node *of, CXType type, const word *each) {
    at.is_last = at.is_in_union = false;
    at.rules = (path_rules){0};
    at.label = format("%s[]", at.label);
    at.depth++;
    of->element = plain_data(at, type);
    if (each && ++at.levels > MAX_EACH_LEVELS)
        report_error(each->where,
                     "%s: UM_EACH nests at most %d deep; put the inner levels in a "
                     "struct",
                     of->label, MAX_EACH_LEVELS);
    else if (at.depth > MAX_EMBEDDING && !at.is_behind_pointer)
        report_error(at.where, "%s: arrays lie more than %d deep", of->label, MAX_EMBEDDING);
    else
        of->element = describe_value(at, type, each ? each->inner : (word_list){0});
    if (each) of->flags |= UM_IS_EACH;
}

/* "; perhaps UM_STR", or nothing where the names leave doubt. */
static const char *perhaps(site at, CXType type) {
    const char *words = guess_words(at.owner->type, at.field, type, 0).words;
    if (words && at.is_in_union) words = format("UM_IF(condition, %s), as it is in a union", words);
    return words ? format("; perhaps %s", words) : "";
}

static node *describe_array(site at, CXType type, chosen words) {
    allow_only(at, &words, ~ANY(FIRST), "an array that lies in place", "that starts at 0");
    allow_only(at, &words, ANY(LEN) | ANY(CAP) | ANY(EACH), "an array that lies in place",
               "for words about its elements, write UM_EACH(words)");
    long long extent = type_extent(type);
    bool is_tail = at.is_last && (extent < 0 || (extent <= 1 && words.of[WORD_LEN]));
    if (extent < 0 && !is_tail)
        report_error(at.where,
                     "%s is an array of no fixed size; point to its first element, and "
                     "use UM_LEN",
                     at.label);
    else if (is_tail && !words.of[WORD_LEN])
        report_error(at.where, "%s is a trailing array with no word; give its length with UM_LEN%s",
                     at.label, perhaps(at, type));
    if (!is_tail) allow_only(at, &words, ~ANY(CAP), "a fixed array", "its size is its room");

    node *made = node_new(at, is_tail ? UM_KIND_TAIL : UM_KIND_ARRAY, type);
    made->length = expression_new(at, words.of[WORD_LEN]);
    made->capacity = expression_new(at, words.of[WORD_CAP]);
    at.value = format("%s[0]", at.value);
    describe_elements(at, made, type_inner(type), words.of[WORD_EACH]);
    made->has_bare_link = made->length || made->element->has_bare_link;
    made->has_tail = is_tail;
    if (is_tail)
        made->size = made->head = 0;
    else
        made->extent = (size_t)extent;
    if (!at.is_behind_pointer && made->element->has_tail)
        report_error(at.where,
                     "%s: its elements end in a trailing array, so they cannot lie in an "
                     "array; use pointers to them",
                     at.label);
    return made;
}

static void report_missing_word(site at, CXType type) {
    const char *whole = format("%s.%s", at.owner->node->name, at.field);
    if (!equal(whole, at.label)) {
        report_error(at.where,
                     "%s: these elements are pointers with no word; add UM_EACH(words) at "
                     "their level, such as UM_EACH(UM_ONE), UM_EACH(UM_LEN(n)), "
                     "UM_EACH(UM_STR), UM_EACH(UM_VIEW) or UM_EACH(UM_HOST)",
                     at.label);
        return;
    }
    report_error(at.where,
                 "%s is a pointer with no word; add UM_ONE, UM_LEN(n), UM_STR, "
                 "UM_UNTIL(c), UM_VIEW, UM_HOST or UM_DEVICE after it, or in "
                 "UM_FIELD(%s, %s, words)%s",
                 at.label, at.owner->node->name, at.field, perhaps(at, type));
}

static void check_modifiers(site at, chosen *words) {
    static const unsigned allowed[] = {[WORD_ONE] = MODIFIERS & ~ANY(CAP),
                                       [WORD_LEN] = MODIFIERS | ANY(FIRST),
                                       [WORD_STR] = MODIFIERS & ~ANY(EACH),
                                       [WORD_UNTIL] = MODIFIERS,
                                       [WORD_VIEW] = ANY(AS),
                                       [WORD_VIEW_OF] = ANY(AS),
                                       [WORD_DEVICE] = ANY(AS)};
    word_kind shape = words->shape ? words->shape->kind : WORD_ONE;
    if (shape != WORD_LEN)
        allow_only(at, words, ~ANY(FIRST), "a pointer that has no UM_LEN", "give it one");
    allow_only(at, words, allowed[shape] | 1U << shape,
               words->shape ? word_name(shape) : "a parameter that has no UM_LEN",
               "they contradict each other, so remove one");
    const word *alloc = words->of[WORD_ALLOC];
    if (!alloc) return;
    if (at.is_parameter)
        report_error(alloc->where, "%s: nothing constructs a parameter; remove UM_ALLOC", at.label);
    if (words->of[WORD_BORROWED]) refuse_pair(at, words->of[WORD_BORROWED], alloc);
    if ((shape == WORD_STR || shape == WORD_UNTIL) && !words->of[WORD_CAP])
        report_error(alloc->where, "%s: UM_ALLOC cannot tell the room of %s; add UM_CAP(n)",
                     at.label, word_name(shape));
}

/* Why a pointer of this kind cannot be followed to such a target; NULL if it can. */
static const char *why_not_followed(um_kind kind, CXType target) {
    category what = type_category(target);
    if (kind == UM_KIND_STR)
        return what == CATEGORY_VOID ||
                       (what == CATEGORY_INTEGER && clang_Type_getSizeOf(target) == 1)
                   ? NULL
                   : "which is no char; use UM_EACH(UM_STR) for strings, or UM_UNTIL(UM_IT == 0)";
    if (what == CATEGORY_VOID)
        return kind == UM_KIND_LEN ? NULL
                                   : "which has no size; say what it is with UM_AS(T), or "
                                     "give its bytes with UM_LEN(n)";
    if (type_is_complete(target) && what != CATEGORY_FUNCTION) return NULL;
    return "which is not defined here; include its definition, or use UM_AS(T) or UM_HOST";
}

static void describe_target(site at, node *pointer, CXType target, chosen words) {
    if (!kind_is_followed(pointer->kind)) {
        if (type_is_complete(target)) pointer->element = plain_data(at, target);
        return;
    }
    const char *refusal = why_not_followed(pointer->kind, target);
    if (refusal && pointer->kind != UM_KIND_ROOT)
        report_error(at.where, "%s: %s leads to %s, %s", at.label,
                     word_name(words.shape ? words.shape->kind : WORD_ONE), type_name(target),
                     refusal);
    if (refusal) return;
    pointer->test = expression_new(at, words.of[WORD_UNTIL]);
    at.is_behind_pointer = true;
    describe_elements(at, pointer, target, words.of[WORD_EACH]);
}

static node *describe_pointer(site at, CXType type, chosen words) {
    static const um_kind kinds[] = {
        [WORD_ONE] = UM_KIND_ONE,      [WORD_LEN] = UM_KIND_LEN,   [WORD_STR] = UM_KIND_STR,
        [WORD_UNTIL] = UM_KIND_UNTIL,  [WORD_VIEW] = UM_KIND_VIEW, [WORD_VIEW_OF] = UM_KIND_VIEW,
        [WORD_DEVICE] = UM_KIND_DEVICE};
    if (!words.shape && !at.is_parameter) {
        report_missing_word(at, type);
        return plain_data(at, type);
    }
    check_modifiers(at, &words);
    um_kind unspoken = at.depth == 0 ? UM_KIND_ROOT : UM_KIND_ONE;
    node *made = node_new(at, words.shape ? kinds[words.shape->kind] : unspoken, type);
    made->length = expression_new(at, words.of[WORD_LEN]);
    made->capacity = expression_new(at, words.of[WORD_CAP]);
    const word *first = words.of[WORD_FIRST];
    made->base = expression_new(at, first ? first : words.of[WORD_VIEW_OF]);
    made->flags = (words.of[WORD_BORROWED] ? UM_IS_BORROWED : 0) |
                  (words.of[WORD_ALLOC] ? UM_IS_ALLOC : 0) | (first ? UM_IS_SHIFTED : 0);

    CXType target = type_inner(type);
    if (type_is_const(target)) made->flags |= UM_IS_CONST;
    at.value = format("(*%s)", at.value);
    const word *as = words.of[WORD_AS];
    if (as) {
        const CXType *named = table_get(at.model->source->as_types, as->text);
        if (!named) {
            report_error(as->where,
                         "%s: %s names no type; check the spelling, and include the "
                         "header that declares it",
                         at.label, word_as_written(as));
            return made;
        }
        target = *named;
        at.value = format("(*(%s *)0)", as->text);
        if (type_is_const(target)) made->flags |= UM_IS_CONST;
    }
    /* void * * gives a parameter nothing to follow. */
    if (!words.shape && made->kind == UM_KIND_ONE && why_not_followed(made->kind, target))
        made->element = plain_data(at, target);
    else
        describe_target(at, made, target, words);
    return made;
}

static node *describe_unconditional(site at, CXType type, chosen words) {
    category what = type_category(type);
    if (words.of[WORD_HOST]) {
        allow_only(at, &words, ANY(HOST), "UM_HOST", "they contradict each other, so remove one");
        if (!type_is_complete(type))
            report_error(at.where, "%s has no size, so it cannot be UM_HOST; use UM_LEN(0)",
                         at.label);
        return node_new(at, UM_KIND_HOST, type);
    }
    if (what == CATEGORY_POINTER) return describe_pointer(at, type, words);
    if (what == CATEGORY_ARRAY) return describe_array(at, type, words);
    if (what == CATEGORY_FUNCTION_POINTER) {
        allow_only(at, &words, 0, "a function pointer", "it needs no word, or else UM_HOST");
        table_add(at.model->signatures, signature_of(type_inner(type)), at.model);
        return node_new(at, UM_KIND_FUNCTION, type);
    }
    allow_only(at, &words, 0, format("%s, which is no pointer or array", type_name(type)),
               "remove it");
    if (what == CATEGORY_LONG_DOUBLE)
        report_error(at.where,
                     "%s is a %s, which device code lacks; use double, or mark it UM_HOST",
                     at.label, type_name(clang_getCanonicalType(type)));
    return what == CATEGORY_RECORD ? describe_record(at, type) : plain_data(at, type);
}

node *describe_value(site at, CXType type, word_list words) {
    const word *open = words_find(words, WORD_TODO);
    if (open) {
        report_error(open->where, "%s is not settled; put its words in place of UM_TODO: %s",
                     at.label, open->text);
        return plain_data(at, type);
    }
    if (words_find(words, WORD_IF)) return describe_choice(at, type, words);
    node *made = describe_unconditional(at, type, sort_words(at, words));
    if (words.count > 0 && made->kind > UM_KIND_STRUCT) made->words = words_as_written(words);
    return made;
}

pointee pointee_of(CXType type, word_list words) {
    const char *path = "";
    bool is_behind_pointer = false;
    for (type = clang_getCanonicalType(type);
         type.kind == CXType_Pointer || type_category(type) == CATEGORY_ARRAY;
         type = clang_getCanonicalType(type_inner(type))) {
        path = format("%s[0]", path);
        is_behind_pointer |= type.kind == CXType_Pointer;
    }
    const char *all = words_as_written(words);
    const category what = type_category(type);
    if (!is_behind_pointer || !type_is_complete(type) || what == CATEGORY_VOID ||
        what == CATEGORY_FUNCTION || strstr(all, "UM_HOST") || strstr(all, "UM_DEVICE") ||
        strstr(all, "UM_AS"))
        return (pointee){0};
    return (pointee){path, (size_t)clang_Type_getSizeOf(type),
                     what == CATEGORY_RECORD && !record_is_unnamed(type) ? record_key(type) : NULL};
}
