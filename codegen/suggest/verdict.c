#include "suggest/verdict.h"

#include "base/strings.h"
#include "model/names.h"

/* A formula with more fields of other structs is unlikely to stay true. */
enum { MOST_UPS = 2 };

/* A field's stores, summed up. */
typedef struct tally {
    const question *asked;
    const field_facts *facts;
    finding_list stores;
    size_t of_kind[FOUND_ROWS];
    size_t told, untold; /* blocks, by whether their own struct tells their length */
    string_list common;  /* the lengths that fit every block that has any */
    const char *text;    /* of the views or the words */
    bool texts_differ, is_shared;
} tally;

static bool has(string_list all, const char *wanted) {
    for (size_t k = 0; k < all.count; k++)
        if (equal(all.at[k], wanted)) return true;
    return false;
}

static void add_once(string_list *to, const char *text) {
    if (!has(*to, text)) LIST_ADD(*to, text);
}

static field_facts *facts_of(const question *asked, const char *path, size_t level) {
    return evidence_for(asked->evidence, asked->record, path, level);
}

static bool is_number(const char *length) {
    return strspn(length, "0123456789") == strlen(length);
}

/* The n of "UM_LEN(n)", with or without more words; NULL for any other. */
static const char *length_in(const char *words) {
    if (!words || !starts_with(words, "UM_LEN(")) return NULL;
    words += strlen("UM_LEN(");
    return substring(words, strcspn(words, ")"));
}

/* The field, and those whose pointers it takes, however indirectly. */
static string_list givers_to(const question *asked, const char *path) {
    string_list givers = {0};
    LIST_ADD(givers, path);
    for (size_t k = 0; k < givers.count; k++) {
        const finding_list stores = facts_of(asked, givers.at[k], 0)->stores;
        for (size_t n = 0; n < stores.count; n++)
            if (stores.at[n]->taken_from) add_once(&givers, stores.at[n]->taken_from);
    }
    return givers;
}

/* Fields that swap their pointers, as a solver's old and new state do, share their stores. */
static finding_list stores_to(const question *asked, const char *path, size_t level) {
    const string_list givers = givers_to(asked, path);
    string_list ring = {0};
    for (size_t k = 0; k < givers.count; k++)
        if (has(givers_to(asked, givers.at[k]), path)) LIST_ADD(ring, givers.at[k]);
    finding_list all = {0};
    for (size_t k = 0; k < ring.count; k++) {
        const finding_list own = facts_of(asked, ring.at[k], level)->stores;
        for (size_t n = 0; n < own.count; n++) {
            const char *giver = own.at[n]->taken_from;
            if (own.at[n]->kind != FOUND_ROWS && !(giver && has(ring, giver)))
                LIST_ADD(all, own.at[n]);
        }
    }
    return all;
}

static tally tally_of(const question *asked, const char *path, size_t level) {
    tally sum = {asked, facts_of(asked, path, level), stores_to(asked, path, level), .text = ""};
    bool is_first = true;
    for (size_t k = 0; k < sum.stores.count; k++) {
        const finding *next = sum.stores.at[k];
        sum.of_kind[next->kind]++;
        if (next->kind == FOUND_VIEW || next->kind == FOUND_WORDS) {
            sum.texts_differ |= *sum.text && !equal(sum.text, next->text);
            sum.text = next->text;
        }
        if (next->kind != FOUND_BLOCK) continue;
        sum.is_shared |= next->is_shared;
        /* An array with a count of its name may start at a fixed size. */
        const bool is_untold = next->lengths.count == 0 ||
                               (length_in(asked->by_names.words) && is_number(next->lengths.at[0]));
        sum.untold += is_untold || next->is_outdated;
        if (is_untold) continue;
        sum.told += !next->is_of_another;
        string_list kept = {0};
        for (size_t n = 0; n < next->lengths.count; n++)
            if (is_first || has(sum.common, next->lengths.at[n]))
                add_once(&kept, next->lengths.at[n]);
        sum.common = kept;
        is_first = false;
    }
    return sum;
}

/* One field that is named like room, or a multiple of it. In n * max_k, it is a row's pitch. */
static bool is_room(const char *length) {
    length += strspn(length, "0123456789 *");
    const char *name = name_folded(length);
    return !strchr(length, ' ') &&
           (strstr(name, "cap") || strstr(name, "alloc") || strstr(name, "max") ||
            name_measures(name, NULL) == MEASURE_ROOM);
}

