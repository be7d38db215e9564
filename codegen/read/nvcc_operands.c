/* Finds complex operands in a function that is known only by its tokens. It knows the variables
 * that the function declares as _Complex or by a type of the HEADERS, and follows their members. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

typedef struct variable {
    const char *name;
    CXType type; /* only its kind is set for _Complex, and for what is not known */
    int stars;
    int depth; /* of its block */
} variable;

struct known_types {
    table *by_name; /* a CXType for each typedef and tag, and for _Complex */
    const cxx_branches *branches;
};

typedef struct typing {
    const cxx_branches *branches;
    token_list tokens;
    LIST(variable) scope;
    int depth;
} typing;

static bool is_at(const typing *in, size_t k, const char *texts) {
    return k < in->tokens.count && is_listed(in->tokens.at[k].text, texts);
}

static bool is_name_at(const typing *in, size_t k) {
    return k < in->tokens.count && in->tokens.at[k].is_name &&
           !is_at(in, k, " return else do __real__ __imag__ ");
}

static size_t after_brackets(const typing *in, size_t k) {
    for (int depth = 0; k < in->tokens.count; k++) {
        depth += is_at(in, k, " ( [ ") - is_at(in, k, " ) ] ");
        if (depth == 0) break;
    }
    return k + 1;
}

/* k is after the type. Gives the number of the last token that it has read. */
static size_t declare(typing *in, size_t k, CXType type) {
    variable made = {.type = type, .depth = in->depth};
    for (; is_at(in, k, " const volatile double float restrict __restrict__ & * "); k++)
        made.stars += is_at(in, k, " * ");
    if (!is_name_at(in, k)) return k - 1;
    made.name = in->tokens.at[k].text;
    for (size_t next = k + 1; is_at(in, next, " [ "); next = after_brackets(in, next)) made.stars++;
    LIST_ADD(in->scope, made);
    return k;
}

static variable element_of(variable of) {
    if (of.stars > 0) return (variable){.type = of.type, .stars = of.stars - 1};
    const bool has_elements = of.type.kind == CXType_Pointer ||
                              of.type.kind == CXType_ConstantArray ||
                              of.type.kind == CXType_IncompleteArray;
    return (variable){.type =
                          has_elements ? clang_getCanonicalType(type_inner(of.type)) : (CXType){0}};
}

static variable member_of(const typing *in, variable of, const char *name) {
    const cursor_list fields =
        of.type.kind == CXType_Record ? type_fields(of.type) : (cursor_list){0};
    for (size_t k = 0; k < fields.count; k++)
        if (equal(cursor_name(fields.at[k]), name) && !cxx_may_retype(in->branches, fields.at[k]))
            return (variable){.type = type_of(fields.at[k])};
    return (variable){0};
}

/* Of the expression that starts with this variable, at token `first`. */
static bool is_complex_operand(const typing *in, size_t first, variable value) {
    size_t end = first + 1, before = first - 1;
    while (is_at(in, end, " [ . -> ") && end + 1 < in->tokens.count) {
        if (!is_at(in, end, " . ")) value = element_of(value);
        if (!is_at(in, end, " [ ")) value = member_of(in, value, in->tokens.at[end + 1].text);
        end = is_at(in, end, " [ ") ? after_brackets(in, end) : end + 2;
    }
    if (is_at(in, before, " * ") &&
        is_at(in, before - 1, " ; { } ( , = + - * / += -= *= /= return ")) {
        value = element_of(value);
        before--;
    }
    static const char signs[] = " + - * / += -= *= /= == != ";
    const bool is_taken_apart = is_at(in, before, " __real__ __imag__ __real __imag & sizeof ") ||
                                (is_at(in, before, " ) ") && is_at(in, before - 1, " & "));
    return value.type.kind == CXType_Complex && value.stars == 0 && !is_taken_apart &&
           (is_at(in, before, signs) || is_at(in, end, signs));
}

const known_types *types_in(const nvcc_file *file) {
    table *types = table_new();
    const cursor_list all = unit_declarations(file->unit.parsed);
    for (size_t k = 0; k < all.count; k++) {
        const CXCursor next = all.at[k];
        if (next.kind != CXCursor_TypedefDecl && next.kind != CXCursor_StructDecl) continue;
        const CXType type = type_of(next);
        if (!cxx_may_retype(file->branches, next)) table_add(types, cursor_name(next), COPY(&type));
    }
    table_add(types, "_Complex", COPY(&((CXType){.kind = CXType_Complex})));
    table_add(types, "__complex__", table_get(types, "_Complex"));
    return COPY(&((known_types){types, file->branches}));
}

number_list find_complex_operands(token_list function, const known_types *types) {
    typing in = {types->branches, .tokens = function};
    number_list found = {0};
    for (size_t k = 0; k < function.count; k++) {
        const char *text = function.at[k].text;
        in.depth += equal(text, "{") - equal(text, "}");
        while (in.scope.count > 0 && in.scope.at[in.scope.count - 1].depth > in.depth)
            in.scope.count--;
        if (!function.at[k].is_name || is_at(&in, k - 1, " . -> :: ")) continue;
        size_t known = in.scope.count;
        while (known > 0 && !equal(in.scope.at[known - 1].name, text)) known--;
        const CXType *type = table_get(types->by_name, text);
        if (is_at(&in, k, " sizeof decltype __typeof__ ") && is_at(&in, k + 1, " ( "))
            k = after_brackets(&in, k + 1) - 1;
        else if (!known && type)
            k = declare(&in, k + 1, *type);
        else if (known &&
                 (is_name_at(&in, k - 1) || (is_at(&in, k - 1, " * & > ") &&
                                             is_name_at(&in, k - 2) && is_at(&in, k + 1, " = : "))))
            declare(&in, k, (CXType){0}); /* another of that name */
        else if (known && is_complex_operand(&in, k, in.scope.at[known - 1]))
            for (LIST_ADD(found, k); k + 1 < function.count && !is_at(&in, k + 1, " ; { } ");) k++;
    }
    return found;
}
