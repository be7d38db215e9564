/* nvcc comes to a KERNELS file with macros that the C compiler lacks: those of the C library's
 * headers that it always reads, of _GNU_SOURCE, of all the HEADERS, and of the earlier files'
 * headers. So the files are read once more, in nvcc's way, and each name in them is compared. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

#include <stdlib.h>

/* ---- Definitions ---- */

/* The index of the bracket that closes the one at `open`; or the count. */
static size_t closing(string_list words, size_t open) {
    size_t k = open;
    for (int depth = 0; k < words.count; k++) {
        depth += equal(words.at[k], "(") - equal(words.at[k], ")");
        if (depth == 0) break;
    }
    return k;
}

/* Drops those round a single word, and round the comparison in (((a) < (b)) ? (a) : (b)). */
static void drop_idle_brackets(string_list body) {
    if (body.count < 3 || !equal(body.at[0], "(")) return;
    if (body.count == 3 && !starts_with(body.at[1], "$")) body.at[0] = body.at[2] = "";
    const size_t end = closing(body, 1);
    if (end == 9 && body.count > 10 && equal(body.at[10], "?") && closing(body, 2) == 4 &&
        is_listed(body.at[5], " < > <= >= "))
        body.at[1] = body.at[end] = "";
}

/* The same for the usual ways to write one macro. */
static const char *meaning_of(CXCursor definition) {
    const token_list tokens = tokens_of_cursor(definition);
    const size_t head = length_of_macro_head(tokens);
    string_list body = {0};
    for (size_t k = head; k < tokens.count; k++) {
        const char *text = tokens.at[k].text;
        char *rest;
        const double number = strtod(text, &rest);
        if (strchr(text, '.') && !*rest) text = format("%a", number);
        for (size_t p = 2; p < head && tokens.at[k].is_name; p++)
            if (equal(tokens.at[p].text, text)) text = format("$%zu", p);
        LIST_ADD(body, text);
    }
    drop_idle_brackets(body);
    string_list kept = {0};
    for (size_t k = 0; k < body.count; k++)
        if (*body.at[k]) LIST_ADD(kept, body.at[k]);
    return format("%zu%s", head, joined(kept, "", 0));
}

typedef struct macro {
    CXCursor definition;
    const char *meaning; /* once it has been needed */
    size_t step;         /* of the preprocessor's, the one that defines it */
} macro;

/* Either may be NULL, for no macro. */
static bool are_alike(macro *a, macro *b) {
    if (!a || !b) return a == b;
    if (!a->meaning) a->meaning = meaning_of(a->definition);
    if (!b->meaning) b->meaning = meaning_of(b->definition);
    return equal(a->meaning, b->meaning);
}

/* The name of its header; or NULL. */
static const char *home_of(const macro *of) {
    const char *path = of ? cursor_location(of->definition).file : NULL;
    return path ? path_base(path) : NULL;
}

/* ---- What a preprocessor has done ---- */

typedef struct file_record {
    table *uses; /* the macro at each offset, as of the latest time that the file was read */
    size_t times_read;
    size_t last_step;      /* that uses a macro in it */
    LIST(passage) skipped; /* at any of those times */
} file_record;

typedef struct reading {
    CXTranslationUnit parsed;
    table *files;
    table *macros; /* by the place of the definition */
    table *at_end; /* by name, the macros at the end of the KERNELS file at hand */
} reading;

static const char *key_of_file(CXFile file) {
    CXFileUniqueID id = {{0}};
    clang_getFileUniqueID(file, &id);
    return format("%llx %llx", id.data[0], id.data[1]);
}

static file_record *record_of(const reading *in, CXFile file) {
    const char *key = key_of_file(file);
    if (!table_get(in->files, key))
        table_add(in->files, key, COPY(&((file_record){.uses = table_new()})));
    return table_get(in->files, key);
}

static void count_file(CXFile included, CXSourceLocation *stack, unsigned depth, CXClientData in) {
    (void)stack, (void)depth;
    record_of(in, included)->times_read++;
}

