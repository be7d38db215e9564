/* The reached code as a graph of values. Each call has its own copy of the callee's, so that a
 * helper may serve both a constant and a mirror. Functions that call each other are copied
 * together, once for each call from outside. */
#ifndef UMGEN_DEVICE_TERMS_H
#define UMGEN_DEVICE_TERMS_H

#include "device/spans.h"

typedef enum home {
    HOME_OUTSIDE, /* what a launch is given, and every plain number: the same on both sides */
    HOME_THREAD,  /* a local variable, or one of the library's */
    HOME_COPY     /* a constant or a hidden argument, which the host has at another address */
} home;

typedef struct object object;

typedef struct origin {
    object *in;
    span at;
    unsigned member; /* of a struct that is a value, plus one; 0 for all of it */
} origin;
typedef LIST(origin) origin_list;

typedef struct cell {
    span bytes;
    origin_list held;
} cell;

struct object {
    home home;
    LLVMValueRef variable; /* of a copy; or a function */
    bool is_exposed;       /* a pointer from outside may lead to it */
    bool is_hidden, is_varargs;
    enum { PRIVACY_UNKNOWN, PRIVACY_KEPT, PRIVACY_LOST } privacy; /* of the host's address */
    LIST(cell) cells;
};

typedef struct circle circle;
typedef struct term term;
typedef LIST(term *) term_list;

/* One call of a function. */
typedef struct activation {
    LLVMValueRef function;
    const term *call; /* NULL for a kernel's loop */
    unsigned depth;
    const circle *circle;
    const struct activation *entry; /* by which that circle was entered */
    term_list parameters, results;
    object *varargs;
} activation;

/* A value in one activation. */
struct term {
    LLVMValueRef value;
    LLVMValueRef instruction; /* itself, or for a constant, its user */
    const activation *in;
    term_list operands; /* of a call, its arguments */
    term_list sources;  /* of which it is one, or an offset from one */
    term *pointer;      /* through which it calls */
    LIST(activation *) callees;
    cell *fills; /* of which it is the initial value */
    object *own; /* that it makes */
    origin_list origins;
    origin_list exposed; /* what it leaves where the host or another thread may find it */
};

typedef struct term_graph {
    device_build *build;
    term_list terms;     /* instructions, parameters and constant expressions */
    term_list constants; /* each after its parts */
    table *objects, *activations, *circles;
    size_t most_of_call;
} term_graph;

enum { MOST_TERMS = 200000, LARGE_CALL = 2000, SMALL_CALL = 100 };

/* Of the kernels and all that they call by name. A call that makes more terms than most_of_call has
 * one activation for all ways to it. So has a large one, if there would be MOST_TERMS in all. */
term_graph graph_of_kernels(device_build *build, size_t most_of_call);

/* Adds a function that a call through a pointer leads to. Tells whether that is news. */
bool graph_add_callee(term_graph *all, term *call, LLVMValueRef function);

LLVMAttributeRef passed_by_value(const term *parameter);
bool calls(LLVMValueRef call, const char *prefix);

/* Whether it is an atomic compare-and-exchange, whose second operand is what it expects. */
bool is_exchange(LLVMValueRef value);
bool is_atomic(LLVMValueRef value);

#endif
