/* nvcc does not predefine what the C compiler does. Most tests of such a macro only choose how to
 * spell `inline`, so a file that has one is parsed again as nvcc sees it, and the code compared. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

/* ---- The text as nvcc sees it ---- */

/* Only the user's own text is changed, since the system's headers must still be read as C. These
 * take the place of a macro's name. */
#define IS_DEFINED "__1"
#define IS_MISSING "$"

typedef struct dialect {
    const source *from;
    table *warned;
    table *tested;  /* the names in all conditions of the file at hand */
    table *for_cxx; /* the macros that it defines after a test for C++ */
    table *causes;
    string_list cause_names;
} dialect;

static bool asks_for_cxx(const char *name) {
    return is_listed(name, " __cplusplus __GNUG__ __EXCEPTIONS ") || starts_with(name, "__cpp_") ||
           starts_with(name, "__STDCPP_") || starts_with(name, "__GXX_");
}

static bool has_flag(string_list flags, const char *start, const char *inner) {
    for (size_t k = 0; k < flags.count; k++)
        if (starts_with(flags.at[k], start) && strstr(flags.at[k], inner)) return true;
    return false;
}

bool is_for_c_alone(CXCursor macro) {
    if (!clang_Location_isInSystemHeader(clang_getCursorLocation(macro))) return false;
    const char *path = cursor_location(macro).file, *header = path ? path_base(path) : "";
    return is_listed(header, " complex.h iso646.h stdalign.h stdatomic.h stdbool.h stdnoreturn.h "
                             "tgmath.h ") ||
           (is_listed(header, " ctype.h math.h ") && clang_Cursor_isMacroFunctionLike(macro)) ||
           is_listed(cursor_name(macro), " static_assert thread_local ");
}

/* Whether a token of a condition asks for such a macro, and not just to be rid of it, or to give
 * isnan or its like the one meaning that it can have. */
static bool asks_for_c_macro(const nvcc_file *of, const user_file *in, size_t n, size_t k) {
    const text_line *line = &in->lines.at[n];
    const token *at = line->tokens.at;
    const char *name = at[k].text;
    const CXCursor *macro = table_get(of->macros, name);
    const size_t back = k > 1 && equal(at[k - 1].text, "(") ? 2 : 1;
    if (!macro || !line_is_condition(line) || (*name == '_' && !ends_with(name, "_I")) ||
        !(k == 0 ? ends_with(line->directive, "def") : equal(at[k - back].text, "defined")) ||
        !is_for_c_alone(*macro))
        return false;
    for (const text_line *end = &in->lines.at[end_of_condition(in, n)]; line < end; line++)
        if (is_listed(line->directive, starts_with(name, "is") ? " define undef " : " undef ") &&
            line_has(line, format(" %s ", name)))
            return false;
    return true;
}

/* math.h passes on __FP_FAST_FMA and its like. */
const char *name_for_nvcc(const nvcc_file *of, const user_file *in, size_t line, size_t number) {
    const options *given = of->given;
    const char *name = in->lines.at[line].tokens.at[number].text;
    if (asks_for_c_macro(of, in, line, number)) return IS_MISSING;
    if (*name != '_' && !starts_with(name, "FP_")) return NULL;
    if (asks_for_cxx(name) || is_listed(name, " __STRICT_ANSI__ __OPTIMIZE__ ")) return IS_DEFINED;
    if (given->is_clang && !has_flag(given->nvcc_flags, "-ccbin", "clang")) {
        if (starts_with(name, "__clang")) return IS_MISSING;
        if (equal(name, "__GNUC__")) return IS_DEFINED;
    }
    const bool is_implied =
        has_flag(given->implied, format("-D%s%s=", *name == '_' ? "" : "__", name), "");
    return equal(name, "__STDC_VERSION__") || is_implied ? IS_MISSING : NULL;
}

/* An #if that asks for C++ by name has its own way for it, which libclang could not read. But if
 * it only chooses numbers for the code, they should be the same. */
