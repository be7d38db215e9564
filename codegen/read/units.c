#include "read/units.h"

#include "base/strings.h"

typedef struct position {
    CXFile file;
    unsigned offset;
} position;

static position expanded_at(CXSourceLocation at) {
    position found;
    clang_getExpansionLocation(at, &found.file, NULL, NULL, &found.offset);
    return found;
}

static CXCursor body_of(CXCursor function) {
    cursor_list parts = cursor_children(function);
    for (size_t k = parts.count; k-- > 0;)
        if (parts.at[k].kind == CXCursor_CompoundStmt) return parts.at[k];
    return clang_getNullCursor();
}

static bool holds(CXCursor cursor, position inner) {
    const CXSourceRange extent = clang_getCursorExtent(cursor);
    const position start = expanded_at(clang_getRangeStart(extent));
    return clang_File_isEqual(start.file, inner.file) && start.offset <= inner.offset &&
           inner.offset < expanded_at(clang_getRangeEnd(extent)).offset;
}

/* The file's text as Clang will read it, to change in place. */
static char *override_of(unit *in, CXTranslationUnit parsed, CXFile changed) {
    const char *path = take_string(clang_getFileName(changed));
    size_t k = 0, size = 0;
    while (k < in->overrides.count && !equal(in->overrides.at[k].path, path)) k++;
    if (k == in->overrides.count) {
        const char *text = clang_getFileContents(parsed, changed, &size);
        LIST_ADD(in->overrides, (file){path, substring(text, size), 0});
    }
    char *text = format("%s", in->overrides.at[k].text);
    in->overrides.at[k].text = text;
    return text;
}

/* GCC's malloc(f, 1) names the function that frees. It may stand in a macro, so it is sought. */
static bool drop_deallocators(char *text) {
    bool has_dropped = false;
    for (char *at = text; (at = strstr(at, "__attribute__"));) {
        at += strlen("__attribute__");
        at += strspn(at, " \t");
        for (int depth = 0; *at && (depth > 0 || *at == '('); at++) {
            depth += (*at == '(') - (*at == ')');
            if (depth != 2 || !starts_with(at, "malloc") || is_name_byte(at[-1])) continue;
            char *open = at + strlen("malloc");
            open += strspn(open, " \t");
            const size_t length = strcspn(open, ")\n");
            if (*open != '(' || open[length] != ')') continue;
            memset(open, ' ', length + 1);
            has_dropped = true;
        }
    }
    return has_dropped;
}

static void mend_attributes(CXFile included, CXSourceLocation *stack, unsigned depth,
                            CXClientData data) {
    (void)stack, (void)depth;
    unit *in = data;
    size_t size = 0;
    const char *text = clang_getFileContents(in->parsed, included, &size);
    if (text && drop_deallocators(substring(text, size)))
        drop_deallocators(override_of(in, in->parsed, included));
}

/* Keeps the lines, and the directives that last beyond the function. */
static void blank_body(char *text, size_t first, size_t end) {
    for (size_t k = first + 1; k + 1 < end; k++) {
        if (text[k] != '\n') {
            text[k] = ' ';
            continue;
        }
        const char *line = text + k + 1 + strspn(text + k + 1, " \t");
        const char *name = line + strspn(line, "# \t");
        if (*line != '#' || starts_with(name, "pragma") || starts_with(name, "include")) continue;
        do k += 1 + strcspn(text + k + 1, "\n");
        while (text[k] && text[k - 1] == '\\');
        k--;
    }
}

/* GCC computes more before the program runs than Clang does, such as sqrt(2.0). */
static bool drop_initial_value(unit *in, CXTranslationUnit parsed, CXCursor variable) {
    const position name = expanded_at(clang_getCursorLocation(variable));
    const unsigned end = expanded_at(clang_getRangeEnd(clang_getCursorExtent(variable))).offset;
    char *text = override_of(in, parsed, name.file);
    const size_t sign = name.offset + strcspn(text + name.offset, "=");
    if (sign >= end || strstr(substring(text + name.offset, sign - name.offset), "[]"))
        return false;
    blank_body(text, sign - 1, end + 1);
    LIST_ADD(in->without_values, variable);
    return true;
}

