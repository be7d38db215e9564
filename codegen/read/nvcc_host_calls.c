/* nvcc takes a UM_FUNCTION's call of a host function for code that never runs, and drops all that
 * leads to it. It warns at most. This tells which functions are the host's alone, and which calls
 * a correct program may have since it never makes them. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

#include <string.h>

/* ---- Which functions ---- */

static bool is_cudas(const char *name) {
    static const char for_reals[] = /* each also with an f at its end */
        " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi cyl_bessel_i0 "
        "cyl_bessel_i1 erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs fdim fdivide floor "
        "fma fmax fmin fmod frexp hypot ilogb isfinite isinf isnan j0 j1 jn ldexp lgamma llrint "
        "llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter norm norm3d "
        "norm4d normcdf normcdfinv pow rcbrt remainder remquo rhypot rint rnorm rnorm3d rnorm4d "
        "round rsqrt scalbln scalbn signbit sin sincos sincospi sinh sinpi sqrt tan tanh tgamma "
        "trunc y0 y1 yn ";
    return is_listed(name, for_reals) ||
           (ends_with(name, "f") && is_listed(substring(name, strlen(name) - 1), for_reals)) ||
           is_listed(name,
                     " abs alloca clock clock64 free labs llabs llmax llmin malloc max memcpy "
                     "memset min printf ullmax ullmin umax umin vprintf ");
}

/* What the C library's macros call, for errno, isdigit, htonl and their like. */
static bool is_behind_macro(const char *name) {
    return starts_with(name, "__bswap_") || starts_with(name, "__ctype_") ||
           starts_with(name, "__uint") || equal(name, "__errno_location");
}

/* Whether any token from `first` on is `__device__`, or a macro with that in it. known holds a bool
 * for each name so far. */
static bool has_mark(const nvcc_file *in, token_list all, size_t first, table *known) {
    for (size_t k = first; k < all.count; k++) {
        const char *word = all.at[k].text;
        const CXCursor *macro = table_get(in->macros, word);
        if (macro && table_add(known, word, NEW(bool)))
            *(bool *)table_get(known, word) =
                equal(word, "__device__") || has_mark(in, tokens_of_cursor(*macro), 1, known);
        const bool *is_mark = table_get(known, word);
        if (is_mark && *is_mark) return true;
    }
    return false;
}

/* The tokens from each mark to the end of its function's head, by their text and by their offset,
 * on all sides of any #if. */
static const table *find_marked(const nvcc_file *in, CXFile file) {
    user_file text = {file, NULL, {0}};
    add_lines(&text, in->unit.parsed);
    table *found = table_new(), *known = table_new();
    bool is_marked = false;
    for (size_t n = 0; n < text.lines.count; n++) {
        const token_list all = text.lines.at[n].tokens;
        const char *directive = text.lines.at[n].directive;
        if (equal(directive, "define") && has_mark(in, all, 1, known)) {
            table_add(known, all.at[0].text, NEW(bool));
            *(bool *)table_get(known, all.at[0].text) = true;
        }
        for (token *next = all.at; !*directive && next < all.at + all.count; next++) {
            is_marked = !strchr(";{}", *next->text) &&
                        (is_marked || has_mark(in, (token_list){next, 1}, 0, known));
            if (is_marked) table_add(found, next->text, found);
            if (is_marked) table_add(found, format("@%u", next->offset), found);
        }
    }
    return found;
}

/* Also if a macro writes the function, or only an overload for C++ has the mark. */
static bool is_marked_in_text(const nvcc_file *in, CXCursor function) {
    CXFile file;
    unsigned offset;
    clang_getExpansionLocation(clang_getCursorLocation(function), &file, NULL, NULL, &offset);
    const char *path = take_string(clang_getFileName(file));
    if (!table_get(in->marked_in, path)) table_add(in->marked_in, path, find_marked(in, file));
    const table *found = table_get(in->marked_in, path);
    return table_get(found, cursor_name(function)) || table_get(found, format("@%u", offset));
}

