#include "base/report.h"

#include "base/files.h"
#include "base/strings.h"
#include "base/table.h"

#include <stdarg.h>
#include <stdlib.h>

enum { LONGEST_QUOTED_LINE = 200 };

typedef struct message {
    location where;
    const char *text;
} message;

typedef struct error {
    size_t file_rank, rank;
    LIST(message) messages; /* the error, then its notes */
} error;

static struct {
    LIST(error *) errors;
    size_t warning_count; /* among those */
    error *latest;
    table *seen, *first_in_file;
    const char *home; /* with its slash */
} gathered;

void report_relative_paths(void) {
    gathered.home = format("%s/", path_resolve("."));
}

static message compose(location where, const char *severity, const char *pattern,
                       va_list arguments) {
    if (where.file && gathered.home && starts_with(where.file, gathered.home))
        where.file += strlen(gathered.home);
    draft *text = draft_begin();
    if (where.file)
        fprintf(text->stream, "%s:%u:%u: ", where.file, where.line, where.column);
    else
        fputs("umgen: ", text->stream);
    fprintf(text->stream, "%s: ", severity);
    vfprintf(text->stream, pattern, arguments);
    return (message){where, draft_finish(text)};
}

static bool add(message first) {
    if (!gathered.seen) {
        gathered.seen = table_new();
        gathered.first_in_file = table_new();
    }
    error *added_error = gathered.latest = NEW(error);
    LIST_ADD(added_error->messages, first);
    if (!table_add(gathered.seen, first.text, added_error)) return false;

    const char *file = first.where.file ? first.where.file : "";
    added_error->rank = gathered.errors.count;
    table_add(gathered.first_in_file, file, added_error);
    added_error->file_rank = ((error *)table_get(gathered.first_in_file, file))->rank;
    LIST_ADD(gathered.errors, added_error);
    return true;
}

void report_error(location where, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    add(compose(where, "error", pattern, arguments));
    va_end(arguments);
}

void report_warning(location where, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    gathered.warning_count += add(compose(where, "warning", pattern, arguments));
    va_end(arguments);
}

void report_note(location where, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    LIST_ADD(gathered.latest->messages, compose(where, "note", pattern, arguments));
    va_end(arguments);
}

bool report_has_errors(void) {
    return gathered.errors.count > gathered.warning_count;
}

void report_forget(void) {
    const char *home = gathered.home;
    memset(&gathered, 0, sizeof gathered);
    gathered.home = home;
}

static int order(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int by_place(const void *left, const void *right) {
    const error *a = *(error *const *)left, *b = *(error *const *)right;
    return 4 * order(a->file_rank, b->file_rank) +
           2 * order(a->messages.at->where.line, b->messages.at->where.line) +
           order(a->rank, b->rank);
}

static const string_list *lines_of(const char *file, table *sources) {
    string_list *lines = table_get(sources, file);
    if (lines) return lines;
    lines = NEW(string_list);
    char *text = file_read(file);
    if (text) *lines = split_lines(text);
    table_add(sources, file, lines);
    return lines;
}

static void quote_source(FILE *stream, location where, table *sources) {
    const string_list *lines = lines_of(where.file, sources);
    if (where.line - 1 >= lines->count) return;
    const char *line = lines->at[where.line - 1];
    if (strlen(line) > LONGEST_QUOTED_LINE) return;
    fprintf(stream, "%5u | %s\n      | ", where.line, line);
    for (size_t k = 0, end = strnlen(line, where.column - 1); k < end; k++) {
        bool continues_character = (line[k] & 0xc0) == 0x80;
        if (!continues_character) fputc(line[k] == '\t' ? '\t' : ' ', stream);
    }
    fputs("^\n", stream);
}

size_t report_flush(FILE *stream) {
    size_t count = gathered.errors.count;
    gathered.home = NULL;
    if (count == 0) return 0;
    qsort(gathered.errors.at, count, sizeof(error *), by_place);
    table *sources = table_new();
    draft *text = draft_begin();
    for (size_t k = 0; k < count; k++) {
        for (size_t m = 0; m < gathered.errors.at[k]->messages.count; m++) {
            message shown = gathered.errors.at[k]->messages.at[m];
            fprintf(text->stream, "%s\n", shown.text);
            if (shown.where.file) quote_source(text->stream, shown.where, sources);
        }
    }
    fputs(draft_finish(text), stream);
    count -= gathered.warning_count;
    report_forget();
    return count;
}
