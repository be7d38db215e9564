#include "read/nvcc_traps.h"

#include "base/strings.h"
#include "read/gcc_traps.h"
#include "read/literals.h"

typedef struct search {
    source *from;
    const program *on_host;
    const nvcc_file *file;
    CXCursor function;
    bool is_reached; /* by a way that nvcc takes too */
} search;

static void warn(location where, const char *message) {
    report_warning(where, "%s; or " NVCC_CURE, message);
}

static void refuse(const search *in, CXCursor at, bool is_in_doubt, const char *message) {
    (in->from->parser->options->wants_cuda && in->is_reached && !is_in_doubt
         ? report_error
         : report_warning)(cursor_location(at), "%s " NVCC_CURE, message);
}

/* Its type before any implicit conversion. */
static enum CXTypeKind written_kind(CXCursor expression) {
    return type_of(cursor_as_written(expression)).kind;
}

static bool is_binary(CXCursor at, const char *signs) {
    return at.kind == CXCursor_BinaryOperator && is_listed(cursor_operator(at), signs);
}

/* ---- Complex numbers ---- */

static bool is_constant(CXCursor number) {
    CXEvalResult result = clang_Cursor_Evaluate(number);
    if (result) clang_EvalResult_dispose(result);
    return result;
}

/* nvcc can copy one, reach its parts, and give it a real constant for an initial value. */
static bool computes_with_complex(CXCursor at, cursor_list parts, CXCursor parent) {
    if (!clang_isExpression(at.kind) || parts.count == 0) return false;
    const CXType to = type_of(at), from = type_of(parts.at[parts.count - 1]);
    if (is_conversion(at) && to.kind == CXType_Complex && from.kind != CXType_Complex &&
        (parent.kind == CXCursor_VarDecl || parent.kind == CXCursor_InitListExpr))
        return !is_constant(parts.at[parts.count - 1]);
    if (is_conversion(at))
        return (to.kind == CXType_Complex || from.kind == CXType_Complex) &&
               to.kind != CXType_Void && to.kind != CXType_Dependent &&
               clang_getElementType(to).kind != clang_getElementType(from).kind;
    if (at.kind == CXCursor_UnaryOperator)
        return from.kind == CXType_Complex && is_listed(cursor_operator(at), " - ~ ! ++ -- ");
    const bool is_library_call =
        at.kind == CXCursor_CallExpr && words_on(clang_getCursorReferenced(at)).count == 0;
    const bool is_arithmetic =
        at.kind == CXCursor_CompoundAssignOperator ||
        (at.kind == CXCursor_BinaryOperator && !cursor_is_assignment(at) && !is_binary(at, " , "));
    for (size_t k = 0; (is_library_call || is_arithmetic) && k < parts.count; k++)
        if (type_of(parts.at[k]).kind == CXType_Complex) return true;
    return false;
}

/* ---- Overloads ---- */

static bool is_float_in_cxx(CXCursor at);
static bool is_narrower_in_cxx(CXCursor expression);

enum { GIVES_INTEGER = 1, GIVES_FLOAT = 2, GIVES_OTHER = 4, GIVES_ENUM = 8 };

static bool is_enum_in_cxx(CXCursor expression) {
    const CXCursor at = cursor_as_written(expression);
    const cursor_list parts = cursor_children(at);
    if (at.kind == CXCursor_ConditionalOperator)
        return is_enum_in_cxx(parts.at[1]) && is_enum_in_cxx(parts.at[2]);
    if (is_binary(at, " , ")) return is_enum_in_cxx(parts.at[1]);
    return type_of(at).kind == CXType_Enum ||
           clang_getCursorReferenced(at).kind == CXCursor_EnumConstantDecl;
}

/* What a call gives, as C++ sees it, to the parameters that are doubles in C. */
static unsigned given_for_doubles(CXCursor call) {
    const CXCursor function = clang_getCursorReferenced(call);
    if (call.kind != CXCursor_CallExpr || function.kind != CXCursor_FunctionDecl) return 0;
    const cursor_list arguments = cursor_arguments(call);
    unsigned kinds = 0;
    for (unsigned k = 0; k < arguments.count; k++) {
        if (clang_getArgType(type_of(function), k).kind != CXType_Double) continue;
        const CXCursor given = cursor_as_written(arguments.at[k]);
        if (type_of(given).kind == CXType_Float || is_float_in_cxx(given))
            kinds |= GIVES_FLOAT;
        else if (is_enum_in_cxx(given))
            kinds |= GIVES_ENUM;
        else
            kinds |=
                type_category(type_of(given)) == CATEGORY_INTEGER ? GIVES_INTEGER : GIVES_OTHER;
    }
    return kinds;
}

