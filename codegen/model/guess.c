/* Guesses words from names and types. Guesses are shown to the user, and never acted on. */
#include "base/strings.h"
#include "model/describe.h"

#include <ctype.h>

enum { MOST_OTHERS = 6 };

/* Lower case without underscores, so that n_cells, nCells and ncells are one. */
static char *folded(const char *name) {
    char *letters = arena_take(strlen(name) + 1), *end = letters;
    for (; *name; name++)
        if (*name != '_') *end++ = (char)tolower((unsigned char)*name);
    return letters;
}

static bool is_one_of(const char *name, const char *spaced_list) {
    return strstr(spaced_list, format(" %s ", name));
}

typedef enum likeness { UNLIKE, ANY_COUNT, BARE_COUNT, IN_NAME, SAME_START, SAME_NAME } likeness;

/* counted is what the integer counts: "cell" for n_cell or cell_count, and "" for a bare n. */
static likeness likeness_of_counted(const char *counted, const char *pointer) {
    if (!*counted) return BARE_COUNT;
    if (starts_with(counted, pointer) || equal(format("%ss", counted), pointer)) return SAME_NAME;
    if (strlen(counted) < 3) return ANY_COUNT;
    if (starts_with(pointer, counted)) return SAME_START;
    return strstr(pointer, counted) ? IN_NAME : ANY_COUNT;
}

static likeness likeness_of(const char *integer, const char *pointer) {
    static const char *const marks[] = {"number", "length", "count", "size", "num", "len",
                                        "cnt",    "nr",     "nb",    "n",    "l"};
    likeness best = UNLIKE;
    for (size_t k = 0; k < sizeof marks / sizeof *marks; k++) {
        size_t length = strlen(marks[k]);
        const char *counted = starts_with(integer, marks[k]) ? integer + length : NULL;
        if (length > 2 && ends_with(integer, marks[k]))
            counted = substring(integer, strlen(integer) - length);
        likeness next = counted ? likeness_of_counted(counted, pointer) : UNLIKE;
        if (next > best) best = next;
    }
    return best;
}

/* The fields beside the one at path. */
static const scope *siblings_of(CXType record, const char *path) {
    scope *fields = scope_new(NULL, NULL);
    scope_add_fields(fields, record, "");
    for (const char *name = path, *dot; (dot = strchr(name, '.')); name = dot + 1) {
        CXType inner = scope_find(fields, substring(name, (size_t)(dot - name)))->type;
        fields = scope_new(NULL, NULL);
        scope_add_fields(fields, inner, substring(path, (size_t)(dot + 1 - path)));
    }
    return fields;
}

typedef struct lengths {
    const char *best;
    likeness likeness;
    string_list others;
} lengths;

static lengths lengths_for(const scope *fields, const char *pointer) {
    string_list ranks[SAME_NAME + 1] = {0};
    for (size_t k = 0; k < fields->names.count; k++) {
        const member *next = scope_find(fields, fields->names.at[k]);
        enum CXTypeKind kind = clang_getCanonicalType(next->type).kind;
        if (type_category(next->type) != CATEGORY_INTEGER || kind == CXType_Enum ||
            kind == CXType_Bool)
            continue;
        likeness rank = likeness_of(folded(fields->names.at[k]), pointer);
        LIST_ADD(ranks[rank], next->path);
    }
    lengths found = {0};
    for (likeness rank = SAME_NAME + 1; rank-- > UNLIKE && found.likeness < SAME_START;) {
        for (size_t k = 0; k < ranks[rank].count && found.others.count < MOST_OTHERS; k++) {
            if (found.best)
                LIST_ADD(found.others, ranks[rank].at[k]);
            else
                found = (lengths){ranks[rank].at[k], rank, {0}};
        }
    }
    return found;
}

/* The path of the first of the pointers with these names; NULL if there is none. */
static const char *pointer_among(const scope *fields, const char *first, const char *second) {
    const char *names[] = {first, second};
    for (int k = 0; k < 2; k++) {
        const member *found = scope_find(fields, names[k]);
        if (found && type_category(found->type) == CATEGORY_POINTER) return found->path;
    }
    return NULL;
}

static bool is_char(CXType type) {
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_Char_S || kind == CXType_Char_U;
}

static bool is_opaque(CXType target) {
    return !type_is_complete(target) || (type_category(target) == CATEGORY_RECORD &&
                                         equal(record_key(target), "struct _IO_FILE"));
}

static const char *words_for_elements(CXType element, int levels) {
    category what = type_category(element);
    if (levels == 0 || (what != CATEGORY_POINTER && what != CATEGORY_ARRAY)) return "";
    CXType target = type_inner(element);
    const char *inner = words_for_elements(target, levels - 1);
    if (what == CATEGORY_ARRAY) return *inner ? format(" UM_EACH(%s)", inner + 1) : "";
    if (is_opaque(target)) return " UM_EACH(UM_HOST)";
    return is_char(target) ? " UM_EACH(UM_STR)" : format(" UM_EACH(UM_ONE%s)", inner);
}

/* Whether a pointer with no length of its own name leads to one object all the same. */
static bool is_single(CXType record, CXType target, const char *name, lengths found) {
    if (!found.best) return true;
    if (type_category(target) != CATEGORY_RECORD || ends_with(name, "s")) return false;
    return equal(record_key(target), record_key(record)) ||
           !is_one_of(name, " data array buffer buf item element ");
}

guess guess_words(CXType record, const char *path, CXType type) {
    const scope *fields = siblings_of(record, path);
    const char *dot = strrchr(path, '.'), *name = folded(dot ? dot + 1 : path);
    lengths found = lengths_for(fields, name);
    CXType target = type_inner(type);
    const char *each = words_for_elements(target, 3);
    guess by_length = {format("UM_LEN(%s)%s", found.best ? found.best : "0", each), found.others};
    if (type_category(type) == CATEGORY_ARRAY)
        return type_extent(type) < 0 ? by_length : (guess){.words = each + (*each == ' ')};

    bool is_named_length = found.likeness >= SAME_START;
    if (type_category(target) == CATEGORY_VOID && is_named_length) return by_length;
    if (is_opaque(target)) return (guess){.words = "UM_HOST"};
    if (is_one_of(name, " parent prev previous back owner end last tail top cursor current ") ||
        ends_with(path, "_end"))
        return (guess){.words = "UM_VIEW"};
    const char *end = pointer_among(fields, "top", "end");
    if (end && (ends_with(name, "begin") || ends_with(name, "start")))
        return (guess){.words = format("UM_LEN(%s - %s)%s", end, path, each)};
    if (is_named_length) return by_length;
    if (is_char(target)) return (guess){.words = "UM_STR"};
    return is_single(record, target, name, found) ? (guess){.words = format("UM_ONE%s", each)}
                                                  : by_length;
}
