#include "suggest/terms.h"

#include "base/strings.h"

/* A larger term is no length that anyone would write. */
enum { MOST_NODES = 40, LARGEST_NUMBER = 1 << 30 };

term *term_unknown(terms *in, place *origin) {
    const term made = {.name = "", .origin = origin, .serial = ++in->count, .size = 1};
    return COPY(&made);
}

term *term_block(terms *in, term *bytes) {
    term *made = term_unknown(in, NULL);
    made->kind = TERM_BLOCK;
    LIST_ADD(made->parts, bytes);
    return made;
}

term *term_of(terms *in, term like) {
    if (!like.name) like.name = "";
    like.size = 1;
    const char *key =
        format("%d %lld %s %p", like.kind, like.number, like.name, (void *)like.origin);
    for (size_t k = 0; k < like.parts.count; k++) {
        like.size += like.parts.at[k]->size;
        key = format("%s %zu", key, like.parts.at[k]->serial);
    }
    if (like.size > MOST_NODES || like.number > LARGEST_NUMBER || like.number < -LARGEST_NUMBER)
        return term_unknown(in, NULL);
    like.serial = ++in->count;
    if (!table_get(in->known, key)) table_add(in->known, key, COPY(&like));
    return table_get(in->known, key);
}

term *term_number(terms *in, long long number) {
    return term_of(in, (term){.kind = TERM_NUMBER, .number = number});
}

bool term_is(const term *checked, long long number) {
    return checked->kind == TERM_NUMBER && checked->number == number;
}

bool term_has(const term *whole, term_kind kind) {
    for (size_t k = 0; k < whole->parts.count && whole->kind != TERM_BLOCK; k++)
        if (term_has(whole->parts.at[k], kind)) return true;
    return whole->kind == kind;
}

/* Takes a term into a sum or a product, whose parts stay in one order. */
static void absorb(term *into, term *more) {
    if (more->kind == into->kind || more->kind == TERM_NUMBER) {
        into->number =
            into->kind == TERM_SUM ? into->number + more->number : into->number * more->number;
        for (size_t k = 0; k < more->parts.count; k++) absorb(into, more->parts.at[k]);
        return;
    }
    LIST_ADD(into->parts, more);
    term **at = into->parts.at;
    for (size_t k = into->parts.count - 1; k > 0 && at[k - 1]->serial > more->serial; k--)
        at[k] = at[k - 1], at[k - 1] = more;
}

static term *combined(terms *in, term_kind kind, term *left, term *right) {
    const long long neutral = kind == TERM_PRODUCT;
    term made = {.kind = kind, .number = neutral};
    absorb(&made, left);
    absorb(&made, right);
    if (made.parts.count == 0 || (kind == TERM_PRODUCT && made.number == 0))
        return term_number(in, made.number);
    return made.parts.count == 1 && made.number == neutral ? made.parts.at[0] : term_of(in, made);
}

static term *pair(terms *in, term_kind kind, const char *name, term *left, term *right) {
    term made = {.kind = kind, .name = name};
    LIST_ADD(made.parts, left);
    LIST_ADD(made.parts, right);
    return term_of(in, made);
}

term *term_operation(terms *in, const char *sign, term *left, term *right) {
    if (equal(sign, "+")) return combined(in, TERM_SUM, left, right);
    if (equal(sign, "*")) return combined(in, TERM_PRODUCT, left, right);
    if (equal(sign, "-"))
        return combined(in, TERM_SUM, left, combined(in, TERM_PRODUCT, term_number(in, -1), right));
    if (equal(sign, "<<") && right->kind == TERM_NUMBER && right->number >= 0 && right->number < 30)
        return combined(in, TERM_PRODUCT, left, term_number(in, 1LL << right->number));
    return equal(sign, ",") ? right : pair(in, TERM_OPERATION, sign, left, right);
}

term *term_base(term *pointer) {
    return pointer->kind == TERM_INSIDE ? pointer->parts.at[0] : pointer;
}

term *term_inside(terms *in, term *pointer, term *offset) {
    if (pointer->kind == TERM_INSIDE)
        offset = term_operation(in, "+", pointer->parts.at[1], offset);
    return term_is(offset, 0) ? term_base(pointer)
                              : pair(in, TERM_INSIDE, "", term_base(pointer), offset);
}

term *term_address(terms *in, place *of) {
    return of->pointer ? term_inside(in, of->pointer, of->index)
                       : term_of(in, (term){.kind = TERM_ADDRESS, .origin = of});
}

term *term_in_elements(terms *in, term *bytes, long long size) {
    if (bytes->kind == TERM_SIZEOF) return bytes->number == size ? term_number(in, 1) : NULL;
    const bool is_sum = bytes->kind == TERM_SUM && bytes->number == 0;
    if (!is_sum && bytes->kind != TERM_PRODUCT) return NULL;
    term *count = term_number(in, bytes->number);
    size_t divided = 0;
    for (size_t k = 0; k < bytes->parts.count; k++) {
        term *part = bytes->parts.at[k];
        term *less = is_sum || divided == 0 ? term_in_elements(in, part, size) : NULL;
        divided += !!less;
        count = combined(in, bytes->kind, count, less ? less : part);
    }
    return divided == (is_sum ? bytes->parts.count : 1) ? count : NULL;
}

term *term_divided(terms *in, term *product, const term *factor) {
    term *rest = term_number(in, product->number);
    bool is_divided = false;
    for (size_t k = 0; product->kind == TERM_PRODUCT && k < product->parts.count; k++) {
        if (!is_divided && product->parts.at[k] == factor)
            is_divided = true;
        else
            rest = combined(in, TERM_PRODUCT, rest, product->parts.at[k]);
    }
    return is_divided ? rest : NULL;
}

static place *place_of(terms *in, const char *key, place like) {
    place *found = table_get(in->known, key);
    if (found) return found;
    found = COPY(&like);
    table_add(in->known, key, found);
    if (like.whole) LIST_ADD(like.whole->members, found);
    return found;
}

place *place_variable(terms *in, const char *name, const char *which) {
    return place_of(in, format("%s in %s", name, which), (place){.name = name});
}

place *place_member(terms *in, place *whole, const char *name) {
    return place_of(in, format("%p.%s", (void *)whole, name),
                    (place){.name = name, .whole = whole});
}

place *place_element(terms *in, term *pointer, term *index) {
    term *at = term_inside(in, pointer, index);
    if (at->kind == TERM_ADDRESS) return at->origin;
    index = at->kind == TERM_INSIDE ? at->parts.at[1] : term_number(in, 0);
    return place_of(in, format("*%zu", at->serial),
                    (place){.pointer = term_base(at), .index = index});
}

void place_set(place *to, term *value) {
    to->held = value;
    for (size_t k = 0; k < value->holders.count; k++)
        if (value->holders.at[k] == to) return;
    if (to->whole || to->pointer) LIST_ADD(value->holders, to);
}

term *place_read(terms *in, place *from) {
    if (!from->held) place_set(from, term_unknown(in, from));
    return from->held;
}

field_place place_as_field(place *member) {
    const char *path = NULL;
    for (; member && member->whole; member = member->whole) {
        path = path ? format("%s.%s", member->name, path) : member->name;
        if (member->whole->record) return (field_place){member->whole, path};
    }
    return (field_place){0};
}

field_place term_as_field(const term *value) {
    for (size_t k = 0; k < value->holders.count; k++) {
        place *next = value->holders.at[k];
        if (next->held == value && next->whole) return place_as_field(next);
    }
    return (field_place){0};
}