/* Whether a library function is given just these kinds for its doubles. */
static bool gives_library(CXCursor call, unsigned kinds) {
    const CXCursor function = clang_getCursorReferenced(call);
    return clang_Location_isInSystemHeader(clang_getCursorLocation(function)) &&
           given_for_doubles(call) == kinds;
}

/* Whether it gives the same number for a float. */
static bool is_exact(const char *name) {
    return is_listed(name, " fabs floor ceil trunc round rint nearbyint fmin fmax copysign fmod "
                           "remainder lround llround lrint llrint ilogb ");
}

/* Whether it is a double in C and a float in C++, since it takes its type from such a function. */
static bool is_float_in_cxx(CXCursor at) {
    if (type_of(at).kind != CXType_Double) return false;
    if (at.kind == CXCursor_CallExpr)
        return is_exact(cursor_name(at)) && gives_library(at, GIVES_FLOAT);
    const bool is_choice = at.kind == CXCursor_ConditionalOperator;
    if (!is_choice && at.kind != CXCursor_BinaryOperator && at.kind != CXCursor_UnaryOperator)
        return false;
    const cursor_list parts = cursor_children(at);
    for (size_t k = parts.count; k-- > is_choice;) /* a long row of operators lies to the left */
        if (written_kind(parts.at[k]) == CXType_Double &&
            !is_float_in_cxx(cursor_as_written(parts.at[k])))
            return false;
    return !cursor_is_lvalue(at) && !cursor_is_lvalue(parts.at[0]);
}

/* The function's name if its doubles are given other or mixed types, or tgmath.h hides that. */
static const char *converting_function(CXCursor call) {
    const CXCursor function = clang_getCursorReferenced(call);
    if (call.kind != CXCursor_CallExpr || function.kind != CXCursor_FunctionDecl) return NULL;
    const char *name = cursor_name(function);
    if (starts_with(name, "__tg_")) return name + strlen("__tg_");
    const unsigned kinds = given_for_doubles(call);
    return kinds & GIVES_INTEGER || kinds == (GIVES_FLOAT | GIVES_OTHER) ? name : NULL;
}

static bool converts_an_argument(CXCursor call) {
    const cursor_list given = cursor_arguments(call);
    for (size_t k = 0; k < given.count; k++)
        if (type_of(given.at[k]).kind != CXType_Pointer &&
            (type_of(given.at[k]).kind != written_kind(given.at[k]) ||
             is_narrower_in_cxx(given.at[k]) || is_float_in_cxx(cursor_as_written(given.at[k]))))
            return true;
    return false;
}

/* An earlier .cu file with a function that may fit the call better; or NULL. A static gets another
 * name, and the only body of a function that C merely declares is that function's. */
static const kernel_file *rival_of(const search *in, CXCursor call) {
    const CXCursor function = clang_getCursorReferenced(call);
    if (call.kind != CXCursor_CallExpr || function.kind != CXCursor_FunctionDecl) return NULL;
    const char *name = cursor_name(function);
    const cxx_bodies *bodies = table_get(in->from->defined_in_cxx, name);
    if (!bodies || bodies->first_in >= in->file || !converts_an_argument(call)) return NULL;
    for (size_t k = 0; k < in->file->listed->private_names.count; k++)
        if (equal(in->file->listed->private_names.at[k], name)) return NULL;
    const bool is_its_own = words_on(function).count > 0 && !table_get(in->from->on_device, name);
    return bodies->count > is_its_own ? bodies->first_in->listed : NULL;
}

