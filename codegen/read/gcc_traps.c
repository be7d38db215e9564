#include "read/gcc_traps.h"

#include "base/strings.h"

typedef struct search {
    const unit *unit;
    flaw_list found;
    bool has_wide_bit_field;
} search;

static void refuse_byte_order(search *in, CXCursor where, const char *cure) {
    LIST_ADD(in->found,
             (flaw){cursor_location(where), format("the GPU has no scalar_storage_order%s", cure)});
}

/* See ANNOTATE_BYTE_ORDER. */
static void check_byte_order(search *in, CXCursor use, CXCursor record) {
    bool is_big = unit_is_big_endian_at(in->unit, record);
    const cursor_list parts = cursor_children(record);
    for (size_t k = 0; k < parts.count; k++)
        is_big |= parts.at[k].kind == CXCursor_AnnotateAttr &&
                  equal(cursor_name(parts.at[k]), "big-endian");
    if (is_big) refuse_byte_order(in, use, "; swap the bytes with __builtin_bswap32 or its like");
}

/* Clang cannot tell which structs a flag applies to, or a pragma whose end is not in sight. */
static void check_default_byte_order(search *in, CXCursor function) {
    const char *cause = in->unit->big_endian_file;
    if (ends_with(unit_last_flag(in->unit, "-fsso-struct="), "big-endian")) cause = "-fsso-struct";
    if (cause)
        refuse_byte_order(in, function,
                          format(", which %s may set for any struct here; give those that need it "
                                 "the attribute instead",
                                 cause));
}

/* Whether the keywords that begin it, or the typedefs that it goes by, have `signed` among them. */
static bool says_signed(CXCursor declaration) {
    const CXType type = declaration.kind == CXCursor_TypedefDecl
                            ? clang_getTypedefDeclUnderlyingType(declaration)
                            : clang_getCursorType(declaration);
    const CXCursor named = clang_getTypeDeclaration(type);
    if (named.kind == CXCursor_TypedefDecl) return says_signed(named);
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(declaration);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, clang_getCursorExtent(declaration), &tokens, &count);
    bool is_said = false;
    for (unsigned k = 0; k < count && clang_getTokenKind(tokens[k]) == CXToken_Keyword; k++)
        is_said |= equal(take_string(clang_getTokenSpelling(parsed, tokens[k])), "signed");
    clang_disposeTokens(parsed, tokens, count);
    return is_said;
}

static void check_member(search *in, CXCursor access) {
    const CXCursor member = clang_getCursorReferenced(access);
    check_byte_order(in, access, clang_getCursorSemanticParent(member));
    if (!cursor_names_bit_field(access)) return;
    in->has_wide_bit_field |= clang_getFieldDeclBitWidth(member) > 32;
    const char *flag = unit_last_flag(in->unit, "signed-bitfields");
    if ((equal(flag, "-funsigned-bitfields") || equal(flag, "-fno-signed-bitfields")) &&
        !type_is_unsigned(clang_getCursorType(member)) && !says_signed(member))
        LIST_ADD(in->found, (flaw){cursor_location(access),
                                   format("the GPU's code cannot be built with %s; declare this "
                                          "bit-field signed or unsigned, or drop the flag",
                                          flag)});
}

/* Code for both standards has the two pragmas side by side. */
static void check_openacc(search *in, CXCursor function) {
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(function);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, clang_getCursorExtent(function), &tokens, &count);
    location where = NOWHERE;
    int unmatched = 0;
    for (unsigned k = 1; k < count; k++) {
        if (!equal(take_string(clang_getTokenSpelling(parsed, tokens[k])), "atomic")) continue;
        const char *standard = take_string(clang_getTokenSpelling(parsed, tokens[k - 1]));
        unmatched += equal(standard, "acc") - equal(standard, "omp");
        if (equal(standard, "acc"))
            where = location_from(clang_getTokenLocation(parsed, tokens[k]));
    }
    clang_disposeTokens(parsed, tokens, count);
    if (unmatched > 0)
        LIST_ADD(in->found, (flaw){where, "the GPU's code is built without OpenACC, so this update "
                                          "would race; write omp atomic, or use um_atomic_add"});
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    if (cursor.kind == CXCursor_MemberRefExpr) check_member(data, cursor);
    if (cursor.kind == CXCursor_InitListExpr)
        check_byte_order(
            data, cursor,
            clang_getTypeDeclaration(clang_getCanonicalType(clang_getCursorType(cursor))));
    return CXChildVisit_Recurse;
}

flaw_list find_gcc_traps(const unit *in, CXCursor function, const options *given) {
    search by = {.unit = in};
    cursor_visit(function, visit, &by);
    check_openacc(&by, function);
    check_default_byte_order(&by, function);
    if (by.has_wide_bit_field && !given->is_clang)
        LIST_ADD_ALL(by.found, find_odd_widths(function));
    return by.found;
}
