#include "read/nvcc_traps.h"

#include "base/strings.h"
#include "read/words.h"

typedef struct trap {
    location where;
    bool is_error;
    const char *message;
} trap;
typedef LIST(trap) trap_list;

static const char cure[] = "list this file under SOURCES, where it keeps C's meaning";

static CXType canonical_type(CXCursor cursor) {
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

/* Its type before any implicit conversion. */
static enum CXTypeKind written_kind(CXCursor expression) {
    return canonical_type(cursor_as_written(expression)).kind;
}

static bool is_complex_arithmetic(CXCursor cursor) {
    const bool is_unary = cursor.kind == CXCursor_UnaryOperator;
    if (!is_unary && cursor.kind != CXCursor_BinaryOperator &&
        cursor.kind != CXCursor_CompoundAssignOperator && cursor.kind != CXCursor_CallExpr)
        return false;
    const cursor_list operands = cursor_children(cursor);
    if (is_unary)
        return canonical_type(cursor).kind == CXType_Complex &&
               canonical_type(operands.at[0]).kind == CXType_Complex;
    if (cursor.kind == CXCursor_CallExpr &&
        words_on(clang_getCursorReferenced(cursor)).count > 0) /* it is judged by itself */
        return false;
    bool has_complex = false;
    for (size_t k = 0; k < operands.count; k++)
        has_complex |= canonical_type(operands.at[k]).kind == CXType_Complex;

    /* A copy is no arithmetic. Only an assignment has a left side that is not converted. */
    CXCursor left = operands.at[0];
    while (left.kind == CXCursor_ParenExpr) left = cursor_children(left).at[0];
    const bool is_place =
        left.kind == CXCursor_DeclRefExpr || left.kind == CXCursor_MemberRefExpr ||
        left.kind == CXCursor_ArraySubscriptExpr || left.kind == CXCursor_UnaryOperator;
    return has_complex && !(cursor.kind == CXCursor_BinaryOperator && is_place);
}

/* NULL if C++ picks the function that C calls, or one with the same answer. */
static const char *overload_in(CXCursor call) {
    static const char exact[] = " fabs floor ceil trunc round rint nearbyint fmin fmax copysign "
                                "lround llround lrint llrint ilogb ";
    const CXCursor function = clang_getCursorReferenced(call);
    const int count = clang_Cursor_getNumArguments(call);
    if (function.kind != CXCursor_FunctionDecl || count < 1) return NULL;
    const char *name = cursor_name(function);
    const enum CXTypeKind first = written_kind(clang_Cursor_getArgument(call, 0));
    if (equal(name, "abs") && (first == CXType_Float || first == CXType_Double ||
                               first == CXType_Long || first == CXType_LongLong))
        return "abs takes an int in C, but nvcc keeps this argument's type; write fabs, labs or a "
               "cast";
    if (!clang_Location_isInSystemHeader(clang_getCursorLocation(function)) ||
        strstr(exact, format(" %s ", name)))
        return NULL;
    bool has_float = false;
    for (unsigned k = 0; k < (unsigned)count; k++) {
        if (clang_getArgType(canonical_type(function), k).kind != CXType_Double) continue;
        if (written_kind(clang_Cursor_getArgument(call, k)) != CXType_Float) return NULL;
        has_float = true;
    }
    return has_float ? format("%s of a float works in double in C, but nvcc works in float; write "
                              "%sf, or cast to double",
                              name, name)
                     : NULL;
}

/* Whether its value may be a function's name. */
static bool names_function(CXCursor expression) {
    expression = cursor_as_written(expression);
    const cursor_list parts = cursor_children(expression);
    if (expression.kind == CXCursor_ConditionalOperator)
        return names_function(parts.at[1]) || names_function(parts.at[2]);
    if (expression.kind == CXCursor_UnaryOperator || expression.kind == CXCursor_CStyleCastExpr)
        return names_function(parts.at[parts.count - 1]);
    return expression.kind == CXCursor_DeclRefExpr &&
           clang_getCursorReferenced(expression).kind == CXCursor_FunctionDecl;
}

/* Whether it is a field, or an element of one, of a struct that a pointer leads to. */
static bool is_field_by_pointer(CXCursor expression, bool is_field) {
    expression = cursor_as_written(expression);
    if (is_field && type_category(clang_getCursorType(expression)) == CATEGORY_POINTER) return true;
    is_field |= expression.kind == CXCursor_MemberRefExpr;
    return (expression.kind == CXCursor_MemberRefExpr ||
            expression.kind == CXCursor_UnaryOperator ||
            expression.kind == CXCursor_ArraySubscriptExpr) &&
           is_field_by_pointer(cursor_children(expression).at[0], is_field);
}

static bool mixes_function_addresses(CXCursor cursor) {
    if (cursor.kind != CXCursor_BinaryOperator) return false;
    const cursor_list sides = cursor_children(cursor);
    for (size_t k = 0; k < 2; k++)
        if (type_category(clang_getCursorType(sides.at[k])) == CATEGORY_FUNCTION_POINTER &&
            is_field_by_pointer(sides.at[k], false) && names_function(sides.at[!k]))
            return true;
    return false;
}

static enum CXChildVisitResult find_in_body(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    trap_list *found = data;
    if (cursor.kind == CXCursor_UnaryExpr) return CXChildVisit_Continue;
    if (is_complex_arithmetic(cursor)) {
        LIST_ADD(*found, (trap){cursor_location(cursor), true,
                                format("nvcc drops arithmetic on C's complex numbers, and the "
                                       "kernel with it; %s",
                                       cure)});
        return CXChildVisit_Continue;
    }
    if (cursor_cleanup(cursor))
        LIST_ADD(*found,
                 (trap){cursor_location(cursor), true,
                        format("nvcc never calls a cleanup function in a kernel; %s", cure)});
    /* It is right if the struct is the kernel's own, or if only the host runs this. */
    if (mixes_function_addresses(cursor))
        LIST_ADD(*found, (trap){cursor_location(cursor), false,
                                format("for nvcc a function's name is a device address, and a "
                                       "field that the host sees holds the host's; %s",
                                       cure)});
    const char *overload = cursor.kind == CXCursor_CallExpr ? overload_in(cursor) : NULL;
    if (overload)
        LIST_ADD(*found,
                 (trap){cursor_location(cursor), false, format("%s; or %s", overload, cure)});
    return CXChildVisit_Recurse;
}

static trap_list traps_in(CXTranslationUnit parsed) {
    trap_list found = {0};
    const cursor_list declarations = unit_declarations(parsed);
    for (size_t k = 0; k < declarations.count; k++) {
        CXCursor next = declarations.at[k];
        const bool is_variable = next.kind == CXCursor_VarDecl;
        if ((!is_variable && next.kind != CXCursor_FunctionDecl) || words_on(next).count == 0)
            continue;
        if (is_variable && !type_is_const(clang_getCursorType(next)) &&
            clang_Cursor_getStorageClass(next) != CX_SC_Extern)
            LIST_ADD(found,
                     (trap){cursor_location(next), false,
                            format("%s is a UM_CONSTANT but is not const, and the GPU keeps "
                                   "its first value whatever the host sets; add const, or %s",
                                   cursor_name(next), cure)});
        if (is_variable) continue;
        clang_visitChildren(next, find_in_body, &found);
        const cursor_list directives = cursor_openmp_directives(next);
        for (size_t d = 0; d < directives.count; d++)
            LIST_ADD(found, (trap){cursor_location(directives.at[d]), true,
                                   format("nvcc ignores OpenMP's pragmas in a kernel, so an atomic "
                                          "one would race; use um_atomic_add, or %s",
                                          cure)});
    }
    return found;
}

/* um's own headers come first, since what they have for nvcc is C++. */
static CXTranslationUnit parse_as_for_device(parser *with, const char *path) {
    return parse_text_with(
        with,
        format("#include <um/um.h>\n#define __CUDACC__ 1\n#define __NVCC__ 1\n"
               "#define __CUDA_ARCH__ 750\n#define __device__\n#define __host__\n"
               "#include \"%s\"\n",
               path_locate(path)),
        "-fopenmp");
}

void report_nvcc_traps(parser *with, const char *path, CXTranslationUnit parsed) {
    if (traps_in(parsed).count == 0 && !unit_has_openmp(parsed)) return;
    /* What the file keeps from the GPU with #ifdef is no trap. */
    CXTranslationUnit on_device = parse_as_for_device(with, path);
    const trap_list found = on_device ? traps_in(on_device) : (trap_list){0};
    for (size_t k = 0; k < found.count; k++) {
        const trap next = found.at[k];
        if (next.is_error && with->options->wants_cuda)
            report_error(next.where, "%s", next.message);
        else
            report_warning(next.where, "%s", next.message);
    }
}
