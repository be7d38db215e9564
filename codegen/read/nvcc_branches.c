/* nvcc takes the other side of an #ifdef __cplusplus, which umgen cannot read, and may do so for a
 * compiler's name or version. This tells where such a branch may bear on a piece of code, so that
 * what is wrong with it in C may be no fault. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

#include <stdlib.h>

struct cxx_branches {
    CXTranslationUnit parsed;
    nvcc_file file;
    LIST(passage) passages; /* that nvcc may not read, or may not run */
    LIST(passage) jumps;    /* those that may leave a function or a loop early */
    table *differing;       /* the macros that may differ at all */
    table *weighty;         /* those that may be more than a number or a qualifier */
    table *named;           /* all names in the branches */
    bool has_unread_header; /* of the user's, in a branch */
};

static bool has_any(token_list tokens, size_t first, const table *names) {
    for (size_t k = first; k < tokens.count; k++)
        if (table_get(names, tokens.at[k].text)) return true;
    return false;
}

/* ---- Finding them ---- */

/* Whether the body of a macro can neither make nor drop a type, an operation or a pragma. */
static bool is_slight(token_list definition) {
    const size_t head = length_of_macro_head(definition);
    bool is_attribute = false;
    for (size_t k = head; k < definition.count; k++) {
        const token next = definition.at[k];
        if (strstr(next.text, "cleanup")) return false;
        is_attribute |= is_listed(next.text, " __attribute__ __declspec _Alignas alignas ");
        if (next.is_name && !is_attribute &&
            !is_listed(next.text, " bool _Bool const constexpr extern false inline __inline "
                                  "__inline__ __forceinline__ int noexcept NULL nullptr register "
                                  "restrict __restrict __restrict__ static true void volatile "
                                  "__device__ __host__ UM_FUNCTION "))
            return false;
    }
    return true;
}

static bool overlaps(passage a, passage b) {
    return a.start < b.end && b.start < a.end && clang_File_isEqual(a.file, b.file);
}

static bool is_in_branch(const cxx_branches *in, passage code) {
    for (size_t k = 0; k < in->passages.count; k++)
        if (overlaps(in->passages.at[k], code)) return true;
    return false;
}

static void add_included(CXFile included, CXSourceLocation *stack, unsigned depth,
                         CXClientData data) {
    cxx_branches *to = data;
    if (depth == 0) return;
    passage line;
    clang_getFileLocation(stack[0], &line.file, NULL, NULL, &line.start);
    line.end = line.start + 1;
    if (is_in_branch(to, line)) LIST_ADD(to->passages, (passage){included, 0, UINT32_MAX});
}

static bool is_included(const cxx_branches *of, const user_file *in, const text_line *line) {
    const CXSourceLocation at = clang_getLocationForOffset(of->parsed, in->file, line->start);
    return clang_getCursor(of->parsed, at).kind == CXCursor_InclusionDirective;
}

/* Whether it holds the GPU or GCC against a later version than the one that umgen stands for. */
static bool asks_for_later(token_list condition) {
    for (size_t k = 0; k + 2 < condition.count; k++) {
        const char *name = condition.at[k].text;
        const long version =
            strtol(condition.at[k + 2].text, NULL, 10) + equal(condition.at[k + 1].text, ">");
        if (equal(name, "__GNUC__") ? version > 4 : equal(name, "__CUDA_ARCH__") && version > 750)
            return true;
    }
    return false;
}

/* Whether it is a directive, and makes no code but a pragma. */
static bool is_pragma_at_most(const text_line *line) {
    if (!equal(line->directive, "define")) return *line->directive;
    const size_t head = length_of_macro_head(line->tokens);
    return line->tokens.count <= head ||
           (line->tokens.count == head + 4 && line_has(line, " _Pragma "));
}

