#include "model/guess.h"

#include "base/strings.h"
#include "model/describe.h"
#include "model/names.h"

enum { MOST_LENGTHS = 5 };

typedef struct sibling {
    const char *path, *name; /* which is folded */
    CXType type;
} sibling;
typedef LIST(sibling) sibling_list;

/* A field among its neighbours. */
typedef struct setting {
    CXType record, target;
    const char *path, *name;
    sibling_list integers, pointers; /* the field is among the pointers, if it is one */
} setting;

static setting setting_of(CXType record, const char *path, CXType type) {
    scope *fields = scope_new(NULL, NULL);
    scope_add_fields(fields, record, "");
    for (const char *name = path, *dot; (dot = strchr(name, '.')); name = dot + 1) {
        CXType inner = scope_find(fields, substring(name, (size_t)(dot - name)))->type;
        fields = scope_new(NULL, NULL);
        scope_add_fields(fields, inner, substring(path, (size_t)(dot + 1 - path)));
    }
    setting of = {record, type_inner(type), path, name_folded(path), {0}, {0}};
    for (size_t k = 0; k < fields->names.count; k++) {
        const member *next = scope_find(fields, fields->names.at[k]);
        const sibling found = {next->path, name_folded(next->path), next->type};
        const enum CXTypeKind kind = clang_getCanonicalType(next->type).kind;
        if (type_category(next->type) == CATEGORY_POINTER) LIST_ADD(of.pointers, found);
        if (type_category(next->type) == CATEGORY_INTEGER && kind != CXType_Enum &&
            kind != CXType_Bool && !next->is_bit_field)
            LIST_ADD(of.integers, found);
    }
    return of;
}

static const sibling *find(sibling_list among, const char *names) {
    for (size_t k = 0; k < among.count; k++)
        if (name_is_one_of(among.at[k].name, names)) return &among.at[k];
    return NULL;
}

/* ---- What a pointer leads to ---- */

/* Also a library's own, such as xmlChar. */
static bool is_char(CXType type) {
    const enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    const char *name = name_folded(type_name(type));
    return kind == CXType_Char_S || kind == CXType_Char_U ||
           (kind == CXType_UChar && strstr(name, "char") && !strstr(name, "uchar") &&
            !strstr(name, "unsigned"));
}

static bool is_record(CXType type) {
    return type_category(type) == CATEGORY_RECORD;
}

static bool is_void(CXType type) {
    return type_category(type) == CATEGORY_VOID;
}

static bool are_one_record(CXType one, CXType other) {
    return is_record(one) && is_record(other) && equal(record_key(one), record_key(other));
}

/* "struct aiMesh" and "ai_mesh_t" both end in "mesh". */
static const char *noun_of(CXType record) {
    const char *key = record_key(record);
    const bool has_suffix = ends_with(key, "_t") || ends_with(key, "_s") || ends_with(key, "T");
    return name_folded(substring(key, strlen(key) - has_suffix));
}

static bool is_named_after(const char *name, CXType record) {
    for (const char *noun = noun_of(record); strlen(noun) > 2; noun++)
        if (names_agree(name, noun)) return true;
    return false;
}

/* Whether the target looks like a container or a list's node, so that a count is of its items. */
static bool holds_many(const setting *of) {
    const cursor_list fields = type_fields(of->target);
    for (size_t k = 0; k < fields.count; k++) {
        const CXType type = clang_getCursorType(fields.at[k]);
        if (!type_is_complete(type) || (type_category(type) == CATEGORY_POINTER &&
                                        strstr(name_folded(cursor_name(fields.at[k])), "next")))
            return true;
    }
    return !is_named_after(of->name, of->target) && type_holds_pointers(of->target) &&
           name_ends_in(noun_of(of->target), " vec vector matrix array list set map table queue ");
}

/* Whether each thing that is counted is likely to be one element. */
static bool has_element_for_each(const setting *of) {
    if (is_record(of->target)) return !holds_many(of);
    if (type_category(of->target) == CATEGORY_POINTER) /* the rows of a grid have fewer */
        return name_is_one_of(of->name, " row rows ") ||
               !find(of->integers, " ny rows nrows numrows height ");
    return type_category(of->target) == CATEGORY_ARRAY ||
           !name_ends_in(of->name, " point vertex vertices vert normal position pos coord triangle "
                                   "tri face edge pixel color colour row col column node cell atom "
                                   "particle bond pair frame element elem bit ptr offset matrix "
                                   "mat grid ");
}

/* ---- Lengths ---- */

/* The one integer that measures the thing in a way from first to last. */
static const sibling *sole_measure(const setting *of, const char *thing, measure first,
                                   measure last) {
    const sibling *found = NULL;
    for (size_t k = 0; k < of->integers.count; k++) {
        const measure kind = name_measures(of->integers.at[k].name, thing);
        if (kind < first || kind > last) continue;
        if (found) return NULL;
        found = &of->integers.at[k];
    }
    return found;
}

