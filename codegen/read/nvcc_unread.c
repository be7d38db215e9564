/* What nvcc compiles and libclang cannot parse: the .cu files, and the branches that only nvcc may
 * take. Their tokens tell which functions they call, and where they have OpenMP's pragmas or
 * complex arithmetic.
 *
 * It goes by names alone, so it counts as certain only a plain call outside any branch in doubt. */
#include "base/strings.h"
#include "read/nvcc_traps.h"

enum { FOR_DEVICE = 1, FOR_HOST = 2, LAUNCHED = 4 }; /* what a mark says */

typedef struct trap {
    location where;
    const char *message;
    bool is_met, is_certain;
} trap;

/* What is known of one token. */
typedef struct mention {
    trap *starts; /* or NULL */
    bool is_call, is_certain, is_skipped;
} mention;

/* A macro, or a function that has a mark. */
typedef struct piece {
    const char *name; /* NULL for a lambda or an operator */
    unsigned marks;
    bool is_macro, is_parsed, has_body, is_searched, is_reached;
    bool is_member; /* of a class or a namespace */
    const nvcc_file *of;
    const user_file *file;
    token_list tokens;
    LIST(mention) mentions; /* one for each */
    bool is_visited[2][2];  /* by the last two arguments of visit */
} piece;
typedef LIST(piece *) piece_list;

typedef struct code {
    table *marks; /* by name, with the macros that stand for them */
    const table *parsed;
    const known_types *types;
    piece_list functions;
    table *by_name;       /* a piece_list for each */
    table *not_functions; /* the names that may stand for something else, or a constexpr one */
    LIST(trap *) traps;
    unread_calls calls;
} code;

/* ---- Marks ---- */

static unsigned marks_of(const code *in, const char *name) {
    const unsigned *found = table_get(in->marks, name);
    return found ? *found : 0;
}

/* Tells whether any was new. */
static bool add_marks(code *to, const char *name, unsigned marks) {
    if ((marks & ~marks_of(to, name)) == 0) return false;
    table_add(to->marks, name, NEW(unsigned));
    *(unsigned *)table_get(to->marks, name) |= marks;
    return true;
}

static bool add_marking_macros(code *to, const user_file *in) {
    bool has_added = false;
    for (size_t n = 0; n < in->lines.count; n++) {
        const token_list all = in->lines.at[n].tokens;
        for (size_t k = 1; k < all.count && equal(in->lines.at[n].directive, "define"); k++)
            has_added |= add_marks(to, all.at[0].text, marks_of(to, all.at[k].text));
    }
    return has_added;
}

/* ---- Reading ---- */

/* One side of an #if, with those around it. */
typedef struct branch {
    const struct branch *outer;
    bool is_in_doubt, is_dead;
    bool is_in_skipped; /* so that the preprocessor has not chosen a side */
} branch;

typedef struct reader {
    code *all;
    const nvcc_file *of;
    const user_file *file;
    const text_line *line;
    bool is_certain; /* that nvcc reads the line */
    const char *previous;
    int scopes; /* that are open around the functions, and hide their names */

    /* Of the latest function. */
    piece *function;
    bool is_open, has_body, is_body_skipped;
    bool may_have_left; /* by a jump under an #if, or an `if constexpr` */
    int macro_brackets; /* that are open since a name in capitals, which may drop its arguments */
    int brackets, conditions; /* that are open */
} reader;

static void name_piece(code *in, piece *named, const char *name) {
    named->name = name;
    table_add(in->by_name, name, NEW(piece_list));
    piece_list *alike = table_get(in->by_name, name);
    LIST_ADD(*alike, named);
}

static const char *text_at(const text_line *line, size_t k) {
    return k < line->tokens.count ? line->tokens.at[k].text : "";
}

static location location_in(const piece *in, size_t number) {
    return location_from(clang_getLocationForOffset(in->of->unit.parsed, in->file->file,
                                                    in->tokens.at[number].offset));
}

static void add_trap(const reader *in, piece *to, size_t number, const char *message) {
    to->mentions.at[number].starts = COPY(&((trap){location_in(to, number), .message = message}));
    LIST_ADD(in->all->traps, to->mentions.at[number].starts);
}

