#include "suggest/unions.h"

#include "base/strings.h"
#include "model/names.h"

/* Whether the member's name is some whole words of the constant's: list, of JSON_LIST_NODE. */
static bool is_named_in(CXCursor member, CXCursor constant) {
    const char *name = name_folded(cursor_name(member)), *all = cursor_name(constant);
    for (const char *start = all; *name && *start; start++) {
        if (start > all && start[-1] != '_') continue;
        for (size_t length = 1; length <= strlen(start); length++)
            if ((!start[length] || start[length] == '_') &&
                equal(name, name_folded(substring(start, length))))
                return true;
    }
    return false;
}

/* A constant that names no member may share one with another, unless it stands for none. */
static bool names_all_members(cursor_list constants, cursor_list members) {
    for (size_t k = 0; k < constants.count; k++) {
        size_t count = 0;
        for (size_t m = 0; m < members.count; m++)
            count += is_named_in(members.at[m], constants.at[k]);
        const char *name = name_folded(cursor_name(constants.at[k]));
        const bool is_none = name_ends_in(name, " none null nil empty invalid ") ||
                             strstr(cursor_name(constants.at[k]), "_NO_");
        if (count > 1 || (count == 0 && !is_none)) return false;
    }
    return true;
}

guess guess_condition(CXType whole, CXType either, size_t number, const guess *outer) {
    const cursor_list fields = type_fields(whole), members = type_fields(either);
    guess made = {0};
    for (size_t k = 0; k < fields.count && !outer; k++) {
        const CXType tag = clang_getCanonicalType(clang_getCursorType(fields.at[k]));
        if (tag.kind != CXType_Enum || type_is_union(whole)) continue;
        const cursor_list constants = cursor_children(clang_getTypeDeclaration(tag));
        for (size_t c = 0; c < constants.count; c++) {
            if (!is_named_in(members.at[number], constants.at[c])) continue;
            const char *condition =
                format("%s == %s", cursor_name(fields.at[k]), cursor_name(constants.at[c]));
            LIST_ADD(made.candidates, format("UM_IF(%s, words), as it is in a union", condition));
            if (names_all_members(constants, members)) made.words = condition;
        }
    }
    if (made.candidates.count != 1) made.words = NULL;
    if (made.candidates.count == 0)
        LIST_ADD(made.candidates, "UM_IF(condition, words), as it is in a union");
    return made;
}
