/* Which words a field gets, and which names their expressions see. */
#include "base/strings.h"
#include "model/describe.h"

scope *scope_new(const char *self, const scope *outer) {
    return COPY(&((scope){.self = self, .members = table_new(), .outer = outer}));
}

void scope_add(scope *to, const char *name, member added_member) {
    table_add(to->members, name, COPY(&added_member));
    LIST_ADD(to->names, name);
}

void scope_add_fields(scope *to, CXType record, const char *prefix) {
    cursor_list fields = type_fields(record);
    for (size_t k = 0; k < fields.count; k++) {
        CXType type = clang_getCursorType(fields.at[k]);
        const char *name = cursor_name(fields.at[k]);
        if (cursor_is_anonymous_member(fields.at[k]))
            scope_add_fields(to, type, prefix);
        else if (*name)
            scope_add(to, name,
                      (member){format("%s%s", prefix, name), type,
                               clang_Cursor_isBitField(fields.at[k])});
    }
}

const member *scope_find(const scope *in, const char *name) {
    const member *found = table_get(in->members, name);
    return found || !in->outer ? found : scope_find(in->outer, name);
}

word_list words_bind(word_list words, const scope *in, size_t shift) {
    word_list bound = {0};
    for (size_t k = 0; k < words.count; k++) {
        word *copy = COPY(words.at[k]);
        if (in) copy->scope = in;
        copy->shift += shift;
        copy->inner = words_bind(copy->inner, in, shift);
        LIST_ADD(bound, copy);
    }
    return bound;
}

static const char *why_not_entered(CXType type) {
    if (type_category(type) == CATEGORY_POINTER)
        return "is a pointer, which a path cannot follow; give its target a rule of its own";
    if (type_category(type) != CATEGORY_RECORD)
        return "is not a struct or union; a path leads only through those";
    return type_is_complete(type) ? NULL : "is not defined; include the header that defines it";
}

void rule_check_path(const rule *checked) {
    CXType type = checked->type;
    const char *label = type_name(clang_getCanonicalType(type));
    for (char *rest = format("%s", checked->path); rest;) {
        const char *refusal = why_not_entered(type), *name = strsep(&rest, ".");
        if (refusal) {
            report_error(checked->head->where, "UM_FIELD: %s %s", label, refusal);
            return;
        }
        if (equal(name, "*") && !rest) break;
        scope *fields = scope_new(NULL, NULL);
        scope_add_fields(fields, type, "");
        const member *found = scope_find(fields, name);
        if (!found) {
            const char *cure = strpbrk(name, "[-") ? "; a path is names joined by dots"
                                                   : did_you_mean(name, fields->names);
            report_error(checked->head->where, "UM_FIELD: %s has no field '%s'%s", label, name,
                         cure);
            return;
        }
        type = found->type;
        label = format("%s.%s", label, name);
    }
    if (checked->words.count == 0)
        report_error(checked->head->where, "UM_FIELD: no words are given for %s", label);
}

/* A field's words all come from one struct: the outermost that gives it any. Its UM_DEFAULT is
 * chosen in the same way, in a second layer. */
typedef struct layer {
    word_list words;
    const scope *owner;
} layer;

static void offer(layer layers[2], word_list words, const scope *owner) {
    for (size_t k = 0; k < words.count; k++) {
        layer *to = &layers[words.at[k]->kind == WORD_DEFAULT];
        if (!to->owner) to->owner = owner;
        if (to->owner == owner) LIST_ADD(to->words, words.at[k]);
    }
}

static bool is_star_for(const char *pattern, const char *path) {
    return ends_with(pattern, "*") && strncmp(pattern, path, strlen(pattern) - 1) == 0;
}

word_list rules_choose(path_rules rules, const scope *self, const char *path, CXType type,
                       word_list own) {
    layer layers[2] = {0};
    bool repeats_own = false;
    for (size_t k = 0; k < rules.count; k++) {
        if (!equal(rules.at[k].path, path)) continue;
        offer(layers, rules.at[k].words, rules.at[k].owner);
        repeats_own |= equal(words_as_written(rules.at[k].words), words_as_written(own));
    }
    /* A member of an unnamed struct has its own words from an inner type, so rules override them.
     */
    if (!repeats_own) offer(layers, own, strchr(path, '.') ? NEW(scope) : self);

    if (!layers[0].owner && type_category(type) == CATEGORY_POINTER) {
        size_t closest = 0;
        for (size_t k = 0; k < rules.count; k++)
            if (is_star_for(rules.at[k].path, path) && strlen(rules.at[k].path) > closest)
                closest = strlen(rules.at[k].path);
        for (size_t k = 0; k < rules.count; k++)
            if (is_star_for(rules.at[k].path, path) && strlen(rules.at[k].path) == closest)
                offer(layers, rules.at[k].words, rules.at[k].owner);
    }
    LIST_ADD_ALL(layers[0].words, layers[1].words);
    return layers[0].words;
}

path_rules rules_within(path_rules rules, const char *path, size_t offset) {
    path_rules inner = {0};
    size_t length = strlen(path);
    for (size_t k = 0; k < rules.count; k++) {
        path_rule next = rules.at[k];
        if (starts_with(next.path, path) && next.path[length] == '.')
            LIST_ADD(inner, (path_rule){next.path + length + 1,
                                        words_bind(next.words, NULL, offset), next.owner});
    }
    return inner;
}
