/* A library's functions as small trees, which keep only what bears on allocations. */
#ifndef UMGEN_SUGGEST_CODE_H
#define UMGEN_SUGGEST_CODE_H

#include "base/table.h"
#include "options.h"
#include "read/cursor.h"

typedef enum code_kind {
    CODE_OTHER, /* its parts run in order, and its value is not known */
    CODE_NUMBER,
    CODE_SIZEOF,
    CODE_STRING,
    CODE_VARIABLE,
    CODE_MEMBER,  /* of part 0, which is a struct and no pointer */
    CODE_ELEMENT, /* pointer, index */
    CODE_ADDRESS,
    CODE_OPERATION,
    CODE_ASSIGN, /* with an operator, if it is compound; x++ has the number 1 */
    CODE_CALL,   /* its parts are the arguments */
    CODE_OBJECT, /* an initialiser: its parts are assignments to members of CODE_SUBJECT */
    CODE_SUBJECT,
    CODE_BRANCH, /* if or ?: */
    CODE_LOOP,   /* the last part is the body */
    CODE_SWITCH, /* the value, and the statements of each case */
    CODE_RETURN,
    CODE_JUMP /* break, continue, goto or exit() */
} code_kind;

/* What a pointer leads to. */
typedef struct target {
    long long size; /* not positive for void, or if it is not known */
    bool is_void, is_character, has_tail;
} target;

typedef struct code {
    code_kind kind;
    category type;
    const char *name;   /* of a variable, member, function or operator */
    const char *record; /* the key of a member's struct, if that has a name */
    long long number;   /* its value, or which variable it is; 0 for a global */
    target target;
    location where; /* of an assignment or a call */
    LIST(const struct code *) parts;
} code;

typedef struct function {
    size_t file;
    LIST(const code *) parameters;
    const code *body;
} function;

typedef struct library {
    LIST(const function *) functions;
    table *by_name;
} library;

/* Warns of the sources that cannot be read in full. */
library library_read(const options *given);

/* What the name means in that file; NULL if no source defines it. */
const function *library_function(const library *in, size_t file, const char *name);

#endif