static void add_mention(const reader *in, piece *to, size_t k) {
    const text_line *line = in->line;
    const char *text = text_at(line, k), *next = text_at(line, k + 1);
    /* The macro in PRAGMA(omp for) may drop its argument. */
    const bool is_bare = equal(text, "omp") && is_name_byte(*next);
    LIST_ADD(to->tokens, line->tokens.at[k]);
    LIST_ADD(to->mentions,
             (mention){NULL, is_listed(next, " ( < "),
                       in->is_certain &&
                           (to->is_macro || (!in->may_have_left && !in->macro_brackets)) &&
                           (!is_bare || equal(line->directive, "pragma")),
                       line->is_skipped});
    char quoted[8] = "";
    const bool is_quoted =
        equal(text_at(line, k - 2), "_Pragma") && sscanf(text, "\" omp %7[a-z]", quoted) == 1;
    if ((is_bare || is_quoted) && !equal(is_bare ? next : quoted, "simd"))
        add_trap(in, to, to->tokens.count - 1, NVCC_IGNORES_OPENMP);
}

static void read_macro(const reader *in) {
    piece *made = COPY(&((piece){.is_macro = true, .of = in->of, .file = in->file}));
    name_piece(in->all, made, text_at(in->line, 0));
    for (size_t k = length_of_macro_head(in->line->tokens); k < in->line->tokens.count; k++)
        add_mention(in, made, k);
}

static bool can_name_function(const code *in, const char *text) {
    return is_name_byte(*text) && !starts_with(text, "__") && !marks_of(in, text) &&
           !is_listed(text, " alignas decltype noexcept operator ");
}

/* From the first mark to the body. */
static void read_head(reader *in, const char *text) {
    piece *function = in->function;
    function->marks |= marks_of(in->all, text);
    if (equal(text, "(") && in->brackets == 0 && !function->name &&
        can_name_function(in->all, in->previous)) {
        const token_list head = function->tokens;
        name_piece(in->all, function, in->previous);
        function->is_member = in->scopes > 0 || equal(head.at[head.count - 3].text, "::");
        function->is_parsed =
            table_get(in->all->parsed, format("%s %s", in->file->path, in->previous));
    }
    function->has_body = in->has_body = equal(text, "{") && in->brackets == 0;
    in->is_body_skipped = in->line->is_skipped;
    in->brackets += is_listed(text, " ( { ") - is_listed(text, " ) } ");
    in->is_open = !equal(text, ";") && in->brackets >= 0;
}

static bool is_in_capitals(const char *text) {
    return is_name_byte(*text) && !strpbrk(text, "abcdefghijklmnopqrstuvwxyz");
}

static void read_token(reader *in, size_t k) {
    const char *text = text_at(in->line, k);
    if (!equal(text_at(in->line, k + 1), "(") || equal(text_at(in->line, k - 2), "constexpr"))
        table_add(in->all->not_functions, text, in->all);
    if (!in->is_open && marks_of(in->all, text)) {
        in->function = COPY(&((piece){.of = in->of, .file = in->file}));
        LIST_ADD(in->all->functions, in->function);
        in->is_open = true;
        in->has_body = in->may_have_left = false;
        in->brackets = in->conditions = in->macro_brackets = 0;
    }
    if (in->is_open) add_mention(in, in->function, k);
    if (in->is_open && !in->has_body) {
        read_head(in, text);
    } else if (in->is_open) {
        in->may_have_left |= (in->conditions > 0 && is_jump(text)) ||
                             (equal(in->previous, "if") && equal(text, "constexpr"));
        if (in->macro_brackets || (equal(text, "(") && is_in_capitals(in->previous)))
            in->macro_brackets += equal(text, "(") - equal(text, ")");
        if (in->line->is_skipped == in->is_body_skipped) /* both sides of an #if may open a block */
            in->brackets += equal(text, "{") - equal(text, "}");
        in->is_open = in->brackets > 0;
        if (!in->is_open && is_listed(text_at(in->line, k + 1), " , { ")) /* as in `: n{0} {` */
            in->is_open = true, in->has_body = false;
    } else if (in->scopes > 0 || !is_listed(in->previous, " namespace \"C\" ")) {
        in->scopes += equal(text, "{") - (equal(text, "}") && in->scopes > 0);
    }
    in->previous = text;
}

