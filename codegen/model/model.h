/* What the generated files will say: the descriptors of <um/detail/descriptor.h>, as a graph. */
#ifndef UMGEN_MODEL_MODEL_H
#define UMGEN_MODEL_MODEL_H

#include "read/source.h"

#include <um/um.h>

/* A name that an expression may use. path leads to it from the struct that um_self points to. */
typedef struct member {
    const char *path;
    CXType type;
    bool is_bit_field;
} member;

typedef struct scope {
    const char *self; /* that struct, as C spells it */
    bool is_kernel;   /* it holds a kernel's arguments */
    table *members;
    string_list names;
    const struct scope *outer; /* around an unnamed struct */
} scope;

/* The T of a UM_UP or a UM_CONTEXT. */
typedef struct named_type {
    const char *spelling;
    uint64_t id;
    bool is_builtin;
} named_type;

typedef struct expression {
    const word *word;
    const char *text;  /* the word's, with no macro left to expand */
    const char *label; /* "World.cells" */
    const char *value; /* a C lvalue of the type of UM_IT, or of the field that gets a default */
    size_t levels;     /* of UM_EACH around it */
    category target;   /* of the field that gets a default */
    bool is_bit_field;

    /* Set by expressions_translate. */
    const char *code;
    bool uses_self, uses_item, is_indirect, has_call;
    bool is_positive;      /* a constant above 0 */
    bool needs_host;       /* it names what nvcc's kernels lack */
    string_list constants; /* "A = 1", for each of its enumerators that C++ hides in a struct */
    LIST(named_type) ups, contexts;
    /* The names of fields; "*" for any. "()" is a struct given to a function that may read
     * anything, which the expression says itself when it runs. */
    string_list reads, reads_through;

    const char *symbol; /* of its function, once written */
} expression;

typedef struct node node;

typedef struct pointee {
    const char *path; /* "[0]" for each level; NULL if there is none to check */
    size_t size;
    const char *key; /* its record_key, if it has one */
} pointee;

typedef struct field {
    const char *name;
    size_t offset;
    node *type;
    unsigned first_bit, bit_count;
    bool is_flexible; /* it has no sizeof */
    bool is_unread;   /* by any expression */
    bool is_volatile;
    pointee target;
} field;

typedef struct initial_value {
    const char *path;
    expression *value;
} initial_value;

typedef struct record record;
typedef LIST(record *) record_list;

/* A struct or union with its words. */
struct record {
    node *node;
    CXType type;
    const char *spelling; /* valid C and C++ in any file that has the anchor */
    const char *anchor;   /* a record_key, or the name of a typedef or kernel; or NULL */
    bool is_root;         /* not a variant made by a path rule, nor a kernel's arguments */
    bool is_built;
    size_t number; /* in the model's list */
    size_t depth;  /* of what it embeds */
    LIST(field) fields;
    LIST(initial_value) defaults;
    expression *init, *fini;

    /* Set by model_settle. */
    LIST(field) walk_order;
    size_t active_count;
    bool has_defaults, suits_kernels, reads_through_pointers;

    /* Set by model_connect. */
    const named_type *context; /* if its graph names just one */
    uint64_t signature;        /* a root's fingerprint, with the words that constructors heed */
    uint64_t details;          /* what else tells two descriptions of a root apart */
};

/* A um_type. */
struct node {
    um_kind kind;
    unsigned flags;
    const char *name, *words, *label;
    location where;
    size_t size, align, extent, head;
    ptrdiff_t base_distance; /* from a view to the field that is its base */
    uint64_t id, fingerprint;
    node *element, *otherwise;
    expression *length, *capacity, *test;
    expression *base; /* of a UM_VIEW_OF or a UM_FIRST */
    record *record;

    bool has_bare_link; /* something in it needs walking, whatever any UM_IF says */
    bool has_tail, is_settled;
    const char *symbol; /* once written */
};

/* A um_hidden_argument. */
typedef struct hidden_argument {
    const symbol *global;
    size_t value, slot;
    bool is_apart;
} hidden_argument;

typedef struct kernel {
    kernel_declaration declaration;
    record *arguments;
    string_list parameters; /* as declared, to match arguments->fields */
    string_list names;
    const char *definition; /* of the arguments' struct */
    bool is_on_device;      /* through nvcc */
    record *launched;       /* the arguments, with any hidden ones */

    /* For a kernel that is not nvcc's, where there are SOURCES. */
    bool is_plain;
    size_t entry; /* in the program's list, plus one; 0 if they do not define it */
    LIST(hidden_argument) hidden;
    size_t device_bytes, device_align; /* of the arguments that the GPU gets */
} kernel;

typedef struct model {
    const source *source;
    record_list records;
    table *roots, *leaves; /* records by record_key; nodes of plain data by name */
    LIST(expression *) expressions;
    LIST(kernel) kernels;
    table *visits;             /* see offsets.c */
    table *signatures;         /* of the function pointers in it */
    string_list hidden_macros; /* which code about the model must do without */
} model;

/* Describes what the rules and the kernels reach, and reports all that is wrong with it. */
model *model_build(const source *from);

/* Sets the hidden macros, and each expression's final text. */
void model_settle_macros(model *of);

/* Checks each expression as C, and writes its code. */
void expressions_translate(model *of);

/* The names of the fields that expressions read through in ways of their own. */
typedef struct odd_fields {
    const table *outward; /* UM_HOST and UM_DEVICE, which may still lead into the graph */
    const table *shifted; /* UM_FIRST, which may lie outside what they lead to */
} odd_fields;

odd_fields model_odd_fields(const model *of);

/* Marks the fields that no expression reads, and the pointers that none reads through. */
void model_mark_unread(model *of);

/* Sets the flags that follow from what a type holds, and orders its fields. */
void model_settle(model *of);

/* Sets what follows from all that a type reaches, and reports UM_ALLOC that never ends. */
void model_connect(model *of);

/* The struct that a value is, or is an array of, in the first case that has one; or NULL. */
const record *embedded_record(const node *value);

size_t global_size(const symbol *global);

static inline bool kind_is_followed(um_kind kind) {
    return kind >= UM_KIND_ONE && kind <= UM_KIND_ROOT;
}

static inline bool kind_is_in_place(um_kind kind) {
    return kind >= UM_KIND_ARRAY && kind <= UM_KIND_CHOICE;
}

#endif
