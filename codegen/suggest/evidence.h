/* What a library's functions show about the fields of its structs. */
#ifndef UMGEN_SUGGEST_EVIDENCE_H
#define UMGEN_SUGGEST_EVIDENCE_H

#include "suggest/terms.h"

typedef enum finding_kind {
    FOUND_ELSEWHERE, /* a pointer of unknown origin */
    FOUND_BLOCK,
    FOUND_VIEW,  /* a pointer into what the field `text` leads to */
    FOUND_WORDS, /* a string, a file or device memory, whose words are `text` */
    FOUND_MOVED, /* itself, or a new block, at another offset */
    FOUND_ROWS   /* the block of all the rows, in the first; it tells nothing */
} finding_kind;

/* One store to a pointer field. */
typedef struct finding {
    finding_kind kind;
    const char *text;       /* of a block: its length in the function's own names, or NULL */
    const char *taken_from; /* the neighbour whose pointer it is, as in a swap; or NULL */
    location where;
    string_list lengths; /* each way in which a word can say that */
    bool is_of_another;  /* they are fields of another struct of the type, as in a copy */
    bool is_outdated;    /* the function has since changed what they read */
    const char *first;   /* of a new block's pointer that is moved: the index of its start */
    bool is_shared;      /* the block is given to others too */
} finding;
typedef LIST(finding *) finding_list;

/* What is known of one field, or of one level of its elements. */
typedef struct field_facts {
    finding_list stores;
    bool is_indexed;
    string_list indices;              /* the fields that index it */
    string_list compared;             /* the fields that an integer is compared with */
    bool is_incremented, is_negative; /* of an integer */
} field_facts;

typedef struct evidence {
    table *fields;
    terms *terms; /* of the function in hand */
} evidence;

field_facts *evidence_for(evidence in, const char *record, const char *path, size_t level);

/* A store whose length may be told only once its function has set the other fields. */
typedef struct open_store {
    field_place field;
    term_list indices;
    term *value, *row_length; /* the latter for a row in a block that holds them all */
    term *shift;              /* of the pointer from the start of its new block, in elements */
    target target;
    finding *finding;
    bool is_final; /* what holds after its branch may hold on other paths too */
} open_store;
typedef LIST(open_store) open_stores;

/* Call it before the place is changed. */
void evidence_note_store(evidence in, open_stores *open, place *to, term *value, location where);

void evidence_note_index(evidence in, term *pointer, term *index);
void evidence_note_comparison(evidence in, term *left, term *right);

/* Tells the length by what the fields hold now, if they can. */
void store_settle(terms *in, const open_store *store);

#endif
