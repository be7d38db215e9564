/* Each file is preprocessed first, since libclang 14 cannot tell an operator in a macro. */
#include "suggest/code.h"

#include "base/process.h"
#include "base/strings.h"
#include "model/names.h"
#include "read/parser.h"

#include <errno.h>

enum { MOST_DEPTH = 200 };

typedef struct reader {
    const char *text;
    int depth;
} reader;

static const code *convert(reader *in, CXCursor cursor);

static size_t offset_of(CXSourceLocation at) {
    unsigned offset;
    clang_getFileLocation(at, NULL, NULL, NULL, &offset);
    return offset;
}

static size_t start_of(CXCursor cursor) {
    return offset_of(clang_getRangeStart(clang_getCursorExtent(cursor)));
}

static size_t end_of(CXCursor cursor) {
    return offset_of(clang_getRangeEnd(clang_getCursorExtent(cursor)));
}

static location original_location(CXSourceLocation at) {
    CXString file;
    location where;
    clang_getPresumedLocation(at, &file, &where.line, &where.column);
    where.file = take_string(file);
    return where;
}

/* Without the spaces and line markers around it. */
static const char *operator_between(const reader *in, size_t from, size_t to) {
    char found[4] = "";
    for (size_t k = from, length = 0; k < to && length < 3; k++) {
        if (in->text[k] == '#') k += strcspn(in->text + k, "\n");
        if (!strchr(" \t\r\n", in->text[k])) found[length++] = in->text[k];
    }
    return substring(found, strlen(found));
}

static code *code_new(code_kind kind, CXType type) {
    code *made = COPY(&((code){kind, type_category(type), .name = ""}));
    if (made->type != CATEGORY_POINTER) return made;
    const CXType inner = type_inner(type);
    const category what = type_category(inner);
    made->target.is_void = what == CATEGORY_VOID;
    made->target.size = made->target.is_void ? 0 : clang_Type_getSizeOf(inner);
    made->target.is_character = what == CATEGORY_INTEGER && made->target.size == 1;
    return made;
}

static const code *number(long long value) {
    return COPY(&((code){CODE_NUMBER, CATEGORY_INTEGER, .number = value}));
}

static code *with_parts(code *whole, const code *first, const code *second) {
    LIST_ADD(whole->parts, first);
    if (second) LIST_ADD(whole->parts, second);
    return whole;
}

static code *assignment(CXCursor at, const code *to, const char *sign, const code *from) {
    code made = {CODE_ASSIGN, to->type, sign,
                 .where = original_location(clang_getCursorLocation(at))};
    return with_parts(COPY(&made), to, from);
}

static const code *variable(CXCursor declaration) {
    code *made = code_new(CODE_VARIABLE, clang_getCursorType(declaration));
    made->name = cursor_name(declaration);
    if (clang_getCursorLinkage(declaration) == CXLinkage_NoLinkage)
        made->number = (long long)offset_of(clang_getCursorLocation(declaration));
    return made;
}

static const code *member_of(const code *whole, CXType record, CXCursor field) {
    const CXType type = clang_getCursorType(field);
    code *made = code_new(CODE_MEMBER, type);
    made->name = cursor_name(field);
    made->record = record_is_unnamed(record) ? NULL : record_key(record);
    if (made->type == CATEGORY_POINTER && type_category(type_inner(type)) == CATEGORY_RECORD) {
        const cursor_list fields = type_fields(type_inner(type));
        const CXType last = fields.count ? clang_getCursorType(fields.at[fields.count - 1]) : type;
        made->target.has_tail = type_category(last) == CATEGORY_ARRAY && type_extent(last) <= 1;
    }
    return with_parts(made, whole, NULL);
}

static const code *convert_member(reader *in, CXCursor cursor, CXCursor base) {
    for (cursor_list inner; base.kind == CXCursor_MemberRefExpr &&
                            cursor_is_anonymous_member(clang_getCursorReferenced(base)) &&
                            (inner = cursor_children(base)).count == 1;)
        base = inner.at[0];
    CXType record = clang_getCursorType(base);
    const code *whole = convert(in, base);
    if (type_category(record) != CATEGORY_RECORD) {
        record = type_inner(record);
        whole = with_parts(code_new(CODE_ELEMENT, record), whole, number(0));
    }
    return member_of(whole, record, clang_getCursorReferenced(cursor));
}