static passage passage_of(CXSourceRange range) {
    passage found;
    clang_getFileLocation(clang_getRangeStart(range), &found.file, NULL, NULL, &found.start);
    clang_getFileLocation(clang_getRangeEnd(range), NULL, NULL, NULL, &found.end);
    return found;
}

static reading reading_of(CXTranslationUnit parsed) {
    reading made = {parsed, table_new(), table_new(), table_new()};
    clang_getInclusions(parsed, count_file, &made);
    CXSourceRangeList *skipped = clang_getAllSkippedRanges(parsed);
    for (unsigned k = 0; k < skipped->count; k++) {
        const passage next = passage_of(skipped->ranges[k]);
        file_record *record = record_of(&made, next.file);
        LIST_ADD(record->skipped, next);
    }
    clang_disposeSourceRangeList(skipped);
    return made;
}

static macro *macro_of(const reading *in, CXCursor definition) {
    const char *key = cursor_key(definition);
    if (!table_get(in->macros, key))
        table_add(in->macros, key, COPY(&((macro){definition, NULL, 0})));
    return table_get(in->macros, key);
}

/* Takes the preprocessor's next step. A test of a macro that is defined counts as a use. */
static void note_step(const reading *in, CXCursor step, size_t number) {
    if (step.kind == CXCursor_MacroDefinition) macro_of(in, step)->step = number;
    CXFile included = step.kind == CXCursor_InclusionDirective ? clang_getIncludedFile(step) : NULL;
    if (included && !clang_isFileMultipleIncludeGuarded(in->parsed, included))
        record_of(in, included)->uses = table_new();
    const CXSourceLocation at = clang_getCursorLocation(step);
    if (step.kind != CXCursor_MacroExpansion || clang_Location_isInSystemHeader(at)) return;
    const CXCursor definition = clang_getCursorReferenced(step);
    if (definition.kind != CXCursor_MacroDefinition) return;
    const passage use = passage_of(clang_getCursorExtent(step));
    if (clang_Location_isFromMainFile(at)) {
        table_add(in->at_end, cursor_name(step), macro_of(in, definition));
        return;
    }
    file_record *record = record_of(in, use.file);
    table_add(record->uses, format("%u", use.start), macro_of(in, definition));
    record->last_step = number;
}

/* For want of more, a name's last definition is taken to hold at the end. */
static reading reading_of_c(CXTranslationUnit parsed) {
    const reading made = reading_of(parsed);
    const cursor_list all = unit_declarations(parsed);
    for (size_t k = all.count; k-- > 0;)
        if (all.at[k].kind == CXCursor_MacroDefinition)
            table_add(made.at_end, cursor_name(all.at[k]), macro_of(&made, all.at[k]));
    for (size_t k = 0; k < all.count; k++) note_step(&made, all.at[k], k);
    return made;
}

typedef enum fate { TAKEN, SKIPPED, EITHER } fate;

static fate fate_of(const file_record *in, const text_line *line) {
    size_t times = 0;
    for (size_t k = 0; k < in->skipped.count; k++)
        times += in->skipped.at[k].start < line->start && line->start < in->skipped.at[k].end;
    return times == 0 ? TAKEN : times < in->times_read ? EITHER : SKIPPED;
}

/* ---- Comparing ---- */

typedef struct comparison {
    reading c, nvcc;
    table *declared;       /* the names that the user's code gives to what is no macro */
    string_list joinable;  /* the names in C that ## could make of the user's words */
    string_list differing; /* those of them that are other macros for nvcc */
    table *warned;
    const user_file *file;
    const file_record *in_c, *in_nvcc;
} comparison;

static macro *used_at(const file_record *in, token name) {
    return table_get(in->uses, format("%u", name.offset));
}

static void warn(const comparison *of, token name, const macro *for_nvcc) {
    if ((for_nvcc && is_for_c_alone(for_nvcc->definition)) ||
        !table_add(of->warned, format("%s %s", name.text, of->file->path), of))
        return;
    const char *header = home_of(for_nvcc);
    report_warning(
        location_from(clang_getLocationForOffset(of->c.parsed, of->file->file, name.offset)),
        "nvcc reads the KERNELS as one file, after the C library's headers and with _GNU_SOURCE, "
        "so %s is here %s; rename it, #undef it first, or " NVCC_CURE,
        name.text, header ? format("as %s has left it", header) : "not as in C");
}

