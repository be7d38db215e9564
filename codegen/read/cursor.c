#include "read/cursor.h"

#include "base/files.h"
#include "base/strings.h"
#include "base/table.h"

#include <um/detail/builtin_types.h>

char *take_string(CXString string) {
    const char *text = clang_getCString(string);
    char *copy = text ? substring(text, strlen(text)) : NULL;
    clang_disposeString(string);
    return copy;
}

location location_from(CXSourceLocation source) {
    CXFile in;
    location where;
    clang_getFileLocation(source, &in, &where.line, &where.column, NULL);
    where.file = take_string(clang_getFileName(in));
    /* That file is never written, and its #lines lead to the words. */
    if (where.file && ends_with(where.file, ".um.loops.c")) {
        CXString file;
        clang_getPresumedLocation(source, &file, &where.line, NULL);
        where.file = take_string(file);
        where.column = 1;
    }
    if (where.file && starts_with(where.file, "./")) where.file += 2;
    return where;
}

location cursor_location(CXCursor cursor) {
    return location_from(clang_getCursorLocation(cursor));
}

char *cursor_name(CXCursor cursor) {
    return take_string(clang_getCursorSpelling(cursor));
}

static enum CXChildVisitResult add_child(CXCursor child, CXCursor parent, CXClientData list) {
    (void)parent;
    LIST_ADD(*(cursor_list *)list, child);
    return CXChildVisit_Continue;
}

char *cursor_key(CXCursor cursor) {
    return format("%s %x", cursor_name(cursor), clang_hashCursor(cursor));
}

static CXSourceLocation start_of(CXCursor cursor) {
    return clang_getRangeStart(clang_getCursorExtent(cursor));
}

/* libclang gives the a of `a ?: b` three times: as it is, as the condition, and as the value. */
static bool repeats_first_operand(CXCursor cursor, cursor_list children) {
    return cursor.kind == CXCursor_UnexposedExpr && children.count == 4 &&
           clang_isExpression(children.at[0].kind) &&
           clang_equalLocations(start_of(children.at[0]), start_of(children.at[2]));
}

cursor_list cursor_children(CXCursor cursor) {
    cursor_list all = {0}, operands = {0};
    clang_visitChildren(cursor, add_child, &all);
    if (!repeats_first_operand(cursor, all)) return all;
    LIST_ADD(operands, all.at[2]);
    LIST_ADD(operands, all.at[3]);
    return operands;
}

typedef struct visit {
    CXCursorVisitor visitor;
    CXClientData data;
    CXCursorSet seen;
} visit;

static enum CXChildVisitResult visit_once(CXCursor child, CXCursor parent, CXClientData data) {
    const visit *by = data;
    return clang_CXCursorSet_insert(by->seen, child) ? by->visitor(child, parent, by->data)
                                                     : CXChildVisit_Continue;
}

void cursor_visit(CXCursor cursor, CXCursorVisitor visitor, CXClientData data) {
    visit by = {visitor, data, clang_createCXCursorSet()};
    clang_visitChildren(cursor, visit_once, &by);
    clang_disposeCXCursorSet(by.seen);
}

cursor_list cursor_arguments(CXCursor call) {
    cursor_list all = {0};
    for (int k = 0; k < clang_Cursor_getNumArguments(call); k++)
        LIST_ADD(all, clang_Cursor_getArgument(call, (unsigned)k));
    return all;
}

bool cursor_names_bit_field(CXCursor expression) {
    return expression.kind == CXCursor_MemberRefExpr &&
           clang_Cursor_isBitField(clang_getCursorReferenced(expression));
}

bool cursor_reads_only_arguments(CXCursor function) {
    if (function.kind != CXCursor_FunctionDecl) return false;
    const cursor_list parts = cursor_children(function);
    for (size_t k = 0; k < parts.count; k++)
        if (parts.at[k].kind == CXCursor_ConstAttr ||
            (parts.at[k].kind == CXCursor_PureAttr &&
             clang_Location_isInSystemHeader(clang_getCursorLocation(function))))
            return true;
    return starts_with(cursor_name(function), "__builtin_");
}

CXCursor cursor_as_written(CXCursor expression) {
    for (cursor_list inner;
         (expression.kind == CXCursor_UnexposedExpr || expression.kind == CXCursor_ParenExpr) &&
         (inner = cursor_children(expression)).count == 1;)
        expression = inner.at[0];
    return expression;
}

CXCursor cursor_without_parentheses(CXCursor expression) {
    while (expression.kind == CXCursor_ParenExpr) expression = cursor_children(expression).at[0];
    return expression;
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData list) {
    LIST_ADD(*(cursor_list *)list, field);
    return CXVisit_Continue;
}

