/* A word's argument comes with its macros expanded, and is then written into C. This sees to it
 * that no macro is expanded a second time there. */
#include "base/strings.h"
#include "model/describe.h"
#include "read/nvcc_text.h"

/* Before a name, it keeps the preprocessor off. */
static const char shield[] = "um_impl_expanded_";

/* Clang's <stdatomic.h> gives this built-in, which GCC lacks. To read an atomic is to load it. */
static const char clangs_load[] = "__c11_atomic_load";

static bool is_macro(const source *from, const char *name) {
    return table_get(from->macros, name) || table_get(from->macros, format("%s()", name));
}

/* Those that a word can name bare. */
static enum CXChildVisitResult add_declared(CXCursor cursor, CXCursor parent, CXClientData names) {
    (void)parent;
    const enum CXCursorKind kind = cursor.kind;
    if (kind == CXCursor_StructDecl || kind == CXCursor_UnionDecl || kind == CXCursor_EnumDecl)
        return CXChildVisit_Recurse;
    if (clang_isDeclaration(kind) && kind != CXCursor_FieldDecl)
        table_add(names, cursor_name(cursor), names);
    return CXChildVisit_Continue;
}

static bool is_member_or_tag(string_list pieces, size_t k) {
    while (k > 0 && equal(pieces.at[k - 1], " ")) k--;
    return (k > 0 && is_listed(pieces.at[k - 1], " . struct union enum ")) ||
           (k > 1 && equal(pieces.at[k - 1], ">") && equal(pieces.at[k - 2], "-"));
}

/* What the headers declare, and the order in which the preprocessor met things. Most words need
 * neither. */
typedef struct history {
    table *declared;
    table *definitions;    /* the first of each macro, by its name */
    table *firsts, *lasts; /* of the uses of macros on a line, by "file:line" */
} history;

static const char *line_key(location where) {
    return format("%s:%u", where.file ? where.file : "", where.line);
}

/* The cursors lie in one array, so their addresses tell their order. */
static history history_of(const source *from) {
    const history made = {table_new(), table_new(), table_new(), table_new()};
    cursor_visit(clang_getTranslationUnitCursor(from->whole), add_declared, made.declared);
    CXTranslationUnit unit =
        parse_text_with(from->parser, from->parser->includes, STRINGS("-DUM_READING_WORDS_"));
    const cursor_list all = unit ? unit_declarations(unit) : (cursor_list){0};
    for (size_t k = 0; k < all.count; k++) {
        const CXCursor *next = &all.at[k], *from_end = &all.at[all.count - 1 - k];
        if (next->kind == CXCursor_MacroDefinition)
            table_add(made.definitions, cursor_name(*next), next);
        if (next->kind == CXCursor_MacroExpansion)
            table_add(made.firsts, line_key(cursor_location(*next)), next);
        if (from_end->kind == CXCursor_MacroExpansion)
            table_add(made.lasts, line_key(cursor_location(*from_end)), from_end);
    }
    return made;
}

static bool names_itself(CXCursor definition) {
    const token_list tokens = tokens_of_cursor(definition);
    for (size_t k = 1; k < tokens.count; k++)
        if (equal(tokens.at[k].text, tokens.at[0].text)) return true;
    return false;
}

/* The word's file may be read both before and after the definition. After it, only a macro that
 * names itself leaves its name in a word. */
static bool is_defined_later(const history *of, const char *name, location at) {
    const CXCursor *definition = table_get(of->definitions, name), *use = NULL;
    if (!definition) return false;
    const table *uses = names_itself(*definition) ? of->lasts : of->firsts;
    for (; !use && at.line > 0; at.line--) use = table_get(uses, line_key(at));
    return use && use < definition;
}

/* The text with a shield before each macro that has had its turn; or NULL if that is all of them.
 * One that is defined after the word has its turn now, unless it is named like a field or a tag. */