/* What the expansion of some text is made of. */
typedef struct makings {
    table *words;
    bool has_joint; /* a ## */
} makings;

/* Tells whether it was new. */
static bool add_word(const comparison *of, makings *to, const char *word) {
    if (!table_add(to->words, word, to)) return false;
    to->has_joint |= equal(word, "##");
    const macro *inner = table_get(of->c.at_end, word);
    const token_list tokens = inner ? tokens_of_cursor(inner->definition) : (token_list){0};
    for (size_t k = inner ? length_of_macro_head(tokens) : 0; k < tokens.count; k++)
        add_word(of, to, tokens.at[k].text);
    return true;
}

/* Whether two or more of the words spell it. It runs for each pair of a use and a name, so it takes
 * no memory. */
static bool can_make(makings from, const char *name) {
    char piece[128];
    bool is_joint[sizeof piece] = {true};
    const size_t length = strlen(name);
    if (!from.has_joint || length >= sizeof piece) return false;
    for (size_t start = 0; start < length; start++)
        for (size_t end = start + 1; is_joint[start] && end <= length; end++) {
            piece[end - start - 1] = name[end - 1];
            piece[end - start] = '\0';
            is_joint[end] |= end - start < length && table_get(from.words, piece);
        }
    return is_joint[length];
}

/* A name that ## makes is on no record, so any counts that a macro and its arguments can spell. */
static void compare_joined_names(const comparison *of, const text_line *line, size_t number) {
    token use = line->tokens.at[number];
    makings found = {table_new(), false};
    add_word(of, &found, use.text);
    const text_line *end = of->file->lines.at + of->file->lines.count;
    for (size_t k = number + 1, depth = 0; line < end; k++) {
        while (line < end && k == line->tokens.count) line++, k = 0;
        const char *text = line < end ? line->tokens.at[k].text : "";
        depth += equal(text, "(");
        if (depth == 0) break;
        depth -= equal(text, ")");
        add_word(of, &found, text);
    }
    for (bool has_changed = found.has_joint; has_changed;) {
        has_changed = false;
        for (size_t k = 0; k < of->joinable.count; k++)
            if (can_make(found, of->joinable.at[k]))
                has_changed |= add_word(of, &found, of->joinable.at[k]);
    }
    for (size_t k = 0; k < of->differing.count; k++) {
        use.text = of->differing.at[k];
        const macro *for_nvcc = table_get(of->nvcc.at_end, use.text);
        if (for_nvcc->step < of->in_nvcc->last_step && can_make(found, use.text))
            warn(of, use, for_nvcc);
    }
}

static void find_joinable(comparison *of, user_file_list texts, string_list in_c) {
    makings all = {table_new(), false};
    for (size_t f = 0; f < texts.count; f++)
        for (size_t n = 0; n < texts.at[f].lines.count; n++)
            for (size_t k = 0; k < texts.at[f].lines.at[n].tokens.count; k++)
                add_word(of, &all, texts.at[f].lines.at[n].tokens.at[k].text);
    for (size_t k = 0; k < in_c.count; k++) {
        if (!can_make(all, in_c.at[k])) continue;
        LIST_ADD(of->joinable, in_c.at[k]);
        macro *for_nvcc = table_get(of->nvcc.at_end, in_c.at[k]);
        if (for_nvcc && !are_alike(table_get(of->c.at_end, in_c.at[k]), for_nvcc))
            LIST_ADD(of->differing, in_c.at[k]);
    }
}

/* A name that is nothing at all in C is meant for nvcc, as INT_MAX under #ifdef __CUDA_ARCH__. No
 * use is on record for one in the body of a macro, or in an argument that is dropped. */