/* The branch that comes after a line of an #if. */
static const branch *branch_after(const reader *in, size_t number, const branch *before) {
    const text_line *line = in->line;
    const bool is_first = starts_with(line->directive, "if");
    const branch *outer = is_first ? before : before->outer;
    if (equal(line->directive, "endif")) return outer;
    branch made = is_first ? (branch){outer, .is_in_skipped = line->is_skipped} : *before;
    made.is_in_doubt |= nvcc_may_choose_otherwise(in->of->branches, in->file, number);
    made.is_in_skipped &= !line_has(line, " __CUDA_ARCH__ 0 ");
    made.is_dead =
        outer->is_dead || (line[1].is_skipped && !made.is_in_doubt && !made.is_in_skipped);
    return COPY(&made);
}

static void read_file(code *all, const nvcc_file *of, const user_file *file) {
    reader in = {all, of, file, .previous = ""};
    const size_t first = all->functions.count;
    const branch *now = NEW(branch);
    for (size_t n = 0; n < file->lines.count; n++) {
        in.line = &file->lines.at[n];
        const char *directive = in.line->directive;
        const bool opens = starts_with(directive, "if");
        if (n + 1 < file->lines.count &&
            (opens || (now->outer && (starts_with(directive, "el") || equal(directive, "endif")))))
            now = branch_after(&in, n, now);
        in.conditions += opens - equal(directive, "endif");
        if (now->is_dead) continue;
        in.is_certain = true;
        for (const branch *each = now; each; each = each->outer)
            in.is_certain &= !each->is_in_doubt;
        if (equal(directive, "define")) read_macro(&in);
        if (equal(directive, "pragma") && in.is_open && equal(text_at(in.line, 0), "omp"))
            add_mention(&in, in.function, 0);
        for (size_t k = 0; !*directive && k < in.line->tokens.count; k++) read_token(&in, k);
    }
    for (size_t f = first; f < all->functions.count; f++) {
        piece *function = all->functions.at[f];
        const number_list found = find_complex_operands(function->tokens, all->types);
        for (size_t k = 0; k < found.count; k++)
            add_trap(&in, function, found.at[k], NVCC_DROPS_COMPLEX);
    }
}

/* ---- Following the names ---- */

/* is_unread is of the code that names it, which matters for a macro. */
static void visit(code *in, piece *visited, bool is_certain, bool is_unread) {
    if (visited->marks == FOR_HOST) return;
    if (!visited->is_macro) is_unread = !visited->is_parsed;
    if (visited->is_visited[is_certain][is_unread]) return;
    visited->is_visited[is_certain][is_unread] = true;
    if (visited->name) table_add(in->calls.possible, visited->name, in);
    for (size_t k = 0; k < visited->mentions.count; k++) {
        const mention next = visited->mentions.at[k];
        const bool is_sure = is_certain && next.is_certain, is_new = is_unread || next.is_skipped;
        const char *name = visited->tokens.at[k].text;
        if (next.starts && is_new) {
            next.starts->is_met = true;
            next.starts->is_certain |= is_sure;
        }
        if (is_sure && is_unread && next.is_call) table_add(in->calls.certain, name, in);
        const piece_list *named = table_get(in->by_name, name);
        for (size_t n = 0; named && n < named->count; n++)
            visit(in, named->at[n], is_sure && (next.is_call || named->at[n]->is_macro), is_new);
    }
}

/* nvcc itself refuses a host function's call in a function that is for the GPU alone. is_certain
 * tells that no condition stands between a kernel and the caller. */
static void find_unmarked_calls(code *in, piece *caller, bool is_certain) {
    if (caller->is_searched || caller->is_parsed) return;
    caller->is_searched = true;
    const token_list all = caller->tokens;
    for (size_t k = 1; k + 1 < all.count; k++) {
        const token name = all.at[k], before = all.at[k - 1];
        is_certain &= !is_listed(before.text, " if switch while for goto ? && || ");
        if (!caller->mentions.at[k].is_certain || !equal(all.at[k + 1].text, "(") ||
            is_listed(before.text, " . -> :: : ") ||
            (before.is_name && !equal(before.text, "return")))
            continue;
        const piece_list *named = table_get(in->by_name, name.text);
        piece_list bodies = {0};
        for (size_t n = 0; named && n < named->count; n++)
            if (named->at[n]->has_body) LIST_ADD(bodies, named->at[n]);
        if (bodies.count == 1 && bodies.at[0]->marks != FOR_HOST)
            find_unmarked_calls(in, bodies.at[0], is_certain);
        if (!named && (caller->marks & FOR_HOST) && !table_get(in->not_functions, name.text))
            LIST_ADD(in->calls.unmarked, (unread_call){caller->of, location_in(caller, k),
                                                       name.text, is_certain, NULL});
    }
}