static const char *overload_in(CXCursor at, CXCursor parent, bool starts_float_arithmetic) {
    const bool ends_as_float = type_of(parent).kind == CXType_Float;
    if (starts_float_arithmetic && !ends_as_float && !is_binary(parent, " < > <= >= "))
        return "fabs, floor and their like give a double in C, but nvcc does this arithmetic in "
               "float; cast their arguments to double";
    if (at.kind != CXCursor_CallExpr || clang_Cursor_getNumArguments(at) < 1) return NULL;
    const enum CXTypeKind first = written_kind(clang_Cursor_getArgument(at, 0));
    if (equal(cursor_name(at), "abs") && (first == CXType_Float || first == CXType_Double ||
                                          first == CXType_Long || first == CXType_LongLong))
        return "abs takes an int in C, but nvcc keeps this argument's type; write fabs, labs or a "
               "cast";
    const char *name = cursor_name(at);
    if (gives_library(at, GIVES_FLOAT | GIVES_ENUM))
        return format("%s of a float and an enum works in double in C, but nvcc works in float; "
                      "cast the enum to int",
                      name);
    /* These come to the same float whether they are rounded once or twice. */
    if (!gives_library(at, GIVES_FLOAT) || is_exact(name) ||
        (ends_as_float && is_listed(name, " sqrt ldexp scalbn ")))
        return NULL;
    return format("%s of a float works in double in C, but nvcc works in float; write %sf, or cast "
                  "to double",
                  name, name);
}

/* ---- Types that C++ gives otherwise ---- */

/* Whether it is an int in C, and a char, a short or a bool in C++. */
static bool is_narrower_in_cxx(CXCursor expression) {
    const CXCursor at = cursor_without_parentheses(expression);
    const cursor_list parts = cursor_children(at);
    if (at.kind == CXCursor_ConditionalOperator)
        return written_kind(parts.at[1]) == written_kind(parts.at[2]) &&
               (is_narrower_in_cxx(parts.at[1]) ||
                clang_Type_getSizeOf(type_of(cursor_as_written(parts.at[1]))) < 4);
    if (is_binary(at, " , ")) return is_narrower_in_cxx(parts.at[1]);
    return at.kind == CXCursor_CharacterLiteral || is_binary(at, " < > <= >= == != && || ") ||
           (at.kind == CXCursor_UnaryOperator && equal(cursor_operator(at), "!"));
}

/* The operand of a __typeof__ is among the parts of what has that type, before any value. */
static bool has_narrower_typeof(CXCursor at, cursor_list parts) {
    const bool is_cast = at.kind == CXCursor_CStyleCastExpr;
    if (!is_cast && at.kind != CXCursor_CompoundLiteralExpr && !clang_isDeclaration(at.kind))
        return false;
    const CXCursor value =
        is_cast ? parts.at[parts.count - 1] : clang_Cursor_getVarDeclInitializer(at);
    size_t k = 0;
    while (k < parts.count && parts.at[k].kind != CXCursor_ParenExpr) k++;
    const CXType type = at.kind == CXCursor_TypedefDecl ? clang_getTypedefDeclUnderlyingType(at)
                                                        : clang_getCursorType(at);
    return k < parts.count && is_narrower_in_cxx(parts.at[k]) &&
           strstr(type_name(type), "typeof") &&
           !clang_equalRanges(clang_getCursorExtent(parts.at[k]), clang_getCursorExtent(value));
}

static const char *other_type_in(CXCursor at, cursor_list parts, CXCursor parent) {
    if (parts.count == 0) return NULL;
    const CXCursor last = parts.at[parts.count - 1];
    const bool takes_type =
        (at.kind == CXCursor_UnaryExpr && type_of(parent).kind != CXType_Void) ||
        (at.kind == CXCursor_VarDecl && clang_getCursorType(at).kind == CXType_Auto);
    if ((takes_type && is_narrower_in_cxx(last)) || has_narrower_typeof(at, parts))
        return "this takes its type from what is an int in C, and narrower for nvcc; name the type";
    if (at.kind == CXCursor_UnaryExpr && type_of(last).kind == CXType_Record &&
        type_fields(type_of(last)).count == 0)
        return "an empty struct has no bytes in C, and one for nvcc; give it a member";
    return shows_sign_of_enum(at, parts) ? "this enum is unsigned in C, and an int for nvcc, so a "
                                           "negative number differs; cast the enum to int"
                                         : NULL;
}