/* Whether the formula has a field in it that grows, perhaps only after the block has. */
static bool may_be_early(const question *asked, const char *length) {
    for (char *rest = format("%s", length); strchr(length, ' ') && rest;)
        if (facts_of(asked, strsep(&rest, " ()"), 0)->is_incremented) return true;
    return false;
}

static bool can_be_reached(const question *asked, const char *length) {
    size_t ups = 0;
    for (const char *up = length; (up = strstr(up, "UM_UP("));) {
        up += strlen("UM_UP(");
        if (++ups > MOST_UPS || !table_get(asked->drafted, substring(up, strcspn(up, ")"))))
            return false;
    }
    return true;
}

/* The fields that may tell how much of the room is in use. */
static string_list fills_of(const tally *sum, const char *room) {
    string_list near = {0}, fills = {0};
    LIST_ADD_ALL(near, sum->facts->indices);
    LIST_ADD_ALL(near, facts_of(sum->asked, room, 0)->compared);
    for (size_t k = 0; k < near.count; k++)
        if (!equal(near.at[k], room) && facts_of(sum->asked, near.at[k], 0)->is_incremented)
            add_once(&fills, near.at[k]);
    return fills;
}

/* A hash table's count does not index it, and a ring's head is no count. */
static bool is_live_length(const tally *sum, const char *fill) {
    const char *name = name_folded(fill);
    const bool is_count =
        (name_measures(name, NULL) == MEASURE_COUNT && !starts_with(name, "next")) ||
        name_ends_in(name, " len length size used ");
    return is_count && has(sum->facts->indices, fill) &&
           !facts_of(sum->asked, fill, 0)->is_negative;
}

static const char *with_room(const char *length, const char *room) {
    return format("UM_LEN(%s) UM_CAP(%s)", length, room);
}

/* The only length with the field's own name in it. */
static const char *namesake_among(const tally *sum) {
    const char *name = name_folded(sum->asked->path), *found = NULL;
    for (size_t k = 0; k < sum->common.count && strlen(name) > 2; k++) {
        const char *next = sum->common.at[k];
        if (strchr(next, ' ') || !strstr(name_folded(next), name)) continue;
        if (found) return NULL;
        found = next;
    }
    return found;
}

/* The one length that is meant, of those that are equal when the block is made. */
static const char *meant_length(const tally *sum) {
    const char *named = length_in(sum->asked->by_names.words), *field = NULL, *number = NULL;
    size_t fields = 0;
    for (size_t k = 0; k < sum->common.count; k++) {
        const char *next = sum->common.at[k];
        if (is_number(next))
            number = next;
        else if (!named || !equal(next, named) || sum->common.count == 1)
            field = next, fields++;
    }
    if (named && has(sum->common, named) && (fields != 1 || !is_room(field))) return named;
    if (fields > 1 && namesake_among(sum)) return namesake_among(sum);
    /* A field that merely starts as 1, such as a count of references, is no length. */
    if (number && (fields == 0 || (equal(number, "1") && !sum->facts->is_indexed))) return number;
    return fields == 1 && (!number || name_measures(name_folded(field), NULL) != MEASURE_NONE)
               ? field
               : NULL;
}

static const char *words_for_one(const tally *sum) {
    const guess *named = &sum->asked->by_names;
    const bool is_doubted = sum->is_shared || sum->facts->is_indexed || length_in(named->words) ||
                            (named->candidates.count && equal(named->candidates.at[0], "UM_VIEW"));
    return is_doubted || clang_Type_getSizeOf(sum->asked->target) <= 1 ? NULL : "UM_ONE";
}

/* A small constant is a vector's or a tensor's. A large one may be room for what a field counts. */
static bool may_be_spare_room(const question *asked, const char *number) {
    return equal(number, "0") || clang_Type_getSizeOf(asked->target) <= 1 ||
           (strlen(number) > (asked->level ? 2U : 1U) &&
            !has(asked->by_names.candidates, "UM_LEN(...)"));
}

static const char *words_for_blocks(const tally *sum) {
    const question *asked = sum->asked;
    const char *length = meant_length(sum), *named = length_in(asked->by_names.words);
    if (!length || may_be_early(asked, length) || !can_be_reached(asked, length)) return NULL;
    if (equal(length, "1")) return words_for_one(sum);
    if (named && equal(named, length)) return asked->by_names.words;
    const string_list fills = fills_of(sum, length);
    if (named && (is_room(length) || has(fills, named)) && !strstr(length, named))
        return with_room(named, length);
    if (fills.count == 1 && is_live_length(sum, fills.at[0]) && !strstr(length, fills.at[0]))
        return with_room(fills.at[0], length);
    if (fills.count > 0 || is_room(length) || (named && !strstr(length, named))) return NULL;
    if (is_number(length) && may_be_spare_room(asked, length)) return NULL;
    return format("UM_LEN(%s)", length);
}

