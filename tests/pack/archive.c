#include "archive.h"

#include <string.h>

#define MAKE(T, n) ((T *)allocate((n) * sizeof(T), filler))

static void add_shelves(Archive *archive, allocator *allocate, int filler) {
    Shelf *shelves[] = {MAKE(Shelf, 1), MAKE(Shelf, 1)};
    archive->n_tickets = 3;
    int16_t *tickets = memcpy(MAKE(int16_t, 3), (int16_t[]){7, 8, 9}, 3 * sizeof(int16_t));
    for (int i = 0; i < 2; i++) {
        shelves[i]->mark = (char)('a' + i);
        shelves[i]->low = 5;
        shelves[i]->high = 100 + i;
        shelves[i]->next = shelves[1 - i];
        shelves[i]->archive = archive;
        shelves[i]->tickets = tickets;
    }
    archive->shelves = shelves[0];
}

static void add_choices(Archive *archive, allocator *allocate, int filler) {
    archive->n_choices = 3;
    archive->max_choices = 5;
    Choice *choices = archive->choices = MAKE(Choice, 5);
    for (int i = 0; i < 3; i++) choices[i].kind = i;
    choices[0].as.number = 2.5;
    choices[1].as.word = memcpy(MAKE(char, 5), "word", 5);
    Note *note = choices[2].as.note = allocate(sizeof(Note) + 10, filler);
    note->length = 4;
    note->room = 10;
    memcpy(note->text, (char[]){'n', 'o', 't', 'e'}, 4);
}

static void add_arrays(Archive *archive, allocator *allocate, int filler) {
    archive->n_rows = 4;
    archive->widths = memcpy(MAKE(int, 4), (int[]){2, 0, 20, 0}, 4 * sizeof(int));
    archive->shared = &archive->widths[2];
    archive->rows = MAKE(float *, 4);
    for (int i = 0; i < 3; i++) {
        archive->rows[i] = MAKE(float, archive->widths[i]);
        for (int k = 0; k < archive->widths[i]; k++) archive->rows[i][k] = (float)(100 * i + k);
    }
    archive->rows[3] = NULL;

    archive->sparse = MAKE(Entry, 3);
    for (int i = 0; i < 3; i++) {
        archive->sparse[i].index = i < 2 ? 10 * i : -1;
        archive->sparse[i].value = i + 0.5;
    }
    archive->begin = memcpy(MAKE(int64_t, 6), (int64_t[]){-1, INT64_MAX}, 2 * sizeof(int64_t));
    archive->end = archive->begin + 2;
    archive->limit = archive->begin + 6;
}

Archive *archive_make(allocator *allocate, int filler) {
    Archive *archive = MAKE(Archive, 1);
    archive->title = memcpy(MAKE(char, 10), "version 1", 10);
    add_arrays(archive, allocate, filler);
    add_shelves(archive, allocate, filler);
    add_choices(archive, allocate, filler);
    archive->n_used = 2;
    archive->used[0] = 11;
    archive->used[1] = 12;
    archive->rules[0] = negated;
    archive->rules[1] = NULL;
    archive->rules[2] = doubled;
    return archive;
}
