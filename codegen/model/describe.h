/* The steps of model_build, which call each other. */
#ifndef UMGEN_MODEL_DESCRIBE_H
#define UMGEN_MODEL_DESCRIBE_H

#include "model/model.h"

/* A UM_FIELD on its way to its field; path is what is left of that way. */
typedef struct path_rule {
    const char *path;
    word_list words;
    const scope *owner;
} path_rule;
typedef LIST(path_rule) path_rules;

/* Where a value stands. */
typedef struct site {
    model *model;
    const char *label; /* "World.cells" */
    location where;
    const char *value;  /* a C lvalue of its type, for __typeof__ */
    const char *anchor; /* what a header must declare for that to compile */
    const record *owner;
    const char *field; /* its path in the owner */
    path_rules rules;  /* that lead into it, outermost first */
    size_t levels, depth;
    size_t *cases;          /* counts the field's UM_IF cases */
    bool is_parameter;      /* or what one points to; its pointers need no word */
    bool is_last;           /* it may be a trailing array */
    bool is_behind_pointer; /* so a struct here can be built later */
    bool is_in_union;       /* with no UM_IF since */
} site;

/* Each of these reports what is wrong, and still returns a node. */
node *describe_value(site at, CXType type, word_list words);
node *describe_record(site at, CXType type);
void describe_kernels(model *into);
void describe_hidden(model *into, kernel *of, const entry *reach);

static inline size_t rounded_up(size_t size, size_t align) {
    return (size + align - 1) / align * align;
}

/* What a pointer, or an array of them, finally leads to, if every compiler must agree on that. */
pointee pointee_of(CXType type, word_list words);

/* Lists the members of a record that describe_record left for later. */
void record_build(model *in, record *built, path_rules rules, size_t depth);

record *record_new(model *in, const char *name, const char *spelling, const char *anchor);
node *node_new(site at, um_kind kind, CXType type);

/* The offsets of the record's fields but bit-fields, each a size_t, by path; NULL unless libclang
 * would take long to give them. */
table *offsets_if_costly(model *in, const record *of);

static inline bool is_defined_in_place(CXType type) {
    return type_category(type) == CATEGORY_RECORD && record_is_unnamed(type) &&
           clang_getTypeDeclaration(type).kind != CXCursor_TypedefDecl;
}

/* value where the UM_IF holds, and else otherwise. */
node *choice_new(expression *test, node *value, node *otherwise);

/* NULL for no word, and for one whose argument is refused. */
expression *expression_new(site at, const word *from);

/* ---- Rules and scopes ---- */

scope *scope_new(const char *self, const scope *outer);
void scope_add(scope *to, const char *name, member added_member);
void scope_add_fields(scope *to, CXType record, const char *prefix);

/* NULL if no scope has the name. */
const member *scope_find(const scope *in, const char *name);

/* Copies the words into a scope; with none, they keep theirs, and move by shift. */
word_list words_bind(word_list words, const scope *in, size_t shift);

/* Reports a UM_FIELD whose path leads to no field. */
void rule_check_path(const rule *checked);

/* The words of the field at path: the rules' and its own, as they override each other. */
word_list rules_choose(path_rules rules, const scope *self, const char *path, CXType type,
                       word_list own);

/* The rules that lead on into the struct at path, which lies at offset. */
path_rules rules_within(path_rules rules, const char *path, size_t offset);

#endif
