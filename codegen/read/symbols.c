/* Lists what each function and variable of a unit refers to. */
#include "base/strings.h"
#include "read/program.h"

typedef struct reading {
    program *into;
    size_t unit;
    symbol *owner;
} reading;

/* A cursor on the way down from a declaration. */
typedef struct step {
    const reading *in;
    CXCursor cursor;
    struct step *up;
    unsigned rank, child_count; /* among its parent's children; of its own, so far */
    bool is_direct_call;
} step;

const char *static_key(const char *name, size_t unit) {
    return format("%s$%zu", name, unit);
}

static symbol *symbol_of(const reading *in, CXCursor declaration) {
    const bool is_static = clang_getCursorLinkage(declaration) == CXLinkage_Internal;
    const char *linked = take_string(clang_Cursor_getMangling(declaration));
    const char *key = is_static ? static_key(linked, in->unit) : linked;
    symbol *found = table_get(in->into->by_key, key);
    if (found) return found;
    found =
        COPY(&((symbol){key, cursor_name(declaration), in->unit, declaration,
                        declaration.kind == CXCursor_FunctionDecl, is_static, false, .number = 0}));
    table_add(in->into->by_key, key, found);
    LIST_ADD(in->into->symbols, found);
    return found;
}

static char *shape_of(CXType type) {
    const category what = type_category(type);
    if (what >= CATEGORY_POINTER && what <= CATEGORY_ARRAY) return "p";
    return format("%c%lld", "vidl....r"[what], what ? clang_Type_getSizeOf(type) : 0);
}

char *signature_of(CXType function) {
    function = clang_getCanonicalType(function);
    char *text = shape_of(clang_getResultType(function));
    for (int k = 0; k < clang_getNumArgTypes(function); k++)
        text = format("%s %s", text, shape_of(clang_getArgType(function, (unsigned)k)));
    return text;
}

/* From the arguments if the pointer's type does not list them. */
static char *signature_of_call(CXCursor call) {
    const CXType callee = type_inner(clang_getCursorType(cursor_children(call).at[0]));
    if (clang_getCanonicalType(callee).kind == CXType_FunctionProto) return signature_of(callee);
    char *text = shape_of(clang_getCursorType(call));
    const cursor_list arguments = cursor_arguments(call);
    for (size_t k = 0; k < arguments.count; k++)
        text = format("%s %s", text, shape_of(clang_getCursorType(arguments.at[k])));
    return text;
}

/* libclang has no kind for an implicit conversion. */
static bool is_conversion(CXCursor cursor) {
    return cursor.kind == CXCursor_UnexposedExpr && cursor_children(cursor).count == 1;
}

static bool is_callee(const step *at) {
    while (at->up->cursor.kind == CXCursor_ParenExpr || is_conversion(at->up->cursor) ||
           at->up->cursor.kind == CXCursor_GenericSelectionExpr)
        at = at->up;
    if (at->up->cursor.kind != CXCursor_CallExpr || at->rank > 0) return false;
    at->up->is_direct_call = true;
    return true;
}

/* Whether nothing comes of the lvalue but the value of a part of it. */
static bool is_only_read(const step *at) {
    for (;; at = at->up) {
        const CXCursor around = at->up->cursor;
        const bool is_array = type_category(clang_getCursorType(at->cursor)) == CATEGORY_ARRAY;
        if (around.kind == CXCursor_ParenExpr || around.kind == CXCursor_MemberRefExpr) continue;
        if (around.kind != CXCursor_InitListExpr && !is_conversion(around)) return false;
        if (!is_array) return true;
        at = at->up;
        if (at->up->cursor.kind != CXCursor_ArraySubscriptExpr) return false;
    }
}

static void add_reference(const step *at) {
    const CXCursor named = clang_getCursorReferenced(at->cursor);
    const bool is_function = named.kind == CXCursor_FunctionDecl;
    if (!is_function &&
        (named.kind != CXCursor_VarDecl || clang_getCursorLinkage(named) == CXLinkage_NoLinkage))
        return;
    symbol *owner = at->in->owner, *used = symbol_of(at->in, named);
    const bool is_address = is_function && !is_callee(at);
    symbol_list *list = is_address ? &owner->addresses : &owner->uses;
    LIST_ADD(*list, used);
    used->is_written |= is_function ? is_address : !is_only_read(at);
}

