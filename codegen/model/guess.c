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

/* What a name such as n_cells or cell_count counts: "" for a bare n; NULL if it is no count. */
static const char *counted_by(const char *name) {
    static const char *const marks[] = {"number", "length", "count", "size", "num", "len",
                                        "cnt",    "nr",     "nb",    "n",    "l"};
    for (size_t k = 0; k < sizeof marks / sizeof *marks; k++) {
        size_t length = strlen(marks[k]);
        if (starts_with(name, marks[k])) return name + length;
        if (length > 2 && ends_with(name, marks[k])) return substring(name, strlen(name) - length);
    }
    return NULL;
}

typedef enum likeness { UNLIKE, ANY_COUNT, BARE_COUNT, SAME_START, SAME_NAME } likeness;

static likeness likeness_of(const char *integer, const char *pointer) {
    const char *counted = counted_by(integer);
    if (!counted) return UNLIKE;
    if (!*counted) return BARE_COUNT;
    if (!starts_with(pointer, counted) && !starts_with(counted, pointer)) return ANY_COUNT;
    return strlen(pointer) <= strlen(counted) + 1 ? SAME_NAME : SAME_START;
}

typedef struct lengths {
    const char *best;
    likeness likeness;
    string_list others;
} lengths;

/* The integers beside the field at path, by their paths. */
static lengths lengths_for(CXType record, const char *path) {
    scope *fields = scope_new(NULL, NULL);
    scope_add_fields(fields, record, "");
    const char *name = path;
    for (const char *dot; (dot = strchr(name, '.')); name = dot + 1) {
        CXType inner = scope_find(fields, substring(name, (size_t)(dot - name)))->type;
        fields = scope_new(NULL, NULL);
        scope_add_fields(fields, inner, substring(path, (size_t)(dot + 1 - path)));
    }
    lengths found = {0};
    for (likeness wanted = SAME_NAME + 1; wanted-- > UNLIKE;) {
        for (size_t k = 0; k < fields->names.count && found.others.count < MOST_OTHERS; k++) {
            const member *next = scope_find(fields, fields->names.at[k]);
            if (type_category(next->type) != CATEGORY_INTEGER ||
                likeness_of(folded(fields->names.at[k]), folded(name)) != wanted)
                continue;
            if (found.best) LIST_ADD(found.others, next->path);
            else found = (lengths){next->path, wanted, {0}};
        }
    }
    return found;
}

static bool is_char(CXType type) {
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_Char_S || kind == CXType_Char_U;
}

static bool is_opaque(CXType target) {
    return !type_is_complete(target) ||
           (type_category(target) == CATEGORY_RECORD && equal(record_key(target), "struct _IO_FILE"));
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

guess guess_words(CXType record, const char *path, CXType type) {
    lengths found = lengths_for(record, path);
    CXType target = type_inner(type);
    const char *dot = strrchr(path, '.'), *name = folded(dot ? dot + 1 : path);
    const char *each = words_for_elements(target, 3);
    guess by_length = {format("UM_LEN(%s)%s", found.best ? found.best : "0", each), found.others};
    if (type_category(type) == CATEGORY_ARRAY)
        return type_extent(type) < 0 ? by_length : (guess){.words = each + (*each == ' ')};

    bool is_named_length = found.likeness >= SAME_START;
    bool is_record = type_category(target) == CATEGORY_RECORD;
    if (type_category(target) == CATEGORY_VOID && is_named_length) return by_length;
    if (is_opaque(target)) return (guess){.words = "UM_HOST"};
    if (is_one_of(name, " parent prev previous back owner end last tail top cursor current ") ||
        ends_with(path, "_end"))
        return (guess){.words = "UM_VIEW"};
    if (is_named_length) return by_length;
    if (is_char(target)) return (guess){.words = "UM_STR"};
    bool is_link = is_record && (equal(record_key(target), record_key(record)) ||
                                 found.likeness < BARE_COUNT) && !ends_with(name, "s");
    return found.best && !is_link ? by_length : (guess){.words = format("UM_ONE%s", each)};
}