static bool has_way_for_cxx(const dialect *in, const user_file *file, size_t first, size_t end) {
    bool asks = false, has_only_numbers = true;
    for (size_t n = first, depth = 0; n < end; n++) {
        const text_line *line = &file->lines.at[n];
        const bool is_definition = equal(line->directive, "define");
        depth += (size_t)(starts_with(line->directive, "if") - equal(line->directive, "endif"));
        for (size_t k = 0; k < line->tokens.count; k++) {
            const token next = line->tokens.at[k];
            if (line_is_condition(line) && depth == 1 && table_get(in->for_cxx, next.text))
                return true;
            if (line_is_condition(line))
                asks |= depth == 1 && asks_for_cxx(next.text);
            else if (!is_definition || (k == 0 ? !!table_get(in->tested, next.text) : next.is_name))
                has_only_numbers = false;
        }
    }
    return asks && !has_only_numbers;
}

/* Adds the text as nvcc sees it, if that differs. The HEADERS keep _OPENMP for nvcc. */
static void add_translation(dialect *in, file_list *to, const nvcc_file *of, const user_file *from,
                            bool is_in_headers) {
    char *text = NULL;
    for (size_t n = 0; n < from->lines.count; n++) {
        const text_line *line = &from->lines.at[n];
        const size_t end = starts_with(line->directive, "if") ? end_of_condition(from, n) : n;
        if (has_way_for_cxx(in, from, n, end)) {
            n = end;
            continue;
        }
        for (size_t k = equal(line->directive, "define"); k < line->tokens.count; k++) {
            const token name = line->tokens.at[k];
            const char *other = name_for_nvcc(of, from, n, k);
            if (!other || (is_in_headers && equal(name.text, "_OPENMP"))) continue;
            size_t size = 0;
            const char *whole = clang_getFileContents(of->unit.parsed, from->file, &size);
            if (!text) text = substring(whole, size);
            memset(text + name.offset, ' ', name.end - name.offset);
            for (size_t c = 0; other[c]; c++) text[name.offset + c] = other[c];
            if (table_add(in->causes, name.text, in)) LIST_ADD(in->cause_names, name.text);
        }
    }
    if (text) LIST_ADD(*to, (file){take_string(clang_getFileName(from->file)), text, 0});
}

static bool is_for_nvcc_alone(const user_file *text) {
    return ends_with(text->path, ".cu") || ends_with(text->path, ".cuh");
}

static void note_conditions(dialect *to, const user_file *in) {
    for (size_t n = 0, end_for_cxx = 0; n < in->lines.count; n++) {
        const text_line *line = &in->lines.at[n];
        if (n < end_for_cxx && equal(line->directive, "define") && line->tokens.count > 0)
            table_add(to->for_cxx, line->tokens.at[0].text, to);
        for (size_t k = 0; k < line->tokens.count && line_is_condition(line); k++) {
            table_add(to->tested, line->tokens.at[k].text, to);
            if (n >= end_for_cxx && asks_for_cxx(line->tokens.at[k].text))
                end_for_cxx = end_of_condition(in, n);
        }
    }
}

static file_list translations_of(dialect *in, const nvcc_file *of, const table *in_headers) {
    *in = (dialect){in->from, in->warned, table_new(), table_new(), table_new(), {0}};
    for (size_t k = 0; k < of->texts.count; k++) note_conditions(in, &of->texts.at[k]);
    file_list found = {0};
    for (size_t k = 0; k < of->texts.count; k++) {
        const user_file *text = &of->texts.at[k];
        if (!is_for_nvcc_alone(text))
            add_translation(in, &found, of, text, table_get(in_headers, text->path));
    }
    return found;
}

/* ---- Whether code is alike ---- */

