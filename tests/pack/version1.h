/* The type of version1.um. That image must open in every release, so this file never changes. */
#ifndef PACK_VERSION1_H
#define PACK_VERSION1_H

#include <stdint.h>
#include <um/um.h>

typedef int rule(int x);
UM_FUNCTION int doubled(int x);
UM_FUNCTION int negated(int x);

typedef struct Note {
    unsigned short length, room;
    char text[] UM_LEN(length) UM_CAP(room);
} Note;

typedef struct Entry {
    int index;
    double value;
} Entry;

typedef struct Shelf {
    char mark;
    unsigned low : 3, high : 7;
    struct Shelf *next UM_ONE;
    struct Archive *archive UM_VIEW;
    int16_t *tickets UM_LEN(UM_UP(struct Archive)->n_tickets);
} Shelf;

typedef struct Choice {
    int kind;
    union {
        double number;
        char *word UM_IF(kind == 1, UM_STR);
        Note *note UM_IF(kind == 2, UM_ONE);
    } as;
} Choice;

typedef struct Archive {
    const char *title UM_STR;
    int n_rows, n_tickets, n_choices, max_choices, n_used;
    int *widths UM_LEN(n_rows);
    float **rows UM_LEN(n_rows) UM_EACH(UM_LEN(widths[UM_I]));
    Entry *sparse UM_UNTIL(UM_IT.index == -1);
    Shelf *shelves UM_ONE;
    int *shared UM_ONE;
    Choice *choices UM_LEN(n_choices) UM_CAP(max_choices);
    int64_t *begin UM_LEN(end - begin) UM_CAP(limit - begin);
    int64_t *end UM_VIEW_OF(begin), *limit UM_VIEW_OF(begin);
    short used[4] UM_LEN(n_used);
    rule *rules[3];
    void *handle UM_HOST;
    float *uploaded UM_DEVICE;
} Archive;
UM_TYPE(Archive);

#endif