/* nvcc lacks _OPENMP; but if that only takes a pragma away, nothing is there in its place. */
bool nvcc_may_choose_otherwise(const cxx_branches *of, const user_file *in, size_t number) {
    const text_line *line = &in->lines.at[number];
    if (!line_is_condition(line)) return false;
    if (has_any(line->tokens, 0, of->differing) || asks_for_later(line->tokens)) return true;
    for (size_t k = 0; k < line->tokens.count; k++)
        if (!is_listed(line->tokens.at[k].text, " _OPENMP __GNUC__ ") &&
            name_for_nvcc(&of->file, in, number, k))
            return true;
    const size_t end = line_has(line, " _OPENMP ") ? end_of_condition(in, number) : number;
    while (number < end && is_pragma_at_most(&in->lines.at[number])) number++;
    return number < end;
}

static void add_branch(cxx_branches *to, const user_file *in, size_t first, size_t end) {
    const passage branch = {in->file, in->lines.at[first].start, in->lines.at[end].start};
    LIST_ADD(to->passages, branch);
    for (const text_line *line = &in->lines.at[first]; line < &in->lines.at[end]; line++) {
        for (size_t k = 0; k < line->tokens.count; k++) {
            const char *text = line->tokens.at[k].text;
            table_add(to->named, text, to);
            to->has_unread_header |=
                equal(line->directive, "include") && *text == '"' && !is_included(to, in, line);
            if (is_jump(text)) LIST_ADD(to->jumps, branch);
        }
    }
}

/* What follows a return for the GPU alone may be meant for the host. */
static void add_gpus_jumps(cxx_branches *to, const user_file *in, size_t condition) {
    const text_line *end = &in->lines.at[end_of_condition(in, condition)];
    for (const text_line *line = &in->lines.at[condition]; line < end; line++)
        for (size_t k = 0; k < line->tokens.count && !line->is_skipped; k++)
            if (is_jump(line->tokens.at[k].text))
                LIST_ADD(to->jumps, (passage){in->file, in->lines.at[condition].start, end->start});
}

static void add_branches(cxx_branches *to, const user_file *in) {
    for (size_t k = 0; k < in->lines.count; k++) {
        const text_line *line = &in->lines.at[k];
        if (nvcc_may_choose_otherwise(to, in, k)) {
            const size_t first = k;
            k = end_of_condition(in, k);
            add_branch(to, in, first, k);
        } else if (line_is_condition(line) &&
                   line_has(line, " __CUDA_ARCH__ __CUDACC__ __NVCC__ ")) {
            add_gpus_jumps(to, in, k);
        }
    }
}

/* Tells whether any was new. */
static bool add_macros(cxx_branches *to, const user_file *in) {
    bool has_added = false;
    for (size_t k = 0; k < in->lines.count; k++) {
        const text_line *line = &in->lines.at[k];
        if (!is_listed(line->directive, " define undef ") || line->tokens.count == 0) continue;
        const char *name = line->tokens.at[0].text;
        const bool is_in = is_in_branch(to, (passage){in->file, line->start, line->start + 1});
        if (is_in || has_any(line->tokens, 1, to->differing))
            has_added |= table_add(to->differing, name, to);
        if ((is_in && (*line->directive == 'u' || !is_slight(line->tokens))) ||
            has_any(line->tokens, 1, to->weighty))
            has_added |= table_add(to->weighty, name, to);
    }
    return has_added;
}

/* From the start of any macro that it comes of. It is never empty. */
static passage passage_between(CXSourceLocation start, CXSourceLocation end) {
    passage found;
    CXFile last;
    clang_getExpansionLocation(start, &found.file, NULL, NULL, &found.start);
    clang_getFileLocation(end, &last, NULL, NULL, &found.end);
    if (!clang_File_isEqual(last, found.file) || found.end <= found.start)
        found.end = found.start + 1;
    return found;
}

static passage passage_of(CXCursor code) {
    const CXSourceRange extent = clang_getCursorExtent(code);
    return passage_between(clang_getRangeStart(extent), clang_getRangeEnd(extent));
}