/* Such a header may have marks or overloads that C does not see. */
static bool knows_of_cuda(CXCursor declaration) {
    CXFile file;
    size_t size;
    clang_getFileLocation(clang_getCursorLocation(declaration), &file, NULL, NULL, NULL);
    const char *text =
        clang_getFileContents(clang_Cursor_getTranslationUnit(declaration), file, &size);
    return strcasestr(substring(text, size), "cuda");
}

/* It is false for one that only a call declares, as are CUDA's intrinsics here. A library's that is
 * in doubt is left to nvcc's warning, unless is_unseen tells that there will be none. */
static bool is_hosts(const nvcc_file *in, const char *name, const table *marked, bool is_unseen) {
    const CXCursor *first = table_get(in->functions, name);
    if (starts_with(name, "__builtin_"))
        return is_listed(name + strlen("__builtin_"), " bswap16 bswap32 bswap64 memchr memcmp "
                                                      "memmove strchr strcpy strlen ");
    if (!first || words_on(*first).count > 0 || table_get(marked, name) || is_cudas(name))
        return false;
    if (starts_with(name, "__")) return is_behind_macro(name);
    if (starts_with(name, "um_impl_"))
        return ends_with(cursor_location(*first).file, "entry.h") && !strstr(name, "struct") &&
               !equal(name, "um_impl_type_of");
    if (is_marked_in_text(in, *first)) return false;
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(*first)))
        return is_unseen || (!clang_isCursorDefinition(*first) &&
                             (starts_with(name, "um_") || !knows_of_cuda(*first)));
    return !cxx_may_redeclare(in->branches, *first);
}

const table *names_of_kind(CXTranslationUnit parsed, enum CXCursorKind kind) {
    const cursor_list all = unit_declarations(parsed);
    table *found = table_new();
    for (size_t k = 0; k < all.count; k++)
        if (all.at[k].kind == kind && !clang_isInvalidDeclaration(all.at[k]))
            table_add(found, cursor_name(all.at[k]), &all.at[k]);
    return found;
}

static const char *key_of_place(location where) {
    return format("%s:%u:%u", path_resolve(where.file), where.line, where.column);
}

static void report(table *reported, location where, const char *name, bool is_certain) {
    if (!table_add(reported, key_of_place(where), reported) && !is_certain) return;
    const char *what = is_behind_macro(name)           ? "a macro of the C library calls one here"
                       : starts_with(name, "um_impl_") ? "this call of um's is one"
                                                       : format("%s is one", name);
    (is_certain ? report_error : report_warning)(
        where,
        "nvcc drops the code that leads to a host function, and %s; mark a function of your own "
        "UM_FUNCTION, keep the call from the GPU with #ifndef __CUDA_ARCH__, or " NVCC_CURE,
        what);
}

/* ---- Which calls ---- */

static bool may_leave(CXCursor at) {
    const cursor_list parts = cursor_children(at);
    for (size_t k = 0; k < parts.count; k++)
        if (may_leave(parts.at[k])) return true;
    return at.kind >= CXCursor_GotoStmt && at.kind <= CXCursor_ReturnStmt;
}

/* Whether its first part decides which of the others run. */
static bool is_choice(CXCursor at) {
    return at.kind == CXCursor_IfStmt || at.kind == CXCursor_SwitchStmt ||
           at.kind == CXCursor_WhileStmt || at.kind == CXCursor_ConditionalOperator ||
           (at.kind == CXCursor_BinaryOperator && is_listed(cursor_operator(at), " && || "));
}

static void find_guards(table *guarded, CXCursor at, bool is_guarded) {
    const cursor_list parts = cursor_children(at);
    if (is_guarded && at.kind == CXCursor_DeclRefExpr) table_add(guarded, cursor_key(at), guarded);
    is_guarded |= at.kind == CXCursor_ForStmt;
    for (size_t k = 0; k < parts.count; k++) {
        find_guards(guarded, parts.at[k], is_guarded);
        is_guarded = is_guarded || is_choice(at) ||
                     (at.kind == CXCursor_CompoundStmt && may_leave(parts.at[k]));
    }
}

