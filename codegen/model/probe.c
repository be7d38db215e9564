/* Has libclang parse each expression, in a function whose locals stand for the fields. */
#include "base/limits.h"
#include "base/strings.h"
#include "model/describe.h"
#include "model/places.h"

#include <stdlib.h>

static const char function_prefix[] = "um_impl_probe_";

static const char preamble[] =
    "extern void *um_impl_found_above, *um_impl_found_in_call;\n"
    "#pragma clang diagnostic error \"-Wimplicit-function-declaration\"\n"
    "#pragma clang diagnostic error \"-Wint-conversion\"\n"
    "#pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n"
    "#pragma clang diagnostic ignored \"-Wincompatible-pointer-types-discards-qualifiers\"\n"
    "#pragma clang diagnostic error \"-Wexcess-initializers\"\n"
    "#pragma clang diagnostic error \"-Wpointer-integer-compare\"\n";

/* Offsets in the text. A probe takes one line. */
typedef struct probe {
    expression *of;
    size_t start, begin, end;
    bool has_failed;
} probe;
typedef LIST(probe) probe_list;

static bool is_hook(const expression *of) {
    return of->word->kind == WORD_INIT || of->word->kind == WORD_FINI;
}

/* A field may be named like the T of a UM_UP or UM_CONTEXT, so each T gets another name before the
 * locals hide it. Gives the text with those names. */
static const char *rename_types(FILE *out, const char *text) {
    static const char mark[] = " *)um_impl_found_";
    draft *renamed = draft_begin();
    int number = 0;
    for (const char *end; (end = strstr(text, mark)); text = end + strlen(mark), number++) {
        const char *begin = end;
        for (int depth = 0; begin > text && (depth > 0 || begin[-1] != '('); begin--)
            depth += (begin[-1] == ')') - (begin[-1] == '(');
        fprintf(out, "typedef %.*s um_named_%d; ", (int)(end - begin), begin, number);
        fprintf(renamed->stream, "%.*sum_named_%d%s", (int)(begin - text), text, number, mark);
    }
    fputs(text, renamed->stream);
    return draft_finish(renamed);
}

static void declare_special_names(FILE *out, const expression *of) {
    if (of->word->kind == WORD_UNTIL) fprintf(out, "__typeof__(%s) UM_IT; ", of->value);
    fprintf(out, of->word->scope->is_kernel ? "long UM_N; " : "__typeof__(um_self) UM_SELF; ");
    for (size_t k = 0; k < of->levels; k++) fprintf(out, "long UM_%c; ", "IJK"[k]);
}

/* A name after a dot gets a needless local, which does no harm. */
static void declare_fields(FILE *out, const expression *of) {
    table *declared = table_new();
    const string_list pieces = pieces_of(of->text);
    for (size_t k = 0; k < pieces.count; k++) {
        const char *name = pieces.at[k];
        const member *found = scope_find(of->word->scope, name);
        if (!found || !table_add(declared, name, name)) continue;
        if (!type_is_complete(found->type))
            fprintf(out, "__typeof__(um_self->%s[0]) %s[1]; ", found->path, name);
        else
            fprintf(out, "__typeof__(%sum_self->%s) %s; ", found->is_bit_field ? "+" : "",
                    found->path, name);
    }
}

static probe write_probe(FILE *out, expression *of, size_t number) {
    probe made = {.of = of, .start = (size_t)ftell(out)};
    fprintf(out, "void %s%zu(%s *um_self) { ", function_prefix, number, of->word->scope->self);
    const char *text = rename_types(out, of->text);
    if (of->word->kind == WORD_DEFAULT) {
        fprintf(out, "__typeof__(%s%s) um_value = ", of->is_bit_field ? "+" : "", of->value);
    } else if (!is_hook(of)) {
        declare_special_names(out, of);
        declare_fields(out, of);
    }
    made.begin = (size_t)ftell(out);
    fprintf(out,
            of->word->kind == WORD_DEFAULT ? "%s"
            : is_hook(of)                  ? "(%s)(um_self)"
                                           : "(%s)",
            text);
    made.end = (size_t)ftell(out);
    fputs("; }\n", out);
    return made;
}

static const char *cure_for_name(const expression *of, const char *name) {
    static const char *const special[][2] = {
        {"UM_IT", "; only UM_UNTIL has it"},
        {"UM_I", "; it is the index in a UM_EACH"},
        {"UM_J", "; it is the index in a second UM_EACH"},
        {"UM_K", "; it is the index in a third UM_EACH"},
        {"UM_N", "; only a kernel's parameters have it"},
        {"UM_SELF", "; only the expressions of a struct's fields have it"}};
    const scope *names = of->word->scope;
    if (is_hook(of)) return "; declare the function in a header";
    for (size_t k = 0; k < sizeof special / sizeof *special; k++)
        if (equal(name, special[k][0])) return special[k][1];
    if (of->word->kind == WORD_DEFAULT)
        return scope_find(names, name) ? "; a default sees no fields, so set it in a UM_INIT"
                                       : "; declare it in a header";
    for (; names; names = names->outer) {
        const char *similar = did_you_mean(name, names->names);
        if (*similar) return similar;
    }
    return of->word->scope->is_kernel ? "; use another parameter, UM_N or a global"
                                      : "; use a field of the same struct or a global, or reach "
                                        "other structs with UM_UP(T) or UM_CONTEXT(T)";
}