/* Adds what follows a jump in a branch, and what `if (IS_C)` guards. */
static enum CXChildVisitResult add_guarded(CXCursor at, CXCursor parent, CXClientData data) {
    cxx_branches *to = data;
    if (clang_isPreprocessing(at.kind) ||
        clang_Location_isInSystemHeader(clang_getCursorLocation(at)))
        return CXChildVisit_Continue;
    for (size_t k = 0; parent.kind == CXCursor_FunctionDecl && at.kind == CXCursor_CompoundStmt &&
                       k < to->jumps.count;
         k++) {
        const passage body = passage_of(at), jump = to->jumps.at[k];
        if (overlaps(body, jump) && body.start < jump.start)
            LIST_ADD(to->passages, (passage){body.file, jump.end, body.end});
    }
    if (at.kind == CXCursor_IfStmt || at.kind == CXCursor_ConditionalOperator) {
        const CXCursor condition = cursor_children(at).at[0];
        if (cursor_constant(condition, -1) >= 0 &&
            has_any(tokens_of_passage(to->parsed, passage_of(condition)), 0, to->differing))
            LIST_ADD(to->passages, passage_of(at));
    }
    return CXChildVisit_Recurse;
}

const cxx_branches *find_cxx_branches(const nvcc_file *of) {
    CXTranslationUnit parsed = of->unit.parsed;
    const user_file_list texts = of->texts;
    cxx_branches *found = COPY(&((cxx_branches){parsed, *of, .differing = table_new(),
                                                .weighty = table_new(), .named = table_new()}));
    const string_list unknown =
        STRINGS("__cplusplus", "__STDC_VERSION__", "__clang__", "__CUDACC_VER_MAJOR__",
                "__CUDACC_VER_MINOR__", "CUDART_VERSION", "CUDA_VERSION", "__CUDA_RUNTIME_H__",
                "__VECTOR_TYPES_H__");
    for (size_t k = 0; k < of->given->nvcc_flags.count; k++) {
        const char *flag = of->given->nvcc_flags.at[k];
        if (starts_with(flag, "-D"))
            table_add(found->differing, substring(flag + 2, strcspn(flag + 2, "(=")), found);
    }
    for (size_t k = 0; k < unknown.count; k++) table_add(found->differing, unknown.at[k], found);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        found->passages.count = found->jumps.count = 0;
        for (size_t k = 0; k < texts.count; k++) add_branches(found, &texts.at[k]);
        if (found->passages.count + found->jumps.count == 0) return found;
        clang_getInclusions(parsed, add_included, found);
        for (size_t k = 0; k < texts.count; k++) has_changed |= add_macros(found, &texts.at[k]);
    }
    if (!of->is_cxx) cursor_visit(clang_getTranslationUnitCursor(parsed), add_guarded, found);
    return found;
}

/* ---- What they bear on ---- */

static bool bears_on_text(const cxx_branches *in, passage text) {
    return text.file && in->passages.count > 0 &&
           (is_in_branch(in, text) || has_any(tokens_of_passage(in->parsed, text), 0, in->weighty));
}

bool cxx_may_skip(const cxx_branches *in, CXCursor code) {
    passage text = passage_of(code);
    if (clang_isStatement(code.kind)) { /* a pragma, with the statement that it is for */
        const char *all = clang_getFileContents(in->parsed, text.file, NULL);
        text.end += (unsigned)strcspn(all + text.end, ";{");
    }
    return bears_on_text(in, text);
}

bool cxx_may_redeclare(const cxx_branches *in, CXCursor function) {
    const passage head = passage_between(clang_getRangeStart(clang_getCursorExtent(function)),
                                         clang_getCursorLocation(function));
    /* A macro that C defines as nothing is not in the extent, so this looks back to the
     * declaration or the directive before. */
    const char *text = clang_getFileContents(in->parsed, head.file, NULL);
    passage line = head;
    while (line.start > 0 && !strchr(";}", text[line.start - 1])) line.start--;
    const token_list tokens = tokens_of_passage(in->parsed, line);
    size_t first = tokens.count;
    while (first > 0 && !equal(tokens.at[first - 1].text, "#")) first--;
    return in->has_unread_header || table_get(in->named, cursor_name(function)) ||
           is_in_branch(in, head) || has_any(tokens, first, in->differing);
}