/* Its value in words; or NULL. */
static const char *constant_in(CXCursor at) {
    CXEvalResult result = clang_isExpression(at.kind) ? clang_Cursor_Evaluate(at) : NULL;
    if (!result) return NULL;
    const CXEvalResultKind kind = clang_EvalResult_getKind(result);
    const char *text = kind == CXEval_Int ? format("%lld", clang_EvalResult_getAsLongLong(result))
                       : kind == CXEval_Float ? format("%a", clang_EvalResult_getAsDouble(result))
                                              : NULL;
    clang_EvalResult_dispose(result);
    return text;
}

/* Whether it does something when the code runs, unlike a hint or any kind of static assertion. */
static bool has_effect(CXCursor at) {
    if (clang_isDeclaration(at.kind))
        return at.kind == CXCursor_VarDecl && clang_Cursor_getStorageClass(at) != CX_SC_Extern;
    if (at.kind == CXCursor_CallExpr &&
        !is_listed(cursor_name(at),
                   " __builtin_assume __builtin_expect __builtin_prefetch __builtin_unreachable "))
        return true;
    const bool only_holds = at.kind == CXCursor_CompoundStmt || at.kind == CXCursor_DeclStmt ||
                            at.kind == CXCursor_DoStmt || at.kind == CXCursor_IfStmt ||
                            at.kind == CXCursor_NullStmt || at.kind == CXCursor_UnexposedStmt;
    if ((clang_isStatement(at.kind) && !only_holds) || at.kind == CXCursor_CompoundAssignOperator ||
        is_listed(cursor_operator(at), " = ++ -- "))
        return true;
    const cursor_list parts = cursor_children(at);
    for (size_t k = 0; k < parts.count; k++)
        if (has_effect(parts.at[k])) return true;
    return false;
}

/* Without attributes and idle statements. A block's last expression may be its value. */
static cursor_list active_parts(CXCursor whole) {
    const cursor_list all = cursor_children(whole);
    cursor_list found = {0};
    for (size_t k = 0; k < all.count; k++) {
        CXCursor next = all.at[k];
        const bool is_expression = clang_isExpression(next.kind);
        const bool is_needed =
            whole.kind == CXCursor_CompoundStmt
                ? is_expression && k + 1 == all.count && type_of(next).kind != CXType_Void
                : is_expression || clang_isStatement(next.kind) || next.kind == CXCursor_MemberRef;
        if (!is_needed && !has_effect(next)) continue;
        if (next.kind == CXCursor_UnexposedStmt && active_parts(next).count == 1)
            next = active_parts(next).at[0]; /* the loop after #pragma unroll */
        LIST_ADD(found, next);
    }
    return found;
}

/* An int may stand in for a bool. */
static bool are_types_alike(CXType a, CXType b) {
    const category what = type_category(a);
    if (what != type_category(b)) return false;
    if (a.kind == CXType_Unexposed || b.kind == CXType_Unexposed) /* as a built-in function is */
        return a.kind == b.kind;
    if (what == CATEGORY_FUNCTION || a.kind == CXType_Bool || b.kind == CXType_Bool) return true;
    if (what == CATEGORY_POINTER || what == CATEGORY_ARRAY)
        return type_extent(a) == type_extent(b) &&
               are_types_alike(clang_getCanonicalType(type_inner(a)),
                               clang_getCanonicalType(type_inner(b)));
    return clang_Type_getSizeOf(a) == clang_Type_getSizeOf(b) &&
           (what != CATEGORY_INTEGER || type_is_unsigned(a) == type_is_unsigned(b));
}

static bool are_same_constant(CXCursor a, CXCursor b) {
    const char *value = constant_in(a), *other = value ? constant_in(b) : NULL;
    return other && equal(value, other) && are_types_alike(type_of(a), type_of(b));
}

/* Whether it makes a bool of what may be more than 1. */
static bool narrows_to_bool(CXCursor at) {
    if (type_of(at).kind != CXType_Bool || !is_conversion(at)) return false;
    const cursor_list parts = cursor_children(at);
    const CXCursor value = cursor_as_written(parts.at[parts.count - 1]);
    return type_of(value).kind != CXType_Bool && (cursor_constant(value, 2) & ~1) &&
           !is_listed(cursor_operator(value), " < > <= >= == != && || ! ");
}

