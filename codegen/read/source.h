/* What the user's files declare, as far as it concerns um. */
#ifndef UMGEN_READ_SOURCE_H
#define UMGEN_READ_SOURCE_H

#include "read/program.h"
#include "read/words.h"

/* A UM_TYPE or a UM_FIELD. */
typedef struct rule {
    CXType type;
    const word *head;
    const char *path; /* of a UM_FIELD */
    word_list words;
} rule;
typedef LIST(const rule *) rule_list;

/* What is said about one struct or union, outside it. */
typedef struct record_notes {
    const char *name;    /* that messages use */
    long long align;     /* that its name asks for */
    CXCursor definition; /* all zeros if the headers have none */
    rule_list types, fields;
} record_notes;

/* A UM_KERNEL or UM_GLOBAL. */
typedef struct kernel_declaration {
    CXCursor cursor;
    const char *name;
    bool is_global;
} kernel_declaration;

/* A UM_KERNEL or UM_FUNCTION that is not static. C++ needs its type to tell it from CUDA's own
 * functions, such as norm. */
typedef struct shared_function {
    const char *name, *type;
    word_kind word;
} shared_function;
typedef LIST(shared_function) shared_function_list;

/* The names that one header declares, with all that it includes. */
typedef struct header {
    const char *path;
    table *declared, *defined; /* both NULL if it is the only one, which has every name */
} header;

typedef struct kernel_file {
    const char *path;
    string_list private_names; /* of its static functions and tables, and of its types */
    string_list macros;        /* that it defines or undefines, for itself alone */
} kernel_file;

typedef struct source {
    parser *parser;
    LIST(header) headers;
    CXTranslationUnit whole; /* of all the headers */

    /* Of all the headers together. */
    rule_list types, fields;
    table *notes;                          /* by record_key */
    table *as_types;                       /* the CXType that each UM_AS's text names */
    table *functions, *variables;          /* the CXCursor of each one, by name */
    table *macros;                         /* see parse_macros */
    LIST(kernel_declaration) kernels;      /* those of other um_generates too */
    shared_function_list shared_functions; /* that they declare, and do not define */
    string_list shared_constants;          /* UM_CONSTANTs that they define, and are not static */

    /* Of the KERNELS files. */
    LIST(kernel_file) kernel_files;
    table *on_device; /* the names of the functions that they, or the headers, define */
    shared_function_list callables; /* their UM_FUNCTIONs */
    string_list own_constants;      /* their UM_CONSTANTs that are not static */
    bool has_idle_complex; /* arithmetic that nvcc may keep in a table, and no kernel need run */
    const table *defined_in_cxx; /* the names of the .cu files' free functions for the GPU */
    string_list converting;      /* library functions whose arguments C may convert, and C++ not */
    bool has_sure_maker; /* a um_new or a um_delete that nvcc finds in a kernel's own body */
    bool has_idle_maker; /* one that nvcc may keep in a table, and no kernel need run */

    table *makers; /* the kernels of either kind that may make or delete blocks, by name */

    /* Of the SOURCES, once they have been read. */
    table *adopted; /* the kernels that they define, and that only an included header declares */
    const program *program;
} source;

/* Reads every file. NULL, with errors reported, if they are not C. */
source *source_read(parser *with);

/* Whether the launches of a kernel are this run's to write, and not another um_generate's. */
bool source_owns_kernel(const source *from, kernel_declaration declared);

/* Makes the kernels that the program defines its own, and tells whether any was not. */
bool source_adopt_kernels(source *into, const program *defining);

/* Lists the kernels of a settled program that make or delete blocks, and tells whether any is new.
 */
bool source_note_makers(source *into, const program *settled);

/* Indexes a sound unit that holds all the headers. */
source *source_index(parser *with, CXTranslationUnit unit);

record_notes *source_notes(const source *from, CXType record);

bool header_declares(const header *in, const char *name);

/* The same, except that a struct or union must be complete. */
bool header_defines(const header *in, const char *name);

#endif