/* Only while it is plain which field each value is for. */
static const code *convert_object(reader *in, CXType record, cursor_list values) {
    code *made = code_new(CODE_OBJECT, record);
    const cursor_list fields = type_fields(record);
    for (size_t k = 0, next = 0; k < values.count; k++, next++) {
        CXCursor value = values.at[k];
        const cursor_list parts = cursor_children(value);
        const code *to = code_new(CODE_SUBJECT, record);
        CXType type = record;
        if (parts.count > 1 && parts.at[0].kind == CXCursor_MemberRef) {
            for (size_t d = 0; d + 1 < parts.count; d++) {
                const CXCursor field = clang_getCursorReferenced(parts.at[d]);
                if (parts.at[d].kind != CXCursor_MemberRef) return made;
                if (cursor_is_anonymous_member(field)) continue;
                to = member_of(to, type, field);
                type = clang_getCursorType(field);
            }
            value = parts.at[parts.count - 1];
            next = fields.count;
        } else {
            if (next >= fields.count) break;
            to = member_of(to, record, fields.at[next]);
            if (to->type >= CATEGORY_ARRAY && value.kind != CXCursor_InitListExpr) break;
        }
        LIST_ADD(made->parts, assignment(value, to, "", convert(in, value)));
    }
    return made;
}

static const code *convert_unary(reader *in, CXCursor cursor, CXCursor operand) {
    const char *before = operator_between(in, start_of(cursor), start_of(operand));
    const char *sign = *before ? before : operator_between(in, end_of(operand), end_of(cursor));
    const CXType type = clang_getCursorType(cursor);
    const code *inner = convert(in, operand);
    if (equal(sign, "*")) return with_parts(code_new(CODE_ELEMENT, type), inner, number(0));
    if (equal(sign, "&")) return with_parts(code_new(CODE_ADDRESS, type), inner, NULL);
    if (equal(sign, "++") || equal(sign, "--")) {
        code *step = assignment(cursor, inner, sign + 1, number(1));
        step->number = !*before;
        return step;
    }
    if (!equal(sign, "-") && !equal(sign, "!")) return with_parts(NEW(code), inner, NULL);
    code *made = code_new(CODE_OPERATION, type);
    made->name = *sign == '-' ? "-" : "==";
    return with_parts(made, number(0), inner);
}

static const code *convert_binary(reader *in, CXCursor cursor, CXCursor left, CXCursor right) {
    const char *sign = operator_between(in, end_of(left), start_of(right));
    const code *first = convert(in, left), *second = convert(in, right);
    if (cursor.kind == CXCursor_CompoundAssignOperator || equal(sign, "="))
        return assignment(cursor, first, substring(sign, strcspn(sign, "=")), second);
    code *made = code_new(CODE_OPERATION, clang_getCursorType(cursor));
    made->name = sign;
    return with_parts(made, first, second);
}

static const code *convert_constant(CXCursor cursor, code_kind kind) {
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    code *made = NEW(code);
    if (result && clang_EvalResult_getKind(result) == CXEval_Int)
        *made = (code){kind, CATEGORY_INTEGER, .number = clang_EvalResult_getAsLongLong(result)};
    if (result) clang_EvalResult_dispose(result);
    return made;
}

static const code *convert_declaration(reader *in, CXCursor declaration) {
    const CXCursor value = clang_Cursor_getVarDeclInitializer(declaration);
    const code *declared = variable(declaration);
    if (!clang_Cursor_isNull(value))
        return assignment(declaration, declared, "", convert(in, value));
    return declared->type == CATEGORY_POINTER ? assignment(declaration, declared, "", number(0))
                                              : declared;
}

static code *convert_all(reader *in, code_kind kind, CXCursor cursor, cursor_list parts) {
    code *made = code_new(kind, clang_getCursorType(cursor));
    for (size_t k = 0; k < parts.count; k++) LIST_ADD(made->parts, convert(in, parts.at[k]));
    return made;
}

