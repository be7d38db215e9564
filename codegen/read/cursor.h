/* libclang's cursors and types, in the terms that umgen needs. */
#ifndef UMGEN_READ_CURSOR_H
#define UMGEN_READ_CURSOR_H

#include "base/report.h"
#include "base/table.h"

#include <clang-c/Index.h>
#include <stdint.h>

typedef LIST(CXCursor) cursor_list;

/* Moves the string to the arena. */
char *take_string(CXString string);

/* Where it was typed: in a macro's argument if it is one, else where the macro is used. */
location location_from(CXSourceLocation source);
location cursor_location(CXCursor cursor);

char *cursor_name(CXCursor cursor);

/* What stands for it in a table. */
char *cursor_key(CXCursor cursor);

/* Of `a ?: b`, they are a and b. */
cursor_list cursor_children(CXCursor cursor);

/* Use it for a visitor that recurses. clang_visitChildren comes several times to the a of `a ?: b`,
 * and to a type that is spelt out in a declaration, which takes exponential time where they nest.
 */
void cursor_visit(CXCursor cursor, CXCursorVisitor visitor, CXClientData data);

/* The name in a variable's cleanup attribute; or NULL. */
const char *cursor_cleanup(CXCursor cursor);

/* Of a call; anything else that is an expression has none. */
cursor_list cursor_arguments(CXCursor call);

/* Whether the expression is a member that is a bit-field. */
bool cursor_names_bit_field(CXCursor expression);

/* Whether it is a function with the attribute const, or a pure one of the system's. */
bool cursor_reads_only_arguments(CXCursor function);

/* Without parentheses and implicit conversions. */
CXCursor cursor_as_written(CXCursor expression);
CXCursor cursor_without_parentheses(CXCursor expression);

/* Such as "+="; or "" for what is no unary or binary operation. */
const char *cursor_operator(CXCursor operation);

/* names has a space before and after each. */
bool is_listed(const char *name, const char *names);

/* Whether it names an object or a function, other than a string literal. */
bool cursor_is_lvalue(CXCursor expression);

/* Whether its operator is a plain "=". */
bool cursor_is_assignment(CXCursor expression);

/* The operations that store to the variable or take its address. `known` keeps those of all the
 * variables, so that each `within` is searched once. */
cursor_list cursor_changes(CXCursor variable, CXCursor within, table *known);

/* The value of an integer constant. */
long long cursor_constant(CXCursor expression, long long otherwise);

/* Whether a field is a struct or union whose members count as its parent's. */
bool cursor_is_anonymous_member(CXCursor field);

/* Whether a type is declared inside a struct or union, where C++ would not find it from outside. */
bool cursor_is_in_record(CXCursor declaration);

/* The outermost OpenMP directives in it, where it was parsed with -fopenmp. */
cursor_list cursor_openmp_directives(CXCursor cursor);

typedef enum category {
    CATEGORY_VOID,
    CATEGORY_INTEGER,     /* with _Bool and enums */
    CATEGORY_DATA,        /* other numbers, and vectors, CUDA's too */
    CATEGORY_LONG_DOUBLE, /* and what else device code lacks */
    CATEGORY_POINTER,     /* to data */
    CATEGORY_FUNCTION_POINTER,
    CATEGORY_FUNCTION,
    CATEGORY_ARRAY,
    CATEGORY_RECORD
} category;

category type_category(CXType type);

/* The target of a pointer, or the element of an array; by its typedef's name if it has one. */
CXType type_inner(CXType type);

/* Negative for an array of unknown size. */
long long type_extent(CXType array);

bool type_is_complete(CXType type);
bool type_is_const(CXType type);
bool type_is_unsigned(CXType integer);
bool type_is_union(CXType record);

/* Whether it is, or has in it, a pointer to data; or one to a function. */
bool type_holds_pointers(CXType type);
bool type_holds_functions(CXType type);

/* Anonymous members and unnamed bit-fields are among them. */
cursor_list type_fields(CXType record);

/* As the source spells it, but with no path in it. */
char *type_name(CXType type);

/* The same as generated code can have it, in ISO C and in C++. */
char *type_spelling(CXType type);

/* What every spelling of a struct or union comes down to: "struct cell", or the typedef's name for
 * one with no tag. For one with neither, it is no C, and holds only within its translation unit. */
char *record_key(CXType record);
bool record_is_unnamed(CXType record);

/* The um_type.id of a number or a vector that <um/um.h> knows; otherwise 0. */
uint64_t type_builtin_id(CXType type);

/* The um_type.id of a type that C spells so. */
uint64_t id_of_spelling(const char *spelling);

#endif
