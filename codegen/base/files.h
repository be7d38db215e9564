/* Paths, and reading and writing whole files. */
#ifndef UMGEN_BASE_FILES_H
#define UMGEN_BASE_FILES_H

#include "base/arena.h"

typedef struct file {
    const char *path, *text;
    size_t size; /* of what is no string; otherwise 0 */
} file;
typedef LIST(file) file_list;

/* NULL, with errno set, if it is no regular file or cannot be read. */
char *file_read(const char *path);

/* The same for any bytes. */
file file_load(const char *path);

/* Cuts text up in place, at LF and CRLF. */
string_list split_lines(char *text);

/* Writes all of the files, or reports why not and writes none. One that holds its text already
 * keeps its time. Missing directories are made. */
bool files_write(file_list files);

const char *path_base(const char *path);

/* The base name without its last extension. */
char *path_stem(const char *path);

/* Absolute, and free of links, dots and doubled slashes. The path need not exist. */
char *path_resolve(const char *path);

/* The same, except that a file that is a link stays one, and so keeps its neighbours. */
char *path_locate(const char *path);

/* The way from a directory to a file, both resolved. */
char *path_between(const char *directory, const char *path);

#endif