/* For the types and constants outside functions. */
static enum CXChildVisitResult check_type(CXCursor at, CXCursor parent, CXClientData unused) {
    (void)unused;
    if (at.kind == CXCursor_FunctionDecl || (at.kind == CXCursor_VarDecl && !words_on(at).count) ||
        clang_isPreprocessing(at.kind) ||
        clang_Location_isInSystemHeader(clang_getCursorLocation(at)))
        return CXChildVisit_Continue;
    const char *message = other_type_in(at, cursor_children(at), parent);
    if (message) warn(cursor_location(at), message);
    return CXChildVisit_Recurse;
}

/* ---- Functions ---- */

static bool keeps_result_of_printf(CXCursor at, CXCursor parent) {
    return at.kind == CXCursor_CallExpr && equal(cursor_name(at), "printf") &&
           (parent.kind == CXCursor_VarDecl || parent.kind == CXCursor_ReturnStmt ||
            parent.kind == CXCursor_CompoundAssignOperator || is_conversion(parent) ||
            (parent.kind == CXCursor_BinaryOperator && !is_binary(parent, " , && || "))) &&
           type_of(parent).kind != CXType_Void;
}

/* statement is the one that the parent is in. is_in_float tells that the parent is arithmetic that
 * is_float_in_cxx. */
static void check(const search *in, CXCursor at, CXCursor parent, CXCursor statement,
                  bool is_in_float) {
    if (!clang_isExpression(parent.kind) && parent.kind != CXCursor_VarDecl &&
        parent.kind != CXCursor_ReturnStmt)
        statement = at;
    at = cursor_without_parentheses(at);
    const cursor_list parts = cursor_children(at);
    if (computes_with_complex(at, parts, parent)) {
        source *from = in->from;
        from->has_idle_complex |=
            !in->is_reached && from->callables.count + from->own_constants.count > 0;
        refuse(in, at, cxx_may_change(in->file->branches, in->function, statement),
               NVCC_DROPS_COMPLEX);
        return;
    }
    const char *converting = converting_function(at);
    if (converting) LIST_ADD(in->from->converting, converting);
    if (cursor_cleanup(at))
        refuse(in, at, cxx_may_skip(in->file->branches, at),
               "nvcc never calls a cleanup function in a kernel;");
    const bool is_float = at.kind == CXCursor_BinaryOperator && type_of(at).kind == CXType_Double &&
                          (is_in_float || is_float_in_cxx(at));
    const char *message = overload_in(at, parent, is_float && !is_in_float);
    if (!message) message = other_type_in(at, parts, parent);
    const kernel_file *rival = rival_of(in, at);
    if (rival)
        message = format("nvcc may choose the %s of %s for these arguments; cast them to the types "
                         "of C's parameters",
                         cursor_name(at), path_base(rival->path));
    if (keeps_result_of_printf(at, parent))
        message = "on the GPU, printf does not tell how much it has printed; ignore its result";
    if (message) warn(cursor_location(at), message);
    for (size_t k = 0; k < parts.count && at.kind != CXCursor_UnaryExpr; k++)
        check(in, parts.at[k], at, statement, is_float);
}

static void check_definition(const search *in) {
    const CXCursor defined = in->function;
    if (defined.kind == CXCursor_VarDecl) {
        if (!type_is_const(type_of(defined)))
            warn(cursor_location(defined),
                 format("%s is a UM_CONSTANT but is not const, and the GPU keeps its first value "
                        "whatever the host sets; add const",
                        cursor_name(defined)));
        return;
    }
    check(in, defined, clang_getNullCursor(), defined, false);
    check_order_of_calls(in->on_host, defined);
    const cursor_list directives = cursor_openmp_directives(defined);
    for (size_t k = 0; k < directives.count; k++)
        refuse(in, directives.at[k], cxx_may_skip(in->file->branches, directives.at[k]),
               NVCC_IGNORES_OPENMP);
    const flaw_list flaws = find_gcc_traps(&in->file->unit, defined, in->from->parser->options);
    for (size_t k = 0; k < flaws.count; k++)
        report_warning(flaws.at[k].where, "%s", flaws.at[k].message);
}

/* ---- Files ---- */

