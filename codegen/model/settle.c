/* What follows from all that a value holds in place. */
#include "base/strings.h"
#include "model/describe.h"

enum {
    HELD = UM_HAS_LINKS | UM_HAS_FOLLOWED | UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI | UM_HAS_HOLES
};

static void settle(node *value);

/* UM_IS_INDIRECT and UM_IS_GUARDED, as its expressions call for. */
static unsigned reading_flags(const node *value) {
    const expression *all[] = {value->length, value->capacity, value->test, value->base};
    unsigned flags = 0;
    for (int k = 0; k < 4; k++) {
        if (all[k] && all[k]->has_call) return UM_IS_INDIRECT;
        if (all[k] && all[k]->is_indirect) flags = UM_IS_INDIRECT | UM_IS_GUARDED;
    }
    return flags;
}

/* Whether walking it evaluates an expression that reads through a pointer. */
static bool reads_through_pointers(const node *value, bool is_in_place) {
    if (!value) return false;
    if (value->record) return is_in_place && value->record->reads_through_pointers;
    return reading_flags(value) || reads_through_pointers(value->otherwise, is_in_place) ||
           reads_through_pointers(value->element, is_in_place && kind_is_in_place(value->kind));
}

/* Active fields come first, and of those the direct ones. */
static void order_fields(record *of) {
    for (int rank = 0; rank < 3; rank++) {
        if (rank == 2) of->active_count = of->walk_order.count;
        for (size_t k = 0; k < of->fields.count; k++) {
            const node *type = of->fields.at[k].type;
            bool is_active = type->flags & (UM_HAS_LINKS | UM_HAS_INIT | UM_HAS_FINI);
            if (rank == (is_active ? reads_through_pointers(type, true) : 2))
                LIST_ADD(of->walk_order, of->fields.at[k]);
        }
    }
}

const record *embedded_record(const node *value) {
    if (!kind_is_in_place(value->kind)) return value->record;
    const record *found = embedded_record(value->element);
    return found || !value->otherwise ? found : embedded_record(value->otherwise);
}

static bool may_be_shifted(const node *value) {
    if (!value || value->kind != UM_KIND_CHOICE) return value && value->flags & UM_IS_SHIFTED;
    return may_be_shifted(value->element) || may_be_shifted(value->otherwise);
}

static void locate_base(const record *holder, node *view, size_t offset) {
    if (!view || view->record) return;
    if (view->kind == UM_KIND_CHOICE) {
        locate_base(holder, view->element, offset);
        locate_base(holder, view->otherwise, offset);
    }
    if (view->kind != UM_KIND_VIEW || !view->base || !holder->is_root) return;
    const word *named = view->base->word;
    const member *base = scope_find(named->scope, named->text);
    for (size_t k = 0; base && k < holder->fields.count; k++) {
        const field *sibling = &holder->fields.at[k];
        if (!equal(sibling->name, base->path)) continue;
        view->base_distance = (ptrdiff_t)(sibling->offset - offset);
        if (may_be_shifted(sibling->type))
            report_error(named->where,
                         "%s: %s has UM_FIRST, and so may point outside its range; write "
                         "UM_VIEW_OF(&%s[first]), with its first index",
                         view->label, named->text, named->text);
    }
}

static void settle_record(record *settled) {
    node *whole = settled->node;
    size_t filled = 0;
    settled->has_defaults = settled->defaults.count > 0;
    settled->suits_kernels = true;
    for (size_t k = 0; k < settled->fields.count; k++) {
        const field *next = &settled->fields.at[k];
        settle(next->type);
        locate_base(settled, next->type, next->offset);
        whole->flags |= next->type->flags & HELD;
        if (next->bit_count || next->offset != filled) whole->flags |= UM_HAS_HOLES;
        filled = next->offset + next->type->size;
        settled->reads_through_pointers |= reads_through_pointers(next->type, true);
        const record *inner = embedded_record(next->type);
        if (!inner) continue;
        settled->has_defaults |= inner->has_defaults;
        settled->suits_kernels &= inner->suits_kernels;
    }
    if (filled != whole->size) whole->flags |= UM_HAS_HOLES;
    if (settled->init) whole->flags |= UM_HAS_INIT;
    if (settled->fini) whole->flags |= UM_HAS_FINI;
    settled->suits_kernels &= !(whole->flags & (UM_HAS_ALLOC | UM_HAS_INIT | UM_HAS_FINI));
    for (size_t k = 0; k < settled->defaults.count; k++)
        settled->suits_kernels &= !settled->defaults.at[k].value->needs_host;
    order_fields(settled);
}

static unsigned own_flags(const node *value) {
    unsigned flags = value->flags;
    if (value->kind >= UM_KIND_ONE || value->length) flags |= UM_HAS_LINKS | UM_HAS_HOLES;
    if (value->kind == UM_KIND_CHOICE) flags |= UM_HAS_HOLES;
    if (kind_is_followed(value->kind)) flags |= UM_HAS_FOLLOWED;
    if (flags & UM_IS_ALLOC) flags |= UM_HAS_ALLOC;
    return flags | reading_flags(value);
}

/* Stops at pointers, whose targets may hold the struct that is being settled. */
static void settle(node *value) {
    if (value->is_settled) return;
    value->is_settled = true;
    value->flags = own_flags(value);
    if (value->record) settle_record(value->record);
    if (!kind_is_in_place(value->kind)) return;
    node *parts[] = {value->element, value->otherwise};
    for (int k = 0; k < 2 && parts[k]; k++) {
        settle(parts[k]);
        value->flags |= parts[k]->flags & HELD;
    }
}

static void settle_targets(node *value) {
    if (!value || value->record) return;
    settle(value);
    settle_targets(value->element);
    settle_targets(value->otherwise);
}

void model_settle(model *of) {
    for (size_t k = 0; k < of->records.count; k++) settle(of->records.at[k]->node);
    for (size_t k = 0; k < of->records.count; k++) {
        const record *next = of->records.at[k];
        for (size_t f = 0; f < next->fields.count; f++) settle_targets(next->fields.at[f].type);
    }
}