/* What a count would be named after: the field, or nothing if the struct is a bare vector. */
static const char *thing_counted(const setting *of) {
    for (size_t k = 0; k < of->pointers.count; k++)
        if (name_is_plural_of(of->pointers.at[k].name, of->name)) return NULL;
    if (strlen(of->name) > 1 && sole_measure(of, of->name, MEASURE_COUNT, MEASURE_BYTES))
        return of->name;
    size_t others = of->integers.count - !!sole_measure(of, "", MEASURE_ROOM, MEASURE_ROOM);
    for (size_t k = 0; k < of->pointers.count; k++)
        others += !equal(of->pointers.at[k].path, of->path);
    const bool is_many = ends_with(of->name, "s") ||
                         name_is_one_of(of->name, " data array arr buf buffer val value item v ");
    return others == 1 && is_many ? "" : NULL;
}

static const char *named_length(const setting *of) {
    const char *thing = thing_counted(of);
    const sibling *length = thing ? sole_measure(of, thing, MEASURE_COUNT, MEASURE_BYTES) : NULL;
    if (!length) return NULL;
    const measure kind = name_measures(length->name, thing);
    const bool is_block = name_ends_in(of->name, " buf buffer bytes blob ");
    bool is_in_elements;
    if (is_void(of->target))
        is_in_elements = is_block || kind == MEASURE_BYTES ||
                         (*thing && kind == MEASURE_SIZE && ends_with(of->name, "data"));
    else if (is_record(of->target) && kind == MEASURE_LENGTH && *thing && !ends_with(thing, "s"))
        is_in_elements = false;   /* the bytes of one struct, as a socket's addrlen */
    else if (is_char(of->target)) /* a string's length leaves out its NUL */
        is_in_elements = kind == MEASURE_BYTES || (is_block && kind == MEASURE_SIZE);
    else if (clang_Type_getSizeOf(of->target) == 1 && kind != MEASURE_COUNT)
        is_in_elements = !name_ends_in(of->name, " str string text name ");
    else
        is_in_elements = kind <= MEASURE_LENGTH && has_element_for_each(of);
    if (!is_in_elements) return NULL;
    const sibling *room = sole_measure(of, thing, MEASURE_ROOM, MEASURE_ROOM);
    return format("UM_LEN(%s)%s", length->path, room ? format(" UM_CAP(%s)", room->path) : "");
}

/* The words of pointers that mark a range's start, its end and perhaps the end of its room. */
static const char *named_range(const setting *of, CXType type) {
    sibling_list alike = {0};
    for (size_t k = 0; k < of->pointers.count; k++)
        if (clang_equalTypes(clang_getCanonicalType(of->pointers.at[k].type),
                             clang_getCanonicalType(type)))
            LIST_ADD(alike, of->pointers.at[k]);
    const sibling *start = find(alike, " begin start storbegin "), *end = find(alike, " end ");
    const sibling *top = find(alike, " top "), *room = find(alike, " storend cap capacity ");
    if (top) room = end, end = top;
    if (!start || !end || alike.count != 2U + !!room || is_void(of->target)) return NULL;
    /* An edge has a start and an end too. */
    if (!room && equal(start->name, "start") && is_record(of->target)) return NULL;
    if (!equal(start->path, of->path)) return format("UM_VIEW_OF(%s)", start->path);
    return format("UM_LEN(%s - %s)%s", end->path, start->path,
                  room ? format(" UM_CAP(%s - %s)", room->path, start->path) : "");
}

/* An untyped block, which the struct's other pointers may all lie in. */
static const sibling *shared_block(const setting *of) {
    const sibling *block = find(of->pointers, " buffer arena memory pool storage slab ");
    return block && !equal(block->path, of->path) && is_void(type_inner(block->type)) ? block
                                                                                      : NULL;
}

/* 0 for the likeliest. */
static int rank_as_length(const sibling *integer, const char *name) {
    if (name_measures(integer->name, name) != MEASURE_NONE) return 0;
    if (name_measures(integer->name, NULL) == MEASURE_NONE)
        return strlen(integer->name) == 1 ? 3 : 4;
    for (size_t k = 3; k <= strlen(name); k++)
        if (name_measures(integer->name, substring(name, k)) != MEASURE_NONE ||
            name_measures(integer->name, name + strlen(name) - k) != MEASURE_NONE)
            return 1;
    return name_measures(integer->name, "") != MEASURE_NONE ? 2 : 3;
}