static bool set_aside(unit *in, CXTranslationUnit parsed, complaint error) {
    cursor_list declarations = unit_declarations(parsed);
    const position at = expanded_at(error.at);
    for (size_t k = 0; k < declarations.count; k++) {
        CXCursor next = declarations.at[k];
        if (!holds(next, at)) continue;
        if (next.kind == CXCursor_VarDecl && strstr(error.message, "compile-time constant"))
            return drop_initial_value(in, parsed, next);
        if (next.kind != CXCursor_FunctionDecl) continue;
        CXCursor body = body_of(next);
        if (clang_Cursor_isNull(body) || !holds(body, at)) return false;
        const CXSourceRange extent = clang_getCursorExtent(body);
        const position start = expanded_at(clang_getRangeStart(extent));
        char *text = override_of(in, parsed, start.file);
        if (text[start.offset] != '{') return false;
        blank_body(text, start.offset, expanded_at(clang_getRangeEnd(extent)).offset);
        LIST_ADD(in->unreadable, (unreadable){next, error});
        return true;
    }
    return false;
}

static bool names_deallocators(CXTranslationUnit parsed) {
    complaint_list errors = unit_complaints(parsed, CXDiagnostic_Error);
    for (size_t k = 0; k < errors.count; k++)
        if (strstr(errors.at[k].message, "malloc' attribute takes no arguments")) return true;
    return false;
}

/* Tells whether Clang will take what is left. */
static bool settle_errors(unit *in, CXTranslationUnit parsed) {
    complaint_list errors = unit_complaints(parsed, CXDiagnostic_Error);
    bool is_sound = true;
    for (size_t k = 0; k < errors.count; k++) {
        if (!errors.at[k].is_fatal && set_aside(in, parsed, errors.at[k])) continue;
        complaint_report(errors.at[k]);
        is_sound = false;
    }
    return is_sound;
}

static CXTranslationUnit parse_with(parser *with, unit *in, const char *flag) {
    string_list flags = {0};
    LIST_ADD_ALL(flags, in->flags);
    LIST_ADD_ALL(flags, STRINGS(flag, "-Wsystem-headers"));
    return parse_whole(with, in->path, flags, in->overrides);
}

/* libclang shows nothing inside a directive, so one with others in it is searched as text. */
static void find_atomic_pragmas(unit *in, CXTranslationUnit parsed, CXCursor function) {
    cursor_list directives = cursor_openmp_directives(function);
    for (size_t k = 0; k < directives.count; k++) {
        CXCursor next = directives.at[k];
        const position start = expanded_at(clang_getCursorLocation(next));
        const unsigned end = expanded_at(clang_getRangeEnd(clang_getCursorExtent(function))).offset;
        const char *text = clang_getFileContents(parsed, start.file, NULL);
        const char *rest = without_spaces(
            substring(text + start.offset, end > start.offset ? end - start.offset : 0));
        if (next.kind == CXCursor_OMPAtomicDirective ||
            next.kind == CXCursor_OMPCriticalDirective ||
            (k + 1 == directives.count &&
             (strstr(rest, "ompatomic") || strstr(rest, "ompcritical"))))
            LIST_ADD(in->atomic_pragmas, (unreadable){function, {.where = cursor_location(next)}});
    }
}

/* With OpenMP on, libclang hides what a directive encloses; so that is a parse apart. */
static bool read_openmp(parser *with, unit *in) {
    CXTranslationUnit parsed = parse_with(with, in, "-fopenmp");
    if (!parsed) return false;
    if (has_openmp(in->code_flags)) return settle_errors(in, parsed);
    cursor_list declarations = unit_declarations(parsed);
    for (size_t k = 0; k < declarations.count; k++)
        if (declarations.at[k].kind == CXCursor_FunctionDecl)
            find_atomic_pragmas(in, parsed, declarations.at[k]);
    return true;
}