static const code *convert_call(reader *in, CXCursor cursor, CXCursor callee) {
    const cursor_list arguments = cursor_arguments(cursor);
    code *made = convert_all(in, CODE_CALL, cursor, arguments);
    for (size_t k = 0; k < arguments.count; k++) { /* as passed, since NULL is no number */
        code *argument = COPY(made->parts.at[k]);
        if (argument->kind == CODE_NUMBER)
            argument->type = type_category(clang_getCursorType(arguments.at[k]));
        made->parts.at[k] = argument;
    }
    made->name = cursor_name(cursor_as_written(callee));
    made->where = original_location(clang_getCursorLocation(cursor));
    if (name_is_one_of(made->name, " exit abort longjmp ")) made->kind = CODE_JUMP;
    return made;
}

static const code *convert_switch(reader *in, CXCursor value, CXCursor body) {
    code *made = with_parts(COPY(&((code){.kind = CODE_SWITCH})), convert(in, value), NULL);
    code *arm = NULL;
    const cursor_list statements = cursor_children(body);
    for (size_t k = 0; k < statements.count; k++) {
        const CXCursor next = statements.at[k];
        if (!arm || next.kind == CXCursor_CaseStmt || next.kind == CXCursor_DefaultStmt)
            LIST_ADD(made->parts, arm = NEW(code));
        if (next.kind != CXCursor_BreakStmt) LIST_ADD(arm->parts, convert(in, next));
    }
    return made;
}

static const code *convert_statement(reader *in, CXCursor cursor, cursor_list parts) {
    switch (cursor.kind) {
    case CXCursor_VarDecl:
        return convert_declaration(in, cursor);
    case CXCursor_IfStmt:
    case CXCursor_ConditionalOperator:
        return convert_all(in, parts.count > 1 ? CODE_BRANCH : CODE_OTHER, cursor, parts);
    case CXCursor_DoStmt: {
        const code *body = convert(in, parts.at[0]), *test = convert(in, parts.at[parts.count - 1]);
        if (test->kind == CODE_NUMBER && test->number == 0) return body;
        return with_parts(COPY(&((code){.kind = CODE_LOOP})), with_parts(NEW(code), body, test),
                          NULL);
    }
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
        return convert_all(in, CODE_LOOP, cursor, parts);
    case CXCursor_SwitchStmt:
        return convert_switch(in, parts.at[0], parts.at[parts.count - 1]);
    case CXCursor_ReturnStmt:
        return convert_all(in, CODE_RETURN, cursor, parts);
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
    case CXCursor_GotoStmt:
        return COPY(&((code){.kind = CODE_JUMP}));
    default: /* A type holds no code, and libclang repeats the types within it. */
        return clang_isDeclaration(cursor.kind) ? NEW(code)
                                                : convert_all(in, CODE_OTHER, cursor, parts);
    }
}

static const code *convert_any(reader *in, CXCursor cursor) {
    const CXType type = clang_getCursorType(cursor);
    if (cursor.kind == CXCursor_InitListExpr)
        return type_category(type) == CATEGORY_RECORD
                   ? convert_object(in, type, cursor_children(cursor))
                   : NEW(code);
    const cursor_list parts = cursor_children(cursor);
    const CXCursor last = parts.count ? parts.at[parts.count - 1] : cursor;
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
        return convert_constant(cursor, CODE_NUMBER);
    case CXCursor_UnaryExpr:
        return convert_constant(cursor, CODE_SIZEOF);
    case CXCursor_StringLiteral:
        return code_new(CODE_STRING, type);
    case CXCursor_DeclRefExpr: {
        const CXCursor named = clang_getCursorReferenced(cursor);
        return named.kind == CXCursor_EnumConstantDecl
                   ? number(clang_getEnumConstantDeclValue(named))
                   : variable(named);
    }
    case CXCursor_UnexposedExpr:
    case CXCursor_ParenExpr:
        return parts.count == 1 ? convert(in, last) : convert_statement(in, cursor, parts);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
        return convert(in, last);
    case CXCursor_MemberRefExpr:
        return convert_member(in, cursor, last);
    case CXCursor_ArraySubscriptExpr:
        return convert_all(in, CODE_ELEMENT, cursor, parts);
    case CXCursor_UnaryOperator:
        return convert_unary(in, cursor, last);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return convert_binary(in, cursor, parts.at[0], last);
    case CXCursor_CallExpr:
        return convert_call(in, cursor, parts.at[0]);
    default:
        return convert_statement(in, cursor, parts);
    }
}