static void report_complaint(const expression *of, const char *message) {
    const char *quote = strchr(message, '\''), *subject = word_as_written(of->word);
    bool is_unknown = starts_with(message, "use of undeclared identifier '") ||
                      starts_with(message, "implicit declaration of function '") ||
                      starts_with(message, "call to undeclared function '");
    if (!is_unknown) {
        report_error(of->word->where, "%s: in %s: %s", of->label, subject, message);
        return;
    }
    const char *name = substring(quote + 1, strcspn(quote + 1, "'"));
    report_error(of->word->where, "%s: unknown name '%s' in %s%s", of->label, name, subject,
                 cure_for_name(of, name));
}

/* What the word wants that a value of this type is not; NULL if it will do. */
static const char *unmet_need(word_kind kind, CXType type) {
    category what = type_category(type);
    bool is_address = what == CATEGORY_POINTER || what == CATEGORY_ARRAY;
    if (word_is_count(kind)) return what == CATEGORY_INTEGER ? NULL : "an integer";
    if (kind == WORD_VIEW_OF) return is_address ? NULL : "a pointer";
    if (kind == WORD_INIT)
        return what == CATEGORY_INTEGER && type.kind != CXType_Bool ? NULL
                                                                    : "int, with 0 for success";
    if (kind == WORD_FINI || kind == WORD_DEFAULT) return NULL;
    bool is_scalar = what != CATEGORY_VOID && what != CATEGORY_FUNCTION &&
                     type.kind != CXType_Record && type.kind != CXType_Vector &&
                     type.kind != CXType_ExtVector;
    return is_scalar ? NULL : "a condition";
}

static void add_constant(expression *to, CXCursor enumerator) {
    if (!cursor_is_in_record(clang_getCursorLexicalParent(enumerator))) return;
    const char *text =
        format("%s = %lld", cursor_name(enumerator), clang_getEnumConstantDeclValue(enumerator));
    for (size_t k = 0; k < to->constants.count; k++)
        if (equal(to->constants.at[k], text)) return;
    LIST_ADD(to->constants, text);
}

/* The device has UM_CONSTANTs and UM_FUNCTIONs. It cannot find a function pointer inside a struct's
 * value, to give it the host's address. */
static enum CXChildVisitResult find_host_name(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    expression *of = data;
    CXCursor named = clang_getCursorReferenced(cursor);
    of->needs_host |=
        cursor.kind == CXCursor_CallExpr && !is_hook(of) && named.kind != CXCursor_FunctionDecl;
    if (cursor.kind != CXCursor_DeclRefExpr) return CXChildVisit_Recurse;
    const bool is_finder = starts_with(cursor_name(named), "um_impl_found_");
    if (is_finder && of->word->kind == WORD_DEFAULT)
        report_error(of->word->where,
                     "%s: a default sees no other struct and no context; set the "
                     "field in a UM_INIT",
                     of->label);
    if (of->word->kind == WORD_DEFAULT && is_static_variable(named))
        report_warning(of->word->where,
                       "%s: the default names the static variable %s, of which each C file has its "
                       "own; declare it extern, or const",
                       of->label, cursor_name(named));
    if (named.kind == CXCursor_EnumConstantDecl) add_constant(of, named);
    if (named.kind == CXCursor_EnumConstantDecl || is_finder ||
        clang_getCursorLinkage(named) == CXLinkage_NoLinkage ||
        starts_with(cursor_name(named), "__builtin_"))
        return CXChildVisit_Continue;
    of->needs_host |= words_on(named).count == 0 ||
                      (named.kind == CXCursor_FunctionDecl && of->target == CATEGORY_RECORD);
    return CXChildVisit_Continue;
}

static void translate(expression *of, const syntax *root, odd_fields odd) {
    const char *need = unmet_need(of->word->kind, root->type);
    if (need)
        report_error(of->word->where, "%s: %s gives %s, and must give %s", of->label,
                     word_as_written(of->word), type_name(root->type), need);
    if (need || is_hook(of)) return;
    expression_rewrite(of, syntax_without_parentheses(root), odd);
    of->is_positive = !of->uses_self && syntax_is_positive_constant(root);
}

