/* The user's files as the preprocessor meets them, with the branches that it skips. */
#ifndef UMGEN_READ_NVCC_TEXT_H
#define UMGEN_READ_NVCC_TEXT_H

#include "read/units.h"

typedef struct token {
    const char *text;
    unsigned offset, end;
    bool is_name; /* or a keyword */
} token;
typedef LIST(token) token_list;

/* With the lines that a backslash joins to it. */
typedef struct text_line {
    const char *directive; /* such as "ifdef"; or "" */
    token_list tokens;     /* after that */
    unsigned start;
    bool is_skipped; /* when the file was first read */
} text_line;

typedef struct user_file {
    CXFile file;
    const char *path; /* resolved */
    LIST(text_line) lines;
} user_file;
typedef LIST(user_file) user_file_list;

/* Without comments. */
token_list tokens_in(CXTranslationUnit parsed, CXSourceRange range);
token_list tokens_of_cursor(CXCursor of);
token_list tokens_of_passage(CXTranslationUnit parsed, passage of);

/* Reads them from its file, with none marked as skipped. */
void add_lines(user_file *to, CXTranslationUnit parsed);

/* The resolved paths of all that it includes. */
string_list files_in(CXTranslationUnit parsed);

/* Each once, and without the system's, um's own and the generated ones. */
user_file_list user_files_in(CXTranslationUnit parsed);

/* Whether it has one of the names, which have a space before and after each. */
bool line_has(const text_line *line, const char *names);

/* Whether it is an #if, an #elif or one of their like. */
bool line_is_condition(const text_line *line);

/* The number of the #endif that belongs to a condition; or of the last line. */
size_t end_of_condition(const user_file *in, size_t condition);

/* Of the tokens of a definition, from its name on: how many come before its body. */
size_t length_of_macro_head(token_list definition);
bool is_macro_parameter(token_list definition, const char *name);

#endif