static void compare_names(const comparison *of, const text_line *line) {
    const token_list all = line->tokens;
    const bool is_body = *line->directive;
    const size_t head = is_body ? length_of_macro_head(all) : 0;
    for (size_t k = head; k < all.count; k++) {
        const token name = all.at[k];
        if (!name.is_name || (is_body && is_macro_parameter(all, name.text))) continue;
        macro *in_c = used_at(of->in_c, name), *for_nvcc = used_at(of->in_nvcc, name);
        if (in_c && of->differing.count > 0) compare_joined_names(of, line, k);
        const bool is_used = in_c || for_nvcc;
        if (!for_nvcc) for_nvcc = table_get(of->nvcc.at_end, name.text);
        if (!is_used) {
            in_c = table_get(of->c.at_end, name.text);
            const bool is_called = k + 1 < all.count && equal(all.at[k + 1].text, "(");
            if (!for_nvcc || (!in_c && !is_body) ||
                (clang_Cursor_isMacroFunctionLike(for_nvcc->definition) && !is_called))
                continue;
        }
        if (!are_alike(in_c, for_nvcc) && (in_c || table_get(of->declared, name.text)))
            warn(of, name, for_nvcc);
    }
}

/* Whether the lines only see to it that the macro is there, so that its uses tell the rest. A
 * header's guard does no harm either, if it is that header's. */
static bool only_provides(const comparison *of, size_t first, size_t end, token name) {
    const char *home = home_of(used_at(of->in_nvcc, name));
    const bool is_own = home && equal(home, path_base(of->file->path));
    bool provides = false;
    for (size_t k = first + 1; k < end; k++) {
        const text_line *next = &of->file->lines.at[k];
        if (!*next->directive) return provides && is_own;
        provides |= equal(next->directive, "include") && table_get(of->c.at_end, name.text);
        provides |= equal(next->directive, "define") && next->tokens.count > 0 &&
                    equal(next->tokens.at[0].text, name.text);
    }
    return provides;
}

/* Only the outcome counts. Gives the number of the last line that it has dealt with. */
static size_t compare_condition(const comparison *of, size_t number) {
    const text_line *line = &of->file->lines.at[number];
    const fate in_c = fate_of(of->in_c, line + 1), for_nvcc = fate_of(of->in_nvcc, line + 1);
    if (in_c == for_nvcc && in_c != EITHER) return number;
    const size_t end = end_of_condition(of->file, number);
    const token *first_macro = NULL;
    bool has_cause = false;
    for (size_t k = 0; k < line->tokens.count; k++) {
        const token name = line->tokens.at[k];
        macro *meant = used_at(of->in_c, name), *left = used_at(of->in_nvcc, name);
        if (meant && !first_macro) first_macro = &line->tokens.at[k];
        if (are_alike(meant, left)) continue;
        has_cause = true;
        if (!only_provides(of, number, end, name)) warn(of, name, left);
    }
    if (has_cause) return end;
    if (!first_macro || in_c == EITHER || for_nvcc == EITHER) return number;
    warn(of, *first_macro, NULL); /* the cause is in its body */
    return end;
}

/* Those that a file has in C: its macros, and what the user's code declares. */
typedef struct names {
    string_list all;
    table *declared;
} names;

static enum CXChildVisitResult add_name(CXCursor at, CXCursor parent, CXClientData data) {
    (void)parent;
    names *to = data;
    if (at.kind == CXCursor_MacroDefinition) LIST_ADD(to->all, cursor_name(at));
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(at))) return CXChildVisit_Continue;
    const char *name = clang_isDeclaration(at.kind) ? cursor_name(at) : "";
    if (*name && !strchr(name, '(') && table_add(to->declared, name, to)) LIST_ADD(to->all, name);
    return CXChildVisit_Recurse;
}

static names names_in(const nvcc_file *file) {
    names found = {.declared = table_new()};
    if (!file->is_cxx)
        cursor_visit(clang_getTranslationUnitCursor(file->unit.parsed), add_name, &found);
    return found;
}