static const char *shielded(const source *from, const word *of, history *past) {
    const string_list pieces = pieces_of(of->text);
    draft *text = draft_begin();
    bool has_late_macro = false;
    for (size_t k = 0; k < pieces.count; k++) {
        const char *name = pieces.at[k];
        has_late_macro |= equal(name, clangs_load);
        if (is_macro(from, name)) {
            if (!past->declared) *past = history_of(from);
            if ((table_get(past->declared, name) && !is_defined_later(past, name, of->where)) ||
                scope_find(of->scope, name) || is_member_or_tag(pieces, k) ||
                starts_with(name, "__builtin_"))
                fputs(shield, text->stream);
            else
                has_late_macro = true;
        }
        fputs(name, text->stream);
    }
    const char *whole = draft_finish(text);
    return has_late_macro ? whole : NULL;
}

static void take_expansion(expression *into, const word *expanded) {
    word bare = *into->word;
    draft *text = draft_begin();
    const char *at = expanded->text;
    for (const char *next; (next = strstr(at, shield)); at = next + strlen(shield))
        fprintf(text->stream, "%.*s", (int)(next - at), at);
    fputs(at, text->stream);
    bare.text = draft_finish(text);
    if (word_is_contained(&bare, into->label)) into->text = bare.text;
}

static bool has_piece(const char *text, const char *name) {
    const string_list pieces = pieces_of(text);
    for (size_t k = 0; k < pieces.count; k++)
        if (equal(pieces.at[k], name)) return true;
    return false;
}

/* Code that includes only the word's header has another value by such a name. A macro with
 * parameters usually does what its function does. */
static void warn_of_masks(const history *past, const expression *of) {
    const string_list names = pieces_of(of->word->text);
    for (size_t k = 0; past->declared && k < names.count; k++) {
        const CXCursor *macro = table_get(past->definitions, names.at[k]);
        if (!macro || !table_get(past->declared, names.at[k]) ||
            clang_Cursor_isMacroFunctionLike(*macro) || has_piece(of->text, names.at[k]))
            continue;
        const location at = cursor_location(*macro);
        if (at.file && !equal(at.file, of->word->where.file))
            report_warning(of->word->where,
                           "%s: in %s, %s is the later macro at %s, and not what is declared by "
                           "that name; rename one of them",
                           of->label, word_as_written(of->word), names.at[k], line_key(at));
    }
}

static void expand_late_macros(const model *of) {
    draft *unit_text = draft_begin();
    fprintf(unit_text->stream, "%s#define %s(object, order) ((void)0, *(object))\n",
            of->source->parser->includes, clangs_load);
    history past = {0};
    table *waiting = NULL;
    for (size_t k = 0; k < of->expressions.count; k++) {
        const char *text = shielded(of->source, of->expressions.at[k]->word, &past);
        if (!text) continue;
        if (!waiting) waiting = table_new();
        const char *name = format("%s%zu", shield, k);
        table_add(waiting, name, of->expressions.at[k]);
        fprintf(unit_text->stream, "extern int %s UM_LEN(%s);\n", name, text);
    }
    const char *text = draft_finish(unit_text);
    CXTranslationUnit unit = waiting ? parse_text(of->source->parser, text, WITH_WORDS) : NULL;
    const cursor_list all = unit ? unit_declarations(unit) : (cursor_list){0};
    for (size_t k = 0; k < all.count; k++) {
        expression *next = table_get(waiting, cursor_name(all.at[k]));
        const word *expanded = next ? words_find(words_on(all.at[k]), WORD_LEN) : NULL;
        if (!expanded) continue;
        take_expansion(next, expanded);
        warn_of_masks(&past, next);
    }
}

void model_settle_macros(model *of) {
    expand_late_macros(of);
    table *seen = table_new();
    for (size_t r = 0; r < of->records.count; r++) {
        for (size_t k = 0; of->records.at[r]->anchor && k < of->records.at[r]->fields.count; k++) {
            for (char *path = format("%s", of->records.at[r]->fields.at[k].name); path;) {
                const char *name = strsep(&path, ".");
                if (table_get(of->source->macros, name) && table_add(seen, name, name))
                    LIST_ADD(of->hidden_macros, name);
            }
        }
    }
    for (size_t e = 0; e < of->expressions.count; e++) {
        const string_list names = pieces_of(of->expressions.at[e]->text);
        for (size_t k = 0; k < names.count; k++)
            if (is_macro(of->source, names.at[k]) && table_add(seen, names.at[k], seen))
                LIST_ADD(of->hidden_macros, names.at[k]);
    }
}