static void warn_of_flags(const char *path, string_list flags) {
    const char *other_char =
        (char)-1 < 0 ? " -funsigned-char -fno-signed-char " : " -fsigned-char -fno-unsigned-char ";
    for (size_t k = 0; k < flags.count; k++)
        if (is_listed(flags.at[k], other_char) ||
            is_listed(flags.at[k], " -fsingle-precision-constant -fshort-enums -fshort-wchar "
                                   "-fwrapv -fno-strict-overflow "))
            warn((location){path, 1, 1},
                 format("nvcc is not given %s; write the types that are meant, and drop the flag",
                        flags.at[k]));
}

static cursor_list marked_definitions(CXTranslationUnit parsed) {
    const cursor_list all = unit_declarations(parsed);
    cursor_list found = {0};
    for (size_t k = 0; k < all.count; k++) {
        const CXCursor next = all.at[k];
        const bool is_tentative =
            next.kind == CXCursor_VarDecl && clang_Cursor_getStorageClass(next) != CX_SC_Extern;
        if ((is_tentative || clang_isCursorDefinition(next)) && words_on(next).count > 0)
            LIST_ADD(found, next);
    }
    return found;
}

static const nvcc_file *home_of(nvcc_file_list files, CXCursor cursor) {
    while (files.at->unit.parsed != clang_Cursor_getTranslationUnit(cursor)) files.at++;
    return files.at;
}

/* What the kernels reach without a branch that nvcc may not take, or a name that is guarded. */
static table *find_reached(nvcc_file_list files, reference_list references, const table *guarded) {
    table *reached = table_new();
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t k = 0; k < references.count; k++) {
            const reference next = references.at[k];
            if (table_get(reached, cursor_key(next.to))) continue;
            if (clang_Cursor_isNull(next.from) ||
                (table_get(reached, cursor_key(next.from)) && !is_guarded_name(guarded, next.at) &&
                 !cxx_may_skip(home_of(files, next.at)->branches, next.at)))
                has_changed |= table_add(reached, cursor_key(next.to), reached);
        }
    }
    return reached;
}

/* listed is NULL for the HEADERS. A .cu file need not include those. */
static bool add_file(nvcc_file_list *to, const source *from, kernel_file *listed, table *readings) {
    parser *with = from->parser, apart = parser_apart(with);
    const char *path = path_locate(listed ? listed->path : from->headers.at[0].path);
    nvcc_file next = {listed, listed && ends_with(path, ".cu"), .misread = table_new(),
                      .marked_in = table_new(), .given = with->options};
    const char *headers = !listed || next.is_cxx ? with->includes : "";
    next.includes = listed ? format("%s#include \"%s\"\n", headers, path) : headers;
    next.unit = parse_as_for_device(next.is_cxx ? &apart : with, path, next.includes);
    if (!next.unit.parsed) return false;
    next.texts = user_files_in(next.unit.parsed);
    if (hide_cxx_literals(&apart, next.unit.parsed, next.texts)) {
        next.unit = parse_as_for_device(&apart, path, next.includes);
        if (!next.unit.parsed) return false;
        next.texts = user_files_in(next.unit.parsed);
    }
    if (listed) read_nvcc_macros(&next, from, readings);
    next.functions = names_of_kind(next.unit.parsed, CXCursor_FunctionDecl);
    next.macros = names_of_kind(next.unit.parsed, CXCursor_MacroDefinition);
    next.branches = find_cxx_branches(&next);
    for (size_t k = 0; k < next.texts.count; k++)
        if (table_add(with->files_seen, next.texts.at[k].path, with))
            LIST_ADD(with->files_read, next.texts.at[k].path);
    if (!next.is_cxx) {
        unit_scan_text(&next.unit);
        if (listed) warn_of_flags(path, with->options->flags);
        if (listed) warn_of_flags(path, with->options->code_flags);
        cursor_visit(clang_getTranslationUnitCursor(next.unit.parsed), check_type, NULL);
    }
    LIST_ADD(*to, next);
    return true;
}

/* Whether nvcc may run a function of the HEADERS that no C file of the KERNELS leads to. */
static bool needs_headers_read(const source *from) {
    for (size_t k = 0; k < from->kernel_files.count; k++)
        if (ends_with(from->kernel_files.at[k].path, ".cu")) return true;
    const bool is_for_nvcc =
        from->kernel_files.count > 0 || from->parser->options->sources.count == 0;
    for (size_t k = 0; k < from->kernels.count; k++)
        if ((is_for_nvcc || from->kernels.at[k].is_global) &&
            !clang_Cursor_isNull(clang_getCursorDefinition(from->kernels.at[k].cursor)))
            return true;
    return false;
}