/* By any name, so through every overload and macro. */
static void reach(code *in, piece *reached) {
    if (reached->is_reached || reached->marks == FOR_HOST) return;
    reached->is_reached = true;
    if (reached->name) table_add(in->calls.reached, reached->name, in);
    for (size_t k = 0; k < reached->tokens.count; k++) {
        const piece_list *named = table_get(in->by_name, reached->tokens.at[k].text);
        for (size_t n = 0; named && n < named->count; n++) reach(in, named->at[n]);
    }
}

static void find_macros(code *in, const piece *caller) {
    const token_list all = caller->tokens;
    for (size_t k = 0; k + 1 < all.count; k++) {
        const CXCursor *macro = table_get(caller->of->macros, all.at[k].text);
        if (macro && (!clang_Cursor_isMacroFunctionLike(*macro) || equal(all.at[k + 1].text, "(")))
            LIST_ADD(in->calls.macros, (unread_call){caller->of, location_in(caller, k),
                                                     all.at[k].text, false, caller->name});
    }
}

static void note_cxx_body(table *bodies, const piece *function) {
    table_add(bodies, function->name, COPY(&((cxx_bodies){function->of, 0})));
    ((cxx_bodies *)table_get(bodies, function->name))->count++;
}

unread_calls read_by_tokens(const source *from, nvcc_file_list files, const table *parsed) {
    code all = {table_new(), parsed, types_in(&files.at[0]), .by_name = table_new(),
                .not_functions = table_new()};
    all.calls = (unread_calls){table_new(),           table_new(),
                               .marked = all.by_name, .reached = table_new(),
                               .in_cxx = table_new(), .reported = table_new()};
    add_marks(&all, "__device__", FOR_DEVICE);
    add_marks(&all, "__host__", FOR_HOST);
    add_marks(&all, "UM_FUNCTION", FOR_DEVICE | FOR_HOST);
    add_marks(&all, "__global__", FOR_DEVICE | LAUNCHED);
    add_marks(&all, "UM_GLOBAL", FOR_DEVICE | LAUNCHED);
    add_marks(&all, "UM_KERNEL", FOR_DEVICE | LAUNCHED);
    table *seen = table_new();
    for (size_t f = 0; f < files.count; f++) {
        const user_file_list texts = files.at[f].texts;
        for (bool has_changed = true; has_changed;) {
            has_changed = false;
            for (size_t k = 0; k < texts.count; k++)
                has_changed |= add_marking_macros(&all, &texts.at[k]);
        }
        for (size_t k = 0; k < texts.count; k++)
            if (table_add(seen, texts.at[k].path, seen))
                read_file(&all, &files.at[f], &texts.at[k]);
    }
    for (size_t k = 0; k < all.functions.count; k++) {
        piece *next = all.functions.at[k];
        const bool is_run = (next->marks & LAUNCHED) || (!next->name && next->marks == FOR_DEVICE);
        if (is_run || !next->is_parsed) visit(&all, next, is_run, false);
        if (is_run) find_unmarked_calls(&all, next, true);
        if (is_run || !next->name) reach(&all, next);
        if (next->marks == (FOR_DEVICE | FOR_HOST)) find_macros(&all, next);
        if (next->of->is_cxx && next->name && next->has_body && !next->is_parsed &&
            !next->is_member)
            note_cxx_body(all.calls.in_cxx, next);
    }
    for (size_t k = 0; k < all.traps.count; k++) {
        const trap *next = all.traps.at[k];
        const bool is_error = next->is_certain && from->parser->options->wants_cuda;
        if (next->is_met)
            (is_error ? report_error : report_warning)(next->where, "%s " NVCC_CURE, next->message);
    }
    return all.calls;
}
