#include "suggest/draft.h"

#include "base/limits.h"
#include "base/strings.h"
#include "model/describe.h"
#include "read/counted.h"
#include "suggest/trace.h"
#include "suggest/unions.h"
#include "suggest/verdict.h"

enum { MOST_CANDIDATES = 8, LONGEST_NOTE = 60 };

typedef struct sketch {
    FILE *out;
    const source *source;
    evidence evidence;
    string_list notes; /* on the rule in hand */
    table *seen;
    LIST(CXType) queue;
} sketch;

/* A struct, and the way to the unnamed one in it whose members are in hand. */
typedef struct outline {
    CXType whole;
    const char *name, *prefix;
    path_rules rules;
    const guess *arm; /* when it is the live member of a union; NULL outside any */
    bool is_last;
    int depth;
} outline;

static const char *name_of(const sketch *in, CXType record) {
    const char *name = source_notes(in->source, record)->name;
    return name ? name : record_key(record);
}

static void reach(sketch *in, CXType type) {
    while (type_category(type) == CATEGORY_POINTER || type_category(type) == CATEGORY_ARRAY)
        type = type_inner(type);
    if (type_category(type) == CATEGORY_RECORD && type_is_complete(type) &&
        !record_is_unnamed(type) && table_add(in->seen, record_key(type), in))
        LIST_ADD(in->queue, type);
}

static bool is_followed(const char *words) {
    return !strstr(words, "UM_HOST") && !strstr(words, "UM_VIEW") && !strstr(words, "UM_DEVICE");
}

static const char *placeholder(string_list candidates) {
    const char *text = candidates.at[0];
    for (size_t k = 1; k < candidates.count && k < MOST_CANDIDATES; k++)
        text = format("%s or %s", text, candidates.at[k]);
    return format("UM_TODO(%s)", as_literal(text));
}

/* Says where to look. A file's base name cannot end the comment. */
static void note_source(sketch *in, const finding *source, bool is_open) {
    const char *at = format("%s:%u", path_base(source->where.file), source->where.line);
    const bool shows_length = is_open && source->text && !starts_with(source->text, "...") &&
                              strlen(source->text) <= LONGEST_NOTE;
    const char *note = source->kind == FOUND_MOVED   ? format("moved within its block at %s", at)
                       : source->kind != FOUND_BLOCK ? format("set at %s", at)
                       : shows_length ? format("allocated for %s at %s", source->text, at)
                                      : format("allocated at %s", at);
    if (in->notes.count == 0 || !equal(note, in->notes.at[in->notes.count - 1]))
        LIST_ADD(in->notes, note);
}

/* The words of one level of a field, and of those within it. */
static const char *words_for(sketch *in, const outline *of, const char *path, CXType type,
                             int level, bool is_counted) {
    const category what = type_category(type);
    if (what == CATEGORY_LONG_DOUBLE && level == 0) return "UM_HOST";
    if (what != CATEGORY_POINTER && what != CATEGORY_ARRAY) return "";
    const char *own = "";
    if (!is_counted && (what == CATEGORY_POINTER || type_extent(type) < 0)) {
        const question asked = {in->evidence,
                                in->seen,
                                record_key(of->whole),
                                path,
                                (size_t)level,
                                type_inner(type),
                                guess_words(of->whole, path, type, level)};
        const verdict found = verdict_on(&asked);
        const guess likely = found.guess;
        if (found.source) note_source(in, found.source, !likely.words);
        own = likely.words ? likely.words : placeholder(likely.candidates);
        if (likely.words && !is_followed(own)) return own;
    }
    const char *each =
        level < MAX_EACH_LEVELS ? words_for(in, of, path, type_inner(type), level + 1, false) : "";
    if (!*each && type_category(type_inner(type)) == CATEGORY_RECORD) reach(in, type);
    return *each ? format("%s%sUM_EACH(%s)", own, *own ? " " : "", each) : own;
}

/* An array of one that ends its struct may be a trailing array from before C99. */
static bool may_run_on(CXType type, bool is_last) {
    return is_last && type_category(type) == CATEGORY_ARRAY && type_extent(type) >= 0 &&
           type_extent(type) <= 1;
}

static void draft_field(sketch *in, const outline *of, const char *path, CXCursor field) {
    const CXType type = clang_getCursorType(field);
    const bool is_counted = counted_length(in->source->parser, field, (word_list){0}).count > 0;
    in->notes = (string_list){0};
    const char *words = words_for(in, of, path, type, 0, is_counted);
    if (may_run_on(type, of->is_last)) {
        const guess likely = guess_words(of->whole, path, type, 0);
        string_list lengths = likely.candidates;
        LIST_ADD(lengths, format("UM_LEN(%lld), if it does not run on", type_extent(type)));
        words = format("%s%s%s", placeholder(lengths), *words ? " " : "", words);
    }
    if (type_category(type) == CATEGORY_RECORD) reach(in, type);
    if (of->arm && (*words || is_counted || type_category(type) == CATEGORY_FUNCTION_POINTER)) {
        const char *condition = of->arm->words;
        if (condition)
            words = format("UM_IF(%s%s%s)", condition, *words ? ", " : ",", words);
        else
            words = format("%s%s%s", placeholder(of->arm->candidates), *words ? " " : "", words);
    }
    const char *note = in->notes.count ? format(" /* %s */", joined(in->notes, "", 2)) : "";
    if (*words) fprintf(in->out, "UM_FIELD(%s, %s, %s);%s\n", of->name, path, words, note);
}

