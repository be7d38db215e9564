#include "suggest/evidence.h"

#include "base/limits.h"
#include "base/strings.h"
#include "suggest/express.h"

field_facts *evidence_for(evidence in, const char *record, const char *path, size_t level) {
    const char *key = format("%s.%s %zu", record, path, level);
    if (!table_get(in.fields, key)) table_add(in.fields, key, NEW(field_facts));
    return table_get(in.fields, key);
}

static field_facts *facts_of(evidence in, field_place field, size_t level) {
    return evidence_for(in, field.owner->record, field.path, level);
}

static bool are_one_field(field_place one, field_place other) {
    return one.owner && other.owner && equal(one.owner->record, other.owner->record) &&
           equal(one.path, other.path);
}

/* The field that the place is, or is an element of. */
static field_place field_around(place *at, term_list *indices) {
    if (!at->pointer || indices->count == MAX_EACH_LEVELS) return place_as_field(at);
    for (size_t k = 0; k < at->pointer->holders.count; k++) {
        place *holder = at->pointer->holders.at[k];
        if (holder->held != at->pointer) continue;
        term_list longer = {0};
        LIST_ADD(longer, at->index);
        LIST_ADD_ALL(longer, *indices);
        const field_place found = field_around(holder, &longer);
        if (!found.owner) continue;
        *indices = longer;
        return found;
    }
    return (field_place){0};
}

/* A neighbour that already leads to the pointer's block. */
static const char *neighbour_with(const term *base, field_place of) {
    for (size_t k = 0; k < base->holders.count; k++) {
        const field_place next = place_as_field(base->holders.at[k]);
        if (base->holders.at[k]->held == base && next.owner == of.owner &&
            !equal(next.path, of.path))
            return next.path;
    }
    return NULL;
}

/* The n of rows[i] = all + i * n. */
static term *row_length(terms *in, const open_store *store) {
    const term *value = store->value;
    if (value->kind != TERM_INSIDE || store->indices.count == 0 ||
        value->step != store->target.size)
        return NULL;
    term *length =
        term_divided(in, value->parts.at[1], store->indices.at[store->indices.count - 1]);
    return length && length->number >= 0 ? length : NULL;
}

static void drop_first_row(const open_stores *open, const open_store *later) {
    for (size_t k = 0; k < open->count; k++) {
        const open_store *next = &open->at[k];
        if (next->value == term_base(later->value) && next->indices.count == later->indices.count &&
            are_one_field(next->field, later->field))
            next->finding->kind = FOUND_ROWS;
    }
}

static void add_store(evidence in, open_stores *open, open_store store, location where) {
    term *value = store.value, *base = term_base(value);
    const bool is_from_own_kind =
        base->kind == TERM_UNKNOWN && are_one_field(place_as_field(base->origin), store.field);
    if (term_is(value, 0) || (is_from_own_kind && value == base && store.indices.count == 0))
        return;
    finding *found = store.finding = COPY(&((finding){.where = where}));
    LIST_ADD(facts_of(in, store.field, store.indices.count)->stores, found);
    const field_place read = place_as_field(value->origin);
    if (value->kind == TERM_UNKNOWN && read.owner == store.field.owner && store.indices.count == 0)
        found->taken_from = read.path;
    if (value->kind == TERM_WORDS) {
        found->kind = FOUND_WORDS;
        found->text = value->name;
    } else if ((store.row_length = row_length(in.terms, &store))) {
        found->kind = FOUND_BLOCK;
        drop_first_row(open, &store);
        LIST_ADD(*open, store);
    } else if ((found->text = neighbour_with(base, store.field))) {
        found->kind = FOUND_VIEW;
    } else if (is_from_own_kind) {
        found->kind = FOUND_MOVED;
    } else if (value != base && base->kind == TERM_BLOCK) {
        found->kind = FOUND_MOVED;
        store.value = base;
        store.shift = value->parts.at[1];
        if (value->step == store.target.size) LIST_ADD(*open, store);
    } else if (value->kind == TERM_BLOCK) {
        found->kind = FOUND_BLOCK;
        LIST_ADD(*open, store);
    }
    for (size_t k = 0; k < value->rows.count && store.indices.count < MAX_EACH_LEVELS; k++) {
        const row next = value->rows.at[k];
        open_store inner = {store.field, .value = next.value, .target = next.target};
        LIST_ADD_ALL(inner.indices, store.indices);
        LIST_ADD(inner.indices, next.index);
        if (found->kind == FOUND_BLOCK) add_store(in, open, inner, next.where);
    }
}