/* A view is of use only if what it lies in is an array that is followed. */
static const char *words_for_view(const tally *sum) {
    const tally base = tally_of(sum->asked, sum->text, 0);
    const bool is_sound = base.of_kind[FOUND_BLOCK] > 0 && !has(base.common, "1") &&
                          base.of_kind[FOUND_VIEW] + base.of_kind[FOUND_MOVED] == 0;
    return is_sound ? format("UM_VIEW_OF(%s)", sum->text) : NULL;
}

static const char *agreed_words(const tally *sum) {
    const char *named = sum->asked->by_names.words, *named_length = length_in(named);
    const size_t *kinds = sum->of_kind, all = sum->stores.count;
    /* No allocation tells more than the names of a list's links, or of a range's pointers. */
    if (named && (named_length ? !!strstr(named_length, " - ") : !starts_with(named, "UM_STR")))
        return named;
    if (sum->texts_differ) return NULL;
    if (kinds[FOUND_VIEW] > 0)
        return kinds[FOUND_VIEW] + kinds[FOUND_MOVED] == all ? words_for_view(sum) : NULL;
    if (kinds[FOUND_MOVED] > 0) return NULL;
    if (kinds[FOUND_WORDS] > 0) {
        const bool is_string = starts_with(sum->text, "UM_STR");
        if (is_string && type_category(sum->asked->target) != CATEGORY_INTEGER) return NULL;
        if (kinds[FOUND_WORDS] == all) return sum->text;
        /* A string that is made here and given there may be owned at some times only. */
        if (kinds[FOUND_ELSEWHERE] > 0 && equal(sum->text, "UM_STR")) return NULL;
        return named && equal(named, sum->text) ? named : NULL;
    }
    if (sum->told == 0) return named;
    const char *words = words_for_blocks(sum);
    if (named && !named_length) return named;
    if (sum->untold + kinds[FOUND_ELSEWHERE] == 0) return words;
    const char *length = length_in(words);
    return length && named_length && equal(length, named_length) ? words : NULL;
}

static void add_candidates(string_list *to, const tally *sum, const finding *from) {
    if (from->kind == FOUND_VIEW) add_once(to, format("UM_VIEW_OF(%s)", from->text));
    if (from->kind == FOUND_WORDS) add_once(to, from->text);
    for (size_t k = 0; from->kind == FOUND_BLOCK && k < from->lengths.count; k++) {
        const char *length = from->lengths.at[k];
        if (has(from->lengths, "1") && !equal(length, "1") && !sum->facts->is_indexed) continue;
        const string_list fills = fills_of(sum, length);
        for (size_t n = 0; n < fills.count && !equal(length, "1"); n++)
            add_once(to, with_room(fills.at[n], length));
        add_once(to, equal(length, "1") ? "UM_ONE" : format("UM_LEN(%s)", length));
    }
}

/* That an array's pointer leaves the start of its block makes every candidate doubtful. */
static int weight_of(const tally *sum, const finding *store) {
    return store->kind == FOUND_MOVED && sum->of_kind[FOUND_VIEW] == 0 ? 2 : store->text != NULL;
}

verdict verdict_on(const question *asked) {
    const tally sum = tally_of(asked, asked->path, asked->level);
    const finding_list stores = sum.stores;
    verdict made = {.guess = {.words = agreed_words(&sum)}};
    for (size_t k = 0; k < stores.count; k++) {
        const finding *next = stores.at[k];
        for (size_t n = 0; next->first && n < next->lengths.count; n++)
            add_once(&made.guess.candidates,
                     format("UM_FIRST(%s) UM_LEN(%s)", next->first, next->lengths.at[n]));
    }
    for (size_t k = 0; k < stores.count; k++) {
        add_candidates(&made.guess.candidates, &sum, stores.at[k]);
        if (!made.source || weight_of(&sum, stores.at[k]) > weight_of(&sum, made.source))
            made.source = stores.at[k];
    }
    if (asked->by_names.words) add_once(&made.guess.candidates, asked->by_names.words);
    for (size_t k = 0; k < asked->by_names.candidates.count; k++)
        add_once(&made.guess.candidates, asked->by_names.candidates.at[k]);
    return made;
}