static void draft_members(sketch *in, outline of, CXType record) {
    cursor_list fields = of.depth++ < MAX_EMBEDDING ? type_fields(record) : (cursor_list){0};
    const bool is_union = type_is_union(record);
    for (size_t k = 0; k < fields.count; k++) {
        CXType type = clang_getCursorType(fields.at[k]);
        const char *path = format("%s%s", of.prefix, cursor_name(fields.at[k]));
        const char *given = words_as_written(
            rules_choose(of.rules, NEW(scope), path, type, words_on(fields.at[k])));
        outline inner = of;
        inner.is_last &= !is_union && k + 1 == fields.count;
        guess arm = is_union ? guess_condition(of.whole, record, k, of.arm) : (guess){0};
        if (is_union) inner.arm = &arm;
        if (!cursor_is_anonymous_member(fields.at[k])) inner.prefix = format("%s.", path);
        bool is_listed_here = type_category(type) == CATEGORY_RECORD &&
                              (record_is_unnamed(type) || inner.arm || type_is_union(type));
        if (*given && !starts_with(given, "UM_DEFAULT")) {
            if (is_followed(given)) reach(in, type);
        } else if (is_listed_here) {
            draft_members(in, inner, type);
        } else {
            draft_field(in, &inner, path, fields.at[k]);
        }
    }
}

static void draft_record(sketch *in, CXType record) {
    outline of = {record, name_of(in, record), "", .is_last = true};
    rule_list own = source_notes(in->source, record)->fields;
    for (size_t k = 0; k < own.count; k++)
        LIST_ADD(of.rules, (path_rule){own.at[k]->path, own.at[k]->words, NEW(scope)});
    FILE *out = in->out;
    draft *rules = draft_begin();
    in->out = rules->stream;
    draft_members(in, of, record);
    in->out = out;
    const char *text = draft_finish(rules);
    if (*text) fprintf(out, "\n%s", text);
}

static void find_type(sketch *in, cursor_list declarations, const char *wanted,
                      const char *header) {
    string_list names = {0};
    for (size_t k = 0; k < declarations.count; k++) {
        CXCursor next = declarations.at[k];
        CXType type = clang_getCursorType(next);
        bool is_typedef = next.kind == CXCursor_TypedefDecl;
        if (next.kind == CXCursor_VarDecl || type_category(type) != CATEGORY_RECORD ||
            !type_is_complete(type) || record_is_unnamed(type))
            continue;
        const char *name = is_typedef ? cursor_name(next) : record_key(type);
        LIST_ADD(names, name);
        if (!equal(name, wanted) && !equal(cursor_name(next), wanted)) continue;
        fprintf(in->out, "UM_TYPE(%s);\n", name_of(in, type));
        reach(in, type);
        return;
    }
    report_error(NOWHERE, "%s defines no struct or union called '%s'%s", header, wanted,
                 did_you_mean(wanted, names));
}

/* A header that is not at the given path is looked for on the include path. */
static const char *include_line(const char *header) {
    if (starts_with(header, "/usr/include/"))
        header += strlen("/usr/include/");
    else if (file_read(header))
        return format("#include \"%s\"\n", header);
    return format("#include <%s>\n", header);
}

const char *suggest(const options *given) {
    const char *include = include_line(given->headers.at[0]);
    options *alone = COPY(given);
    alone->headers = (string_list){0};
    parser *with = parser_new(alone, WITH_STDBOOL);
    with->includes = format("#include <um/um.h>\n%s", include);
    CXTranslationUnit unit = parse_text(with, with->includes, WITH_WORDS);
    const source *from =
        unit && headers_are_c(with, unit, with->includes) ? source_index(with, unit) : NULL;
    if (!from) return NULL;

    draft *text = draft_begin();
    const library functions = library_read(given);
    sketch in = {text->stream, from, trace_library(&functions), .seen = table_new()};
    fprintf(in.out,
            "/* A draft by umgen --suggest. Put words in place of each UM_TODO, and check the "
            "others. */\n#pragma once\n\n%s#include <um/um.h>\n\n",
            include);
    cursor_list declarations = unit_declarations(unit);
    for (size_t k = 0; k < given->types.count; k++)
        find_type(&in, declarations, given->types.at[k], given->headers.at[0]);
    for (size_t k = 0; k < in.queue.count; k++) draft_record(&in, in.queue.at[k]);
    return draft_finish(text);
}
