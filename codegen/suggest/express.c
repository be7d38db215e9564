#include "suggest/express.h"

#include "base/strings.h"

enum { MOST_WAYS = 8, MOST_POINTERS = 2, MOST_ABOVE = 8 };

typedef struct speaker {
    terms *terms;
    place *owner;
    term_list indices;
    int pointers;   /* that it may still read through */
    bool may_go_up; /* with UM_UP */
} speaker;

static string_list ways_to_say(speaker by, term *value);

static string_list just(const char *text) {
    string_list one = {0};
    LIST_ADD(one, text);
    return one;
}

static string_list each_pair(string_list lefts, const char *middle, string_list rights,
                             const char *end) {
    string_list pairs = {0};
    for (size_t l = 0; l < lefts.count; l++)
        for (size_t r = 0; r < rights.count && pairs.count < MOST_WAYS; r++)
            LIST_ADD(pairs, format("%s%s%s%s", lefts.at[l], middle, rights.at[r], end));
    return pairs;
}

static const char *enclosed(const char *text, const char *looser) {
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += !!strchr("([", *at) - !!strchr(")]", *at);
        if (depth == 0 && *at == ' ' && strchr(looser, at[1])) return format("(%s)", text);
    }
    return text;
}

static string_list all_enclosed(string_list texts, const char *looser) {
    for (size_t k = 0; k < texts.count; k++) texts.at[k] = enclosed(texts.at[k], looser);
    return texts;
}

/* The struct that leads to this place, or has it in it; NULL if none is known. */
static place *place_above(const place *inner) {
    for (int steps = 0; inner && steps < MOST_ABOVE; steps++) {
        place *next = inner->whole;
        for (size_t k = 0; !next && inner->pointer && k < inner->pointer->holders.count; k++) {
            place *holder = inner->pointer->holders.at[k];
            if (holder->held == inner->pointer && holder->whole != inner) next = holder;
        }
        if (next && next->record) return next;
        inner = next;
    }
    return NULL;
}

/* Only the nearest struct of its type is what UM_UP finds. */
static bool is_above(const speaker *by, const place *outer) {
    const place *next = by->owner;
    for (int steps = 0; next && steps < MOST_ABOVE; steps++, next = place_above(next))
        if (equal(next->record, outer->record)) return next == outer;
    return false;
}

/* Casts are not kept, so a word cannot read through such a field. */
static bool is_untyped(const term *pointer) {
    for (size_t k = 0; k < pointer->holders.count; k++)
        if (pointer->holders.at[k]->target.is_void) return true;
    return false;
}

static string_list ways_to_name(speaker by, place *at) {
    if (at->pointer) {
        if (by.pointers-- == 0 || is_untyped(at->pointer)) return (string_list){0};
        return each_pair(ways_to_say(by, at->pointer), "[", ways_to_say(by, at->index), "]");
    }
    if (!at->whole) return (string_list){0};
    if (at->whole == by.owner) return just(at->name);
    if (by.may_go_up && at->whole->record && is_above(&by, at->whole))
        return just(format("UM_UP(%s)->%s", at->whole->record, at->name));
    string_list ways = ways_to_name(by, at->whole);
    for (size_t k = 0; k < ways.count; k++) {
        const char *way = ways.at[k];
        ways.at[k] = ends_with(way, "[0]") ? format("%.*s->%s", (int)strlen(way) - 3, way, at->name)
                                           : format("%s.%s", way, at->name);
    }
    return ways;
}

static string_list holders_of(speaker by, const term *value) {
    string_list ways = {0};
    for (size_t k = 0; k < value->holders.count && ways.count < MOST_WAYS; k++)
        if (value->holders.at[k]->held == value && value->holders.at[k]->type != CATEGORY_DATA)
            LIST_ADD_ALL(ways, ways_to_name(by, value->holders.at[k]));
    return ways;
}

/* A number inside a formula is itself, even if some field happens to hold it. */
static string_list ways_to_say_part(speaker by, term *part) {
    return part->kind == TERM_NUMBER ? just(format("%lld", part->number)) : ways_to_say(by, part);
}