static string_list lengths_of(const setting *of) {
    string_list ranks[5] = {0}, found = {0};
    for (size_t k = 0; k < of->integers.count; k++) {
        const int rank = rank_as_length(&of->integers.at[k], of->name);
        LIST_ADD(ranks[rank], format("UM_LEN(%s)", of->integers.at[k].path));
    }
    for (size_t rank = 0; rank < 5; rank++)
        for (size_t k = 0; k < ranks[rank].count && found.count < (rank < 4 ? MOST_LENGTHS : 2);
             k++)
            LIST_ADD(found, ranks[rank].at[k]);
    if (found.count == 0) LIST_ADD(found, "UM_LEN(...)");
    return found;
}

/* ---- All words ---- */

static const char *string_words(CXType target) {
    return type_is_const(target) ? "UM_STR UM_BORROWED" : "UM_STR";
}

static bool is_text(const setting *of) {
    return is_char(of->target) &&
           name_ends_in(of->name, " name path file dir title label text string str description "
                                  "desc comment message url uri prefix suffix argv ");
}

static const char *strong_words(const setting *of, CXType type) {
    if (type_category(type) == CATEGORY_ARRAY) return named_length(of);
    if (are_one_record(of->record, of->target) && !strchr(of->path, '.') &&
        name_is_one_of(of->name, " next left right nextsibling firstchild "))
        return "UM_ONE";
    const char *range = named_range(of, type);
    if (range) return range;
    bool is_measured = false;
    for (size_t k = 0; k < of->integers.count; k++)
        is_measured |= name_measures(of->integers.at[k].name, of->name) != MEASURE_NONE ||
                       (of->pointers.count == 1 && !ends_with(of->name, "name") &&
                        name_measures(of->integers.at[k].name, "") != MEASURE_NONE);
    /* A name that tells only the type is often that of a slice, or of the caller's text. */
    if (is_text(of) && !is_measured && !ends_with(of->name, "s") &&
        !name_ends_in(of->name, " str string "))
        return string_words(of->target);
    return shared_block(of) ? NULL : named_length(of);
}

/* n_meshes and Mesh **meshes: each of them is one. */
static const char *strong_words_of_elements(const setting *of, int level) {
    if (is_text(of)) return string_words(of->target);
    if (level > 1 || !is_record(of->target)) return NULL;
    setting outer = *of;
    outer.target = of->record;
    for (size_t k = 0; k < of->pointers.count; k++)
        if (equal(of->pointers.at[k].path, of->path))
            outer.target = type_inner(of->pointers.at[k].type);
    const bool is_each_one =
        is_named_after(of->name, of->target) ||
        (equal(of->name, "children") && are_one_record(of->record, of->target));
    return is_each_one && named_length(&outer) ? "UM_ONE" : NULL;
}

static string_list candidates_for(const setting *of, int level) {
    string_list found = {0};
    const sibling *block = level == 0 ? shared_block(of) : NULL;
    if (block) LIST_ADD(found, format("UM_VIEW_OF(%s)", block->path));
    const bool is_view =
        name_is_one_of(of->name, " parent prev previous owner end last tail top current cursor ");
    if (is_view) LIST_ADD(found, "UM_VIEW");
    const sibling *end = find(of->pointers, " end ");
    if (end && level == 0 && name_ends_in(of->name, " begin start "))
        LIST_ADD(found, format("UM_LEN(%s - %s)", end->path, of->path));
    const bool is_single = is_record(of->target) &&
                           (level > 0 || !ends_with(of->name, "s") || ends_with(of->name, "ss"));
    if (is_void(of->target)) LIST_ADD_ALL(found, STRINGS("UM_HOST", "UM_ONE UM_AS(type)"));
    if (is_char(of->target)) LIST_ADD(found, string_words(of->target));
    if (is_single) LIST_ADD_ALL(found, STRINGS("UM_ONE", "UM_ONE UM_BORROWED"));
    LIST_ADD_ALL(found, lengths_of(of));
    if (!is_void(of->target) && !is_char(of->target) && !is_single) LIST_ADD(found, "UM_ONE");
    if (is_record(of->target) && !is_view) LIST_ADD(found, "UM_VIEW");
    return found;
}

guess guess_words(CXType record, const char *path, CXType type, int level) {
    const setting of = setting_of(record, path, type);
    guess made = {0};
    if (is_record(of.target) && equal(record_key(of.target), "struct _IO_FILE"))
        return (guess){.words = "UM_HOST"};
    if (!is_void(of.target) && !type_is_complete(of.target)) {
        LIST_ADD_ALL(made.candidates, STRINGS("UM_HOST", "UM_VIEW", "UM_ONE UM_AS(type)"));
        return made;
    }
    made.words = level == 0 ? strong_words(&of, type) : strong_words_of_elements(&of, level);
    made.candidates =
        type_category(type) == CATEGORY_ARRAY ? lengths_of(&of) : candidates_for(&of, level);
    return made;
}