/* Most arguments are a field's name, which needs no parser. Tells whether this one is. */
static bool translate_name(expression *of, odd_fields odd) {
    const member *found = scope_find(of->word->scope, of->text);
    if (!found || is_hook(of) || of->word->kind == WORD_DEFAULT) return false;
    translate(of, &(syntax){.type = clang_getCanonicalType(found->type), .local = of->text}, odd);
    return true;
}

/* Whether a default keeps the address of a compound literal, which lies on the stack. */
static bool points_to_literal(CXCursor value, bool is_addressed) {
    const CXType type = clang_getCursorType(value);
    const category what = type_category(type);
    if (clang_isDeclaration(value.kind))
        return value.kind == CXCursor_VarDecl && type_holds_pointers(type) &&
               points_to_literal(clang_Cursor_getVarDeclInitializer(value), false);
    const bool is_kept = is_addressed || what == CATEGORY_ARRAY;
    if (value.kind == CXCursor_CompoundLiteralExpr && is_kept) return true;
    const bool is_read =
        value.kind == CXCursor_CallExpr || value.kind == CXCursor_ArraySubscriptExpr ||
        (clang_isExpression(value.kind) && (what == CATEGORY_INTEGER || what == CATEGORY_DATA));
    if (is_read && !is_kept) return false;
    const cursor_list parts = cursor_children(value);
    const bool takes_address =
        value.kind == CXCursor_UnaryOperator || (is_addressed && value.kind == CXCursor_ParenExpr);
    for (size_t k = 0; k < parts.count; k++)
        if (points_to_literal(parts.at[k], takes_address)) return true;
    return false;
}

static void translate_probe(probe at, CXCursor function, const char *text, odd_fields odd) {
    expression *of = at.of;
    of->code = of->text;
    cursor_visit(function, find_host_name, of);
    cursor_list parts = cursor_children(function);
    cursor_list statements = cursor_children(parts.at[parts.count - 1]);
    if (of->word->kind == WORD_DEFAULT) {
        if (points_to_literal(parts.at[parts.count - 1], false))
            report_error(of->word->where,
                         "%s: a compound literal does not last beyond the construction; point to a "
                         "global, or use UM_ALLOC",
                         of->label);
        return;
    }
    const syntax *root = statements.count == 0 ? NULL
                                               : syntax_read(statements.at[statements.count - 1],
                                                             text, at.start, at.begin, at.end);
    if (root)
        translate(of, root, odd);
    else
        report_error(of->word->where,
                     "%s: the expression in %s nests more than %d deep; move it "
                     "into a function",
                     of->label, word_name(of->word->kind), MAX_EXPRESSION_DEPTH);
}

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++) count += *text == '\n';
    return count;
}

/* Tells whether libclang read to the end. */
static bool report_complaints(CXTranslationUnit unit, probe_list probes, size_t first_line) {
    complaint_list errors = unit_errors(unit);
    for (size_t k = 0; k < errors.count; k++) {
        complaint error = errors.at[k];
        size_t number = error.where.line - first_line;
        if (error.is_in_text && number < probes.count) {
            probes.at[number].has_failed = true;
            report_complaint(probes.at[number].of, error.message);
        } else {
            report_error(error.is_in_text ? NOWHERE : error.where, "%s", error.message);
        }
        if (error.is_fatal) return false;
    }
    return true;
}

void expressions_translate(model *of) {
    draft *unit_text = draft_begin();
    fputs(of->source->parser->includes, unit_text->stream);
    for (size_t k = 0; k < of->hidden_macros.count; k++)
        fprintf(unit_text->stream, "#undef %s\n", of->hidden_macros.at[k]);
    for (size_t k = 0; k < of->kernels.count; k++)
        fputs(of->kernels.at[k].definition, unit_text->stream);
    fputs(preamble, unit_text->stream);
    const odd_fields odd = model_odd_fields(of);
    probe_list probes = {0};
    for (size_t k = 0; k < of->expressions.count; k++)
        if (!translate_name(of->expressions.at[k], odd))
            LIST_ADD(probes, write_probe(unit_text->stream, of->expressions.at[k], probes.count));
    const char *text = draft_finish(unit_text);
    CXTranslationUnit unit =
        probes.count ? parse_text(of->source->parser, text, WITHOUT_WORDS) : NULL;
    if (!unit || !report_complaints(unit, probes, count_lines(text) - probes.count + 1)) return;

    cursor_list functions = unit_declarations(unit);
    for (size_t k = 0; k < functions.count; k++) {
        const char *name = cursor_name(functions.at[k]);
        if (!starts_with(name, function_prefix)) continue;
        size_t number = strtoul(name + strlen(function_prefix), NULL, 10);
        if (number < probes.count && !probes.at[number].has_failed &&
            clang_isCursorDefinition(functions.at[k]))
            translate_probe(probes.at[number], functions.at[k], text, odd);
    }
}