static const code *convert(reader *in, CXCursor cursor) {
    const code *made = ++in->depth < MOST_DEPTH ? convert_any(in, cursor) : NEW(code);
    in->depth--;
    return made;
}

static const char *private_name(size_t file, const char *name) {
    return format("%zu %s", file, name);
}

const function *library_function(const library *in, size_t file, const char *name) {
    const function *own = table_get(in->by_name, private_name(file, name));
    return own ? own : table_get(in->by_name, name);
}

static void add_function(library *into, reader *in, size_t file, CXCursor definition) {
    const cursor_list parts = cursor_children(definition), names = cursor_arguments(definition);
    function *made = COPY(&((function){file, .body = convert(in, parts.at[parts.count - 1])}));
    for (size_t k = 0; k < names.count; k++) LIST_ADD(made->parameters, variable(names.at[k]));
    const char *name = cursor_name(definition);
    const bool is_static = clang_getCursorLinkage(definition) == CXLinkage_Internal;
    table_add(into->by_name, is_static ? private_name(file, name) : name, made);
    LIST_ADD(into->functions, made);
}

static void warn_of_errors(CXTranslationUnit unit) {
    for (unsigned k = 0, count = clang_getNumDiagnostics(unit); k < count; k++) {
        CXDiagnostic next = clang_getDiagnostic(unit, k);
        const CXSourceLocation at = clang_getDiagnosticLocation(next);
        const char *message = take_string(clang_getDiagnosticSpelling(next));
        clang_disposeDiagnostic(next);
        if (clang_Location_isInSystemHeader(at) || strstr(message, "' attribute takes ")) continue;
        report_warning(original_location(at), "the draft may miss allocations in this file: %s",
                       message);
        return;
    }
}

static outcome preprocess(const options *given, const source_file *file) {
    string_list command = {0};
    LIST_ADD_ALL(command, STRINGS(given->compiler ? given->compiler : "cc", "-E", "-w"));
    LIST_ADD_ALL(command, given->flags);
    LIST_ADD_ALL(command, file->code_flags);
    LIST_ADD_ALL(command, file->flags);
    LIST_ADD_ALL(command, STRINGS("-idirafter", installed_headers(), "-xc", file->path));
    return process_run(command);
}

static void read_file(library *into, CXIndex index, const options *given, size_t file) {
    const char *path = given->sources.at[file].path;
    if (!file_read(path)) {
        report_error(NOWHERE, "cannot read %s: %s", path, strerror(errno));
        return;
    }
    const outcome text = preprocess(given, &given->sources.at[file]);
    if (!text.has_succeeded) {
        const char *error = strstr(text.output, "error: ");
        error = error ? error + strlen("error: ") : text.output;
        report_warning(NOWHERE, "the draft does without %s, which the compiler cannot read: %.*s",
                       path, (int)strcspn(error, "\n"), error);
        return;
    }
    string_list flags = {0};
    LIST_ADD_ALL(flags, STRINGS("-xc", "-undef", "-Wno-everything", "-ferror-limit=0",
                                "-fno-spell-checking"));
    for (size_t k = 0; k < given->flags.count; k++)
        if (starts_with(given->flags.at[k], "-std=") || starts_with(given->flags.at[k], "-f"))
            LIST_ADD(flags, given->flags.at[k]);
    struct CXUnsavedFile whole = {"preprocessed.c", text.output, strlen(text.output)};
    CXTranslationUnit unit =
        clang_parseTranslationUnit(index, whole.Filename, flags.at, (int)flags.count, &whole, 1, 0);
    if (!unit) {
        report_error(NOWHERE, "libclang failed to read %s", path);
        return;
    }
    warn_of_errors(unit);
    reader in = {text.output, 0};
    const cursor_list all = unit_declarations(unit);
    for (size_t k = 0; k < all.count; k++)
        if (all.at[k].kind == CXCursor_FunctionDecl && clang_isCursorDefinition(all.at[k]) &&
            !clang_Location_isInSystemHeader(clang_getCursorLocation(all.at[k])))
            add_function(into, &in, file, all.at[k]);
    clang_disposeTranslationUnit(unit);
}

library library_read(const options *given) {
    library read = {.by_name = table_new()};
    CXIndex index = clang_createIndex(0, 0);
    for (size_t k = 0; k < given->sources.count; k++) read_file(&read, index, given, k);
    clang_disposeIndex(index);
    return read;
}