static void note_integer(evidence in, place *to, const term *value) {
    const field_place field = place_as_field(to);
    if (!field.owner) return;
    field_facts *facts = facts_of(in, field, 0);
    facts->is_negative |= value->kind == TERM_NUMBER && value->number < 0;
    for (size_t k = 0; value->kind == TERM_SUM && k < value->parts.count; k++)
        facts->is_incremented |= value->parts.at[k]->origin == to && value->number >= 0;
}

void evidence_note_store(evidence in, open_stores *open, place *to, term *value, location where) {
    if (to->type == CATEGORY_INTEGER) note_integer(in, to, value);
    if (to->type != CATEGORY_POINTER) return;
    open_store store = {.value = value, .target = to->target};
    store.field = field_around(to, &store.indices);
    if (store.field.owner) add_store(in, open, store, where);
}

/* The field that a count was read from, give or take a constant. */
static field_place field_behind(const term *count) {
    if (count->kind == TERM_SUM && count->parts.count == 1) count = count->parts.at[0];
    return count->kind == TERM_UNKNOWN ? place_as_field(count->origin) : (field_place){0};
}

void evidence_note_index(evidence in, term *pointer, term *index) {
    const field_place array = term_as_field(pointer), counter = field_behind(index);
    if (!array.owner || term_is(index, 0)) return;
    field_facts *facts = facts_of(in, array, 0);
    facts->is_indexed = true;
    if (counter.owner == array.owner) LIST_ADD(facts->indices, counter.path);
}

void evidence_note_comparison(evidence in, term *left, term *right) {
    const field_place one = field_behind(left), other = field_behind(right);
    if (!one.owner || one.owner != other.owner) return;
    LIST_ADD(facts_of(in, one, 0)->compared, other.path);
    LIST_ADD(facts_of(in, other, 0)->compared, one.path);
}

/* NULL unless the size is plainly that of whole elements. */
static term *count_of(terms *in, term *bytes, target element) {
    if (element.has_tail && bytes->kind == TERM_SUM) return term_number(in, 1);
    term *count = term_in_elements(in, bytes, element.is_void ? 1 : element.size);
    if (!count && (element.is_void || element.size == 1)) count = bytes;
    return count && !term_has(count, TERM_SIZEOF) ? count : NULL;
}

static place *another_of_its_type(const term *count, const place *owner) {
    place *other = count->kind == TERM_UNKNOWN ? place_as_field(count->origin).owner : NULL;
    if (other && other != owner && equal(other->record, owner->record)) return other;
    other = NULL;
    for (size_t k = 0; !other && k < count->parts.count; k++)
        other = another_of_its_type(count->parts.at[k], owner);
    return other;
}

static bool is_shared(const open_store *store) {
    const term *block = store->value;
    for (size_t k = 0; k < block->holders.count; k++) {
        term_list indices = {0};
        const field_place holder = field_around(block->holders.at[k], &indices);
        if (holder.owner && !are_one_field(holder, store->field)) return true;
    }
    return block->is_returned;
}

/* NULL if no word can say it. */
static const char *first_index(terms *in, const open_store *store) {
    term *first = term_operation(in, "-", term_number(in, 0), store->shift);
    const string_list ways = term_expressions(in, first, store->field.owner, store->indices);
    if (ways.count == 0) return NULL;
    const char *way = ways.at[ways.count - 1];
    return starts_with(way, "-1 * ") ? format("-%s", way + strlen("-1 * ")) : way;
}

void store_settle(terms *in, const open_store *store) {
    finding *found = store->finding;
    found->is_shared |= is_shared(store);
    if (store->is_final) return;
    term *bytes = store->value->parts.at[0];
    term *count = store->row_length ? store->row_length : count_of(in, bytes, store->target);
    if (!count) {
        found->text = format("%s bytes", term_as_written(bytes));
        return;
    }
    if (store->shift) {
        found->first = first_index(in, store);
    } else if (store->target.is_character && count->kind == TERM_SUM && count->number > 0 &&
               term_has(count, TERM_STRLEN)) {
        found->kind = FOUND_WORDS;
        found->text = "UM_STR";
        return;
    }
    if (!found->text) found->text = term_as_written(count);
    const string_list lengths = term_expressions(in, count, store->field.owner, store->indices);
    place *other = another_of_its_type(count, store->field.owner);
    found->is_outdated = lengths.count == 0 && found->lengths.count > 0 && !found->is_of_another;
    if (lengths.count > 0) {
        found->lengths = lengths;
        found->is_of_another = false;
    } else if (found->lengths.count == 0 && other) {
        found->lengths = term_expressions(in, count, other, store->indices);
        found->is_of_another = true;
    }
}