static void add_cleanup(const reading *in, const char *name) {
    const cursor_list all = unit_declarations(in->into->units.at[in->unit].parsed);
    for (size_t k = 0; k < all.count; k++)
        if (all.at[k].kind == CXCursor_FunctionDecl && equal(cursor_name(all.at[k]), name))
            LIST_ADD(in->owner->uses, symbol_of(in, all.at[k]));
}

/* libclang does not tell which association a _Generic picks, but it has the type of the whole. */
static bool is_passed_over(const step *at) {
    return at->up->cursor.kind == CXCursor_GenericSelectionExpr &&
           !clang_equalTypes(clang_getCanonicalType(clang_getCursorType(at->cursor)),
                             clang_getCanonicalType(clang_getCursorType(at->up->cursor)));
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    step *up = data;
    step here = {up->in, cursor, up, up->child_count++, 0, false};
    /* sizeof evaluates only an array of variable length. */
    if (is_passed_over(&here) ||
        (cursor.kind == CXCursor_UnaryExpr && cursor_constant(cursor, -1) >= 0))
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_DeclRefExpr) add_reference(&here);
    const char *cleanup = cursor_cleanup(cursor);
    if (cleanup) add_cleanup(up->in, cleanup);
    up->in->owner->has_literal |= cursor.kind == CXCursor_CompoundLiteralExpr;
    const cursor_list parts = cursor_children(cursor);
    for (size_t k = 0; k < parts.count; k++) visit(parts.at[k], cursor, &here);
    if (cursor.kind == CXCursor_CallExpr && !here.is_direct_call)
        LIST_ADD(up->in->owner->calls, signature_of_call(cursor));
    return CXChildVisit_Continue;
}

static void add_declaration(reading in, CXCursor declaration) {
    const bool is_variable = declaration.kind == CXCursor_VarDecl;
    const bool is_definition = clang_isCursorDefinition(declaration);
    const bool is_tentative =
        is_variable && clang_Cursor_getStorageClass(declaration) != CX_SC_Extern;
    if (!is_tentative &&
        !(is_definition && (is_variable || declaration.kind == CXCursor_FunctionDecl)))
        return;
    in.owner = symbol_of(&in, declaration);
    if (is_definition || !in.owner->is_defined) in.owner->cursor = declaration;
    in.owner->is_defined = true;
    clang_visitChildren(declaration, visit, &(step){.in = &in, .cursor = declaration});
}

/* Clang drops what it cannot read, so each name in such a function may be written there. */
static void add_unreadable(reading in, unreadable found) {
    symbol *function = symbol_of(&in, found.function);
    if (!function->flaw.message) function->flaw = found.complaint;
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(found.function);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, clang_getCursorExtent(found.function), &tokens, &count);
    for (unsigned k = 0; k < count; k++) {
        const char *name = take_string(clang_getTokenSpelling(parsed, tokens[k]));
        symbol *named = table_get(in.into->by_key, static_key(name, in.unit));
        if (named && !named->is_function) named->is_written = true;
    }
    clang_disposeTokens(parsed, tokens, count);
}

program *program_new(table *given_signatures) {
    return COPY(&((program){
        .by_key = table_new(), .given_signatures = given_signatures, .effects = table_new()}));
}

void program_add(program *into, unit added_unit) {
    const reading in = {into, into->units.count, NULL};
    LIST_ADD(into->units, added_unit);
    cursor_list declarations = unit_declarations(added_unit.parsed);
    for (size_t k = 0; k < declarations.count; k++) add_declaration(in, declarations.at[k]);
    for (size_t k = 0; k < added_unit.unreadable.count; k++) {
        unreadable next = added_unit.unreadable.at[k];
        next.complaint.message = format("Clang cannot compile this for the GPU: %s",
                                        complaint_with_cure(next.complaint));
        add_unreadable(in, next);
    }
    for (size_t k = 0; k < added_unit.without_values.count; k++)
        symbol_of(&in, added_unit.without_values.at[k])->lacks_value = true;
    for (size_t k = 0; k < added_unit.atomic_pragmas.count; k++) {
        unreadable next = added_unit.atomic_pragmas.at[k];
        next.complaint.message =
            "without OpenMP this pragma does nothing, so the host's threads would race; link the "
            "target to OpenMP::OpenMP_C (-fopenmp), or use um_atomic_add";
        symbol *function = symbol_of(&in, next.function);
        if (!function->flaw.message) function->flaw = next.complaint;
    }
}

symbol *program_function(const program *in, const char *name) {
    symbol *found = table_get(in->by_key, static_key(name, 0));
    if (!found) found = table_get(in->by_key, name);
    return found && found->is_function && found->is_defined ? found : NULL;
}
