/* Runs libclang over the user's files. */
#ifndef UMGEN_READ_PARSER_H
#define UMGEN_READ_PARSER_H

#include "base/files.h"
#include "base/table.h"
#include "options.h"
#include "read/cursor.h"

typedef struct parser {
    CXIndex index;
    string_list flags;
    LIST(struct CXUnsavedFile) stand_ins; /* for the headers that this run is about to write */
    const char *includes;                 /* an #include line for each header */
    string_list files_read;               /* resolved, and without the stand-ins */
    table *files_seen;
} parser;

parser *parser_new(const options *given);

/* Without words, only UM_KERNEL and its like leave attributes. */
typedef enum detail { WITHOUT_WORDS, WITH_WORDS } detail;

/* These give NULL, with an error reported, if libclang could not even start. Errors in the source
 * are left in the unit. */

/* A file of the user's, without words. The caller disposes of the unit. */
CXTranslationUnit parse_file(parser *with, const char *path);

/* Source that umgen made up. The unit lasts as long as the arena. */
CXTranslationUnit parse_text(parser *with, const char *text, detail wanted);

/* Whether libclang's name for a file stands for such source. */
bool is_made_up_file(const char *path);

typedef struct complaint {
    location where;
    bool is_in_text; /* that was given to parse_text */
    bool is_fatal;
    const char *message;
} complaint;
typedef LIST(complaint) complaint_list;

complaint_list unit_errors(CXTranslationUnit unit);

/* Reports them as the user's; tells whether there was none. */
bool unit_is_sound(CXTranslationUnit unit);

cursor_list unit_declarations(CXTranslationUnit unit);

/* "world.um.h" for "src/world.h". */
char *generated_header_name(const char *header);

#endif
