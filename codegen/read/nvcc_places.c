#include "read/nvcc_places.h"

#include "base/strings.h"
#include "read/nvcc_traps.h"

enum { MOST_PLACES = 256 }; /* that are told apart in one object */
enum { WORD = 8 };          /* the bytes of an address */

/* ---- Places ---- */

place_list place_in(object *in, long long offset) {
    if (offset >= in->size) offset = ANYWHERE;
    size_t k = 0;
    while (k < in->places.count && in->places.at[k]->offset != offset) k++;
    if (k == in->places.count && k >= MOST_PLACES && offset != ANYWHERE)
        return place_in(in, ANYWHERE);
    if (k == in->places.count) LIST_ADD(in->places, COPY(&((place){in, offset, {0}, 0})));
    return (place_list){COPY(&in->places.at[k]), 1};
}

bool places_add(analysis *all, place_list *to, place_list more) {
    const size_t before = to->count, mark = ++all->mark;
    for (size_t k = 0; more.count > 0 && k < before; k++) to->at[k]->mark = mark;
    for (size_t k = 0; k < more.count; k++) {
        if (more.at[k]->mark != mark) LIST_ADD(*to, more.at[k]);
        more.at[k]->mark = mark;
    }
    return to->count > before;
}

place_list places_of_either(analysis *all, place_list a, place_list b) {
    place_list both = {0};
    places_add(all, &both, a);
    places_add(all, &both, b);
    return both;
}

place_list places_moved(analysis *all, place_list from, long long bytes) {
    place_list to = {0};
    for (size_t k = 0; k < from.count; k++) {
        const long long offset = from.at[k]->offset;
        places_add(all, &to,
                   place_in(from.at[k]->in, offset < 0 || bytes < 0 ? ANYWHERE : offset + bytes));
    }
    return to;
}

static bool has(place_list places, const object *in) {
    for (size_t k = 0; k < places.count; k++)
        if (places.at[k]->in == in) return true;
    return false;
}

bool places_have_shared(const analysis *all, place_list places) {
    return has(places, all->shared.at[0]->in);
}

const object *places_first_own(place_list places) {
    for (size_t k = 0; k < places.count; k++)
        if (places.at[k]->in->name) return places.at[k]->in;
    return NULL;
}

/* ---- Warnings ---- */

void frame_warn(const frame *in, CXCursor at, const char *message) {
    const location where = cursor_location(at);
    if (!in->all->is_settled || !in->all->handed_out ||
        !table_add(in->all->warned, format("%s:%u", where.file, where.line), in))
        return;
    const char *chain = cursor_name(in->function);
    for (const frame *by = in->caller; by; by = by->caller)
        chain = format("%s -> %s", cursor_name(by->function), chain);
    report_warning(where, "%s; " NVCC_CURE " (reached by %s)", message, chain);
    for (; in->caller; in = in->caller)
        report_note(cursor_location(in->call), "%s is reached from here",
                    cursor_name(in->function));
}

void frame_warn_of_address(const frame *in, CXCursor at, const char *deed, const object *own) {
    if (own)
        frame_warn(in, at,
                   format("this %s what may be the address of %s, which for nvcc is not the host's",
                          deed, own->name));
}

static bool is_array_of_numbers(const object *in) {
    CXType type = type_of(in->declaration);
    if (type_category(type) != CATEGORY_ARRAY) return false;
    while (type_category(type) == CATEGORY_ARRAY) type = type_inner(type);
    return type_category(type) < CATEGORY_POINTER;
}

void places_compare(const frame *in, CXCursor at, place_list one, place_list other, bool is_order) {
    for (size_t k = 0; k < one.count && places_have_shared(in->all, other); k++) {
        const object *own = one.at[k]->in;
        const bool is_walk = places_have_shared(in->all, one) && is_array_of_numbers(own);
        if (own->name && !own->is_private && !(has(other, own) && (is_order || is_walk)))
            frame_warn_of_address(in, at, "compares a pointer from elsewhere with", own);
    }
}

