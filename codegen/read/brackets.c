#include "read/brackets.h"

#include "base/strings.h"
#include "read/nvcc_text.h"

bool brackets_may_be_missed(CXTranslationUnit unit) {
    if (unit_complaints(unit, CXDiagnostic_Error).count == 0) return false;
    const string_list paths = files_in(unit);
    for (size_t k = 0; k < paths.count; k++) {
        size_t size = 0;
        CXFile file = clang_getFile(unit, paths.at[k]);
        const char *text = file ? clang_getFileContents(unit, file, &size) : NULL;
        if (text && memmem(text, size, "[[", 2)) return true;
    }
    return false;
}

/* Whether it has `::` other than in an attribute or an asm statement. */
static bool has_scope(const user_file *in) {
    bool is_in_attribute = false;
    const char *previous = "", *earlier = "";
    for (const text_line *line = in->lines.at; line < in->lines.at + in->lines.count; line++)
        for (size_t k = 0; !line->is_skipped && k < line->tokens.count; k++) {
            const token next = line->tokens.at[k];
            if (is_listed(next.text, " [ ] ") && equal(next.text, previous))
                is_in_attribute = equal(next.text, "[");
            if (!is_in_attribute && equal(previous, "::") && !equal(earlier, "::") &&
                (next.is_name || is_listed(next.text, " ~ * ")))
                return true;
            earlier = previous, previous = next.text;
        }
    return false;
}

bool brackets_are_safe(CXTranslationUnit unit) {
    user_file_list texts = user_files_in(unit);
    const complaint_list errors = unit_complaints(unit, CXDiagnostic_Error);
    table *seen = table_new();
    for (size_t k = 0; k < errors.count; k++) {
        const complaint next = errors.at[k];
        if (!clang_Location_isInSystemHeader(next.at) || !table_add(seen, next.where.file, seen))
            continue;
        user_file text = {0};
        clang_getExpansionLocation(next.at, &text.file, NULL, NULL, NULL);
        add_lines(&text, unit);
        LIST_ADD(texts, text);
    }
    for (size_t k = 0; k < texts.count; k++)
        if (has_scope(&texts.at[k])) return false;
    return true;
}
