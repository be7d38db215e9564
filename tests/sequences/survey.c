#include "survey.h"

/* clang-format off */
#define AT(T, member) {offsetof(T, member), sizeof((T *)0)->member}
#define FIELD(T, member, ...) {#T "." #member, AT(T, member), .role = __VA_ARGS__}
#define ARRAY(T, member, of, n) \
    #T "." #member, AT(T, member), FOLLOWED, .target = (of), .measure = BY_SIBLING, .length = AT(T, n)

#define FIRST(index) .first = (HAS_SHIFTS ? (index) : 0)

#if HAS_VIEWS
#define ROW(T, n, value, v, end) FIELD(T, n, CONTROL), FIELD(T, value, DATA), \
    {ARRAY(T, v, INTS, n), .partner = AT(T, end)}, FIELD(T, end, VIEW_OF, .partner = AT(T, v))
#else
#define ROW(T, n, value, v, end) FIELD(T, n, CONTROL), FIELD(T, value, DATA), {ARRAY(T, v, INTS, n)}
#endif

static const field row_fields[] = {ROW(Row, n, value, v, end)};

static const field layer_fields[] = {FIELD(Layer, v, FOLLOWED, .target = INTS, .measure = BY_UP)};

static const field link_fields[] = {{"Node.kids[]", {0, sizeof(Node *)}, FOLLOWED, .target = NODES}};

static const field node_fields[] = {
#if HAS_SCOPES
    FIELD(Node, note, HOST_ONLY),
    FIELD(Node, weights, FOLLOWED, .target = INTS, .measure = BY_CONTEXT, FIRST(-2)),
    FIELD(Node, layer, FOLLOWED, .target = LAYERS),
#endif
    FIELD(Node, value, DATA),
    FIELD(Node, depth, CONTROL),
    FIELD(Node, holds, CONTROL),
    FIELD(Node, next, FOLLOWED, .target = NODES),
    FIELD(Node, n_kids, CONTROL),
    FIELD(Node, kid_room, CONTROL),
    {ARRAY(Node, kids, LINKS, n_kids), .room = AT(Node, kid_room), FIRST(1)},
    FIELD(Node, n_group, CONTROL),
    FIELD(Node, n_rows, CONTROL),
    {ARRAY(Node, group, NODES, n_group), FIRST(-1)},
    {ARRAY(Node, rows, ROWS, n_rows), FIRST(1000)},
    ROW(Node, row.n, row.value, row.v, row.end),
    FIELD(Node, n_stack, CONTROL),
    FIELD(Node, stack_room, CONTROL),
#if HAS_SHIFTS
    FIELD(Node, stack_first, CONTROL),
    {ARRAY(Node, stack, INTS, n_stack), .room = AT(Node, stack_room), .first_at = AT(Node, stack_first)},
#else
    {ARRAY(Node, stack, INTS, n_stack), .room = AT(Node, stack_room)},
#endif
#if HAS_VIEWS
    FIELD(Node, mark, VIEW),
    FIELD(Node, number, DATA, .arm = HOLDS_NUMBER),
    FIELD(Node, other, FOLLOWED, .arm = HOLDS_NODE, .target = NODES),
    FIELD(Node, brief.n, CONTROL, .arm = HOLDS_BRIEF),
    {ARRAY(Node, brief.v, INTS, brief.n), .arm = HOLDS_BRIEF, FIRST(1)},
    {ARRAY(Node, table.rows, ROWS, table.n), .arm = HOLDS_ROWS},
    FIELD(Node, table.n, CONTROL, .arm = HOLDS_ROWS),
#endif
};
/* clang-format on */

const type types[] = {
    [INTS] = {"int", sizeof(int), _Alignof(int), NULL, 0},
    [ROWS] = {"Row", sizeof(Row), _Alignof(Row), row_fields, COUNT_OF(row_fields)},
    [LAYERS] = {"Layer", sizeof(Layer), _Alignof(Layer), layer_fields, COUNT_OF(layer_fields)},
    [LINKS] = {"Node *", sizeof(Node *), _Alignof(Node *), link_fields, COUNT_OF(link_fields)},
    [NODES] = {"Node", sizeof(Node), _Alignof(Node), node_fields, COUNT_OF(node_fields)}};

Settings settings[SIDE_COUNT];

enum { MAX_INTS = 1 << 16, MAX_STRUCTS = 256 };

uint64_t lead_of(side of, uintptr_t owner, const field *member) {
    const int first = member->first_at.size
                          ? (int)load(of, owner + member->first_at.offset, sizeof(int))
                          : member->first;
    return (uint64_t)first * types[member->target].size;
}

bool is_live_field(side of, uintptr_t owner, const field *member) {
    return !member->arm ||
           load(of, owner + offsetof(Node, holds), sizeof(int)) == (uint64_t)member->arm;
}

bool is_pointer(const value *v) {
    return v->field->role >= FOLLOWED;
}

