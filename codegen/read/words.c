#include "read/words.h"

#include "base/limits.h"
#include "base/strings.h"

const char *word_name(word_kind kind) {
#define WORD_NAME(name) "UM_" #name,
    static const char *const names[] = {WORD_KINDS(WORD_NAME) "END"};
    return names[kind];
}

#define WORD_END WORD_KIND_COUNT

/* NULL for an attribute of someone else's. */
static word *decode(CXCursor attribute) {
    if (attribute.kind != CXCursor_AnnotateAttr) return NULL;
    char *rest = cursor_name(attribute);
    const char *lines[4];
    for (int k = 0; k < 4; k++) {
        if (!rest) return NULL;
        lines[k] = strsep(&rest, "\n");
    }
    for (word_kind kind = 0; kind <= WORD_END; kind++) {
        if (!equal(lines[0], "um") || !equal(lines[1], word_name(kind))) continue;
        return COPY(&((word){kind, lines[2], lines[3], .where = cursor_location(attribute)}));
    }
    return NULL;
}

word_list words_on(CXCursor declaration) {
    word outermost = {0}, *open[MAX_WORD_NESTING + 1] = {&outermost};
    if (!clang_Cursor_hasAttrs(declaration)) return outermost.inner;
    size_t depth = 0;
    cursor_list attributes = cursor_children(declaration);
    for (size_t k = 0; k < attributes.count; k++) {
        word *next = decode(attributes.at[k]);
        if (!next) continue;
        if (next->kind == WORD_END) {
            depth -= depth > 0;
            continue;
        }
        LIST_ADD(open[depth]->inner, next);
        if (next->kind != WORD_EACH && next->kind != WORD_IF) continue;
        if (depth == MAX_WORD_NESTING) {
            report_error(next->where,
                         "UM_IF and UM_EACH nest more than %d deep; write the cases "
                         "one after another",
                         MAX_WORD_NESTING);
            break;
        }
        open[++depth] = next;
    }
    return outermost.inner;
}

const word *words_find(word_list words, word_kind kind) {
    for (size_t k = 0; k < words.count; k++)
        if (words.at[k]->kind == kind) return words.at[k];
    return NULL;
}

char *word_as_written(const word *shown) {
    const char *inner = words_as_written(shown->inner), *name = word_name(shown->kind);
    if (!*shown->written && !*inner) return format("%s", name);
    return format("%s(%s%s%s)", name, shown->written, *shown->written && *inner ? ", " : "", inner);
}

char *words_as_written(word_list words) {
    if (words.count <= 1) return words.count ? word_as_written(words.at[0]) : format("%s", "");
    size_t half = words.count / 2;
    return format("%s %s", words_as_written((word_list){words.at, half}),
                  words_as_written((word_list){words.at + half, words.count - half}));
}

/* Gives the closing quote, or NULL. */
static const char *skip_literal(const char *quote) {
    for (const char *at = quote + 1; *at; at++) {
        if (*at == *quote) return at;
        if (*at == '\\' && at[1]) at++;
    }
    return NULL;
}

string_list pieces_of(const char *text) {
    string_list pieces = {0};
    for (const char *last; *text; text = last + 1) {
        last = *text == '"' || *text == '\'' ? skip_literal(text) : NULL;
        if (!last) last = text;
        while (is_name_byte(*last) && is_name_byte(last[1])) last++;
        LIST_ADD(pieces, substring(text, (size_t)(last + 1 - text)));
    }
    return pieces;
}

typedef struct bracket {
    char closer;
    size_t tokens; /* before it, since the last comma at each level */
} bracket;

static bool is_stray(const char *at) {
    return strchr("#\\", *at) || starts_with(at, "/*") || starts_with(at, "//") ||
           starts_with(at, "<%") || starts_with(at, "%>");
}

/* The preprocessor balances parentheses, but not what a macro expands to, nor other brackets. And
 * libclang runs out of stack on a long enough row of operators. */
static const char *flaw_of(const char *text) {
    static const char openers[] = "([{", closers[] = ")]}";
    bracket open[MAX_TOKEN_ROW + 2] = {0};
    size_t depth = 0, tokens = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\'') at = skip_literal(at);
        if (!at) return "has a quote that is not closed";
        if (is_stray(at)) return "holds a stray #, \\, comment mark or digraph";
        if (depth == 0 && (*at == ';' || *at == ',')) return "must be a single expression or type";
        tokens += *at != ' ' && !(is_name_byte(*at) && is_name_byte(at[1]));
        if (tokens > MAX_TOKEN_ROW)
            return format("has more than %d tokens in a row; move it into a function",
                          MAX_TOKEN_ROW);
        const char *opener = strchr(openers, *at);
        if (opener) open[++depth] = (bracket){closers[opener - openers], tokens};
        if (*at == ',' || strchr(closers, *at)) tokens = open[depth].tokens;
        if (strchr(closers, *at) && open[depth--].closer != *at)
            return "has brackets that do not match";
    }
    return depth ? "has brackets that do not match" : NULL;
}

bool word_is_contained(const word *checked, const char *subject) {
    const char *flaw = !*checked->text ? "is empty" : flaw_of(checked->text);
    if (strlen(checked->text) > MAX_ARGUMENT_BYTES)
        flaw = format("is longer than %d bytes; move it into a function", MAX_ARGUMENT_BYTES);
    if (flaw && subject)
        report_error(checked->where, "%s: the argument of %s %s", subject, word_name(checked->kind),
                     flaw);
    return !flaw;
}
