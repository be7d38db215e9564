/* Runs libclang over the user's files. */
#ifndef UMGEN_READ_PARSER_H
#define UMGEN_READ_PARSER_H

#include "base/files.h"
#include "base/table.h"
#include "options.h"
#include "read/cursor.h"

typedef struct parser {
    const options *options;
    CXIndex index;
    string_list common_flags;
    file_list overrides; /* what is read in place of these files, in every parse */
    file_list stand_ins; /* for the headers that this run is about to write */
    bool has_stdbool, has_met_own_bool, is_cxx;
    const char *includes;   /* an #include line for each header */
    string_list files_read; /* resolved, and without the stand-ins */
    table *files_seen;
    table *counts; /* of counted.c, once it has needed them */
} parser;

typedef enum truth { WITH_STDBOOL, WITHOUT_STDBOOL } truth;

parser *parser_new(const options *given, truth wanted);

/* The folder of <um/um.h>, if umgen is installed. */
const char *installed_headers(void);

/* Without words, only UM_KERNEL and its like leave attributes. */
typedef enum detail { WITHOUT_WORDS, WITH_WORDS } detail;

/* These give NULL, with an error reported, if libclang could not even start. Errors in the source
 * are left in the unit. */

/* A file of the user's, without words. The caller disposes of the unit. */
CXTranslationUnit parse_file(parser *with, const char *path);

/* Source that umgen made up. The unit lasts as long as the arena. */
CXTranslationUnit parse_text(parser *with, const char *text, detail wanted);

/* A file as a compiler sees it, with all of its flags. The unit lasts as long as the arena. */
CXTranslationUnit parse_whole(parser *with, const char *path, string_list flags,
                              file_list overrides);

/* The same as parse_text, without words and with more flags. It reads on past a missing header,
 * and has the macros and their uses among its declarations. */
CXTranslationUnit parse_text_with(parser *with, const char *text, string_list flags);

/* The names of the macros that the headers define, with "()" after those that have parameters. */
table *parse_macros(parser *with);

/* Whether libclang's name for a file stands for such source. */
bool is_made_up_file(const char *path);

typedef struct complaint {
    location where;
    bool is_in_text; /* that was given to parse_text */
    bool is_fatal;
    const char *message;
    CXSourceLocation at;
} complaint;
typedef LIST(complaint) complaint_list;

complaint_list unit_complaints(CXTranslationUnit unit, enum CXDiagnosticSeverity least);

/* Without those that are left to the compiler. */
complaint_list unit_errors(CXTranslationUnit unit);

char *complaint_with_cure(complaint error);
void complaint_report(complaint error);

/* Warns of the types that libclang lacks, in system headers, where they are otherwise passed over.
 */
void unit_report_unread_types(CXTranslationUnit unit);

/* Whether a unit that was parsed without -fopenmp has passed over a pragma of OpenMP's. */
bool unit_has_openmp(CXTranslationUnit unit);

/* Reports them as the user's; tells whether there was none. */
bool unit_is_sound(CXTranslationUnit unit);

/* The same for the unit of a text that includes the headers. C++ draws one error, with the cure. */
bool headers_are_c(parser *with, CXTranslationUnit unit, const char *text);

cursor_list unit_declarations(CXTranslationUnit unit);

/* "world.um.h" for "src/world.h". */
char *generated_header_name(const options *given, const char *header);

#endif