static string_list ways_to_say_chain(speaker by, term *value) {
    const bool is_sum = value->kind == TERM_SUM;
    const char *looser = is_sum ? "<>" : "+-/%<>";
    string_list ways = {0};
    if (value->number != !is_sum) {
        term *rest = value->parts.at[0];
        for (size_t k = 1; k < value->parts.count; k++)
            rest = term_operation(by.terms, is_sum ? "+" : "*", rest, value->parts.at[k]);
        ways = all_enclosed(ways_to_say(by, rest), looser);
        const long long number = value->number;
        if (!is_sum) return each_pair(just(format("%lld", number)), " * ", ways, "");
        return each_pair(ways, number < 0 ? " - " : " + ",
                         just(format("%lld", number < 0 ? -number : number)), "");
    }
    for (size_t k = 0; k < value->parts.count; k++) {
        term *part = value->parts.at[k];
        const bool is_taken = is_sum && k > 0 && part->kind == TERM_PRODUCT && part->number < 0;
        if (is_taken) part = term_operation(by.terms, "-", term_number(by.terms, 0), part);
        const string_list next = all_enclosed(ways_to_say(by, part), is_taken ? "+-<>" : looser);
        ways = k ? each_pair(ways, is_taken ? " - " : is_sum ? " + " : " * ", next, "") : next;
    }
    return ways;
}

static string_list ways_to_say(speaker by, term *value) {
    if (value->kind == TERM_NUMBER) return just(format("%lld", value->number));
    for (size_t k = 0; k < by.indices.count; k++)
        if (by.indices.at[k] == value) return just(format("UM_%c", "IJK"[k]));
    const string_list named = holders_of(by, value);
    if (named.count > 0) return named;
    if (value->kind == TERM_SUM || value->kind == TERM_PRODUCT) return ways_to_say_chain(by, value);
    if (value->kind != TERM_OPERATION || !strstr(" / << >> ", format(" %s ", value->name)))
        return named;
    return each_pair(all_enclosed(ways_to_say_part(by, value->parts.at[0]), "+-<>"),
                     format(" %s ", value->name),
                     all_enclosed(ways_to_say_part(by, value->parts.at[1]), "+-*/<>"), "");
}

string_list term_expressions(terms *in, term *value, place *owner, term_list indices) {
    speaker by = {in, owner, indices, 0, false};
    string_list ways = {0};
    if (value->kind == TERM_NUMBER) {
        ways = holders_of(by, value);
        LIST_ADD(ways, format("%lld", value->number));
        return ways;
    }
    /* The nearest fields are the likeliest to be kept up to date. */
    ways = ways_to_say(by, value);
    by.pointers = MOST_POINTERS;
    if (ways.count == 0) ways = ways_to_say(by, value);
    by.may_go_up = true;
    return ways.count ? ways : ways_to_say(by, value);
}

static const char *place_as_written(const place *at, int depth) {
    if (!at || depth > MOST_ABOVE) return "...";
    if (at->pointer) return format("%s[...]", place_as_written(at->pointer->origin, depth + 1));
    if (!at->whole) return at->name;
    if (at->whole->pointer && term_is(at->whole->index, 0))
        return format("%s->%s", place_as_written(at->whole->pointer->origin, depth + 1), at->name);
    return format("%s.%s", place_as_written(at->whole, depth + 1), at->name);
}

const char *term_as_written(const term *value) {
    if (value->kind == TERM_NUMBER || value->kind == TERM_SIZEOF)
        return format("%lld", value->number);
    if (value->kind < TERM_SUM || value->kind > TERM_OPERATION)
        return place_as_written(value->origin, 0);
    const bool is_sum = value->kind == TERM_SUM, is_product = value->kind == TERM_PRODUCT;
    const char *sign = is_sum ? "+" : is_product ? "*" : value->name, *text = NULL;
    for (size_t k = 0; k < value->parts.count; k++) {
        const char *part =
            enclosed(term_as_written(value->parts.at[k]), is_sum ? "<>&|^" : "+-/%<>&|^");
        text = text ? format("%s %s %s", text, sign, part) : part;
    }
    if (value->number == is_product) return text;
    return is_sum && value->number < 0 ? format("%s - %lld", text, -value->number)
                                       : format("%s %s %lld", text, sign, value->number);
}
