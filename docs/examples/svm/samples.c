#include "samples.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LINE_SIZE = 1 << 16 };

/* These return what went wrong, or NULL. */

static const char *parse_sample(const char *line, struct svm_node *row, double *label) {
    for (int index = 1;; index++) {
        char *end = NULL;
        const double value = strtod(line, &end);
        if (end == line) return "a number is missing";
        if (*end != ',') {
            *label = value;
            *row = (struct svm_node){.index = -1};
            return end[strspn(end, " \r\n")] ? "a comma is missing" : NULL;
        }
        if (value != 0) *row++ = (struct svm_node){index, value};
        line = end + 1;
    }
}

static const char *add_sample(const char *line, struct svm_problem *samples) {
    const size_t count = (size_t)samples->l + 1;
    size_t fields = 1;
    for (const char *c = line; *c; c++) fields += *c == ',';

    double *labels = realloc(samples->y, count * sizeof *labels);
    if (labels) samples->y = labels;
    struct svm_node **rows = realloc(samples->x, count * sizeof *rows);
    if (rows) samples->x = rows;
    struct svm_node *row = labels && rows ? malloc(fields * sizeof *row) : NULL;
    if (!row) return "out of memory";
    rows[samples->l++] = row;
    return parse_sample(line, row, &labels[count - 1]);
}

static const char *read_lines(gzFile file, int heading_lines, struct svm_problem *samples,
                              int *line_number) {
    char line[LINE_SIZE];
    for (*line_number = 1; gzgets(file, line, LINE_SIZE); ++*line_number) {
        if (strlen(line) == LINE_SIZE - 1) return "the line is too long";
        if (*line_number <= heading_lines || !line[strspn(line, " \r\n")]) continue;
        const char *fault = add_sample(line, samples);
        if (fault) return fault;
    }
    int error = Z_OK;
    gzerror(file, &error);
    if (error != Z_OK) return "the file is cut short, damaged or unreadable";
    return samples->l > 0 ? NULL : "there are no samples";
}

bool samples_read(const char *path, int heading_lines, struct svm_problem *samples) {
    *samples = (struct svm_problem){0};
    gzFile file = gzopen(path, "rb");
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        return false;
    }
    int line_number = 0;
    const char *fault = read_lines(file, heading_lines, samples, &line_number);
    gzclose(file);
    if (!fault) return true;
    fprintf(stderr, "%s:%d: %s\n", path, line_number, fault);
    samples_free(samples);
    return false;
}

void samples_free(struct svm_problem *samples) {
    for (int i = 0; i < samples->l; i++) free(samples->x[i]);
    free(samples->x);
    free(samples->y);
}
