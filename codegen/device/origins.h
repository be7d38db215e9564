/* Where each value of the reached code may come from. It errs towards too much.
 *
 * Each call has its own copy of the callee's values, and the parts of an object are told apart, so
 * that a helper or a struct may serve both a constant and a mirror. The order of statements is not
 * taken into account. */
#ifndef UMGEN_DEVICE_ORIGINS_H
#define UMGEN_DEVICE_ORIGINS_H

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
    LLVMValueRef variable; /* of a copy */
    bool is_exposed;       /* a pointer from outside may lead to it */
    bool is_hidden, is_varargs;
    LIST(cell) cells;
};

typedef struct term term;
typedef LIST(term *) term_list;

/* One call of a function. */
typedef struct activation {
    LLVMValueRef function;
    const term *call; /* NULL for a kernel's loop */
    unsigned depth;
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
    LIST(activation *) callees;
    object *own; /* that it makes */
    origin_list origins;
    origin_list exposed; /* what it leaves where the host or another thread may find it */
};

/* All the terms that the kernels reach. */
term_list find_origins(device_build *build);

/* If it takes just the lowest bits of its first operand, a mask of them; otherwise 0. */
uint64_t low_bits_taken(LLVMValueRef value);

/* Whether it is the distance between two addresses. */
bool is_distance(LLVMValueRef value);

/* Whether it is an atomic compare-and-exchange, whose second operand is what it expects. */
bool is_exchange(LLVMValueRef value);

/* Whether it makes of its operand a number that is no address, and yet depends on all of it. */
bool is_scrambled(const term *by, size_t operand);

#endif