const table *find_guarded_names(cursor_list reached) {
    table *guarded = table_new();
    for (size_t k = 0; k < reached.count; k++) find_guards(guarded, reached.at[k], false);
    return guarded;
}

bool is_guarded_name(const table *guarded, CXCursor name) {
    return table_get(guarded, cursor_key(name));
}

/* ---- Reporting ---- */

/* One with a complex argument is reported as arithmetic, and nvcc folds a literal's length. */
static bool is_call_by_name(CXCursor at) {
    if (at.kind != CXCursor_CallExpr || clang_getCursorReferenced(at).kind != CXCursor_FunctionDecl)
        return false;
    const cursor_list given = cursor_arguments(at);
    for (size_t k = 0; k < given.count; k++)
        if (type_of(given.at[k]).kind == CXType_Complex) return false;
    return !ends_with(cursor_name(at), "strlen") || cursor_constant(at, -1) < 0;
}

void check_host_calls(const host_call_search *in, CXCursor at) {
    if (at.kind == CXCursor_VarDecl) at = clang_Cursor_getVarDeclInitializer(at); /* no typeof */
    const cursor_list parts = cursor_children(at);
    const bool is_unseen = clang_Location_isInSystemHeader(clang_getCursorLocation(at));
    if (is_call_by_name(at) && is_hosts(in->file, cursor_name(at), in->by_cxx.marked, is_unseen)) {
        const CXCursor callee = cursor_as_written(parts.at[0]);
        report(in->by_cxx.reported, cursor_location(callee), cursor_name(at),
               in->is_unguarded && !is_unseen && !is_guarded_name(in->guarded, callee) &&
                   !cxx_may_skip(in->file->branches, callee));
    }
    for (size_t k = 0; k < parts.count && at.kind != CXCursor_UnaryExpr; k++)
        check_host_calls(in, parts.at[k]);
}

/* nvcc says nothing of a call that a system header's macro makes. Gives its function; or NULL. */
static const char *host_call_in(const nvcc_file *in, const char *name, const table *marked,
                                table *seen) {
    const CXCursor *macro = table_get(in->macros, name);
    if (!macro || !table_add(seen, name, seen)) return NULL;
    const bool is_systems = clang_Location_isInSystemHeader(clang_getCursorLocation(*macro));
    const token_list all = tokens_of_cursor(*macro);
    for (size_t k = length_of_macro_head(all); k < all.count; k++) {
        const char *word = all.at[k].text;
        if (is_macro_parameter(all, word) || is_listed(all.at[k - 1].text, " . -> struct "))
            continue;
        const char *found = host_call_in(in, word, marked, seen);
        if (found) return found;
        if (is_systems && is_hosts(in, word, marked, true)) return word;
    }
    return NULL;
}

void check_unread_host_calls(unread_calls by_cxx) {
    for (size_t k = 0; k < by_cxx.unmarked.count; k++) {
        const unread_call next = by_cxx.unmarked.at[k];
        if (is_hosts(next.in, next.name, by_cxx.marked, false))
            report(by_cxx.reported, next.where, next.name, next.is_certain);
    }
    table *harmless = table_new();
    for (size_t k = 0; k < by_cxx.macros.count; k++) {
        const unread_call next = by_cxx.macros.at[k];
        const char *key = format("%p %s", (const void *)next.in, next.name);
        if ((next.caller && !table_get(by_cxx.reached, next.caller)) || table_get(harmless, key))
            continue;
        const char *called = host_call_in(next.in, next.name, by_cxx.marked, table_new());
        if (called)
            report(by_cxx.reported, next.where, called, false);
        else
            table_add(harmless, key, harmless);
    }
}