/* Adds where they differ: in each statement the first place, for as long as those pair up. */
static void add_differences(cursor_list *to, CXCursor in_c, CXCursor other) {
    const CXCursor a = cursor_as_written(in_c), b = cursor_as_written(other);
    if (equal(cursor_operator(a), "__extension__") && type_of(a).kind == CXType_ConstantArray)
        return; /* the function's type, as assert prints it */
    const cursor_list own = active_parts(a), others = active_parts(b);
    const size_t before = to->count;
    const bool is_narrowed = narrows_to_bool(in_c) && type_of(other).kind != CXType_Bool;
    const bool is_value = own.count == 0 || a.kind == CXCursor_UnaryExpr;
    if (a.kind != b.kind || !are_types_alike(type_of(a), type_of(b)) ||
        !equal(cursor_name(a), cursor_name(b)) || !equal(cursor_operator(a), cursor_operator(b)) ||
        is_narrowed || (is_value && constant_in(a))) {
        LIST_ADD(*to, a);
    } else {
        const bool pairs_up = own.count == others.count;
        size_t k = 0;
        for (; k < own.count && k < others.count; k++)
            if (to->count == before || (pairs_up && clang_isStatement(a.kind)))
                add_differences(to, own.at[k], others.at[k]);
        if (to->count == before && !pairs_up)
            LIST_ADD(*to, k < own.count ? own.at[k] : others.at[k]);
    }
    if (to->count > before &&
        (are_same_constant(in_c, other) || (!is_narrowed && are_same_constant(a, b))))
        to->count = before;
}

static table *definitions_in(CXTranslationUnit parsed) {
    const cursor_list all = parsed ? unit_declarations(parsed) : (cursor_list){0};
    table *found = table_new();
    for (size_t k = 0; k < all.count; k++)
        if ((all.at[k].kind == CXCursor_FunctionDecl || all.at[k].kind == CXCursor_VarDecl) &&
            clang_isCursorDefinition(all.at[k]))
            table_add(found, cursor_name(all.at[k]), &all.at[k]);
    return found;
}

static void warn(const dialect *in, location where) {
    if (table_add(in->warned, format("%s:%u", path_resolve(where.file), where.line), in))
        report_warning(
            where,
            "nvcc gets other code or another value here than the C compiler, by a macro "
            "that they predefine differently (%s); choose the same for both, or " NVCC_CURE,
            joined(in->cause_names, "", 2));
}

/* ---- Comparing ---- */

/* For the names that nvcc takes from C headers where libclang sees no code. */
typedef struct trials {
    const nvcc_file *of;
    FILE *out;
    table *uses; /* where each is named, by the name of its trial */
    string_list *names;
} trials;

/* A function of its own for one name, as a type and as a value. */
static void write_trial(const trials *to, const char *name, location where) {
    const char *trial = format("um_try_%s", name);
    if (!table_add(to->uses, trial, COPY(&where))) return;
    LIST_ADD(*to->names, trial);
    const CXCursor *macro = table_get(to->of->macros, name);
    const size_t head = macro ? length_of_macro_head(tokens_of_cursor(*macro)) : 1;
    string_list arguments = {0};
    for (size_t k = 3; k < head; k += 2) LIST_ADD(arguments, "um_x");
    const char *use = head > 1 ? format("%s(%s)", name, joined(arguments, "", 2)) : name;
    fprintf(to->out, "void %s(int um_x) { __typeof__(%s) um_y; (%s); }\n", trial, use, use);
}

static void try_names_in_cxx(const trials *to, const user_file *in) {
    for (size_t n = 0; n < in->lines.count; n++) {
        const token_list all = in->lines.at[n].tokens;
        for (size_t k = 0; k < all.count; k++)
            if (all.at[k].is_name)
                write_trial(to, all.at[k].text,
                            location_from(clang_getLocationForOffset(to->of->unit.parsed, in->file,
                                                                     all.at[k].offset)));
    }
}