void places_hand_out(analysis *all, place_list places) {
    for (size_t k = 0; k < places.count; k++) {
        object *next = places.at[k]->in;
        if (next->is_handed_out) continue;
        next->is_handed_out = all->has_changed = true;
        LIST_ADD(all->outside, places.at[k]);
    }
}

/* ---- Memory ---- */

place_list places_held_by(analysis *all, const object *in) {
    place_list found = {0};
    for (size_t k = 0; k < in->places.count; k++) places_add(all, &found, in->places.at[k]->held);
    return found;
}

place_list places_load(analysis *all, place_list from, CXType type) {
    const long long size = clang_Type_getSizeOf(type);
    const bool is_word = is_pointer(type) || is_integer(type, WORD);
    place_list found = {0};
    for (size_t k = 0; k < from.count; k++) {
        const place *at = from.at[k];
        if (!is_word && at == all->shared.at[0]) continue;
        const bool takes_any = is_word || (size >= WORD && size == at->in->size) ||
                               (is_integer(type, 1) && at->offset == ANYWHERE);
        for (size_t c = 0; c < at->in->places.count; c++) {
            const place *cell = at->in->places.at[c];
            if (cell->offset == ANYWHERE || at->offset == ANYWHERE
                    ? takes_any
                    : cell->offset / WORD == at->offset / WORD)
                places_add(all, &found, cell->held);
        }
    }
    return found;
}

void places_store(frame *in, CXCursor at, place_list to, place_list value) {
    for (size_t k = 0; k < to.count; k++) {
        const object *target = to.at[k]->in;
        if (to.at[k] == in->all->shared.at[0]) {
            frame_warn_of_address(in, at, "stores, where the host may read it,",
                                  places_first_own(value));
            if (!in->all->handed_out) places_hand_out(in->all, value);
            continue;
        }
        in->all->has_changed |= places_add(in->all, &to.at[k]->held, value);
        if (target->declaration.kind == CXCursor_VarDecl && !clang_Cursor_isNull(at) &&
            !type_is_const(type_of(target->declaration)))
            frame_warn(in, at,
                       format("this may store to %s, of which the host and the GPU each have "
                              "their own",
                              target->name));
    }
}

/* Counts no further than it must to pass MOST_PLACES. */
static size_t count_fields(CXType type, size_t so_far) {
    while (type_category(type) == CATEGORY_ARRAY) type = type_inner(type);
    const cursor_list fields = type_fields(type);
    for (size_t k = 0; k < fields.count && so_far <= MOST_PLACES; k++)
        so_far = count_fields(type_of(fields.at[k]), so_far + 1);
    return so_far;
}

void places_copy_all(frame *in, CXCursor at, place_list to, place_list from) {
    place_list found = {0};
    for (size_t k = 0; k < from.count; k++)
        places_add(in->all, &found, places_held_by(in->all, from.at[k]->in));
    places_store(in, at, places_moved(in->all, to, ANYWHERE), found);
}

void places_copy(frame *in, CXCursor at, place_list to, place_list from, CXType type) {
    while (type_category(type) == CATEGORY_ARRAY) type = type_inner(type);
    if (type_category(type) != CATEGORY_RECORD) {
        places_store(in, at, to, places_load(in->all, from, type));
    } else if (count_fields(type, 0) > MOST_PLACES) {
        places_copy_all(in, at, to, from);
    } else if (from.count != 1 || to.count != 1 || from.at[0] != to.at[0]) {
        const cursor_list fields = type_fields(type);
        for (size_t k = 0; k < fields.count; k++) {
            const long long offset = offset_of(fields.at[k]);
            places_copy(in, at, places_moved(in->all, to, offset),
                        places_moved(in->all, from, offset), type_of(fields.at[k]));
        }
    }
}

void places_assign(frame *in, CXCursor at, place_list to, place_list value, CXType type) {
    if (type_category(type) == CATEGORY_RECORD)
        places_copy(in, at, to, value, type);
    else
        places_store(in, at, to, value);
}