/* parsed has "path name" for each so far. The HEADERS add only what no other file has. */
static void add_definitions(cursor_list *to, const nvcc_file *file, table *parsed) {
    const cursor_list own = marked_definitions(file->unit.parsed);
    for (size_t k = 0; k < own.count; k++) {
        const char *path = path_resolve(cursor_location(own.at[k]).file);
        if (table_add(parsed, format("%s %s", path, cursor_name(own.at[k])), parsed) ||
            file->listed)
            LIST_ADD(*to, own.at[k]);
    }
}

/* Whether the table for um_call has a function that makes blocks, and no kernel reaches any. */
static bool has_idle_maker(const source *from, const program *on_host, cursor_list for_gpu) {
    for (size_t k = 0; k < for_gpu.count; k++) {
        const symbol *next = program_function(on_host, cursor_name(for_gpu.at[k]));
        if (next && next->is_maker) return false;
    }
    for (size_t k = 0; k < from->callables.count; k++) {
        const symbol *next = program_function(on_host, from->callables.at[k].name);
        if (next && next->is_maker) return true;
    }
    return false;
}

static bool calls_nursery(CXCursor at) {
    const cursor_list parts = cursor_children(at);
    for (size_t k = 0; k < parts.count; k++)
        if (calls_nursery(parts.at[k])) return true;
    return at.kind == CXCursor_CallExpr && starts_with(cursor_name(at), "um_impl_nursery_");
}

void report_nvcc_traps(source *from, const program *on_host) {
    table *readings = table_new(), *parsed = table_new();
    nvcc_file_list files = {0};
    if (needs_headers_read(from) && !add_file(&files, from, NULL, readings)) return;
    for (size_t k = 0; k < from->kernel_files.count; k++)
        if (!add_file(&files, from, &from->kernel_files.at[k], readings)) return;
    if (files.count == 0) return;
    compare_nvcc_macros(from, files);
    cursor_list all = {0}, in_headers = {0};
    for (size_t k = 0; k < files.count; k++)
        if (files.at[k].listed && !files.at[k].is_cxx) add_definitions(&all, &files.at[k], parsed);
    if (!files.at[0].listed) add_definitions(&in_headers, &files.at[0], parsed);
    const unread_calls by_cxx = read_by_tokens(from, files, parsed);
    from->defined_in_cxx = by_cxx.in_cxx;
    for (size_t k = 0; k < in_headers.count; k++) /* the others may serve the SOURCES alone */
        if (from->parser->options->sources.count == 0 ||
            table_get(by_cxx.possible, cursor_name(in_headers.at[k])))
            LIST_ADD(all, in_headers.at[k]);
    compare_nvcc_dialect(from, files, all);
    const reference_list references = report_nvcc_addresses(from, all, by_cxx, on_host);
    const table *reached = find_reached(files, references, table_new());
    cursor_list for_gpu = {0};
    for (size_t k = 0; k < all.count; k++) {
        const bool is_reached = table_get(reached, cursor_key(all.at[k]));
        check_definition(
            &(search){from, on_host, home_of(files, all.at[k]), all.at[k], is_reached});
        if (is_reached && all.at[k].kind == CXCursor_FunctionDecl) LIST_ADD(for_gpu, all.at[k]);
    }
    if (!from->parser->options->wants_cuda) return;
    from->has_idle_maker = has_idle_maker(from, on_host, for_gpu);
    const table *guarded = find_guarded_names(for_gpu);
    const table *unguarded = find_reached(files, references, guarded);
    for (size_t k = 0; k < for_gpu.count; k++) {
        const CXCursor next = for_gpu.at[k];
        from->has_sure_maker |= words_find(words_on(next), WORD_KERNEL) && calls_nursery(next);
        table_add(by_cxx.reached, cursor_name(next), from);
        check_host_calls(&(host_call_search){home_of(files, next), by_cxx, guarded,
                                             table_get(unguarded, cursor_key(next))},
                         next);
    }
    check_unread_host_calls(by_cxx);
}