typedef struct type_search {
    const cxx_branches *in;
    table *seen;
} type_search;

static bool bears_on_parts(type_search by, CXCursor whole);

/* Real numbers make no operation complex, however they are declared. */
static bool is_real(CXType type) {
    if (strstr(type_name(type), "_Complex")) return false;
    const category what = type_category(type);
    if (what == CATEGORY_FUNCTION) return is_real(clang_getResultType(type));
    return what < CATEGORY_POINTER || (what != CATEGORY_RECORD && is_real(type_inner(type)));
}

static bool bears_on_declaration(type_search by, CXCursor declared) {
    if (!clang_isDeclaration(declared.kind) || is_real(type_of(declared)) ||
        !table_add(by.seen, format("%x", clang_hashCursor(declared)), by.seen))
        return false;
    const CXSourceLocation name = clang_getCursorLocation(declared);
    if (bears_on_text(by.in,
                      passage_between(clang_getRangeStart(clang_getCursorExtent(declared)), name)))
        return true;
    if (clang_Location_isInSystemHeader(name)) /* C++ may have the user's in its place */
        return declared.kind == CXCursor_FunctionDecl &&
               (by.in->has_unread_header || table_get(by.in->named, cursor_name(declared)));
    return declared.kind != CXCursor_StructDecl && declared.kind != CXCursor_UnionDecl &&
           bears_on_parts(by, declared);
}

/* A list of initial values converts each to the type of a field that it need not name. */
static bool bears_on_fields(type_search by, CXType type) {
    while (type_category(type) == CATEGORY_ARRAY) type = type_inner(type);
    if (type_category(type) != CATEGORY_RECORD || !table_add(by.seen, record_key(type), by.seen))
        return false;
    const cursor_list fields = type_fields(type);
    for (size_t k = 0; k < fields.count; k++)
        if (bears_on_declaration(by, fields.at[k]) || bears_on_fields(by, type_of(fields.at[k])))
            return true;
    return false;
}

/* On the types of what it names. */
static bool bears_on_names(type_search by, CXCursor at) {
    if (clang_isDeclaration(at.kind)) return bears_on_declaration(by, at);
    const bool is_name = at.kind == CXCursor_DeclRefExpr || at.kind == CXCursor_MemberRefExpr ||
                         clang_isReference(at.kind);
    return (is_name && bears_on_declaration(by, clang_getCursorReferenced(at))) ||
           (at.kind == CXCursor_InitListExpr && bears_on_fields(by, type_of(at))) ||
           bears_on_parts(by, at);
}

static bool has_value(CXCursor at) {
    return at.kind == CXCursor_VarDecl &&
           !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(at));
}

/* A function's body has no part in its type; nor has a variable's value, but for __auto_type. */
static bool bears_on_parts(type_search by, CXCursor whole) {
    const cursor_list parts = cursor_children(whole);
    const bool has_idle_last =
        (whole.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(whole)) ||
        (has_value(whole) && clang_getCursorType(whole).kind != CXType_Auto);
    for (size_t k = 0; k + has_idle_last < parts.count; k++)
        if (bears_on_names(by, parts.at[k])) return true;
    return false;
}

bool cxx_may_retype(const cxx_branches *in, CXCursor declared) {
    return bears_on_declaration((type_search){in, table_new()}, declared);
}

bool cxx_may_change(const cxx_branches *in, CXCursor function, CXCursor statement) {
    const type_search by = {in, table_new()};
    return bears_on_text(in, passage_of(statement)) || bears_on_names(by, statement) ||
           (has_value(statement) &&
            bears_on_names(by, clang_Cursor_getVarDeclInitializer(statement))) ||
           (statement.kind == CXCursor_ReturnStmt && bears_on_declaration(by, function));
}