range target_of(side of, const value *pointer, const range *holder) {
    const field *member = pointer->field;
    range target = {.start = pointer->bits, .kind = member->target, .count = 1};
    target.is_array = member->measure != ONE;
    if (member->measure == BY_SIBLING)
        target.count = load(of, pointer->owner + member->length.offset, member->length.size);
    if (member->measure == BY_UP) target.count = holder->depth;
    if (member->measure == BY_CONTEXT) target.count = (size_t)settings[of].width;
    target.room = member->room.size
                      ? load(of, pointer->owner + member->room.offset, member->room.size)
                      : target.count;
    if (target.kind == LAYERS)
        target.depth = load(of, pointer->owner + offsetof(Node, depth), sizeof(int));
    return target;
}

static void scan(survey *found, side of, size_t holder, uintptr_t owner) {
    const range *in = &found->ranges.at[holder];
    const type *element = &types[in->kind];
    for (const field *f = element->fields; f < element->fields + element->field_count; f++) {
        if (!is_live_field(of, owner, f)) continue;
        REQUIRE(found->values.count < MAX_VALUES, "the model's graph is too large");
        value *v = &found->values.at[found->values.count++];
        const uintptr_t address = owner + f->at.offset;
        *v = (value){f, owner, address, load(of, address, f->at.size), 0, holder, 0};
        if (f->role != FOLLOWED || !v->bits) continue;
        v->lead = lead_of(of, owner, f);
        v->bits += v->lead;
        range target = target_of(of, v, in);
        if (target.count > target.room ||
            target.room > (target.kind == INTS ? MAX_INTS : MAX_STRUCTS)) {
            found->is_broken = true;
            continue;
        }
        target.from = found->values.count - 1;
        v->target = found->ranges.count;
        ranges_add(&found->ranges, target);
    }
}

void survey_take(survey *found, side of, range start) {
    static uint32_t surveys;
    const uint64_t stamp = ++surveys;
    found->ranges.count = found->values.count = 0;
    found->is_broken = false;
    ranges_add(&found->ranges, start);
    for (size_t k = 0; k < found->ranges.count && !found->is_broken; k++) {
        const range *r = &found->ranges.at[k];
        if (r->kind == INTS) continue;
        for (uintptr_t owner = r->start; owner < live_end(r); owner += types[r->kind].size) {
            const uint64_t mark = load(VISITS, owner, 8);
            if (mark >> 32 == stamp) {
                found->is_broken |= (uint32_t)mark != r->depth;
                continue;
            }
            store(VISITS, owner, 8, stamp << 32 | r->depth);
            scan(found, of, k, owner);
        }
    }
}

static bool is_link(const value *v) {
    return is_pointer(v) && v->bits;
}

static bool same_link(const survey *one, const value *a, const survey *other, const value *b) {
    if (a->address != b->address || a->bits != b->bits || a->lead != b->lead ||
        a->field->role != b->field->role)
        return false;
    const range *to_a = &one->ranges.at[a->target];
    const range *to_b = &other->ranges.at[b->target];
    return a->field->role != FOLLOWED ||
           (to_a->kind == to_b->kind && to_a->count == to_b->count && to_a->room == to_b->room);
}

bool same_shape(const survey *one, const survey *other) {
    const value *b = other->values.at;
    const value *const end = b + other->values.count;
    EACH(a, &one->values) {
        if (!is_link(a)) continue;
        while (b < end && !is_link(b)) b++;
        if (b == end || !same_link(one, a, other, b++)) return false;
    }
    while (b < end && !is_link(b)) b++;
    return b == end;
}

bool has_link(const survey *in, const survey *own, const value *link) {
    EACH(v, &in->values) {
        if (v->address == link->address && same_link(in, v, own, link)) return true;
    }
    return false;
}

uintptr_t live_end(const range *r) {
    return r->start + r->count * types[r->kind].size;
}

uintptr_t room_end(const range *r) {
    return r->start + r->room * types[r->kind].size;
}

bool rooms_overlap(const range *one, const range *other) {
    return one->room && other->room && one->start < room_end(other) && other->start < room_end(one);
}

bool fits_in(const range *inner, const range *outer) {
    return inner->kind == outer->kind && inner->start >= outer->start &&
           room_end(inner) <= room_end(outer) &&
           (inner->start - outer->start) % types[inner->kind].size == 0;
}

const range *live_at(const ranges *list, uintptr_t address) {
    EACH(r, list) {
        if (r->start <= address && address < live_end(r)) return r;
    }
    return NULL;
}

const range *room_for(const ranges *list, const range *r) {
    EACH(outer, list) {
        if (fits_in(r, outer)) return outer;
    }
    return NULL;
}

const range *overlapping(const ranges *list, const range *r) {
    EACH(other, list) {
        if (rooms_overlap(r, other)) return other;
    }
    return NULL;
}

bool covers(const ranges *list, const range *r) {
    for (uintptr_t address = r->start; address < live_end(r);) {
        const range *next = live_at(list, address);
        if (!next) return false;
        address = live_end(next);
    }
    return true;
}

void ranges_add(ranges *list, range r) {
    REQUIRE(list->count < MAX_RANGES, "the model's graph is too large");
    list->at[list->count++] = r;
}