cursor_list type_fields(CXType record) {
    cursor_list fields = {0};
    clang_Type_visitFields(clang_getCanonicalType(record), add_field, &fields);
    return fields;
}

/* Later versions of libclang make up a name for one, with brackets in it. */
bool cursor_is_anonymous_member(CXCursor field) {
    if (clang_getCursorKind(field) != CXCursor_FieldDecl || clang_Cursor_isBitField(field))
        return false;
    const char *name = cursor_name(field);
    return !*name || strchr(name, '(');
}

bool cursor_is_in_record(CXCursor declaration) {
    return clang_getCursorLexicalParent(declaration).kind != CXCursor_TranslationUnit;
}

static enum CXChildVisitResult add_directive(CXCursor child, CXCursor parent, CXClientData list) {
    (void)parent;
    if (!clang_isStatement(child.kind) ||
        !starts_with(take_string(clang_getCursorKindSpelling(child.kind)), "OMP"))
        return CXChildVisit_Recurse;
    LIST_ADD(*(cursor_list *)list, child);
    return CXChildVisit_Continue;
}

cursor_list cursor_openmp_directives(CXCursor cursor) {
    cursor_list directives = {0};
    cursor_visit(cursor, add_directive, &directives);
    return directives;
}

/* Without typedefs and _Atomic. */
static CXType essence(CXType type) {
    type = clang_getCanonicalType(type);
    return type.kind == CXType_Atomic ? essence(clang_Type_getValueType(type)) : type;
}

/* The type itself and no qualified one, which libclang 14 has no call for. */
static CXType declared(CXType type) {
    return clang_getCursorType(clang_getTypeDeclaration(essence(type)));
}

