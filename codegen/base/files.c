#include "base/files.h"

#include "base/report.h"
#include "base/strings.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

file file_load(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return (file){path, NULL, 0};
    errno = S_ISDIR(facts.st_mode) ? EISDIR : EINVAL;
    FILE *stream = S_ISREG(facts.st_mode) ? fopen(path, "rb") : NULL;
    if (!stream) return (file){path, NULL, 0};
    char *text = arena_take((size_t)facts.st_size + 1);
    const size_t size = fread(text, 1, (size_t)facts.st_size, stream);
    fclose(stream);
    return (file){path, text, size};
}

char *file_read(const char *path) {
    return (char *)file_load(path).text;
}

string_list split_lines(char *text) {
    string_list lines = {0};
    while (text) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "\r")] = '\0';
        LIST_ADD(lines, line);
    }
    return lines;
}

static char *parent_of(const char *path) {
    return dirname(format("%s", path));
}

/* A failure shows when the file is opened. */
static void make_parents(const char *path) {
    const char *parent = parent_of(path);
    if (access(parent, F_OK) == 0 || errno != ENOENT || equal(parent, path)) return;
    make_parents(parent);
    mkdir(parent, 0777);
}

static bool write_bytes(const char *path, const char *bytes, size_t size) {
    make_parents(path);
    FILE *stream = fopen(path, "wb");
    if (!stream) return false;
    bool is_written = fwrite(bytes, 1, size, stream) == size;
    return (fclose(stream) == 0) & is_written;
}

static bool cannot_write(const char *path) {
    report_error(NOWHERE, "cannot write %s: %s", path, strerror(errno));
    return false;
}

bool files_write(file_list files) {
    string_list temporaries = {0}, targets = {0};
    bool is_whole = true;
    for (size_t k = 0; is_whole && k < files.count; k++) {
        const char *path = files.at[k].path, *text = files.at[k].text;
        const size_t size = files.at[k].size ? files.at[k].size : strlen(text);
        const file old = file_load(path);
        if (old.text && old.size == size && memcmp(old.text, text, size) == 0) continue;
        bool is_replaceable = old.text || (errno != EISDIR && errno != EINVAL);
        LIST_ADD(temporaries, format("%s.%d.tmp", path, (int)getpid()));
        LIST_ADD(targets, path);
        if (!is_replaceable || !write_bytes(temporaries.at[targets.count - 1], text, size))
            is_whole = cannot_write(path);
    }
    for (size_t k = 0; k < targets.count; k++) {
        if (is_whole && rename(temporaries.at[k], targets.at[k]) != 0)
            is_whole = cannot_write(targets.at[k]);
        if (!is_whole) unlink(temporaries.at[k]);
    }
    return is_whole;
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_stem(const char *path) {
    const char *base = path_base(path), *dot = strrchr(base, '.');
    return substring(base, dot ? (size_t)(dot - base) : strlen(base));
}

char *path_resolve(const char *path) {
    char *resolved = realpath(path, NULL);
    if (resolved) {
        arena_defer(free, resolved);
        return resolved;
    }
    char *parent = parent_of(path);
    if (equal(parent, path)) return parent; /* the working directory is gone */
    parent = path_resolve(parent);
    const char *base = basename(format("%s", path));
    if (equal(base, "..")) return parent_of(parent);
    return equal(base, ".") ? parent : format("%s/%s", equal(parent, "/") ? "" : parent, base);
}

char *path_locate(const char *path) {
    const char *parent = path_resolve(parent_of(path));
    return format("%s/%s", equal(parent, "/") ? "" : parent, path_base(path));
}

char *path_between(const char *directory, const char *path) {
    const char *from = equal(directory, "/") ? directory : format("%s/", directory);
    size_t shared = 0;
    for (size_t k = 0; from[k] && from[k] == path[k]; k++)
        if (from[k] == '/') shared = k + 1;
    char *way = format("%s", path + shared);
    for (const char *rest = from + shared; *rest; rest++)
        if (*rest == '/') way = format("../%s", way);
    return way;
}
