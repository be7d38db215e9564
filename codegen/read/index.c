/* Finds the rules, kernels and names in the headers. */
#include "base/strings.h"
#include "read/source.h"

typedef struct indexer {
    source *into;
    table *rules_seen, *as_seen, *kernels_seen;
    string_list as_texts;
} indexer;

record_notes *source_notes(const source *from, CXType record) {
    const char *key = record_key(record);
    table_add(from->notes, key, NEW(record_notes));
    return table_get(from->notes, key);
}

static void gather_as_texts(indexer *index, word_list words) {
    for (size_t k = 0; k < words.count; k++) {
        const word *next = words.at[k];
        gather_as_texts(index, next->inner);
        if (next->kind == WORD_AS && word_is_contained(next, NULL) &&
            table_add(index->as_seen, next->text, next))
            LIST_ADD(index->as_texts, next->text);
    }
}

static void refuse_words(word_list words, const char *place) {
    if (words.count > 0)
        report_error(words.at[0]->where,
                     "%s cannot stand on %s: words follow a field or a kernel's "
                     "parameter, or go in UM_TYPE or UM_FIELD",
                     word_name(words.at[0]->kind), place);
}

static void add_rule(indexer *index, CXCursor declaration, word_list words) {
    rule *found = NEW(rule);
    found->type = type_inner(clang_getCursorType(declaration));
    found->head = words.at[0];
    found->words = (word_list){words.at + 1, words.count - 1};
    bool is_field = found->head->kind == WORD_FIELD;
    found->path = is_field ? without_spaces(found->head->text) : "";
    gather_as_texts(index, found->words);

    bool is_record = type_category(found->type) == CATEGORY_RECORD;
    const char *content = format("%s\n%s\n%s", is_record ? record_key(found->type) : "",
                                 found->path, without_spaces(words_as_written(found->words)));
    if (is_record && !table_add(index->rules_seen, content, found)) return;
    rule_list *all = is_field ? &index->into->fields : &index->into->types;
    LIST_ADD(*all, found);
    if (!is_record) return;
    record_notes *notes = source_notes(index->into, found->type);
    rule_list *own = is_field ? &notes->fields : &notes->types;
    LIST_ADD(*own, found);
}

static bool is_shared(CXCursor declaration) {
    return clang_getCursorLinkage(declaration) == CXLinkage_External;
}

static void add_variable(indexer *index, CXCursor variable, word_list words) {
    table_add(index->into->variables, cursor_name(variable), COPY(&variable));
    if (words.count == 0) return;
    word_kind kind = words.at[0]->kind;
    if (kind == WORD_TYPE || kind == WORD_FIELD)
        add_rule(index, variable, words);
    else if (kind != WORD_CONSTANT)
        refuse_words(words, "a variable");
    else if (is_shared(variable) && clang_isCursorDefinition(variable))
        LIST_ADD(index->into->shared_constants, cursor_name(variable));
}

static void add_function(indexer *index, CXCursor function, word_list words) {
    source *into = index->into;
    const char *name = cursor_name(function);
    table_add(into->functions, name, COPY(&function));
    if (words.count == 0) return;
    bool is_global = words_find(words, WORD_GLOBAL);
    bool is_kernel = is_global || words_find(words, WORD_KERNEL);
    if (!is_kernel && !words_find(words, WORD_FUNCTION)) {
        refuse_words(words, "a function");
        return;
    }
    if (clang_isCursorDefinition(function)) table_add(into->on_device, name, name);
    if (!table_add(index->kernels_seen, name, name)) return;

    bool is_defined = !clang_Cursor_isNull(clang_getCursorDefinition(function));
    if (!is_global && !is_defined && is_shared(function))
        LIST_ADD(into->shared_functions,
                 (shared_function){name, type_spelling(clang_getCursorType(function)),
                                   is_kernel ? WORD_KERNEL : WORD_FUNCTION});
    if (!is_kernel) return;
    LIST_ADD(into->kernels, (kernel_declaration){function, name, is_global});
    for (int k = 0; k < clang_Cursor_getNumArguments(function); k++)
        gather_as_texts(index, words_on(clang_Cursor_getArgument(function, (unsigned)k)));
}

static void add_typedef(indexer *index, CXCursor declaration, word_list words) {
    refuse_words(words, "a typedef");
    CXType type = clang_getCursorType(declaration);
    if (type_category(type) != CATEGORY_RECORD || type_is_const(type)) return;
    record_notes *notes = source_notes(index->into, type);
    if (notes->name) return;
    notes->name = cursor_name(declaration);
    notes->align = clang_Type_getAlignOf(type);
}

static void add_all(indexer *index, cursor_list declarations) {
    for (size_t k = 0; k < declarations.count; k++) {
        CXCursor next = declarations.at[k];
        word_list words = words_on(next);
        if (next.kind == CXCursor_VarDecl) add_variable(index, next, words);
        if (next.kind == CXCursor_FunctionDecl) add_function(index, next, words);
        if (next.kind == CXCursor_TypedefDecl) add_typedef(index, next, words);
        if (next.kind == CXCursor_FieldDecl) gather_as_texts(index, words);
        if (next.kind != CXCursor_StructDecl && next.kind != CXCursor_UnionDecl) continue;
        if (!clang_Cursor_isAnonymousRecordDecl(next)) refuse_words(words, "a struct or union");
        if (clang_isCursorDefinition(next))
            source_notes(index->into, clang_getCursorType(next))->definition = next;
        add_all(index, cursor_children(next));
    }
}

static indexer index_unit(parser *with, CXTranslationUnit unit) {
    indexer index = {NEW(source), table_new(), table_new(), table_new(), {0}};
    *index.into = (source){.parser = with,
                           .notes = table_new(),
                           .as_types = table_new(),
                           .functions = table_new(),
                           .variables = table_new(),
                           .makers = table_new(),
                           .adopted = table_new(),
                           .on_device = table_new()};
    add_all(&index, unit_declarations(unit));
    return index;
}

/* An attribute holds only the text of a UM_AS's type, and types of two units do not mix. So the
 * headers are read again, followed by a declaration for each such text. */
source *source_index(parser *with, CXTranslationUnit unit) {
    static const char prefix[] = "um_impl_as_";
    indexer index = index_unit(with, unit);
    string_list texts = index.as_texts;
    if (texts.count == 0) return index.into;

    draft *text = draft_begin();
    fputs(with->includes, text->stream);
    for (size_t k = 0; k < texts.count; k++)
        fprintf(text->stream, "extern __typeof__((%s *)0) %s%zu;\n", texts.at[k], prefix, k);
    unit = parse_text(with, draft_finish(text), WITH_WORDS);
    if (!unit) return NULL;

    source *into = index_unit(with, unit).into;
    cursor_list declarations = unit_declarations(unit);
    table *by_name = table_new();
    for (size_t k = 0; k < declarations.count; k++)
        if (!clang_isInvalidDeclaration(declarations.at[k]))
            table_add(by_name, cursor_name(declarations.at[k]), &declarations.at[k]);
    for (size_t k = 0; k < texts.count; k++) {
        const CXCursor *found = table_get(by_name, format("%s%zu", prefix, k));
        if (!found) continue;
        CXType pointer = clang_getCanonicalType(clang_getCursorType(*found));
        CXType type = clang_getPointeeType(pointer);
        if (pointer.kind == CXType_Pointer) table_add(into->as_types, texts.at[k], COPY(&type));
    }
    return into;
}