static CXType integer_of(CXType type) {
    type = essence(type);
    if (type.kind != CXType_Enum) return type;
    return essence(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
}

char *record_key(CXType record) {
    char *key = take_string(clang_getTypeSpelling(declared(record)));
    if (!strchr(key, '(')) return key;
    /* One use of a macro can make several at one place. */
    return format("%s %x", key, clang_hashCursor(clang_getTypeDeclaration(essence(record))));
}

bool record_is_unnamed(CXType record) {
    return strchr(record_key(record), '(');
}

typedef struct builtin {
    const char *name;
    uint64_t id;
} builtin;
/* NOLINTNEXTLINE(bugprone-macro-parentheses): prefix is joined to a string. */
#define BUILTIN(T, id, prefix) {prefix #T, (id)},

static uint64_t find_builtin(const builtin *list, const char *name) {
    while (list->name && !equal(list->name, name)) list++;
    return list->id;
}

static uint64_t vector_id(CXType record) {
    static const builtin vectors[] = {UM_VECTORS_(BUILTIN, "struct "){0}};
    uint64_t id = find_builtin(vectors, record_key(record));
    if (id == 0) return 0;
    const char *header = path_base(cursor_location(clang_getTypeDeclaration(record)).file);
    return equal(header, "vector_types.h") ? id : 0;
}

uint64_t type_builtin_id(CXType type) {
    static const builtin numbers[] = {UM_NUMBERS_(BUILTIN, ""){0}};
    static const char *const spellings[CXType_LastBuiltin + 1] = {
        [CXType_Bool] = "UM_BOOL_",
        [CXType_Char_U] = "char",
        [CXType_Char_S] = "char",
        [CXType_SChar] = "signed char",
        [CXType_UChar] = "unsigned char",
        [CXType_Short] = "short",
        [CXType_UShort] = "unsigned short",
        [CXType_Int] = "int",
        [CXType_UInt] = "unsigned int",
        [CXType_Long] = "long",
        [CXType_ULong] = "unsigned long",
        [CXType_LongLong] = "long long",
        [CXType_ULongLong] = "unsigned long long",
        [CXType_Int128] = "__int128_t",
        [CXType_UInt128] = "__uint128_t",
        [CXType_Float] = "float",
        [CXType_Double] = "double",
        [CXType_LongDouble] = "long double"};
    type = integer_of(type);
    if (type.kind == CXType_Void) return UM_VOID_ID_;
    if (type.kind == CXType_Record) return vector_id(type);
    const char *prefix = type.kind == CXType_Complex ? "_Complex " : "";
    if (*prefix) type = clang_getElementType(type);
    if (type.kind > CXType_LastBuiltin || !spellings[type.kind]) return 0;
    return find_builtin(numbers, format("%s%s", prefix, spellings[type.kind]));
}

/* The top bit keeps clear of the built-in ids, and the lowest of UM_UNKNOWN_ID_. */
uint64_t id_of_spelling(const char *spelling) {
    return (hash_of(spelling) | UINT64_C(1) << 63) & ~UINT64_C(1);
}

category type_category(CXType type) {
    type = essence(type);
    switch (type.kind) {
    case CXType_Void:
        return CATEGORY_VOID;
    case CXType_Enum:
        return CATEGORY_INTEGER;
    case CXType_LongDouble:
    case CXType_Float128:
        return CATEGORY_LONG_DOUBLE;
    case CXType_Complex:
        return type_category(clang_getElementType(type)) == CATEGORY_LONG_DOUBLE
                   ? CATEGORY_LONG_DOUBLE
                   : CATEGORY_DATA;
    case CXType_Pointer:
        return type_category(clang_getPointeeType(type)) == CATEGORY_FUNCTION
                   ? CATEGORY_FUNCTION_POINTER
                   : CATEGORY_POINTER;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        return CATEGORY_FUNCTION;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
        return CATEGORY_ARRAY;
    case CXType_Record:
        return vector_id(type) ? CATEGORY_DATA : CATEGORY_RECORD;
    default:
        return type.kind >= CXType_Bool && type.kind <= CXType_Int128 ? CATEGORY_INTEGER
                                                                      : CATEGORY_DATA;
    }
}

static CXType inner_as_written(CXType type) {
    return type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                       : clang_getArrayElementType(type);
}

CXType type_inner(CXType type) {
    CXType inner = inner_as_written(type);
    return inner.kind == CXType_Invalid ? inner_as_written(essence(type)) : inner;
}

long long type_extent(CXType array) {
    return clang_getArraySize(essence(array));
}

bool type_is_complete(CXType type) {
    return clang_Type_getSizeOf(type) >= 0;
}

bool type_is_const(CXType type) {
    return clang_isConstQualifiedType(clang_getCanonicalType(type));
}

bool type_is_unsigned(CXType integer) {
    return integer_of(integer).kind <= CXType_UInt128;
}

bool type_is_union(CXType record) {
    return clang_getTypeDeclaration(essence(record)).kind == CXCursor_UnionDecl;
}

static bool holds(CXType type, category wanted, table *seen) {
    const category what = type_category(type);
    if (what == CATEGORY_ARRAY) return holds(type_inner(type), wanted, seen);
    if (what != CATEGORY_RECORD) return what == wanted;
    if (!table_add(seen, record_key(type), seen)) return false;
    cursor_list fields = type_fields(essence(type));
    for (size_t k = 0; k < fields.count; k++)
        if (holds(clang_getCursorType(fields.at[k]), wanted, seen)) return true;
    return false;
}

bool type_holds_pointers(CXType type) {
    return holds(type, CATEGORY_POINTER, table_new());
}

bool type_holds_functions(CXType type) {
    return holds(type, CATEGORY_FUNCTION_POINTER, table_new());
}

/* "struct (unnamed struct at a.h:1:2) *" becomes "struct {...} *". */
char *type_name(CXType type) {
    char *name = take_string(clang_getTypeSpelling(type));
    const char *unnamed = strstr(name, "(unnamed");
    if (!unnamed) unnamed = strstr(name, "(anonymous");
    if (!unnamed) return name;
    const char *last_colon = strrchr(unnamed, ':');
    return format("%s{...}%s", substring(name, (size_t)(unnamed - name)),
                  strchr(last_colon, ')') + 1);
}

/* Gives text with each whole name `from` replaced. */
static char *renamed(const char *text, const char *from, const char *to) {
    draft *result = draft_begin();
    while (*text) {
        size_t length = 1;
        while (is_name_byte(*text) && is_name_byte(text[length])) length++;
        const char *piece = substring(text, length);
        fputs(equal(piece, from) ? to : piece, result->stream);
        text += length;
    }
    return draft_finish(result);
}

char *type_spelling(CXType type) {
    if (strstr(type_name(type), "typeof")) type = clang_getCanonicalType(type);
    return renamed(renamed(type_name(type), "restrict", "__restrict__"), "_Bool", "UM_BOOL_");
}

/* libclang has no cursor for it, but prints it. */
const char *cursor_cleanup(CXCursor cursor) {
    if (cursor.kind != CXCursor_VarDecl || !clang_Cursor_hasAttrs(cursor)) return NULL;
    const char *printed = take_string(clang_getCursorPrettyPrinted(cursor, NULL));
    const char *found = strstr(printed, "__((cleanup(");
    if (!found) found = strstr(printed, "::cleanup(");
    if (!found) return NULL;
    found = strchr(strchr(found, 'c'), '(') + 1;
    return format("%.*s", (int)strcspn(found, ")"), found);
}
