#include "read/nvcc_text.h"

#include "base/strings.h"

static unsigned offset_in_file(CXSourceLocation at) {
    unsigned offset;
    clang_getFileLocation(at, NULL, NULL, NULL, &offset);
    return offset;
}

token_list tokens_in(CXTranslationUnit parsed, CXSourceRange range) {
    CXToken *all = NULL;
    unsigned count = 0;
    clang_tokenize(parsed, range, &all, &count);
    token_list found = {0};
    for (unsigned k = 0; k < count; k++) {
        const CXTokenKind kind = clang_getTokenKind(all[k]);
        if (kind == CXToken_Comment) continue;
        const char *text = take_string(clang_getTokenSpelling(parsed, all[k]));
        /* A sign at the start of a joined line is spelled with the joint. */
        while (*text == '\\' && strchr(text, '\n')) text = strchr(text, '\n') + 1;
        const CXSourceRange extent = clang_getTokenExtent(parsed, all[k]);
        const token next = {text, offset_in_file(clang_getRangeStart(extent)),
                            offset_in_file(clang_getRangeEnd(extent)),
                            kind == CXToken_Identifier || kind == CXToken_Keyword};
        token *last = found.count > 0 ? &found.at[found.count - 1] : NULL;
        if (last && last->end == next.offset && equal(last->text, ":") && equal(text, ":"))
            *last = (token){"::", last->offset, next.end, false}; /* two tokens in older C */
        else
            LIST_ADD(found, next);
    }
    clang_disposeTokens(parsed, all, count);
    return found;
}

token_list tokens_of_cursor(CXCursor of) {
    return tokens_in(clang_Cursor_getTranslationUnit(of), clang_getCursorExtent(of));
}

token_list tokens_of_passage(CXTranslationUnit parsed, passage of) {
    return tokens_in(parsed, clang_getRange(clang_getLocationForOffset(parsed, of.file, of.start),
                                            clang_getLocationForOffset(parsed, of.file, of.end)));
}

/* Of the blanks and comments between two tokens. */
static bool ends_line(const char *at, const char *end) {
    for (; at < end; at++) {
        if (starts_with(at, "/*")) {
            at = strstr(at + 2, "*/");
            if (!at++) return false;
        } else if (*at == '\\') {
            at += strcspn(at, "\n");
        } else if (*at == '\n' || starts_with(at, "//")) {
            return true;
        }
    }
    return false;
}

void add_lines(user_file *to, CXTranslationUnit parsed) {
    size_t size = 0;
    const char *text = clang_getFileContents(parsed, to->file, &size);
    const token_list all = tokens_of_passage(parsed, (passage){to->file, 0, (unsigned)size});
    for (size_t first = 0, end = 1; first < all.count; first = end++) {
        while (end < all.count && !ends_line(text + all.at[end - 1].end, text + all.at[end].offset))
            end++;
        const size_t lead = equal(all.at[first].text, "#") && end > first + 1 ? 2 : 0;
        LIST_ADD(to->lines, (text_line){lead ? all.at[first + 1].text : "",
                                        {all.at + first + lead, end - first - lead},
                                        all.at[first].offset,
                                        false});
    }
}

static void mark_skipped_lines(user_file *in, CXTranslationUnit parsed) {
    CXSourceRangeList *skipped = clang_getSkippedRanges(parsed, in->file);
    for (size_t k = 0, n = 0; k < skipped->count; k++) {
        const unsigned start = offset_in_file(clang_getRangeStart(skipped->ranges[k]));
        const unsigned end = offset_in_file(clang_getRangeEnd(skipped->ranges[k]));
        for (; n < in->lines.count && in->lines.at[n].start < end; n++)
            in->lines.at[n].is_skipped = in->lines.at[n].start > start;
    }
    clang_disposeSourceRangeList(skipped);
}

static void add_path(CXFile included, CXSourceLocation *stack, unsigned depth, CXClientData paths) {
    (void)stack, (void)depth;
    LIST_ADD(*(string_list *)paths, path_resolve(take_string(clang_getFileName(included))));
}

string_list files_in(CXTranslationUnit parsed) {
    string_list paths = {0};
    clang_getInclusions(parsed, add_path, &paths);
    return paths;
}

typedef struct file_search {
    CXTranslationUnit parsed;
    table *seen;
    user_file_list found;
} file_search;

static void add_file(CXFile included, CXSourceLocation *stack, unsigned depth, CXClientData data) {
    (void)stack;
    file_search *in = data;
    const char *name = take_string(clang_getFileName(included));
    if (depth == 0 || strstr(name, "um/um.h") || strstr(name, "um/words.h") ||
        strstr(name, "um/detail/") || ends_with(name, ".um.h") ||
        clang_Location_isInSystemHeader(clang_getLocation(in->parsed, included, 1, 1)))
        return;
    user_file next = {included, path_resolve(name), {0}};
    if (!table_add(in->seen, next.path, in)) return;
    add_lines(&next, in->parsed);
    mark_skipped_lines(&next, in->parsed);
    LIST_ADD(in->found, next);
}

user_file_list user_files_in(CXTranslationUnit parsed) {
    file_search search = {parsed, table_new(), {0}};
    clang_getInclusions(parsed, add_file, &search);
    return search.found;
}

bool line_has(const text_line *line, const char *names) {
    for (size_t k = 0; k < line->tokens.count; k++)
        if (is_listed(line->tokens.at[k].text, names)) return true;
    return false;
}

bool line_is_condition(const text_line *line) {
    return starts_with(line->directive, "if") || starts_with(line->directive, "elif");
}

size_t end_of_condition(const user_file *in, size_t condition) {
    size_t k = condition;
    for (int depth = 1; depth > 0 && k + 1 < in->lines.count;) {
        const char *directive = in->lines.at[++k].directive;
        depth += starts_with(directive, "if") - equal(directive, "endif");
    }
    return k;
}

size_t length_of_macro_head(token_list definition) {
    const token *at = definition.at;
    if (definition.count < 2 || !equal(at[1].text, "(") || at[1].offset != at[0].end) return 1;
    size_t length = 2;
    while (length < definition.count && !equal(at[length - 1].text, ")")) length++;
    return length;
}

bool is_macro_parameter(token_list definition, const char *name) {
    for (size_t k = 2, head = length_of_macro_head(definition); k < head; k++)
        if (equal(definition.at[k].text, name)) return true;
    return false;
}