static void compare_file(const nvcc_file *checked, names own, reading nvcc, table *warned) {
    comparison of = {reading_of_c(checked->unit.parsed), nvcc, own.declared, .warned = warned};
    find_joinable(&of, checked->texts, own.all);
    for (size_t f = 0; f < checked->texts.count; f++) {
        of.file = &checked->texts.at[f];
        of.in_c = record_of(&of.c, of.file->file);
        of.in_nvcc = record_of(&of.nvcc, of.file->file);
        if (of.in_nvcc->times_read == 0 || table_get(checked->misread, of.file->path)) continue;
        for (size_t k = 0; k < of.file->lines.count; k++) {
            const text_line *line = &of.file->lines.at[k];
            if (line_is_condition(line) && k + 1 < of.file->lines.count)
                k = compare_condition(&of, k);
            else if ((!*line->directive || equal(line->directive, "define")) &&
                     fate_of(of.in_c, line) != SKIPPED)
                compare_names(&of, line);
        }
    }
}

/* ---- Reading as nvcc does ---- */

/* As in the generated file. The tests put on record what each name means at the file's end. */
static void write_file(FILE *out, const nvcc_file *next, string_list in_c) {
    const string_list own = next->listed ? next->listed->macros : (string_list){0};
    for (size_t k = 0; k < own.count; k++) fprintf(out, "#pragma push_macro(\"%s\")\n", own.at[k]);
    if (next->listed) fprintf(out, "#include \"%s\"\n", next->unit.path);
    table *seen = table_new();
    for (size_t k = 0; k < in_c.count; k++)
        if (table_add(seen, in_c.at[k], seen)) fprintf(out, "#ifdef %s\n#endif\n", in_c.at[k]);
    for (size_t f = 0; f < next->texts.count && !next->is_cxx; f++) {
        for (size_t n = 0; n < next->texts.at[f].lines.count; n++) {
            const token_list all = next->texts.at[f].lines.at[n].tokens;
            for (size_t k = 0; k < all.count; k++)
                if (all.at[k].is_name && table_add(seen, all.at[k].text, seen))
                    fprintf(out, "#ifdef %s\n#endif\n", all.at[k].text);
        }
    }
    for (size_t k = 0; k < own.count; k++) fprintf(out, "#pragma pop_macro(\"%s\")\n", own.at[k]);
}

void compare_nvcc_macros(const source *from, nvcc_file_list files) {
    while (files.at[files.count - 1].is_cxx) files.count--;
    draft *text = draft_begin();
    fputs(from->parser->includes, text->stream);
    LIST(long) ends = {0};
    LIST(names) in_c = {0};
    for (size_t k = 0; k < files.count; k++) {
        LIST_ADD(in_c, names_in(&files.at[k]));
        write_file(text->stream, &files.at[k], in_c.at[k].all);
        LIST_ADD(ends, ftell(text->stream));
    }
    const char *opening = /* what cuda_runtime.h brings */
        "#include <assert.h>\n#include <ctype.h>\n#include <limits.h>\n#include <math.h>\n"
        "#include <stdlib.h>\n#include <string.h>\n#include <time.h>\n" NVCC_OPENING;
    parser apart = parser_apart(from->parser);
    CXTranslationUnit parsed =
        parse_text_with(&apart, format("%s%s", opening, draft_finish(text)),
                        STRINGS(NVCC_FLAGS, "-D_GNU_SOURCE", "-Ulinux", "-Uunix"));
    if (!parsed) return;
    reading nvcc = reading_of(parsed);
    const cursor_list steps = unit_declarations(parsed);
    table *warned = table_new();
    for (size_t k = 0, step = 0; k < files.count; k++) {
        nvcc.at_end = table_new();
        for (; step < steps.count && clang_isPreprocessing(steps.at[step].kind); step++) {
            const CXSourceRange extent = clang_getCursorExtent(steps.at[step]);
            if (clang_Location_isFromMainFile(clang_getRangeStart(extent)) &&
                passage_of(extent).start >= strlen(opening) + (size_t)ends.at[k])
                break;
            note_step(&nvcc, steps.at[step], step);
        }
        if (!files.at[k].is_cxx) compare_file(&files.at[k], in_c.at[k], nvcc, warned);
    }
}
