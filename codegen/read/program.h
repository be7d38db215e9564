/* The functions and variables of the SOURCES, and which of them each kernel reaches. It needs no
 * LLVM, since the host back end too must know which globals a kernel reads. */
#ifndef UMGEN_READ_PROGRAM_H
#define UMGEN_READ_PROGRAM_H

#include "read/units.h"

typedef struct symbol symbol;
typedef LIST(symbol *) symbol_list;

/* A function or variable outside any function. */
struct symbol {
    const char *key; /* the linker's name for it; for a static one, with $ and its unit's number */
    const char *name;
    size_t unit;     /* of a static one */
    CXCursor cursor; /* its definition, if the SOURCES have one */
    bool is_function, is_static, is_defined;

    symbol_list uses;      /* the functions that it calls, and the variables that it names */
    symbol_list addresses; /* the functions that it names without calling them */
    string_list calls;     /* the signatures of its calls through pointers */
    bool is_written;       /* or its address is taken, anywhere in its unit */
    bool has_literal;      /* its initial value points to a compound literal */
    bool lacks_value;      /* Clang cannot compute that value */
    complaint flaw;        /* why no kernel may reach it, if that has a message */

    bool is_unfit; /* the GPU cannot run it. Set from outside, before program_settle */

    /* Set by program_settle. */
    bool is_reached;
    bool is_maker;    /* it makes or deletes blocks, or calls a function that does */
    bool is_certain;  /* reached other than by the guess that a pointer may lead to it */
    bool is_called;   /* a function of a type that reached code calls through a pointer */
    bool is_callable; /* a kernel may be given a pointer to it */
    size_t number;    /* in the program's functions or globals, plus one; or 0 */
    const symbol *reached_from;
};

typedef struct entry {
    const char *name;
    symbol *kernel;
    symbol_list globals;
    bool is_maker;
} entry;

typedef struct program {
    LIST(unit) units; /* the first is umgen's own, and holds the headers */
    table *by_key;
    symbol_list symbols;
    LIST(entry) entries;     /* the kernels that are defined */
    table *given_signatures; /* of the function pointers that a launch may pass */
    table *effects;          /* of its functions, as far as order.c has needed them */

    /* Set by program_settle. */
    symbol_list functions; /* whose host addresses the GPU needs, the callable ones first */
    size_t callable_count;
    symbol_list globals; /* that are hidden arguments */
} program;

program *program_new(table *given_signatures);
void program_add(program *into, unit added_unit);

/* The function of that name as the headers see it, if it is defined; otherwise NULL. */
symbol *program_function(const program *in, const char *name);

/* Finds what the entries reach, and reports what is wrong with it on any back end. */
void program_settle(program *of);

const char *static_key(const char *name, size_t unit);

/* Whether a variable never changes, so that the GPU can have it for good. */
bool symbol_is_constant(const symbol *variable);
bool symbol_is_const(const symbol *variable);

/* Why the host's value of a variable cannot be an argument; NULL if it can. */
const char *symbol_why_not_hidden(const symbol *variable);

/* Whether a hidden argument starts with pointers to constants. See um_global.at_start. */
bool symbol_keeps_start(const symbol *variable);

/* Alike for function types whose calls pass the same values, whatever their pointers lead to. */
char *signature_of(CXType function);

/* "step -> helper -> f", from a kernel to the symbol. */
char *chain_to(const symbol *last);

#endif