const char *packed_line(const char *text) {
    char *line = substring(text, strcspn(text, "\r\n"));
    for (char *tab = line; (tab = strchr(tab, '\t'));) *tab = ' ';
    return without_spaces(line);
}

/* Whether it may set that order, by _Pragma or by a macro. */
static bool names_big_endian(const char *line) {
    return strstr(line, "scalar_storage_orderbig") || strstr(line, "scalar_storage_order\\");
}

/* GCC's pragma is sought in the text, since it may well be kept from Clang by an #if. */
static void find_byte_orders(unit *in, CXFile included, const char *text) {
    if (!strstr(text, "scalar_storage_order")) return;
    bool is_dead = false, is_open = false, is_unbounded = false;
    unsigned start = 0;
    for (const char *at = text; *at; at += strcspn(at, "\n"), at += *at == '\n') {
        const char *line = packed_line(at);
        const bool is_pragma = starts_with(line, "#pragmascalar_storage_order");
        const bool is_condition =
            starts_with(line, "#if") || starts_with(line, "#el") || starts_with(line, "#endif");
        is_unbounded |= is_open && (is_condition || starts_with(line, "#include"));
        if (is_condition) is_dead = equal(line, "#if0");
        if (is_dead) continue;
        is_unbounded |= !is_pragma && names_big_endian(line);
        if (!is_pragma) continue;
        if (is_open) LIST_ADD(in->big_endian, (passage){included, start, (unsigned)(at - text)});
        is_open = !strstr(line, "orderdefault") && !strstr(line, "orderlittle");
        start = (unsigned)(at - text);
    }
    if (is_open || is_unbounded) in->big_endian_file = take_string(clang_getFileName(included));
}

static void add_content(CXFile included, CXSourceLocation *stack, unsigned depth,
                        CXClientData data) {
    (void)stack, (void)depth;
    unit *in = data;
    size_t size = 0;
    const char *text = clang_getFileContents(in->parsed, included, &size);
    if (!text) return;
    in->content = hash_more(in->content, text, size);
    find_byte_orders(in, included, text);
}

void unit_scan_text(unit *parsed) {
    clang_getInclusions(parsed->parsed, add_content, parsed);
}

const char *unit_last_flag(const unit *in, const char *text) {
    for (size_t k = in->code_flags.count; k-- > 0;)
        if (strstr(in->code_flags.at[k], text)) return in->code_flags.at[k];
    return "";
}

bool unit_is_big_endian_at(const unit *in, CXCursor record) {
    const position at = expanded_at(clang_getCursorLocation(record));
    for (size_t k = 0; k < in->big_endian.count; k++) {
        const passage next = in->big_endian.at[k];
        if (clang_File_isEqual(next.file, at.file) && next.start <= at.offset &&
            at.offset < next.end)
            return true;
    }
    return false;
}

unit unit_read(parser *with, const source_file *file, file_list generated) {
    unit read = {.path = path_locate(file->path), .code_flags = file->code_flags};
    LIST_ADD_ALL(read.flags, with->common_flags);
    /* The C library's headers then call its functions by their own names. */
    LIST_ADD_ALL(read.flags, STRINGS("-DUM_SOURCES_", "-U_FORTIFY_SOURCE", "-D__NO_INLINE__"));
    LIST_ADD(read.flags, ANNOTATE_BYTE_ORDER);
    LIST_ADD_ALL(read.flags, file->flags);
    LIST_ADD_ALL(read.overrides, with->overrides);
    LIST_ADD_ALL(read.overrides, generated);

    read.parsed = parse_with(with, &read, "-fno-openmp");
    if (read.parsed && names_deallocators(read.parsed)) {
        clang_getInclusions(read.parsed, mend_attributes, &read);
        read.parsed = parse_with(with, &read, "-fno-openmp");
    }
    if (!read.parsed) return read;
    unit_scan_text(&read);
    if (!settle_errors(&read, read.parsed) ||
        (unit_has_openmp(read.parsed) && !read_openmp(with, &read)))
        read.parsed = NULL;
    return read;
}
