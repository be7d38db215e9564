#include "model/names.h"

#include "base/strings.h"

#include <ctype.h>

const char *name_folded(const char *path) {
    const char *dot = strrchr(path, '.'), *name = dot ? dot + 1 : path;
    if (starts_with(name, "m_") || (*name && strchr("mp", *name) && isupper(name[1] & 0x7f)))
        name++;
    char *letters = arena_take(strlen(name) + 1), *end = letters;
    for (; *name; name++)
        if (*name != '_') *end++ = (char)tolower((unsigned char)*name);
    return letters;
}

bool name_is_one_of(const char *name, const char *list) {
    const size_t length = strlen(name);
    for (const char *at = list; length > 0 && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

bool name_ends_in(const char *name, const char *list) {
    const char *singular = ends_with(name, "s") ? substring(name, strlen(name) - 1) : name;
    for (size_t k = 0; singular[k]; k++)
        if (name_is_one_of(name + k, list) || name_is_one_of(singular + k, list)) return true;
    return false;
}

bool name_is_plural_of(const char *plural, const char *singular) {
    static const char *const endings[][2] = {{"s", ""},      {"es", ""},     {"ies", "y"},
                                             {"ices", "ex"}, {"ices", "ix"}, {"ves", "f"},
                                             {"es", "is"},   {"ren", ""}};
    for (size_t k = 0; k < sizeof endings / sizeof *endings; k++) {
        if (!ends_with(plural, endings[k][0])) continue;
        const size_t stem = strlen(plural) - strlen(endings[k][0]);
        if (stem > 1 && strncmp(plural, singular, stem) == 0 &&
            equal(singular + stem, endings[k][1]))
            return true;
    }
    return false;
}

bool names_agree(const char *one, const char *other) {
    return equal(one, other) || name_is_plural_of(one, other) || name_is_plural_of(other, one);
}

/* What stands before the thing's name, and what stands after it. */
static const char *const marks[MEASURE_NONE][2] = {
    [MEASURE_COUNT] = {" n nb nr num numof number numberof count cnt ", " count cnt num "},
    [MEASURE_LENGTH] = {" l len length ", " len length "},
    [MEASURE_SIZE] = {" size sz ", " size sz "},
    [MEASURE_BYTES] = {" bytes nbytes numbytes bytecount ", " bytes nbytes bytesize "},
    [MEASURE_ROOM] = {" cap capacity alloc alloced allocated nalloc nalloced nallocated "
                      "numallocated reserved room ",
                      " cap capacity alloc alloced allocated allocsize "},
    [MEASURE_LIMIT] = {" max nmax maxn maxnum maxsize maxlen ", " max maxsize maxlen "}};

measure name_measures(const char *integer, const char *thing) {
    for (measure kind = MEASURE_NONE; kind-- > 0;) {
        for (size_t cut = 0; cut <= strlen(integer); cut++) {
            const char *front = substring(integer, cut), *back = integer + cut;
            if ((name_is_one_of(front, marks[kind][0]) && (!thing || names_agree(back, thing))) ||
                (name_is_one_of(back, marks[kind][1]) && (!thing || names_agree(front, thing))))
                return kind;
        }
    }
    return MEASURE_NONE;
}
