/* The values that a function computes, as terms over what is not known, and the places that hold
 * them. Equal terms are one object, and so are equal places. */
#ifndef UMGEN_SUGGEST_TERMS_H
#define UMGEN_SUGGEST_TERMS_H

#include "suggest/code.h"

typedef enum term_kind {
    TERM_UNKNOWN,
    TERM_NUMBER,
    TERM_SIZEOF,
    TERM_SUM,       /* of its parts and its number */
    TERM_PRODUCT,   /* likewise */
    TERM_OPERATION, /* any other, by its name */
    TERM_STRLEN,
    TERM_ADDRESS, /* of its origin */
    TERM_BLOCK,   /* a new one, of as many bytes as its part */
    TERM_INSIDE,  /* a pointer plus an offset */
    TERM_WORDS    /* a pointer for which its name is the words, such as a string */
} term_kind;

typedef struct term term;
typedef struct place place;
typedef LIST(term *) term_list;
typedef LIST(place *) place_list;

/* A pointer that was stored in a block, before that was stored in a field. */
typedef struct row {
    term *index, *value;
    target target;
    location where;
} row;

struct term {
    term_kind kind;
    long long number;
    const char *name;
    term_list parts;
    place *origin; /* that it was first read from, or NULL */
    size_t serial, size;
    place_list holders; /* that have it, or once had */
    LIST(row) rows;
    long long step; /* of a TERM_INSIDE: the size of what its offset counts */
    bool is_returned;
};

/* A variable, a member of a place, or an element of a pointer. */
struct place {
    const char *name; /* NULL for an element */
    place *whole;
    term *pointer, *index;
    const char *record; /* its key, if it is known to be a struct with a name */
    category type;
    target target;
    term *held; /* NULL until it is read or written */
    place_list members;
};

typedef struct terms {
    table *known;
    size_t count;
} terms;

/* These are like no other. */
term *term_unknown(terms *in, place *origin);
term *term_block(terms *in, term *bytes);

term *term_number(terms *in, long long number);
term *term_of(terms *in, term like);
term *term_operation(terms *in, const char *sign, term *left, term *right);
term *term_inside(terms *in, term *pointer, term *offset);
term *term_address(terms *in, place *of);

/* The bytes without a factor sizeof of that size; NULL if they have none. */
term *term_in_elements(terms *in, term *bytes, long long size);

/* The product without that factor; NULL if it has none. */
term *term_divided(terms *in, term *product, const term *factor);

bool term_is(const term *checked, long long number);
bool term_has(const term *whole, term_kind kind);

/* The pointer, without its offset. */
term *term_base(term *pointer);

/* which tells apart the variables of one name. */
place *place_variable(terms *in, const char *name, const char *which);
place *place_member(terms *in, place *whole, const char *name);
place *place_element(terms *in, term *pointer, term *index);

term *place_read(terms *in, place *from);
void place_set(place *to, term *value);

/* A field as a rule names it. */
typedef struct field_place {
    place *owner; /* NULL if the place is no member of a struct with a name */
    const char *path;
} field_place;

field_place place_as_field(place *member);

/* The first field that holds the value now. */
field_place term_as_field(const term *value);

#endif
