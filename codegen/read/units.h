/* Parses the SOURCES whole, with the generated headers as they will be. */
#ifndef UMGEN_READ_UNITS_H
#define UMGEN_READ_UNITS_H

#include "read/parser.h"

/* A function that Clang cannot read. That is an error only if a kernel reaches it. */
typedef struct unreadable {
    CXCursor function;
    complaint complaint;
} unreadable;

typedef struct passage {
    CXFile file;
    unsigned start, end;
} passage;

typedef struct unit {
    const char *path;
    string_list flags;      /* for Clang, without -fopenmp */
    string_list code_flags; /* as a source_file has them */
    file_list overrides;    /* what Clang must read in place of these files */
    CXTranslationUnit parsed;
    LIST(unreadable) unreadable;
    LIST(unreadable) atomic_pragmas; /* with no message */
    cursor_list without_values;      /* variables whose initial values only the host has */
    LIST(passage) big_endian;        /* from GCC's pragma for that order to the next */
    const char *big_endian_file;     /* one that has the pragma with no such end in sight */
    uint64_t content;                /* a hash of all that it includes */
} unit;

/* Reports the errors that lie outside functions. parsed is NULL if there are any. */
unit unit_read(parser *with, const source_file *file, file_list generated);

/* Makes an annotation of GCC's attribute, which Clang lacks. */
#define ANNOTATE_BYTE_ORDER "-Dscalar_storage_order(order)=annotate(order)"

/* Sets what comes from the text of the files that it includes: big_endian and what follows. */
void unit_scan_text(unit *parsed);

/* The last of its code_flags that holds the text; or "". */
const char *unit_last_flag(const unit *in, const char *text);

/* The first line of the text, without blanks. */
const char *packed_line(const char *text);

/* Whether a struct is defined in one of its big_endian passages. */
bool unit_is_big_endian_at(const unit *in, CXCursor record);

#endif