/* A kernel's um_new evaluates these words. nvcc gets an attribute's last line, which has the
 * argument with its macros expanded. */
static enum CXChildVisitResult try_names_in_words(CXCursor at, CXCursor parent, CXClientData data) {
    (void)parent;
    const trials *to = data;
    char word[16] = "";
    const char *text = at.kind == CXCursor_AnnotateAttr ? cursor_name(at) : "";
    if (sscanf(text, "um UM_%15s", word) < 1 || !is_listed(word, " CAP DEFAULT LEN ") ||
        !strchr(text, '\n'))
        return CXChildVisit_Recurse;
    for (text = strrchr(text, '\n'); *text;) {
        size_t length = 0;
        while (is_name_byte(text[length])) length++;
        const char *name = substring(text, length);
        if (length > 0 && !table_get(to->of->macros, name))
            write_trial(to, name, cursor_location(at));
        text += length + (length == 0);
    }
    return CXChildVisit_Continue;
}

/* Such as the `__device__` functions of a C file, which have no mark here. */
static enum CXChildVisitResult add_named(CXCursor at, CXCursor parent, CXClientData names) {
    (void)parent;
    const CXCursor named = clang_getCursorReferenced(at);
    if (at.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_FunctionDecl &&
        !clang_Location_isInSystemHeader(clang_getCursorLocation(named)))
        LIST_ADD(*(string_list *)names, cursor_name(named));
    return CXChildVisit_Recurse;
}

/* names are those of its marked definitions. nvcc itself refuses the use of one that it lacks. */
static void compare_file(dialect *in, const nvcc_file *of, file_list translations,
                         string_list names) {
    table *uses = table_new(), *seen = table_new();
    draft *source_text = draft_begin();
    trials tried = {of, source_text->stream, uses, &names};
    fprintf(tried.out, "#define " IS_DEFINED " 201703L\n%s;\n", of->includes);
    cursor_visit(clang_getTranslationUnitCursor(in->from->whole), try_names_in_words, &tried);
    for (size_t k = 0; k < of->texts.count; k++)
        if (is_for_nvcc_alone(&of->texts.at[k])) try_names_in_cxx(&tried, &of->texts.at[k]);
    const char *text = draft_finish(source_text);
    parser apart = parser_apart(in->from->parser);
    const table *in_c = definitions_in(parse_as_for_device(&apart, of->unit.path, text).parsed);
    LIST_ADD_ALL(translations, apart.overrides);
    apart.overrides = translations;
    const table *others = definitions_in(parse_as_for_device(&apart, of->unit.path, text).parsed);
    for (size_t k = 0; k < names.count; k++) {
        const CXCursor *own = table_get(in_c, names.at[k]), *other = table_get(others, names.at[k]);
        if (!own || !other || !table_add(seen, names.at[k], seen)) continue;
        const location *use = table_get(uses, names.at[k]);
        cursor_list found = {0};
        add_differences(&found, *own, *other);
        for (size_t n = 0; n < found.count; n++)
            warn(in, use ? *use : cursor_location(found.at[n]));
        cursor_visit(*own, add_named, &names);
    }
}

void compare_nvcc_dialect(const source *from, nvcc_file_list files, cursor_list definitions) {
    dialect in = {from, .warned = table_new()};
    table *in_headers = table_new();
    const string_list first = files_in(from->whole);
    for (size_t k = 0; k < first.count; k++) table_add(in_headers, first.at[k], "");
    for (size_t k = 0; k < files.count; k++) {
        const file_list translations = translations_of(&in, &files.at[k], in_headers);
        string_list names = {0};
        for (size_t n = 0; n < definitions.count; n++)
            if (clang_Cursor_getTranslationUnit(definitions.at[n]) == files.at[k].unit.parsed)
                LIST_ADD(names, cursor_name(definitions.at[n]));
        if (translations.count > 0) compare_file(&in, &files.at[k], translations, names);
    }
}
