/* A word's argument comes with its macros expanded, and is then written into C. This sees to it
 * that no macro is expanded a second time there. */
#include "base/strings.h"
#include "model/describe.h"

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

/* Such a macro masks the function of its name, which may be only declared. */
static bool takes_arguments_below(const source *from, const word *of, const char *name) {
    const location *first = table_get(from->macros, format("%s()", name));
    return first && first->file && of->where.file && equal(first->file, of->where.file) &&
           first->line > of->where.line;
}

/* The text with a shield before each macro that has had its turn; or NULL if that is all of them.
 * One that is defined below the word has its turn now, if its name means nothing else. */
static const char *shielded(const source *from, const word *of, table **declared) {
    const string_list pieces = pieces_of(of->text);
    draft *text = draft_begin();
    bool has_late_macro = false;
    for (size_t k = 0; k < pieces.count; k++) {
        const char *name = pieces.at[k];
        has_late_macro |= equal(name, clangs_load);
        if (is_macro(from, name)) {
            if (!*declared)
                cursor_visit(clang_getTranslationUnitCursor(from->whole), add_declared,
                             *declared = table_new());
            if ((table_get(*declared, name) && !takes_arguments_below(from, of, name)) ||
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

static void expand_late_macros(const model *of) {
    draft *unit_text = draft_begin();
    fprintf(unit_text->stream, "%s#define %s(object, order) ((void)0, *(object))\n",
            of->source->parser->includes, clangs_load);
    table *declared = NULL, *waiting = NULL;
    for (size_t k = 0; k < of->expressions.count; k++) {
        const char *text = shielded(of->source, of->expressions.at[k]->word, &declared);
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
        if (expanded) take_expansion(next, expanded);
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
